#!/usr/bin/env bash
# make sites: the letters dealt out to sites on this machine, which last as long as one job on them.
set -u

readonly most_sites=100

for word in "$@"; do
	if [[ $word == --help || $word == -help || $word == -h || $1 == help ]]; then
		cat <<USAGE
Usage: ${0##*/} [SITES] [flags of 'gaggle train']

Deals the built-in letters out to SITES sites (default 4, at most $most_sites), each a process with a
file of its own. Trains on them through a free port of loopback, shows the scores of each
site, and removes the sites and their files again.

Example: ${0##*/} 8 --model trees --report report.html
USAGE
		exit 0
	fi
done

scripts=$(CDPATH='' cd -P -- "$(dirname "$0")" && pwd) || exit 1
source "$scripts/lib/host.sh"
source "$scripts/lib/common.sh"

find_gaggle
count=4
if (($# > 0)) && [[ $1 != -* ]]; then
	count=$1
	shift
fi
if ! is_count "$count" || ((count < 1 || count > most_sites)); then
	die "the number of sites is '$count', not one from 1 to $most_sites"
fi
# These are meant for the user's own servers, and would keep the sites here from joining or training.
unset GAGGLE_TLS GAGGLE_WITHHOLD GAGGLE_SHEET

# shellcheck disable=SC2317 # The trap calls it.
finish() {
	trap '' HUP INT TERM PIPE
	# bash would report each process that it finds killed, even after the wait.
	exec 3>&2 2>/dev/null
	# Nothing here has state to save, and a process that is only just starting could miss a gentler signal.
	# shellcheck disable=SC2046 # It is a list of process ids.
	kill -KILL $(jobs -pr)
	wait
	[[ -z $work ]] || rm -rf -- "$work" 2>&3
}
work=''
trap finish EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 141' PIPE
trap 'exit 143' TERM

# start_sites ADDRESS
start_sites() {
	local number id
	for ((number = 1; number <= count; number++)); do
		printf -v id 'site-%0*d' ${#count} $number
		awk "NR % $count == $number - 1" "$work"/letters/*.txt >"$work/$id.csv" || exit 1
		"$gaggle" site "letters=$work/$id.csv" --join "$1" --id "$id" </dev/null 2>"$work/$id.log" &
	done
}

work=$(mktemp -d "${TMPDIR:-/tmp}/gaggle-sites.XXXXXX") || exit 1
"$gaggle" split --out "$work/letters" >/dev/null || exit 1
mkfifo "$work/progress" || exit 1

# The system picks the port, so the sites can start only once the job has said which it is.
"$gaggle" train site:letters --listen 0 --sites "$count" --site-timeout 1m --label 17 --task classification "$@" >"$work/result" 2>"$work/progress" &
job=$!
# A trap that interrupted 'IFS= read' would inherit the empty IFS. REPLY keeps a line whole without it.
while read -r; do
	if [[ $REPLY =~ ^listening\ for\ sites\ on\ .*:([0-9]+) ]]; then
		say "starting the sites, which join 127.0.0.1:${BASH_REMATCH[1]}"
		start_sites "127.0.0.1:${BASH_REMATCH[1]}"
	else
		say "$REPLY"
	fi
done <"$work/progress"
wait "$job"
status=$?
cat -- "$work/result"
# A site that could not start has said why only in its log, which is about to go.
((status == 0)) || grep -hs '^gaggle: ' "$work"/*.log >&2
exit $status
