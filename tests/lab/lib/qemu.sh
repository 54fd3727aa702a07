# SPDX-License-Identifier: MIT OR GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # common.sh sets the paths
# Builds QEMU with the PMU model. The build tree stays, so a change to the model takes seconds.

readonly QEMU_ARCHIVE=qemu_7.2+dfsg.orig.tar.xz
readonly QEMU_SHA256=91aca71520040edc40b8d437aa3004dae614f58e286cf653ee8996c07af2962f
# Debian carries the stable releases as patches. They mend instructions, and races between CPUs.
readonly QEMU_FIXES=(debian/patches/v7.2.{1..22}.diff)
readonly QEMU_FIXES_SHA256=ab5b39d1b15dfd7f217fd84130a4d66605d080bcb4983b555a51068d3bcb2220
qemu_tree=$cache/qemu-7.2.22

# apply_fixes TREE FOLDER, where FOLDER holds Debian's archive of patches.
apply_fixes() {
	local tree=$1 fix archives=("$2"/qemu_7.2+dfsg-*.debian.tar.xz)

	quietly tar -xf "${archives[-1]}" -C "$tree" --no-same-owner "${QEMU_FIXES[@]}"
	(cd "$tree" && cat "${QEMU_FIXES[@]}") >"$tree/fixes.diff"
	sha256sum --check --status <<<"$QEMU_FIXES_SHA256  $tree/fixes.diff" ||
		die "${archives[-1]} does not hold the known patches up to QEMU 7.2.22"
	for fix in "${QEMU_FIXES[@]}"; do
		quietly patch -d "$tree" -p1 -i "$fix"
	done
}

unpack_qemu() {
	local tree=$1 tarball=${QEMU_TARBALL:-$1/$QEMU_ARCHIVE}

	mkdir -p "$tree"
	if [[ -z ${QEMU_TARBALL:-} ]]; then
		say "fetching QEMU's source"
		private_apt source deb-src amd64
		(cd "$tree" && quietly apt-get "${apt_options[@]}" source --download-only qemu)
	fi
	sha256sum --check --status <<<"$QEMU_SHA256  $tarball" ||
		die "$tarball is not Debian's $QEMU_ARCHIVE"
	tar -xf "$tarball" -C "$tree" --strip-components=1 --no-same-owner
	apply_fixes "$tree" "$(dirname "$tarball")"
	rm -f "$tree"/qemu_*
	# Debian's archive lacks the firmware that these two files list.
	echo 'roms = []' >"$tree/pc-bios/meson.build"
	: >"$tree/tests/meson.build"
	printf 'CONFIG_%s=y\n' I440FX VIRTIO_PCI VIRTIO_9P \
		>"$tree/configs/devices/x86_64-softmmu/lab.mak"
}

# Copies our files and hooks into the tree, touching only what changed.
graft_model() {
	local tree=$1 stage=$1/lab-stage file

	mkdir -p "$tree/lab-pristine"
	sed -n 's|^+++ b/||p' "$lab/qemu/hooks.patch" |
		(cd "$tree" && xargs cp --no-clobber --parents -t lab-pristine)
	rm -rf "$stage"
	cp -r "$tree/lab-pristine" "$stage"
	quietly patch -d "$stage" -p1 -i "$lab/qemu/hooks.patch"
	mkdir -p "$stage/target/i386/lab"
	cp "$lab"/qemu/{*.[ch],meson.build} "$lab/calls.h" "$stage/target/i386/lab"
	find "$stage" -type f -printf '%P\n' | while read -r file; do
		install -C -D -m 644 "$stage/$file" "$tree/$file"
	done
}

configure_qemu() {
	quietly ../configure --target-list=x86_64-softmmu --without-default-features \
		--without-default-devices --with-devices-x86_64=lab --enable-tcg --enable-virtfs \
		--enable-attr --enable-cap-ng --enable-fdt=system --disable-werror \
		--disable-install-blobs --disable-debug-info --disable-qom-cast-debug \
		--with-git-submodules=ignore
}

# Passes on every hundredth step of ninja's, and keeps the rest for a failure.
show_progress() {
	local line

	while IFS= read -r line; do
		echo "$line" >&3
		if [[ $line =~ ^\[([0-9]+00)/([0-9]+)\] ]]; then
			say "  ${BASH_REMATCH[1]} of ${BASH_REMATCH[2]}"
		fi
	done 3>"$1"
}

build_qemu() {
	local out=$1 tree=$qemu_tree

	once "$tree" qemu-source unpack_qemu
	say "building QEMU with the PMU model (some minutes the first time)"
	graft_model "$tree"
	mkdir -p "$tree/build" "$out"
	cd "$tree/build" || exit
	[[ -e build.ninja ]] || configure_qemu
	ninja -j "$(nproc)" qemu-system-x86_64 2>&1 | show_progress lab.log ||
		die "QEMU did not build:"$'\n'"$(grep -v '^\[' lab.log | tail -n 60)"
	strip -o "$out/qemu" qemu-system-x86_64
}

# Sets qemu_dir, which holds the emulator for this checkout's model.
need_qemu() {
	qemu_dir=$cache/qemu/$(cat "$lab"/qemu/* "$lab/calls.h" | digest)
	once "$qemu_dir" "${qemu_tree##*/}" build_qemu
}
