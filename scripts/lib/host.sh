# shellcheck shell=bash
# What is done on the machine where a server runs. For another machine, on_host
# sends this file over ssh, so it may use nothing from the other files.
#
# A server has a stem: STEM.log is its output, and STEM.pid holds its process
# id, its birth, the line of the log at which that process began, and "adopted"
# if it was not launched here.

# read_process PID sets process_state to the process's state letter, and process_birth
# to what no later process with the same id shares. It fails if the process has ended.
# Loops poll it, so it sets variables: printing would cost each caller a fork.
read_process() {
	local stat boot='' fields
	process_state='' process_birth=''
	if [[ -r /proc/self/stat ]]; then
		# On Linux, the start time that ps prints moves when the clock is set.
		{ read -r stat <"/proc/$1/stat"; } 2>/dev/null || return 1
		{ read -r boot </proc/sys/kernel/random/boot_id; } 2>/dev/null
		read -r -a fields <<<"${stat##*) }"
		process_state=${fields[0]} process_birth=${fields[19]}@$boot
	else
		stat=$(LC_ALL=C TZ=UTC ps -o state= -o lstart= -p "$1") || return 1
		read -r -a fields <<<"$stat"
		process_state=${fields[0]:0:1} process_birth="${fields[*]:1}"
	fi
	[[ $process_state != [ZX] ]]
}

# is_alive PID BIRTH
is_alive() { [[ $1 =~ ^[1-9][0-9]*$ ]] && read_process "$1" && [[ $process_birth == "$2" ]]; }

# is_running STEM sets server_pid.
is_running() {
	local birth
	[[ -f $1.pid ]] && { read -r server_pid && read -r birth; } <"$1.pid" && is_alive "$server_pid" "$birth"
}

# host_pid STEM prints the id of the server, or nothing if it is not running.
host_pid() { if is_running "$1"; then echo "$server_pid"; fi; }

# remember_process STEM PID FIRST_LOG_LINE
remember_process() {
	read_process "$2"
	printf '%s\n' "$2" "$process_birth" "$3" >"$1.pid"
}

