# Bash completion for c2c. The commands and options are read from its --help.

_c2c()
{
	local program=${COMP_WORDS[0]/#\~/$HOME} word=${COMP_WORDS[COMP_CWORD]} choices
	local -a command=()
	# Only the first word, and the one after `mem`, can be a command.
	((COMP_CWORD > 1)) && command=("${COMP_WORDS[1]}")
	[[ ${command[*]} == mem ]] && ((COMP_CWORD > 2)) && [[ ${COMP_WORDS[2]} == re* ]] &&
		command+=("${COMP_WORDS[2]}")

	if [[ $word == -* ]]; then
		choices=$("$program" "${command[@]}" --help 2>/dev/null |
			sed -nE 's/^ {2,6}((-[[:alnum:]?](, )?)?(--[[:alnum:]-]+(=[^ ]+)?(, )?)*).*/\1/p' |
			grep -oE -e '--[[:alnum:]-]+')
	elif [[ ${command[*]} == mem ]]; then
		choices='record report'
	elif [[ ${command[*]} == cache ]] && ((COMP_CWORD == 2)); then
		choices='list prune'
	elif [[ ${#command[@]} == 0 || ${command[*]} == help ]]; then
		choices=$("$program" --help 2>/dev/null | sed -nE 's/^  ([a-z]+) .*/\1/p')
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _c2c c2c
