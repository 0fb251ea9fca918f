# shellcheck shell=bash
# shellcheck disable=SC2154,SC2034 # Variables are shared with cluster.sh and its other parts.
# cluster.sh start

# check_settings refuses what could not start the current server, before anything is touched.
check_settings() {
	if [[ $kind == python ]]; then
		[[ $link == plain ]] || die "$label is marked tls, which a Python node cannot speak; remove the mark from $nodes_file"
		[[ -n $python_nodes ]] || die "$label is to run Python; set PYTHON_NODES to the folder of ${role}_node.py"
		[[ $place == remote || -f $python_nodes/${role}_node.py ]] || die "PYTHON_NODES is $python_nodes, which has no ${role}_node.py"
	elif [[ $link == tls ]]; then
		[[ -n ${GAGGLE_TLS:-} ]] || die "$label is marked tls; set GAGGLE_TLS to the folder that 'gaggle certs' wrote"
	fi
}

# launch starts the current server on the surveyed machine, and does not wait for it.
launch() {
	local variable settings=() command
	if [[ $kind == python ]]; then
		command=("$python" -B -u "$python_nodes/${role}_node.py")
	else
		command=("$program" "$role")
		for variable in ${!GAGGLE_*}; do settings+=("$variable=${!variable}"); done
		if [[ $link == tls ]]; then settings+=("GAGGLE_TLS=$certificates"); else settings+=(GAGGLE_TLS=); fi
	fi
	supply_host && save_record &&
		on_host host_launch "$statedir/$name" "$workdir" "$kind" "$port" ${settings[@]+"${settings[@]}"} -- "${command[@]}" "$port" "$argument"
}

# report_failure CAUSE names the current server, with the end of its log.
report_failure() {
	say "$label $1; its log ends:
$(on_host host_last_words "$statedir/$name" 2>&1 | LC_ALL=C sed 's/^/    /')"
	return 1
}

await_port() {
	case $(on_host host_await "$statedir/$name" "$kind" "$port" "$start_timeout") in
	listening) ;;
	ended) report_failure "ended at once" ;;
	*) report_failure "did not open its port within $start_timeout s" ;;
	esac
}

# await_answer succeeds when the current server answers, or is a Python server at work for another caller.
await_answer() {
	local answer deadline=$((SECONDS + start_timeout))
	until is_cancelled; do
		answer=$(ping_server 2)
		if [[ $answer == "$kind" ]]; then
			return 0
		elif [[ $answer == go || $answer == python ]]; then
			report_failure "answers as $answer, so another program has its port"
			return 1
		elif [[ $answer == busy && $kind == python ]] && on_host host_is_serving "$statedir/$name"; then
			say "$label is busy with another caller, as a Python $role is during a job"
			return 0
		elif ((SECONDS > deadline)) || [[ -z $(on_host host_pid "$statedir/$name") ]]; then
			report_failure "does not answer ($(ping_cause))"
			return 1
		fi
		sleep 0.2
	done
	return 1
}

# stranger prints what holds the current server's port, or nothing.
stranger() {
	case $(ping_server 2) in
	go) echo "a Go server" ;;
	python) echo "a Python server" ;;
	busy) echo "a busy Python server or another program" ;;
	esac
}

# running_as prints the settings with which the current server was started, or nothing
# if it is not running. It fails if its machine cannot be asked.
running_as() (
	local pid
	use_record "$run_dir/$name.started" || exit 0
	pid=$(on_host host_pid "$statedir/$name") || exit 1
	[[ -z $pid ]] || print_settings
)

print_settings() {
	if [[ $role == compute ]]; then
		echo "$kind, $link, load $argument"
	else
		echo "$kind, $link, port $port, policy $argument"
	fi
}

# launch_if_absent fails if the current server cannot be had as it is asked for.
launch_if_absent() {
	local running holder
	running=$(running_as) || return 1
	if [[ $running == "$(print_settings)" ]]; then
		supply_host
	elif [[ -n $running ]]; then
		say "$label is running as ($running), not as ($(print_settings)); run '${0##*/} stop $label' first"
		return 1
	else
		holder=$(stranger)
		if [[ -n $holder ]]; then
			say "port $port on $host is in use by $holder that was not started from $run_dir_as_given; stop it, or choose another port"
			return 1
		fi
		launch
	fi
}

# start_host ENTRY... launches all before it waits for any. It leaves NAME.up for each that answers.
start_host() {
	local entry launched=()
	use_entry "$1"
	if ! survey_host; then
		say "cannot work on $host over ssh"
		return 0
	fi
	for entry; do
		use_entry "$entry"
		if ! is_cancelled && launch_if_absent; then launched+=("$name"); fi
	done
	for name in ${launched[@]+"${launched[@]}"}; do
		if ! is_cancelled && use_record "$run_dir/$name.started" && await_port && await_answer; then
			say "$label is up ($(print_settings))"
			: >"$scratch/$name.up"
		fi
	done
}

coordinator_entry() {
	local role=coordinator host=127.0.0.1 kind=$1 port=$2 argument=$3 link=plain place=local
	if [[ $kind == go ]]; then
		host=${GAGGLE_BIND:-$host}
		host=${host//[][]/}
		[[ -z ${GAGGLE_TLS:-} ]] || link=tls
	fi
	print_entry
}

start_command() {
	local coordinator='' coordinator_port=${COORDINATOR_PORT:-9090} policy=${POLICY:-2} flags=$# entries entry failed=''
	while (($#)); do
		case $1 in
		--coordinator) coordinator=${2:-none} ;;
		--port) coordinator_port=${2:-} ;;
		--policy) policy=${2:-} ;;
		*) misuse "start does not take '$1'" ;;
		esac
		shift 2 || shift
	done
	[[ $coordinator =~ ^(go|python)?$ ]] || misuse "--coordinator takes go or python"
	is_port "$coordinator_port" || misuse "the coordinator's port is '$coordinator_port', not a number from 1 to 65535"
	is_count "$policy" || misuse "the policy is '$policy', not 1 or 2"
	[[ -n $coordinator || $flags == 0 ]] || misuse "--port and --policy are the coordinator's; add --coordinator go or python"

	find_gaggle
	lock_run_dir
	entries=$(listed_entries) || exit 1
	[[ -z $coordinator ]] || entries+=$'\n'$(coordinator_entry "$coordinator" "$coordinator_port" "$policy")
	while IFS= read -r entry; do
		use_entry "$entry"
		check_settings
	done <<<"$entries"

	each_host start_host "$entries"
	while IFS= read -r entry; do
		use_entry "$entry"
		[[ -e $scratch/$name.up ]] || failed+=" $label"
	done <<<"$entries"
	[[ -z $failed ]] || die "could not start:$failed"
}
