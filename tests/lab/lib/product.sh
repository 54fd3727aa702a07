# SPDX-License-Identifier: MIT OR GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # common.sh and kernel.sh set the paths
# Builds what a guest takes from the checkout.

# Runs may start together, and make must not.
locked_make() {
	mkdir -p "$checkout/build"
	MAKEFLAGS='' quietly flock "$checkout/build/lab.lock" make -s -C "$checkout" -j "$(nproc)" "$@"
}

# Sets module, the path of rawpmc.ko for the kernel in use. Kbuild takes seconds to find
# nothing to do, so it runs only when a source is newer than its last start.
need_module() {
	local dir=build/kmod-$kernel_release
	local stamp=$checkout/$dir/lab.stamp started

	module=$checkout/$dir/rawpmc.ko
	if [[ -e $module && -e $stamp &&
		-z $(find "$checkout"/{Kbuild,kmod,include} "$kernel_dir/image" -newer "$stamp") ]]; then
		return
	fi
	started=$EPOCHREALTIME
	locked_make module KDIR="$(realpath "$kernel_dir/headers")" MODULE_DIR="$dir"
	touch -d "@$started" "$stamp"
}
