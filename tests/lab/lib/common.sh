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
