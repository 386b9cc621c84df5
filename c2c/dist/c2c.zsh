#compdef c2c
# Zsh completion for c2c. The commands and options are read from its --help.

local program=${~words[1]}
local -a command choices
# Only the first word, and the one after `mem`, can be a command.
((CURRENT > 2)) && command=($words[2])
[[ $command == mem && CURRENT -gt 3 && $words[3] == re* ]] && command+=($words[3])

if [[ $PREFIX == -* ]]; then
	choices=(${(f)"$($program $command --help 2>/dev/null |
		sed -nE 's/^ {2,6}(-[[:alnum:]?], )?(--[[:alnum:]-]+)[^ ]* */\2:/p')"})
	_describe option choices
elif [[ $command == mem ]]; then
	compadd record report
elif [[ $command == cache && CURRENT -eq 3 ]]; then
	compadd list prune
elif [[ -z $command || $command == help ]]; then
	choices=(${(f)"$($program --help 2>/dev/null | sed -nE 's/^  ([a-z]+) +/\1:/p')"})
	_describe command choices
else
	_files
fi
