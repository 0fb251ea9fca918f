#!/usr/bin/env bash
#SBATCH --job-name=gaggle
#SBATCH --requeue
#SBATCH --open-mode=append
#
# Trains on a Slurm allocation, with one compute node for each task:
#
#   sbatch --ntasks 8 scripts/slurm.sh letters --rounds 200 --out model.npz
#
# The arguments go to 'gaggle train'. The binary and the current folder must be on a
# disk that the machines share. sbatch runs a copy of this file, so it sources nothing.
set -u

say() { printf 'slurm.sh: %s\n' "$*" >&2; }

die() {
	say "$*"
	exit 1
}

if [[ -z ${SLURM_JOB_ID:-} || $# == 0 ]]; then
	say "usage: sbatch --ntasks N slurm.sh DIR|FILE [flags of 'gaggle train']"
	exit 2
fi

# find_gaggle prints $GAGGLE, or the binary that came with the submitted file, or the one on the PATH.
find_gaggle() {
	local submitted scripts candidate
	if [[ -n ${GAGGLE:-} ]]; then
		type -P -- "$GAGGLE"
		return
	fi
	submitted=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=//p')
	scripts=${submitted%%/slurm.sh*}
	for candidate in "$scripts/../bin/gaggle" "$scripts/../gaggle" "$PWD/bin/gaggle"; do
		if [[ -f $candidate && -x $candidate ]]; then
			printf '%s\n' "$candidate"
			return
		fi
	done
	type -P gaggle
}

# cores_per_task prints a task's share of the allocation. Unless Slurm confines tasks, each would take every core.
cores_per_task() {
	# The list reads "72(x2),36" for two machines with 72 cores and one with 36.
	awk -v RS=, -F '[(x)]+' -v tasks="$tasks" '{ cores += $1 * ($2 ? $2 : 1) }
		END { print (cores > tasks ? int(cores / tasks) : 1) }' <<<"${SLURM_JOB_CPUS_PER_NODE:-}"
}

# start_nodes has each task name its machine, and then become a node on a port that its system picks.
start_nodes() {
	local options=(--ntasks "$tasks" --label --unbuffered --input none --kill-on-bad-exit=0 --wait 0 --export ALL)
	# Since Slurm 22.05, srun does not inherit this from sbatch.
	[[ -z ${SLURM_CPUS_PER_TASK:-} ]] || options+=(--cpus-per-task "$SLURM_CPUS_PER_TASK")
	: >"$log"
	# shellcheck disable=SC2016 # The task's shell expands these.
	GAGGLE_TLS=$certificates GAGGLE_THREADS=${GAGGLE_THREADS:-${SLURM_CPUS_PER_TASK:-$(cores_per_task)}} \
		srun "${options[@]}" sh -c 'echo "machine $SLURMD_NODENAME"; "$0" compute 0 0 2>&1 || echo "node failed"' "$gaggle" >>"$log" 2>&1 &
	step=$!
}

# listening prints a machine's name and a port for each node that has said both.
listening() {
	awk '$2 == "machine" { machine[$1] = $3 }
		/msg=listening/ && match($0, / port=[0-9]+/) { print machine[$1], substr($0, RSTART + 6, RLENGTH - 6) }' "$log"
}

await_nodes() {
	local deadline=$((SECONDS + ${GAGGLE_START_TIMEOUT:-120})) up
	while up=$(($(listening | wc -l))) && ((up < tasks)); do
		if ! kill -0 "$step" 2>/dev/null || ((SECONDS > deadline || up + $(grep -c 'node failed$' "$log") >= tasks)); then
			say "only $up of $tasks nodes started; their log ends:"
			tail -n 20 "$log" >&2
			((up > 0)) || exit 1
			return
		fi
		sleep 0.2
	done
}

# write_nodes_file asks for each machine's address, since Slurm's name for it need not be a host name.
write_nodes_file() {
	local machine port address previous=''
	listening | sort | while read -r machine port; do
		if [[ $machine != "$previous" ]]; then
			address=$(scontrol show node "$machine" | sed -n 's/.*NodeAddr=\([^ ]*\).*/\1/p')
			previous=$machine
		fi
		printf '%s,%s,0,go,tls\n' "${address:-$machine}" "$port"
	done >"$nodes"
}

# shellcheck disable=SC2317 # The trap calls it.
finish() {
	local status=$?
	trap '' INT TERM
	if [[ -n $trainer ]]; then
		kill "$trainer" 2>/dev/null
		wait "$trainer"
	fi
	if [[ -n $step ]]; then
		# A signal to srun kills the tasks, and the step then shows as cancelled.
		if [[ -s $nodes ]] && "$gaggle" nodes shutdown --tls "$certificates" --timeout 5s "$nodes" >/dev/null 2>&1; then
			for _ in {1..50}; do kill -0 "$step" 2>/dev/null && sleep 0.1; done
		fi
		kill "$step" 2>/dev/null
		wait "$step"
	fi
	rm -rf "$dir/tls" "$nodes"
	if ((status == 0)); then
		rm -rf "$dir"
	else
		say "the nodes' log and any checkpoint are kept in $dir"
	fi
}

gaggle=$(find_gaggle) || die "cannot find the gaggle program; set GAGGLE to its path"
tasks=${SLURM_NTASKS:-${SLURM_JOB_NUM_NODES:-1}}
# A requeued job keeps its id, and so finds its checkpoint.
dir=${GAGGLE_RUN_DIR:-.gaggle}/slurm-$SLURM_JOB_ID
[[ $dir == /* ]] || dir=$PWD/$dir
log=$dir/nodes-${SLURM_RESTART_COUNT:-0}.log nodes=$dir/nodes.txt certificates=${GAGGLE_TLS:-$dir/tls}
mkdir -p "$dir" && rm -rf "$dir/tls" "$nodes" || exit 1

step='' trainer=''
trap finish EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

# Other users' jobs share the network, so the nodes answer only to this job's key.
[[ -n ${GAGGLE_TLS:-} ]] || "$gaggle" certs "$certificates" >/dev/null || exit 1
start_nodes
await_nodes
write_nodes_file
say "training on $(paste -s -d ' ' <(cut -d, -f1,2 "$nodes" | tr , :))"

# Of two --checkpoint flags the later counts, so the user's own wins. So it is with --threads.
"$gaggle" train --nodes "$nodes" --threads "${SLURM_CPUS_ON_NODE:-1}" --tls "$certificates" --checkpoint "$dir/checkpoint" "$@" &
trainer=$!
wait "$trainer"
status=$?
trainer=''
exit $status
