name: Linux
on: [push, pull_request]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - run: make deps check
        env:
          CI: '' # the runner's user is not root, so the system-wide install tests skip

  action:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - id: envrace
        uses: ./
        continue-on-error: true
        with:
          working-directory: docs/example
      - name: The example's race is found
        env:
          STATUS: ${{ steps.envrace.outputs.status }}
        run: test "$STATUS" = 66
