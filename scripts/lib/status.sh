# shellcheck shell=bash
# shellcheck disable=SC2154,SC2034 # Variables are shared with cluster.sh and its other parts.
# cluster.sh status and logs. They change nothing, so they take no lock.

status_row() { printf '%-24s %-7s %-8s %-8s %s\n' "$@" | sed 's/ *$//'; }

# server_status prints the current server's row, and fails unless the server is there.
server_status() {
	local pid='' answer state note=''
	if use_record "$run_dir/$name.started"; then
		pid=$(on_host host_pid "$statedir/$name") || pid='?'
	fi
	answer=$(ping_server 2)
	# A frozen Python server is as silent as one at work.
	if [[ $answer == busy && $pid == [1-9]* ]] && on_host host_is_suspended "$statedir/$name"; then
		answer=down
		echo "its process is suspended" >"$scratch/$name.cause"
	fi
	state=up
	case $answer in
	go | python) kind=$answer ;;
	busy) state=busy ;;
	*) state=down ;;
	esac
	if [[ $pid == '?' ]]; then
		note="ssh cannot reach it"
	elif [[ -z $pid && $state != down ]]; then
		note="not started from $run_dir_as_given"
	elif [[ -n $pid && $state == down ]]; then
		note="running, but: $(ping_cause)"
	elif [[ $role == compute && ! -e $scratch/$name.listed ]]; then
		note="no longer in $nodes_file"
	fi
	status_row "$label" "$kind" "$state" "${pid:--}" "$note"
	# A Go server is never too busy to answer.
	[[ $state == up || ($state == busy && $kind == python) ]]
}

status_host() {
	local entry status=0
	for entry; do
		use_entry "$entry"
		server_status >"$scratch/$name.row" || status=1
	done
	return $status
}

status_command() {
	local entries recorded entry status=0
	check_labels status "$@"
	find_gaggle
	entries=$(listed_entries) || exit 1
	recorded=$(recorded_entries started) || status=1
	while IFS= read -r entry; do
		use_entry "$entry"
		: >"$scratch/$name.listed"
	done <<<"$entries"
	while IFS= read -r entry; do
		use_entry "$entry"
		[[ -z $entry || -e $scratch/$name.listed ]] || entries+=$'\n'$entry
	done <<<"$recorded"
	entries=$(choose_entries "$entries" "$@") || die "not all of '$*' are in $nodes_file or started from $run_dir_as_given; run status alone to see the names"

	each_host status_host "$entries" || status=1
	status_row SERVER KIND STATE PID NOTE
	while IFS= read -r entry; do
		use_entry "$entry"
		cat "$scratch/$name.row"
	done <<<"$entries"
	return $status
}

logs_command() {
	local lines=20 labels=() entries entry status=0
	while (($#)); do
		if [[ $1 == -n ]]; then
			lines=${2:-}
			is_count "$lines" || misuse "-n takes a number of lines"
			shift
		else
			labels+=("$1")
		fi
		shift
	done
	set -- ${labels[@]+"${labels[@]}"}
	check_labels logs "$@"
	entries=$(recorded_entries started; recorded_entries stopped)
	[[ -n $entries ]] || die "nothing has been started from $run_dir_as_given"
	entries=$(choose_entries "$entries" "$@") || die "no log for '$*' in $run_dir_as_given; name servers as status does"
	while IFS= read -r entry; do
		use_entry "$entry"
		use_record "$run_dir/$name.started" || use_record "$run_dir/$name.stopped"
		echo "==> $label: $statedir/$name.log <=="
		on_host host_log "$statedir/$name" "$lines" || status=1
	done <<<"$entries"
	return $status
}