port_is_open() { (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

# host_spare_port stays below the range that systems use for outgoing connections.
host_spare_port() {
	local port=$((20000 + RANDOM % 10000))
	while port_is_open "$port"; do port=$((port + 1)); done
	echo "$port"
}

# host_launch STEM WORKDIR KIND PORT [NAME=VALUE...] -- PROGRAM [ARGUMENT...]
host_launch() {
	local stem=$1 workdir=$2 kind=$3 port=$4 first_line
	shift 4
	if is_running "$stem"; then return 0; fi
	cd "$workdir" || return 1
	# The settings are exported, not given to env, to keep a token out of ps.
	while [[ $1 != -- ]]; do
		export "${1?}"
		shift
	done
	shift
	printf '== %s: %s\n' "$(date '+%Y-%m-%d %H:%M:%S')" "$*" >>"$stem.log" || return 1
	first_line=$(($(wc -l <"$stem.log")))
	# A Go server says when it has its port. For Python, an open port is the only sign.
	if [[ $kind == python ]] && port_is_open "$port"; then
		echo "port $port is in use" >>"$stem.log"
		printf '%s\n' '' '' "$first_line" >"$stem.pid"
		return 0
	fi
	# No signal may come between starting the process and recording it. They are
	# caught at first, not ignored, because the server would inherit that.
	trap : HUP INT TERM
	# Job control gives it a process group of its own, out of reach of Ctrl-C.
	set -m
	(trap '' HUP && exec "$@") </dev/null >>"$stem.log" 2>&1 &
	trap '' HUP INT TERM
	set +m
	disown
	remember_process "$stem" $! "$first_line"
}

# own_log STEM prints what the latest process has written.
own_log() {
	local first_line
	first_line=$(sed -n 3p "$1.pid" 2>/dev/null)
	tail -n "+${first_line:-1}" "$1.log"
}

# host_await STEM KIND PORT SECONDS prints listening, ended or late.
host_await() {
	local stem=$1 kind=$2 port=$3 deadline=$((SECONDS + $4))
	while is_running "$stem"; do
		if [[ $kind == go && $(own_log "$stem") == *msg=listening* ]] || { [[ $kind == python ]] && port_is_open "$port"; }; then
			echo listening
			return 0
		elif ((SECONDS > deadline)); then
			echo late
			return 0
		fi
		sleep 0.1
	done
	echo ended
}

host_is_suspended() { is_running "$1" && [[ $process_state == T ]]; }

# host_is_serving STEM tells a Python server that a caller holds from one that hangs:
# it is not suspended, and its log shows work.
host_is_serving() {
	is_running "$1" && ! host_is_suspended "$1" &&
		own_log "$1" | grep -E '^(asked to do task|training|Round)' >/dev/null
}

host_last_words() { own_log "$1" | tail -n 10; }

# host_log STEM LINES
host_log() { tail -n "$2" "$1.log"; }

host_forget() { rm -f "$1.log" "$1.pid"; }

# signal_server SIGNAL STEM fails only if a running server refuses the signal.
signal_server() {
	is_running "$2" || return 0
	# A launched server leads a group, which also holds the real one if it is a wrapper.
	if [[ $(sed -n 4p "$2.pid") != adopted ]] && kill "-$1" -- "-$server_pid" 2>/dev/null; then return 0; fi
	kill "-$1" "$server_pid" 2>/dev/null || ! is_running "$2"
}

# await_end STEM DEADLINE
await_end() {
	while is_running "$1"; do
		((SECONDS <= $2)) || return 1
		sleep 0.05
	done
}

# host_stop SECONDS STEM... prints, for each stem: absent, stopped, killed or stuck.
host_stop() {
	local deadline=$((SECONDS + $1)) stem outcomes=() i=0
	shift
	for stem; do
		if ! is_running "$stem"; then
			outcomes+=(absent)
		elif signal_server TERM "$stem" && signal_server CONT "$stem"; then
			outcomes+=(stopped)
		else
			outcomes+=(stuck)
		fi
	done
	for stem; do
		if [[ ${outcomes[i]} == stopped ]] && ! await_end "$stem" $((SECONDS + 2)); then
			echo "waiting for ${stem##*/} to finish its tasks" >&2
			if ! await_end "$stem" "$deadline"; then
				outcomes[i]=killed
				signal_server KILL "$stem" && await_end "$stem" $((SECONDS + 10)) || outcomes[i]=stuck
			fi
		fi
		[[ ${outcomes[i]} == stuck ]] || rm -f "$stem.pid"
		echo "${outcomes[i]}"
		i=$((i + 1))
	done
}

# host_adopt STEM PORT records this user's one Python node on PORT as if it had been launched here.
host_adopt() {
	local pid words found=() pattern="[ /]compute_node\.py $2 "
	while read -r pid words; do
		# A shell or an ssh client that started a node has the same words.
		if [[ $words =~ $pattern && $(ps -o ucomm= -p "$pid") == [Pp]ython* ]]; then found+=("$pid"); fi
	done < <(ps -ww -U "$(id -u)" -o pid= -o args=)
	if ((${#found[@]} != 1)); then
		echo "found ${#found[@]} processes of user $(id -un) that run compute_node.py $2, not one" >&2
		return 1
	fi
	touch "$1.log" && remember_process "$1" "${found[0]}" 1 && echo adopted >>"$1.pid"
}

# host_platform prints the system as Go names it, such as linux_amd64.
host_platform() {
	uname -sm | tr '[:upper:] ' '[:lower:]_' | sed -e 's/x86_64$/amd64/' -e 's/aarch64$/arm64/'
}

# host_describe WORKDIR RUN_DIR PROGRAM prints the platform, the working folder (home,
# if WORKDIR is missing), the full path of RUN_DIR, and the checksum of PROGRAM in it.
host_describe() {
	host_platform
	cd "$1" 2>/dev/null || cd || return 1
	pwd
	mkdir -p -- "$2" && CDPATH='' cd -- "$2" && pwd || return 1
	if [[ -x $3 ]]; then cksum <"$3"; else echo none; fi
}

# host_receive PATH CHECKSUM stores standard input as a program. The rename leaves
# a running copy alone, and never shows half a file.
host_receive() {
	local part
	mkdir -p "${1%/*}" && part=$(mktemp "$1.XXXXXX") || return 1
	cat >"$part" && [[ $(cksum <"$part") == "$2" ]] && chmod 755 "$part" && mv -f "$part" "$1" && return 0
	rm -f "$part"
	return 1
}

# host_store_secrets DIR [NAME TEXT]...
host_store_secrets() {
	local dir=$1
	shift
	umask 077
	mkdir -p "$dir" || return 1
	while (($#)); do
		printf '%s\n' "$2" >"$dir/$1" || return 1
		shift 2
	done
}
