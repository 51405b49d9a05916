# Bash completion for feint. It asks the program itself for commands, flags, plugins and lists.

_feint_words() {
    local program=$1 command=${COMP_WORDS[1]} current=$2 previous=$3
    if ((COMP_CWORD == 1)); then
        "$program" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p'
        echo --help --version
    elif [[ $current == -* ]]; then
        "$program" "$command" --help | sed -n 's/^  \(--[a-z-]*\).*/\1/p'
        echo --help
    elif [[ $previous == --metric || $previous == --explainer ]]; then
        "$program" plugins "${previous#--}" | sed -n 's/^  \([^ ]\+\) .*/\1/p'
    elif [[ $previous == --protect || $previous == attributes ]]; then
        "$program" attributes | sed -n 's/^\([a-z-]\+\)  .*/\1/p'
    elif [[ $previous == --fail-on ]]; then
        echo hidden-reliance visible-reliance reliance not-cleared no-evidence too-few-examples
    elif [[ $previous == --key-env ]]; then
        compgen -e
    elif [[ $previous == --split ]]; then
        echo train dev test
    elif [[ $command == plugins && $previous == new ]]; then
        "$program" plugins | grep -x '[a-z-]\+' | grep -vx 'backend\|collective'
    elif [[ $previous == plugins ]]; then
        "$program" plugins | sed -n 's/^\(  \)\?\([^ ]\+\).*/\2/p'
        echo new check
    fi
}

_feint() {
    mapfile -t COMPREPLY < <(compgen -W "$(_feint_words "$@" 2>/dev/null)" -- "$2")
}

complete -o default -F _feint feint
