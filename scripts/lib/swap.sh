# shellcheck shell=bash
# shellcheck disable=SC2154,SC2034 # Variables are shared with cluster.sh and its other parts.
# shellcheck disable=SC2030,SC2031 # Subshells keep changes to the current server to themselves.
# cluster.sh swap
#
# The new node is first tried on a spare port. There no job can receive its results
# before they are checked, and no coordinator can keep it too busy to be checked.

# examine runs doctor on the current node. It returns 2 if the node was only too busy.
examine() {
	local command=("$gaggle" doctor) report
	[[ -z $data ]] || command+=(--data "$data")
	printf '%s,%s,0,%s%s\n' "$host" "$port" "$kind" "$([[ $link == plain ]] || echo ,tls)" >"$scratch/examined"
	report=$("${command[@]}" "$scratch/examined" 2>&1) && return 0
	say "$report"
	[[ $kind == python && $(awk 'NR == 2 { print $2 }' <<<"$report") == busy && $report != *differs* ]] && return 2
	return 1
}

# try_aside returns 0 if the new node passes, 1 if it fails, and 2 if its spare port cannot be reached.
try_aside() (
	local node=$label
	port=$(on_host host_spare_port) || exit 1
	name_server
	label="the trial of $node as $kind"
	trap 'on_host host_stop 5 "$statedir/$name" >/dev/null && on_host host_forget "$statedir/$name" && rm -f "$run_dir/$name.started"' EXIT
	trap 'exit 1' HUP INT TERM
	GAGGLE_JOIN='' launch && await_port || exit 1
	[[ $place == local || $(ping_server 3) != down ]] || exit 2
	examine || report_failure "failed the check"
)

# take_over fails unless the current node's port is free, or held by a node that swap may stop.
take_over() {
	local running holder
	running=$(running_as) || die "cannot work on $host over ssh"
	[[ -z $running ]] || return 0
	retire_record
	holder=$(stranger)
	[[ -n $holder ]] || return 0
	[[ -n $adopt ]] || die "port $port on $host is in use by $holder that was not started from $run_dir_as_given; stop it and swap again, or add --adopt to have swap stop your compute_node.py"
	(
		kind=python link=plain
		# Without these settings there would be no way back.
		check_settings
		on_host host_adopt "$statedir/$name" "$port" && save_record
	) || die "cannot adopt $label; stop it by hand and swap again"
}

# replace stops the old node, if there is one, and starts the current one on its port.
replace() {
	if [[ -f $run_dir/$name.started ]]; then (stop_host "$(print_entry)") || return 1; fi
	launch && await_port && await_answer
}

check_in_place() {
	examine
	case $? in
	0) ;;
	2) say "$label is serving a job, so it could not be checked in full; run 'gaggle doctor' between jobs" ;;
	*) report_failure "failed the check" ;;
	esac
}

# roll_back runs on any exit between stopping the old node and recording the new one.
roll_back() {
	say "rolling back $label"
	if ! use_record "$scratch/old"; then
		[[ ! -f $run_dir/$name.started ]] || stop_host "$(print_entry)"
		say "${0##*/}: the swap failed; $label is down, as it was before"
	elif replace; then
		say "${0##*/}: the swap failed; $label is $kind again"
	else
		say "${0##*/}: the swap failed, and $label could not be started as $kind again; mend the cause and run start"
	fi
}

swap_command() {
	local words=() data='' adopt='' entries entry trial
	while (($#)); do
		case $1 in
		--adopt) adopt=yes ;;
		--data)
			[[ -n ${2:-} ]] || misuse "--data needs a folder"
			data=$2
			shift
			;;
		-*) misuse "swap does not take '$1'" ;;
		*) words+=("$1") ;;
		esac
		shift
	done
	[[ ${#words[@]} == 2 && ${words[1]} =~ ^(go|python)$ ]] || misuse "swap needs HOST:PORT, and go or python"
	[[ -z $data || -d $data ]] || die "--data names $data, which is not a folder"

	find_gaggle
	lock_run_dir
	entries=$(listed_entries) || exit 1
	entry=$(choose_entries "$entries" "${words[0]}") || die "$nodes_file does not list ${words[0]}; name the node as status does"
	use_entry "$entry"
	kind=${words[1]}
	check_settings
	survey_host || die "cannot work on $host over ssh"
	supply_host || die "cannot give $host its files; $label is unchanged"

	try_aside
	trial=$?
	((trial != 1)) || die "the swap failed before it began; $label is unchanged"
	((trial == 0)) || say "a spare port on $host cannot be reached from here, so $label is checked after the swap"
	take_over
	[[ ! -f $run_dir/$name.started ]] || cp "$run_dir/$name.started" "$scratch/old" || exit 1

	undo=roll_back
	replace || exit 1
	((trial == 0)) || check_in_place || exit 1
	"$gaggle" nodes set -- "$nodes_file" "$address" "$kind" || exit 1
	undo=:
	say "$label is now $kind"
}
