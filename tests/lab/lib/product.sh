# SPDX-License-Identifier: MIT OR GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # common.sh and kernel.sh set the paths
# Builds what a guest takes from the checkout.

# Runs may start together, and make must not.
locked_make() {
	mkdir -p "$checkout/build"
	{
		flock 9
		MAKEFLAGS='' quietly make -s -C "$checkout" -j "$(nproc)" "$@"
	} 9>"$checkout/build/lab.lock"
}

# Makes targets, by default the library and the tool, for the kernel in use.
make_for_guest() {
	if [[ $guest_build == build ]]; then
		locked_make "$@"
	else
		locked_make BUILD="$guest_build" CC="$guest_cc" "$@"
	fi
}

# Kbuild takes seconds to find nothing to do, so it runs only when a source is newer than its
# last start.
make_module() {
	local dir=$guest_build/kmod-$kernel_release
	local stamp=$checkout/$dir/lab.stamp started

	if [[ -e $checkout/$dir/rawpmc.ko && -e $stamp &&
		-z $(find "$checkout"/{Kbuild,kmod,include} "$kernel_dir/image" -newer "$stamp") ]]; then
		return
	fi
	started=$EPOCHREALTIME
	locked_make module KDIR="$(realpath "$kernel_dir/headers")" MODULE_DIR="$dir"
	touch -d "@$started" "$stamp"
}
