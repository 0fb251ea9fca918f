# shellcheck shell=bash
# bash completion for gaggle. Only command names are passed on to it: with other
# words of the line, such as "--", the question could become a real run.

_gaggle() {
	local asked=("$1") current=${COMP_WORDS[COMP_CWORD]} choices word i
	COMPREPLY=()
	choices=$("${asked[@]}" --generate-bash-completion 2>/dev/null)
	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ -n $choices && $'\n'$choices$'\n' == *$'\n'"${COMP_WORDS[i]}"$'\n'* ]] || break
		asked+=("${COMP_WORDS[i]}")
		choices=$("${asked[@]}" --generate-bash-completion 2>/dev/null)
	done
	if [[ $current == -* ]]; then
		choices=$("${asked[@]}" - --generate-bash-completion 2>/dev/null)
	elif ((i < COMP_CWORD)); then
		return
	fi
	for word in $choices; do
		if [[ $word == "$current"* ]]; then COMPREPLY+=("$word"); fi
	done
}

complete -o default -F _gaggle gaggle
