# shellcheck shell=bash
# shellcheck disable=SC2154,SC2034 # Variables are shared with cluster.sh and its other parts.
# cluster.sh stop. It goes by the records alone, so it needs neither gaggle nor the nodes file.

# stop_host ENTRY...
stop_host() {
	local entry stems=() outcomes outcome status=0
	for entry; do
		use_entry "$entry"
		use_record "$run_dir/$name.started" || return 1
		stems+=("$statedir/$name")
	done
	outcomes=$(on_host host_stop "$stop_timeout" "${stems[@]}")
	for entry; do
		use_entry "$entry"
		read -r outcome
		case $outcome in
		absent) say "$label had already ended" ;;
		stopped) say "$label stopped" ;;
		killed) say "$label was killed, as it had not finished after $stop_timeout s" ;;
		*)
			say "$label may still be running; run stop again when $host can be reached, as the user who started it"
			status=1
			continue
			;;
		esac
		retire_record
	done <<<"$outcomes"
	return $status
}

stop_command() {
	local entries='' wanted status=0
	check_labels stop "$@"
	if [[ -d $run_dir ]]; then
		lock_run_dir
		entries=$(recorded_entries started) || status=1
	fi
	if (($#)); then
		entries=$(for wanted; do
			choose_entries "$entries" "$wanted" || say "$wanted is not running from $run_dir_as_given"
		done | sort -u)
	elif [[ -z $entries ]]; then
		say "nothing is running from $run_dir_as_given"
	fi
	# The coordinator goes first, so that it does not see its nodes fail.
	each_host stop_host "$(grep '^coordinator' <<<"$entries")" || status=1
	each_host stop_host "$(grep '^compute' <<<"$entries")" || status=1
	return $status
}
