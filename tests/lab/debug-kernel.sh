# SPDX-License-Identifier: MIT OR GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # common.sh sets the paths
# Builds the checking kernel, "debug": Debian's source with KASAN, lockdep, kmemleak and fault
# injection, and little else.

readonly DEBUG_SOURCE=linux-source-6.12

debug_options() {
	grep '^CONFIG_' "$lab/debug-kernel.config"
}

fetch_debug_source() {
	say "fetching Debian's $DEBUG_SOURCE"
	mkdir -p "$1"
	cd "$1" || exit
	private_apt amd64 deb amd64
	unpack_package "$DEBUG_SOURCE" "./usr/src/$DEBUG_SOURCE.tar.xz"
	tar -x --no-same-owner --strip-components=1 -I 'xz -T0' -f "usr/src/$DEBUG_SOURCE.tar.xz"
	rm -r usr/src
}

kbuild() {
	MAKEFLAGS='' quietly make -s -j "$(nproc)" CC=gcc-12 HOSTCC=gcc-12 \
		KBUILD_BUILD_USER=lab KBUILD_BUILD_HOST=lab "$@"
}

# Kconfig drops an option whose dependencies are missing, and says nothing.
configure_debug_kernel() {
	local dropped

	kbuild tinyconfig
	debug_options >>.config
	kbuild olddefconfig
	dropped=$(
		debug_options | grep -v '=n$' | grep -Fvxf .config
		debug_options | sed -n 's/=n$/=y/p' | grep -Fxf .config | sed 's/y$/n/'
	) || true
	[[ -z $dropped ]] || die "the checking kernel cannot have these options:"$'\n'"$dropped"
}

# The tree stays until the end, so that an interrupted build resumes.
build_debug_kernel() {
	local dir=$1 tree=$cache/debug-kernel-tree

	"$checkout/scripts/install-packages" debug-kernel >&2
	once "$tree" kernels fetch_debug_source
	cd "$tree" || exit
	say "building the checking kernel, once: about 17 minutes of CPU time"
	configure_debug_kernel
	# Only TCP uses this file, and in 6.12.122 it does not link without TCP.
	sed -i 's/ request_sock\.o//' net/core/Makefile
	kbuild bzImage modules
	mkdir -p "$dir/headers"
	kbuild run-command KBUILD_RUN_COMMAND="scripts/package/install-extmod-build '$dir/headers'"
	cp .config "$dir/headers"
	# With KASAN, vmlinux does not boot by its PVH entry.
	cp arch/x86/boot/bzImage "$dir/image"
}

# Sets kernel_dir.
need_debug_kernel() {
	kernel_dir=$cache/kernels/debug-$({ echo "$DEBUG_SOURCE" && debug_options; } | digest)
	once "$kernel_dir" debug-kernel build_debug_kernel
}
