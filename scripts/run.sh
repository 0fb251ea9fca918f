#!/usr/bin/env bash
# make run: trains the standard job over Thrift, on the nodes of $NODES_FILE and a
# coordinator on $COORDINATOR_PORT, and stops them again. Arguments go to 'gaggle train'.
set -u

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
