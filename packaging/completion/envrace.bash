# shellcheck shell=bash
# Completion for envrace, cargo-envrace and envrace-report.

_envrace_offer() {
    local word
    while IFS= read -r word; do
        COMPREPLY+=("$word")
    done < <(compgen "$@" -- "$current")
}

_envrace_offer_files() {
    compopt -o filenames 2>/dev/null
    _envrace_offer "${1:--f}"
}

# The words from index $1 on are a command of their own.
_envrace_offer_command() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif ((COMP_CWORD == $1)); then
        _envrace_offer -c
    else
        _envrace_offer_files
    fi
}

_envrace() {
    local current=${COMP_WORDS[COMP_CWORD]} program=${COMP_WORDS[0]##*/}
    local subcommands='run replay why fix audit report pack init doctor'
    local subcommand=run at=1 pending='' id=''
    local reporting='--format --output --verbose --color --build-tools --variables --sequential
        --fail-on --baseline --write-baseline --prune-baseline --suppressions --source-root'
    COMPREPLY=()

    if [[ $program == envrace-report ]]; then
        subcommand=report
    elif ((COMP_CWORD > 1)) && [[ " $subcommands " == *" ${COMP_WORDS[1]} "* ]]; then
        subcommand=${COMP_WORDS[1]} at=2
    fi

    for (( ; at < COMP_CWORD; at++)); do
        case $pending:${COMP_WORDS[at]} in
        ?*:=) ;; # bash splits --format=json at the sign
        ?*:*) pending='' ;;
        :--apply | :--verbose | :--build-tools | :--variables | :--no-confirm) ;;
        :--sequential | :--help | :--version) ;;
        :--?*) pending=${COMP_WORDS[at]} ;;
        :--)
            [[ " run replay why fix audit init " == *" $subcommand "* ]] || continue
            _envrace_offer_command $((at + 1))
            return
            ;;
        *)
            id=${COMP_WORDS[at]}
            [[ $subcommand == run ]] || continue
            _envrace_offer_command "$at"
            return
            ;;
        esac
    done
    [[ $current == = ]] && current=''

    case $pending:$subcommand:$current in
    --format:audit:*) _envrace_offer -W 'text json sarif github' ;;
    --format:*) _envrace_offer -W 'text json sarif github junit html' ;;
    --fail-on:*) _envrace_offer -W 'failing race suspect' ;;
    --with:*) _envrace_offer -W 'serial_test temp-env' ;;
    --color:*) _envrace_offer -W 'auto always never' ;;
    --source-root:*) _envrace_offer_files -d ;;
    --run:* | --budget:* | --depth:* | --jobs:* | --action:*) ;;
    -*) _envrace_offer_files ;;
    :run:-*)
        _envrace_offer -W "$reporting --trace --no-confirm --budget --depth --jobs --help"
        ((COMP_CWORD > 1)) || _envrace_offer -W '--version --library'
        ;;
    :report:-*) _envrace_offer -W "$reporting --run --help --version" ;;
    :replay:-*) _envrace_offer -W '--trace --run --help' ;;
    :why:-*) _envrace_offer -W '--trace --budget --depth --jobs --sequential --help' ;;
    :fix:*) _envrace_offer -W '--apply --with --output --budget --depth --jobs --fail-on
        --sequential --baseline --suppressions --help' ;;
    :audit:-*) _envrace_offer -W '--trace --format --output --run --verbose --color --sequential
        --source-root --help' ;;
    :pack:-*) _envrace_offer -W '--run --build-tools --help' ;;
    :init:*) _envrace_offer -W '--action --help' ;;
    :doctor:*) _envrace_offer -W --help ;;
    :replay:* | :why:*) [[ -z $id ]] || _envrace_offer -W -- ;;
    :run:*)
        ((COMP_CWORD > 1)) || _envrace_offer -W "$subcommands"
        if [[ $program == cargo-envrace ]]; then
            _envrace_offer -W 'test nextest'
        elif [[ -n $current ]]; then
            _envrace_offer -c
        fi
        ;;
    *) _envrace_offer_files ;;
    esac
    return 0
}

complete -F _envrace envrace cargo-envrace envrace-report
