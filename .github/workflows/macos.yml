name: macOS
on: [push, pull_request]

permissions:
  contents: read

jobs:
  check:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v4
      - run: make deps check
        env:
          CI: '' # tests of Linux-only behaviour skip here, and a skip fails when this is set

  uses:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v4
      - run: make deps all
      - name: The bare preload finds the example's race
        working-directory: docs/example
        run: |
          cp ../../build/libenvrace.dylib .
          DYLD_INSERT_LIBRARIES=libenvrace.dylib cargo test --release -- --test-threads=1
          status=0
          ../../build/envrace-report trace.bin || status=$?
          test "$status" = 66
      - name: envrace run confirms it
        if: ${{ !cancelled() }}
        working-directory: docs/example
        run: |
          status=0
          ../../build/envrace run --format json --output report.json -- cargo test || status=$?
          cat report.json
          test "$status" = 66
          jq -e '.complete and any(.findings[]; .evidence != "predicted")' report.json
