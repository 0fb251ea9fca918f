# shellcheck shell=bash
# shellcheck disable=SC2154,SC2034 # Variables are shared with cluster.sh and its other parts.
# Which servers there are: those of the nodes file, and those that were started.
#
# Functions work on the current server, held in these variables. An entry is the
# first seven on one line, with tabs between them.
#   role       compute or coordinator
#   host port
#   argument   a node's load probability, or a coordinator's policy
#   kind       go or python
#   link       tls or plain
#   place      local or remote
#   workdir    where it runs, on its machine
#   statedir   where its process id and log are, on its machine
#   python python_nodes   $PYTHON and $PYTHON_NODES as they were when it started
# Derived: address (HOST:PORT), label (for people) and name (for files).

record_fields=(role host port argument kind link place workdir statedir python python_nodes)
record_heading='gaggle server record 1'

name_server() {
	address=$host:$port
	[[ $host != *:* ]] || address=[$host]:$port
	label=$address name=${host//[:%]/_}-$port
	[[ $role == compute ]] || label=coordinator name=coordinator
}

# use_entry ENTRY
use_entry() {
	IFS=$'\t' read -r role host port argument kind link place <<<"$1"
	python=${PYTHON:-python3} python_nodes=${PYTHON_NODES:-}
	name_server
}

print_entry() { printf '%s\t%s\t%s\t%s\t%s\t%s\t%s\n' "$role" "$host" "$port" "$argument" "$kind" "$link" "$place"; }

# listed_entries prints the nodes file's entries. Only gaggle reads that file.
listed_entries() {
	local lines role=compute host port argument kind link place host_pattern='^[[:alnum:]_:][[:alnum:]_:.%-]*$'
	lines=$("$gaggle" nodes list -- "$nodes_file") || return 1
	[[ -n $lines ]] || die "$nodes_file lists no nodes; give each a line such as 127.0.0.1,9091"
	while IFS=$'\t' read -r host port argument kind link place; do
		# A host becomes an argument of ssh and part of file names.
		[[ $host =~ $host_pattern ]] || die "$nodes_file names the host '$host', which is not a host name or address"
		[[ " ${GAGGLE_SSH_HOSTS:-} " != *" $host "* ]] || place=remote
		print_entry
	done <<<"$lines"
}

# save_record notes the current server before it is launched, so that stop finds
# it whatever happens to this run or to the nodes file.
save_record() {
	local field file=$run_dir/$name.started
	{
		echo "$record_heading"
		for field in "${record_fields[@]}"; do printf '%s=%s\n' "$field" "${!field}"; done
	} >"$file.part" && mv -f "$file.part" "$file" && rm -f "$run_dir/$name.stopped"
}

# use_record FILE makes the recorded server the current one. It fails if there is no such file.
use_record() {
	local line
	[[ -f $1 ]] || return 1
	{
		read -r line
		[[ $line == "$record_heading" ]] || die "$1 is damaged, or from a newer gaggle; stop that server by hand and remove the file"
		while IFS= read -r line; do
			[[ " ${record_fields[*]} " != *" ${line%%=*} "* ]] || IFS= read -r "${line%%=*}" <<<"${line#*=}"
		done
	} <"$1"
	name_server
}

# retire_record keeps the record for logs only.
retire_record() { [[ ! -f $run_dir/$name.started ]] || mv -f "$run_dir/$name.started" "$run_dir/$name.stopped"; }

# recorded_entries started|stopped
recorded_entries() {
	local file status=0
	for file in "$run_dir"/*."$1"; do
		if [[ -f $file ]]; then (use_record "$file" && print_entry) || status=1; fi
	done
	return $status
}

# choose_entries ENTRIES [LABEL...] prints the entries with these labels, or all without any.
choose_entries() {
	local entries=$1 entry wanted
	shift
	if (($# == 0)); then printf '%s\n' "$entries"; fi
	for wanted; do
		while IFS= read -r entry; do
			use_entry "$entry"
			if [[ -n $entry && $label == "$wanted" ]]; then
				printf '%s\n' "$entry"
				continue 2
			fi
		done <<<"$entries"
		return 1
	done
}

# ping_server SECONDS prints go, python, busy or down, and leaves the cause in $scratch/NAME.cause.
ping_server() {
	local command=("$gaggle" nodes ping --timeout "$1s")
	[[ $role == compute ]] || command+=(--coordinator)
	[[ $link == plain || -z ${GAGGLE_TLS:-} ]] || command+=(--tls "$GAGGLE_TLS")
	"${command[@]}" -- "$address" 2>"$scratch/$name.cause" </dev/null
}

ping_cause() { sed -e 's/^gaggle: //' "$scratch/$name.cause"; }
