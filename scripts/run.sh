#!/usr/bin/env bash
# make run: the standard job on a cluster that lasts as long as the job.
set -u

for word in "$@"; do
	if [[ $word == --help || $word == -help || $word == -h || $1 == help ]]; then
		cat <<USAGE
Usage: ${0##*/} [flags of 'gaggle train --coordinator']

Writes the standard shards to ./letters, starts compute nodes and a coordinator, trains
the standard job on them over Thrift, and stops them again.

  NODES_FILE        the nodes to start (default compute_nodes.txt)
  COORDINATOR_PORT  the coordinator's port (default 9090)

Example: ${0##*/} --rounds 10 --json
USAGE
		exit 0
	fi
done

scripts=$(CDPATH='' cd -P -- "$(dirname "$0")" && pwd) || exit 1
source "$scripts/lib/host.sh"
source "$scripts/lib/common.sh"

find_gaggle
port=${COORDINATOR_PORT:-9090}
is_port "$port" || die "COORDINATOR_PORT is '$port', not a number from 1 to 65535"
export GAGGLE=$gaggle NODES_FILE=${NODES_FILE:-compute_nodes.txt}
# With records of its own, its stop cannot touch a cluster that the user started.
export GAGGLE_RUN_DIR=${GAGGLE_RUN_DIR:-.gaggle}/run-$port

hosts=$("$gaggle" nodes list -- "$NODES_FILE") || exit 1
if [[ $(cut -f1 <<<"$hosts" | sort -u) == 127.0.0.1 ]]; then
	export GAGGLE_BIND=${GAGGLE_BIND:-127.0.0.1}
fi

mkdir -p -- "$GAGGLE_RUN_DIR" || exit 1
try_lock "$GAGGLE_RUN_DIR/owner" || die "port $port is in use by another run, $lock_holder"

# shellcheck disable=SC2317 # The trap calls it.
finish() {
	local report
	trap '' HUP INT TERM PIPE
	if [[ -n $client ]]; then
		kill "$client" 2>/dev/null
		wait "$client"
	fi
	report=$("$BASH" "$scripts/cluster.sh" stop 2>&1) || say "$report"
	rm -f -- "$GAGGLE_RUN_DIR/owner"
}
client=''
trap finish EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

"$gaggle" split --out letters >&2 || exit 1
"$BASH" "$scripts/cluster.sh" start --coordinator go --port "$port" ||
	die "the cluster did not start; NODES_FILE and COORDINATOR_PORT choose its ports"

# In the background, because bash handles no signal while it waits for a foreground command.
"$gaggle" train letters --nodes "$NODES_FILE" --coordinator "127.0.0.1:$port" ${GAGGLE_TLS:+--tls "$GAGGLE_TLS"} "$@" &
client=$!
wait "$client"
status=$?
client=''
((status == 0)) || say "the servers' logs are in $GAGGLE_RUN_DIR"
exit $status
