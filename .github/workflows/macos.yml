name: macOS
on: [push, pull_request]

permissions:
  contents: read

jobs:
  check:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v7
      - run: make deps check
        env:
          CI: '' # tests of Linux-only behaviour skip here, and a skip fails when this is set

  # Apart from the rest, and with nothing but jansson installed, so that each verdict can be seen.
  cases:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v7
      - run: make deps all
      - run: make check TESTS='test_cases test_crates test_macos_loader.Statics test_macos_loader.Mutexes'
        env:
          CI: '' # the C cases that call functions which macOS lacks skip

  release:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v7
      - run: make deps release
      - name: The archive needs nothing from Homebrew, and finds a race
        run: |
          tar -xzf envrace-*-apple-darwin.tar.gz --strip-components=1 -C "$RUNNER_TEMP"
          otool -L "$RUNNER_TEMP"/bin/* | tee libraries
          if grep "$(brew --prefix)" libraries; then exit 1; fi
          "$RUNNER_TEMP/bin/envrace" doctor
      - uses: actions/upload-artifact@v7
        with:
          name: archive
          path: envrace-*.tar.gz*

  uses:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v7
      - run: make deps all
      - name: The bare preload finds the example's race
        working-directory: docs/example
        run: |
          DYLD_INSERT_LIBRARIES=$(../../build/envrace --library) \
            "$(rustup which cargo)" test --release -- --test-threads=1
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
      - id: envrace
        if: ${{ !cancelled() }}
        uses: ./
        continue-on-error: true
        with:
          working-directory: docs/example
      - name: So does the Action
        if: ${{ !cancelled() }}
        env:
          STATUS: ${{ steps.envrace.outputs.status }}
        run: test "$STATUS" = 66
