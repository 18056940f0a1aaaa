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
    description: A file of accepted races, written by --write-baseline; by default the project's setting
    default: ''
  suppressions:
    description: A file of suppressions
    default: ''
  fail-on:
    description: What fails the step (failing, race or suspect); by default the project's setting
    default: ''
  confirm:
    description: Whether to run the tests involved again, to settle each race
    default: 'true'
  budget:
    description: Seconds that those reruns may take; by default the project's setting, or 120
    default: ''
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
    - name: Download envrace
      id: release
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: '"$GITHUB_ACTION_PATH/packaging/action-install.sh" release'
    - id: cache
      if: steps.release.outputs.cache-key
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/envrace-tools
        key: ${{ steps.release.outputs.cache-key }}
    - name: Build envrace
      if: steps.release.outputs.cache-key
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action-install.sh" build'
    # Saved here, since a job that finds a race fails, and then saves nothing at its end.
    - if: steps.release.outputs.cache-key && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/envrace-tools
        key: ${{ steps.release.outputs.cache-key }}
    - name: Look for races
      id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_SUPPRESSIONS: ${{ inputs.suppressions }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_CONFIRM: ${{ inputs.confirm }}
        INPUT_BUDGET: ${{ inputs.budget }}
      run: '"$GITHUB_ACTION_PATH/packaging/action.sh" "$RUNNER_TEMP/envrace-tools/bin"'
