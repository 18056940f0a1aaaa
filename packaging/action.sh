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

case $INPUT_CONFIRM in
true) reruns=(--budget "$INPUT_BUDGET") ;;
false) reruns=(--no-confirm) ;;
*)
    echo "envrace: the input 'confirm' must be true or false" >&2
    exit 2
    ;;
esac

# The odd expansion is for macOS's bash, to which an empty array is unset.
status=0
"$tools/envrace" run --trace "$trace" "${reruns[@]}" ${accepted[@]+"${accepted[@]}"} \
    -- bash -eo pipefail -c "$INPUT_COMMAND" || status=$?

report() {
    "$tools/envrace-report" ${accepted[@]+"${accepted[@]}"} "$@" "$trace" || (($? != 2))
}

echo "status=$status" >>"$GITHUB_OUTPUT"
if [[ -f $trace ]]; then
    report --format github
    report --format sarif --output "$reports/envrace.sarif"
    report --format junit --output "$reports/envrace.xml"
    report --format html --output "$reports/envrace.html"
    echo "reports=$reports" >>"$GITHUB_OUTPUT"
fi
exit "$status"
