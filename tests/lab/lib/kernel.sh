# SPDX-License-Identifier: MIT OR GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154 # the libraries share variables
# Kernels for the guests. A kernel is a folder with "image", "headers" and "modules".

# shellcheck source=../debug-kernel.sh
. "$lab/debug-kernel.sh"

# What a guest loads before its command runs; a kernel may have them built in.
readonly GUEST_MODULES=(virtio_pci 9pnet_virtio 9p overlay msr cpuid)

# linux_packages PACKAGE: the kernel packages that PACKAGE depends on.
linux_packages() {
	apt-cache "${apt_options[@]}" depends "$1" |
		sed -En 's/^ *Depends: (linux-(image|headers|kbuild)-.*)/\1/p'
}

# unpack_package PACKAGE [TAR-PATTERN...]
unpack_package() {
	local package=$1
	shift

	quietly apt-get "${apt_options[@]}" download "$package"
	dpkg-deb --fsys-tarfile "$package"_*.deb | tar -x --no-same-owner --wildcards "$@"
	rm "$package"_*.deb
}

header_field() {
	od -An -j "$2" -N "$3" -t "u$3" "$1"
}

# The kernel inside a bzImage boots much sooner than it can unpack itself under emulation.
unpack_image() {
	local start=$((($(header_field "$1" 0x1f1 1) + 1) * 512 + $(header_field "$1" 0x248 4)))
	local length=$(($(header_field "$1" 0x24c 4) - 4))

	dd if="$1" iflag=skip_bytes,count_bytes skip=$start count=$length bs=1M status=none | zstd -dq
}

# fetch_kernel DRAFT FLAVOUR ARCH: the newest linux-image-FLAVOUR and its headers.
fetch_kernel() {
	local dir=$1 flavour=$2 arch=$3 image release needs

	say "fetching Debian's linux-image-$flavour and its headers"
	mkdir -p "$dir"
	cd "$dir" || exit
	private_apt "$arch" deb "$arch"
	image=$(linux_packages "linux-image-$flavour")
	[[ $image ]] || die "apt knows no linux-image-$flavour"
	release=${image#linux-image-}
	needs=$(linux_packages "linux-headers-$release")
	unpack_package "$image" './boot/*' '*/kernel/arch/x86/kernel/*' '*/kernel/drivers/virtio/*' \
		'*/kernel/fs/*' '*/kernel/net/9p/*'
	unpack_package "linux-headers-$release" ./usr/src
	unpack_package "$(grep -e -common <<<"$needs")" ./usr/src
	# Kbuild's own programs run on this machine, whatever the guest is.
	[[ $arch == amd64 ]] || private_apt amd64 deb amd64
	unpack_package "$(grep kbuild <<<"$needs")" ./usr

	sed -i "s|/usr/src/|${dir%.draft}/usr/src/|" "usr/src/linux-headers-$release/Makefile"
	ln -s "usr/src/linux-headers-$release" headers
	# Without this, Kbuild wants pahole.
	rm -f headers/vmlinux
	mv "lib/modules/$release" modules
	if grep -qx CONFIG_PVH=y "boot/config-$release"; then
		unpack_image "boot/vmlinuz-$release" >image
	else
		cp "boot/vmlinuz-$release" image
	fi
}

# need_kernel NAME|FOLDER: sets kernel_dir and kernel_release, and what goes with the kernel's
# word size: guest_root, guest_cc, and guest_build, the folder that the guest sees as build/.
need_kernel() {
	local flavour arch=amd64

	case $1 in
	6.1) flavour=amd64 ;;
	6.1-rt) flavour=rt-amd64 ;;
	6.1-686) flavour=686-pae arch=i386 ;;
	6.12) flavour=6.12-amd64 ;;
	6.12-rt) flavour=6.12-rt-amd64 ;;
	debug | */*) ;;
	*) die "no kernel '$1': choose 6.1, 6.12, 6.1-rt, 6.12-rt, 6.1-686, debug or a folder's path" ;;
	esac
	if [[ ${flavour:-} ]]; then
		kernel_dir=$cache/kernels/$1
		once "$kernel_dir" kernels fetch_kernel "$flavour" "$arch"
	elif [[ $1 == debug ]]; then
		need_debug_kernel
	else
		kernel_dir=$(realpath -m "$1")
	fi
	[[ -f $kernel_dir/image && -f $kernel_dir/headers/include/generated/utsrelease.h ]] ||
		die "$kernel_dir needs a kernel as 'image' and its build folder as 'headers'"
	IFS='"' read -r _ kernel_release _ <"$kernel_dir/headers/include/generated/utsrelease.h"
	if grep -qx CONFIG_64BIT=y "$kernel_dir/headers/.config"; then
		guest_root=/ guest_cc=cc guest_build=build
	else
		use_i386_programs
	fi
}

# add_module NAME ROOT: puts a module into an initramfs, listed after those it depends on.
add_module() {
	local name=$1 root=$2 file needed

	file=$(find -H "$kernel_dir/modules" -name "${name//[-_]/[-_]}.ko*" -print -quit)
	[[ $file && ! -e $root/$name.ko ]] || return 0
	zstd -dcfq "$file" >"$root/$name.ko"
	for needed in $(modinfo -F depends "$root/$name.ko" | tr , ' '); do
		add_module "$needed" "$root"
	done
	echo "$name.ko" >>"$root/modules"
}

make_initramfs() {
	local root=$1.root name

	rm -rf "$root"
	mkdir -p "$root"
	: >"$root/modules"
	if [[ -d $kernel_dir/modules ]]; then
		for name in "${GUEST_MODULES[@]}"; do
			add_module "$name" "$root"
		done
	fi
	quietly "$guest_cc" -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -O2 -Wall -Wextra -Werror \
		-static -s -o "$root/init" "$lab"/guest/*.c
	(cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$1"
	rm -r "$root"
}

# Sets initramfs, whose name changes with the kernel and with the guest's init.
need_initramfs() {
	initramfs=$cache/initramfs/$({
		stat -Lc '%n %s %Y' "$kernel_dir/image"
		cat "$lab"/guest/* "$lab/calls.h" "${BASH_SOURCE[0]}"
	} | digest)
	once "$initramfs" initramfs make_initramfs
}
