# shellcheck shell=bash
# Messages, finding the binary, and locks. Needs host.sh, and $scripts set to the scripts' folder.

say() { printf '%s\n' "$*" >&2; }

die() {
	say "${0##*/}: $*"
	exit 1
}

# absolute PATH
absolute() {
	case $1 in
	/*) printf '%s\n' "$1" ;;
	*) printf '%s\n' "$PWD/$1" ;;
	esac
}

is_count() { [[ $1 =~ ^(0|[1-9][0-9]{0,8})$ ]]; }

is_port() { is_count "$1" && (($1 >= 1 && $1 <= 65535)); }

# find_gaggle sets $gaggle: $GAGGLE, or the binary that came with these scripts
# (in a checkout, an archive or a package), or the one on the PATH.
find_gaggle() {
	local top
	top=$(dirname "${scripts:?}")
	if [[ -n ${GAGGLE:-} ]]; then
		gaggle=$(type -P -- "$GAGGLE") || die "GAGGLE is $GAGGLE, which is not a program"
	else
		for gaggle in "$top/bin/gaggle" "$top/gaggle" "${scripts%/share/gaggle/scripts}/bin/gaggle" "$(type -P gaggle)" ''; do
			[[ -f $gaggle && -x $gaggle ]] && break
		done
		[[ -n $gaggle ]] || die "cannot find the gaggle program; run 'make build', or set GAGGLE to its path"
	fi
	gaggle=$(absolute "$gaggle")
}

# try_lock PATH takes a lock for this process, or fails and sets $lock_holder.
# The lock is a symbolic link, which is made together with its text in one step.
try_lock() {
	local facts machine pid birth
	read_process $$
	ln -sn "$HOSTNAME $$ ${process_birth:-}" "$1" 2>/dev/null && return 0
	[[ -w ${1%/*} ]] || die "cannot write to ${1%/*}; set GAGGLE_RUN_DIR to another folder"
	facts=$(readlink "$1")
	read -r machine pid birth <<<"$facts"
	# shellcheck disable=SC2034 # The caller reads it.
	lock_holder="process $pid on $machine"
	if [[ $machine != "$HOSTNAME" ]] || is_alive "$pid" "$birth"; then return 1; fi
	# Its holder died. Of several that notice, only one at a time may remove it, and only that very lock.
	mkdir "$1.$pid" 2>/dev/null || return 1
	[[ $(readlink "$1") != "$facts" ]] || rm -f "$1"
	rmdir "$1.$pid"
	try_lock "$1"
}
