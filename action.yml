name: envrace
description: Run a test command and fail on races over environment variables
inputs:
  command:
    description: The test command, as a line for bash
    default: cargo test
  working-directory:
    description: Where to run it
    default: .
  baseline:
    description: A file of accepted races, written by --write-baseline
    default: ''
  suppressions:
    description: A file of suppressions
    default: ''
  confirm:
    description: Whether to run the tests involved again, to settle each race
    default: 'true'
  budget:
    description: Seconds that those reruns may take
    default: '120'
outputs:
  status:
    description: The exit status of envrace (0 clean, 66 races, 3 incomplete, else an error)
    value: ${{ steps.run.outputs.status }}
  reports:
    description: A folder that holds envrace.sarif, envrace.xml, envrace.html and trace.bin
    value: ${{ steps.run.outputs.reports }}
runs:
  using: composite
  steps:
    - name: Build envrace
      shell: bash
      run: make -s -C "$GITHUB_ACTION_PATH" deps all BUILD="$RUNNER_TEMP/envrace-build"
    - name: Look for races
      id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_SUPPRESSIONS: ${{ inputs.suppressions }}
        INPUT_CONFIRM: ${{ inputs.confirm }}
        INPUT_BUDGET: ${{ inputs.budget }}
      run: '"$GITHUB_ACTION_PATH/packaging/action.sh" "$RUNNER_TEMP/envrace-build"'
