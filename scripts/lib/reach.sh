# shellcheck shell=bash
# shellcheck disable=SC2154,SC2034 # Variables are shared with cluster.sh and its other parts.
# Reaching the servers' machines, and putting there what a Go node needs.

hosts_at_once=32
reply_mark='-- gaggle replies --'

# choose_ssh sets the array $ssh. Like GIT_SSH_COMMAND, $SSH may hold options and quotes.
choose_ssh() {
	if [[ -z ${SSH:-} ]]; then
		ssh=(ssh -o BatchMode=yes -o ConnectTimeout=10 -o ServerAliveInterval=15)
	elif [[ -f $SSH ]]; then
		ssh=("$SSH")
	else
		eval "ssh=($SSH)" || die "cannot read SSH as a command: $SSH"
	fi
}

# feed_host FILE FUNCTION [ARGUMENT...] calls a function of host.sh on the current
# server's machine, with FILE as its input.
feed_host() {
	local input=$1
	shift
	if [[ $place == local ]]; then
		("$@") <"$input"
		return $?
	fi
	# All travels on standard input, so the login shell, of whatever kind, sees only
	# "bash -s". The mark parts the reply from what that shell's start-up files print.
	# No host begins with a dash, so there is no "--", which a wrapper in $SSH may not know.
	{
		cat "$scripts/lib/host.sh"
		printf '%q ' printf '\n%s\n' "$reply_mark"
		printf '\n'
		printf '%q ' "$@"
		printf '; exit\n'
		cat "$input"
	} | "${ssh[@]}" "$host" bash -s | LC_ALL=C sed "1,/^$reply_mark\$/d"
	return "${PIPESTATUS[1]}"
}

on_host() { feed_host /dev/null "$@"; }

# each_host FUNCTION ENTRIES calls FUNCTION ENTRY... once for each machine, with that
# machine's entries. Machines are visited in parallel; it fails if any visit does.
each_host() {
	local visit=$1 machine entry group pids=() waited=0 status=0
	while IFS= read -r machine; do
		group=()
		while IFS= read -r entry; do group+=("$entry"); done < <(machine=$machine awk -F'\t' '$7 " " $2 == ENVIRON["machine"]' <<<"$2")
		if ((${#pids[@]} - waited >= hosts_at_once)); then
			wait "${pids[waited]}" || status=1
			waited=$((waited + 1))
		fi
		is_cancelled && break
		"$visit" "${group[@]}" </dev/null &
		pids+=($!)
	done < <(awk -F'\t' 'NF && !seen[$7 " " $2]++ { print $7 " " $2 }' <<<"$2")
	for (( ; waited < ${#pids[@]}; waited++)); do wait "${pids[waited]}" || status=1; done
	return $status
}

# Visits run in the background, where Ctrl-C does not reach them, and ask between steps.
is_cancelled() { [[ -e $scratch/cancelled ]]; }

# end_visits lets each visit finish its step, but not wait for a silent machine.
end_visits() {
	local visit deadline=$((SECONDS + 3))
	: >"$scratch/cancelled"
	while [[ -n $(jobs -pr) ]] && ((SECONDS <= deadline)); do sleep 0.1; done
	for visit in $(jobs -pr); do kill "$visit" 2>/dev/null; done
	wait
	rm -f "$scratch/cancelled"
}

# survey_host sets workdir, statedir, program and certificates for the current server's machine.
survey_host() {
	local reply wanted=${GAGGLE_REMOTE_DIR:-$PWD}
	if [[ $place == local ]]; then
		workdir=$PWD statedir=$run_dir program=$gaggle certificates=${GAGGLE_TLS:-}
		return 0
	fi
	# Each host has its own copy, since replacing a program on a shared disk can crash it on other machines.
	local own=hosts/${host//[:%]/_}
	reply=$(on_host host_describe "$wanted" "$run_dir_as_given" "$own/gaggle") || return 1
	{ read -r platform && IFS= read -r workdir && IFS= read -r statedir && read -r program_checksum; } <<<"$reply" || return 1
	program=$statedir/$own/gaggle certificates=$statedir/$own/tls has_certificates=''
	[[ $workdir == "${wanted%/}" || $wanted != /* ]] || say "$host has no $wanted, so its nodes run in $workdir"
}

# binary_for_host prints the path of a binary that runs on the surveyed machine.
binary_for_host() {
	local dist=${GAGGLE_DIST:-${scripts%/*}/dist} archives
	if [[ $platform == "$(host_platform)" ]]; then
		printf '%s\n' "$gaggle"
		return 0
	fi
	archives=("$dist"/gaggle_*_"$platform".tar.gz)
	if [[ ! -f ${archives[0]} || ${#archives[@]} != 1 ]]; then
		say "$host is $platform and this machine is $(host_platform); put one gaggle_VERSION_$platform.tar.gz from 'make dist' into $dist, or set GAGGLE_DIST"
		return 1
	fi
	tar -xzOf "${archives[0]}" "$(basename "${archives[0]}" .tar.gz)/gaggle" >"$scratch/$name.binary" &&
		printf '%s\n' "$scratch/$name.binary"
}

# supply_host gives the surveyed machine the files that the current server lacks there.
supply_host() {
	local binary checksum file text secrets=()
	[[ $place == remote && $kind == go ]] || return 0
	binary=$(binary_for_host) && checksum=$(cksum <"$binary") || return 1
	if [[ $checksum != "$program_checksum" ]]; then
		say "copying gaggle to $host"
		feed_host "$binary" host_receive "$program" "$checksum" || return 1
		program_checksum=$checksum
	fi
	[[ $link == tls && -z $has_certificates ]] || return 0
	for file in ca.pem node.pem node-key.pem; do
		text=$(cat "$GAGGLE_TLS/$file") || return 1
		secrets+=("$file" "$text")
	done
	on_host host_store_secrets "$certificates" "${secrets[@]}" && has_certificates=yes
}
