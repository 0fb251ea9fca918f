#!/usr/bin/env bash
# Starts, stops and swaps the nodes of a nodes file. Runs on bash 3.2 and later.
set -u

usage() {
	cat <<USAGE
Usage: ${0##*/} COMMAND

  start [--coordinator go|python] [--port PORT] [--policy 1|2]
        start the nodes that are not running, and wait until they answer
  stop [HOST:PORT|coordinator]...
        stop what start and swap started; Go nodes finish their tasks first
  status [HOST:PORT|coordinator]...
        show each server; exits 1 if one is down
  logs [-n LINES] [HOST:PORT|coordinator]...
        show the end of each log
  swap HOST:PORT go|python [--data DIR] [--adopt]
        check a new node (on the shards in DIR), put it in the old one's place, and
        record that in the nodes file; --adopt replaces a Python node started by hand

Settings, with their defaults:
  NODES_FILE=compute_nodes.txt   one host,port[,load[,go|python[,tls]]] a line
  GAGGLE_RUN_DIR=.gaggle         process ids and logs
  GAGGLE                         the binary, if not beside the scripts or on the PATH
  PYTHON=python3 PYTHON_NODES    the interpreter, and the folder of compute_node.py
  GAGGLE_TLS                     the folder from 'gaggle certs', for nodes marked tls
  COORDINATOR_PORT=9090 POLICY=2 the same as --port and --policy
  SSH=ssh                        the command, with options, that reaches other hosts
  GAGGLE_SSH_HOSTS               hosts to reach over ssh though they are this machine
  GAGGLE_REMOTE_DIR              the working folder on other hosts, if not the same as here
  GAGGLE_DIST=dist               archives from 'make dist', for hosts of another kind
  GAGGLE_START_TIMEOUT=30        seconds for a server to answer
  GAGGLE_STOP_TIMEOUT=600        seconds for a node to finish before it is killed
Other GAGGLE_* variables, such as GAGGLE_ALLOW, are passed to the Go servers.

Examples:
  ${0##*/} start --coordinator go
  ${0##*/} swap 127.0.0.1:9092 go --data letters
  SSH='ssh -l trainer' NODES_FILE=rack4.txt ${0##*/} start
USAGE
}

# The package links to this file from a folder on the PATH.
self=$0
while [[ -L $self ]]; do
	target=$(readlink "$self")
	[[ $target == /* ]] || target=$(dirname "$self")/$target
	self=$target
done
scripts=$(CDPATH='' cd -P -- "$(dirname "$self")" && pwd) || exit 1

source "$scripts/lib/host.sh"
source "$scripts/lib/common.sh"
source "$scripts/lib/servers.sh"
source "$scripts/lib/reach.sh"
source "$scripts/lib/start.sh"
source "$scripts/lib/stop.sh"
source "$scripts/lib/status.sh"
source "$scripts/lib/swap.sh"

misuse() {
	say "${0##*/}: $*; see '${0##*/} --help'"
	exit 2
}

# check_labels COMMAND [LABEL...]
check_labels() {
	local wanted
	for wanted in "${@:2}"; do
		[[ $wanted == coordinator || $wanted == [!-]*:* ]] || misuse "$1 takes HOST:PORT or coordinator, not '$wanted'"
	done
}

# lock_run_dir waits for its turn among the commands that change the cluster.
lock_run_dir() {
	local told=''
	mkdir -p "$run_dir" || exit 1
	until try_lock "$run_dir/lock"; do
		[[ -n $told ]] || say "waiting for $lock_holder to finish; if it is gone, remove $run_dir/lock"
		told=yes
		sleep 0.2
	done
	locked=yes
}

# Under this trap a bare "return" would give the script's exit status, so functions name theirs.
finish() {
	trap '' HUP INT TERM PIPE
	end_visits
	"$undo"
	[[ -z $locked ]] || rm -f "$run_dir/lock"
	rm -rf "$scratch"
}

for word; do
	if [[ $word == --help || $word == -h || $1 == help ]]; then
		usage
		exit
	fi
done

nodes_file=${NODES_FILE:-compute_nodes.txt}
run_dir_as_given=${GAGGLE_RUN_DIR:-.gaggle}
run_dir=$(absolute "$run_dir_as_given")
start_timeout=${GAGGLE_START_TIMEOUT:-30}
stop_timeout=${GAGGLE_STOP_TIMEOUT:-600}
is_count "$start_timeout" || misuse "GAGGLE_START_TIMEOUT is '$start_timeout', not a number of seconds"
is_count "$stop_timeout" || misuse "GAGGLE_STOP_TIMEOUT is '$stop_timeout', not a number of seconds"
choose_ssh

scratch=$(mktemp -d "${TMPDIR:-/tmp}/gaggle.XXXXXX") || exit 1
locked='' undo=:
trap finish EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

case ${1:-} in
start) start_command "${@:2}" ;;
stop) stop_command "${@:2}" ;;
status) status_command "${@:2}" ;;
logs) logs_command "${@:2}" ;;
swap) swap_command "${@:2}" ;;
'') misuse "name a command" ;;
*) misuse "unknown command '$1'" ;;
esac
