# SPDX-License-Identifier: MIT OR GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # common.sh sets the paths
# The kernel "newest": the highest version in Debian 13's backports. Its modules need Debian 13's
# compiler and C library, so it comes with a root of that release.

readonly NEWEST_SUITES=(trixie trixie-backports)

# write_build_folder ROOT RELEASE: stands in for the kernel's build folder, so that KDIR works as
# for any other. Its Makefile hands over to the real one, with ROOT's /usr in place of the host's.
write_build_folder() {
	local real=usr/src/linux-headers-$2

	mkdir headers
	ln -s "../root/$real"/{.config,include} headers
	cat >headers/Makefile <<EOF
modules clean:
	+@PATH=/usr/bin:/usr/sbin bwrap --dev-bind / / --ro-bind '$1/usr' /usr make -C /$real \$@
EOF
}

fetch_newest_kernel() {
	local dir=$1 release tools

	"$checkout/scripts/install-packages" newest >&2
	mkdir -p "$dir"
	cd "$dir" || exit
	private_apt newest deb amd64 "${NEWEST_SUITES[@]}"
	# The signed image comes some days later, and the metapackage follows that.
	release=$(apt-cache "${apt_options[@]}" pkgnames linux-binary-unsigned- |
		sed -En 's/^linux-binary-unsigned-([0-9.]+\+deb[0-9]+-amd64)$/\1/p' | sort -V | tail -n 1)
	[[ $release ]] || die "apt knows no kernel in ${NEWEST_SUITES[-1]}"
	say "fetching Debian's Linux $release, and a root in which to build its modules"
	mapfile -t tools < <(packages_of trixie)
	unpack_root "$dir/root" -t "${NEWEST_SUITES[-1]}" "linux-headers-$release" "${tools[@]}"
	# With this, Kbuild would spend seconds on BTF.
	rm "root/usr/src/linux-headers-$release/vmlinux"
	write_build_folder "${dir%.draft}/root" "$release"

	unpack_package "linux-binary-unsigned-$release" ./usr/lib/modules
	unpack_package "linux-modules-$release" "${MODULE_FOLDERS[@]}"
	mv "usr/lib/modules/$release" modules
	make_image modules/vmlinuz.unsigned
}

# Sets kernel_dir.
need_newest_kernel() {
	kernel_dir=$cache/kernels/newest
	once "$kernel_dir" kernels fetch_newest_kernel
}
