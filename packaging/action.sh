#!/usr/bin/env bash
# The GitHub Action's main step. Its argument is the folder with the built tools, and its inputs are
# the INPUT_ variables that action.yml sets.
set -euo pipefail

tools=$1
reports=$(mktemp -d "$RUNNER_TEMP/envrace.XXXXXX")
trace=$reports/trace.bin

accepted=()
[[ -z $INPUT_BASELINE ]] || accepted+=(--baseline "$INPUT_BASELINE")
[[ -z $INPUT_SUPPRESSIONS ]] || accepted+=(--suppressions "$INPUT_SUPPRESSIONS")
[[ -z $INPUT_FAIL_ON ]] || accepted+=(--fail-on "$INPUT_FAIL_ON")

recording=(--trace "$trace")
case $INPUT_CONFIRM in
true) [[ -z $INPUT_BUDGET ]] || recording+=(--budget "$INPUT_BUDGET") ;;
false) recording+=(--no-confirm) ;;
*)
    echo "envrace: the input 'confirm' must be true or false" >&2
    exit 2
    ;;
esac

# On macOS a shell drops the library, so a command that needs none is started without one.
command=(bash -eo pipefail -c "$INPUT_COMMAND")
plain=$'^[[:alnum:]_./+-]+( [[:alnum:]_./+=:,@ -]*)?\n*$'
if [[ $INPUT_COMMAND =~ $plain ]]; then
    read -ra words <<<"$INPUT_COMMAND"
    [[ $(type -t "${words[0]}") != file ]] || command=("${words[@]}")
fi

# The odd expansion is for macOS's bash, to which an empty array is unset.
status=0
"$tools/envrace" run "${recording[@]}" ${accepted[@]+"${accepted[@]}"} \
    -- "${command[@]}" || status=$?

# Indented, the report is text to Markdown, whatever the tests are called.
summarise() {
    local most_bytes=500000
    case $status in
    0) echo '### envrace: passed' ;;
    66) echo '### envrace: races found' ;;
    3) echo '### envrace: the check is incomplete' ;;
    *) echo "### envrace: ended with status $status" ;;
    esac
    echo
    [[ ! -f $reports/envrace.txt ]] || head -c $most_bytes "$reports/envrace.txt" | sed 's/^/    /'
}

echo "status=$status" >>"$GITHUB_OUTPUT"
if [[ -f $trace ]]; then
    "$tools/envrace-report" ${accepted[@]+"${accepted[@]}"} --color never \
        --format github --output - \
        --format sarif --output "$reports/envrace.sarif" \
        --format junit --output "$reports/envrace.xml" \
        --format html --output "$reports/envrace.html" \
        --format text --output "$reports/envrace.txt" "$trace" || (($? != 2))
    echo "reports=$reports" >>"$GITHUB_OUTPUT"
fi
summarise >>"${GITHUB_STEP_SUMMARY:-/dev/null}"
exit "$status"
