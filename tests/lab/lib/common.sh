# SPDX-License-Identifier: MIT OR GPL-2.0-only
# shellcheck shell=bash
# The lab's cache, and what every step that fills it needs.

lab=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
# shellcheck disable=SC2034 # for the callers
checkout=${lab%/tests/lab}
cache=$(realpath -m "${RAWPMC_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rawpmc}")
PATH=$PATH:/usr/sbin:/sbin

# The status of the lab's own failures, as with env and timeout.
readonly LAB_FAILED=125

say() {
	echo "lab: $*" >&2
}

die() {
	say "$@"
	exit "$LAB_FAILED"
}

digest() {
	sha256sum | cut -c1-16
}

# Runs a command, and shows its output only if it fails.
quietly() {
	local output

	output=$("$@" 2>&1) || die "$1 failed:"$'\n'"$output"
}

# once PATH LOCK MAKER [ARG...]: unless PATH exists, has "MAKER DRAFT ARG..." make it.
# Checkouts share the cache, so PATH appears whole or not at all.
once() {
	local path=$1 lock=$2 maker=$3
	shift 3

	[[ -e $path ]] && return
	mkdir -p "${path%/*}" "$cache/locks"
	(
		flock 9
		[[ -e $path ]] && exit
		rm -rf "$path.draft"
		"$maker" "$path.draft" "$@" 9>&-
		mv "$path.draft" "$path"
	) 9>"$cache/locks/$lock"
}

# private_apt NAME TYPE ARCH: fetches lists of the machine's own Debian sources into the cache,
# and sets apt_options to use them. This needs no root and changes nothing on the system.
private_apt() {
	local dir=$cache/apt/$1 type=$2 arch=$3 uri suite

	command -v apt-get >/dev/null ||
		die "no apt here: set QEMU_TARBALL, and give --kernel a folder (see docs/lab.md)"
	mkdir -p "$dir/lists/partial" "$dir/parts"
	# shellcheck disable=SC2016 # apt expands these fields
	apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' 'Component: main' |
		sort -u | while read -r uri suite; do
		case $suite in bookworm | bookworm-updates | bookworm-security)
			echo "$type [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
				"$uri $suite main"
			;;
		esac
	done >"$dir/sources.list"
	[[ -s $dir/sources.list ]] ||
		die "apt has no Debian 12 source: set QEMU_TARBALL, and give --kernel a folder" \
			"(see docs/lab.md)"
	apt_options=(-o "Dir::Etc::SourceList=$dir/sources.list" -o "Dir::Etc::SourceParts=$dir/parts"
		-o "Dir::State::Lists=$dir/lists" -o "Dir::Cache=$dir" -o Dir::State::Status=/dev/null
		-o "APT::Architecture=$arch" -o "APT::Architectures=$arch" -o Acquire::Languages=none
		-o Acquire::Retries=3)
	quietly apt-get "${apt_options[@]}" update
}
