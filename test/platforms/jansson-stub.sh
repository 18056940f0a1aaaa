#!/bin/sh
# jansson-stub.sh LIBJANSSON_SO: print a macOS linker's stub with that library's functions.
set -eu

symbols=$(nm -D --defined-only "$1")
cat <<END
--- !tapi-tbd
tbd-version: 4
targets: [ arm64-macos, x86_64-macos ]
install-name: '@rpath/libjansson.4.dylib'
exports:
  - targets: [ arm64-macos, x86_64-macos ]
    symbols: [ $(echo "$symbols" | sed -n 's/.* T \([a-z_0-9]*\).*/_\1/p' | paste -s -d, -) ]
...
END
