# Bash completion for feint. It asks the program itself for commands, flags and plugins.

_feint_words() {
    local program=$1 command=${COMP_WORDS[1]} current=$2 previous=$3
    if ((COMP_CWORD == 1)); then
        "$program" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p'
        echo --help --version
    elif [[ $current == -* ]]; then
        "$program" "$command" --help | sed -n 's/^  \(--[a-z-]*\).*/\1/p'
        echo --help
    elif [[ $previous == --metric ]]; then
        "$program" plugins metric | sed -n 's/^  \([^ ]\+\) .*/\1/p'
    elif [[ $previous == --split ]]; then
        echo train dev test
    elif [[ $command == plugins && $previous == new ]]; then
        "$program" plugins | grep -x '[a-z]\+' | grep -vx 'backend\|collective'
    elif [[ $previous == plugins ]]; then
        "$program" plugins | sed -n 's/^\(  \)\?\([^ ]\+\).*/\2/p'
        echo new check
    fi
}

_feint() {
    mapfile -t COMPREPLY < <(compgen -W "$(_feint_words "$@" 2>/dev/null)" -- "$2")
}

complete -o default -F _feint feint
