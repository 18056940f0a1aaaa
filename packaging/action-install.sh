#!/usr/bin/env bash
# How the GitHub Action gets its tools into $RUNNER_TEMP/envrace-tools/bin.
#
#   action-install.sh release    download them, if the Action is used at a release's tag
#   action-install.sh build      build them, unless the cache has brought them
set -euo pipefail

source=$(cd "$(dirname "$0")/.." && pwd)
tools=$RUNNER_TEMP/envrace-tools
version=$(cat "$source/VERSION")

works() {
    "$tools/bin/envrace" --version >/dev/null 2>&1
}

download() {
    local cpu system=unknown-linux-gnu
    cpu=$(uname -m)
    [[ $(uname -s) != Darwin ]] || system=apple-darwin
    local archive=envrace-$version-${cpu/arm64/aarch64}-$system.tar.gz
    local url=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$ACTION_REF/$archive

    cd "$(mktemp -d "$RUNNER_TEMP/envrace.XXXXXX")"
    curl --fail --fail-early --silent --show-error --location --retry 2 --remote-name-all \
        "$url" "$url.sha256" || return 0
    if ! shasum -a 256 --check --status "$archive.sha256"; then
        echo "envrace: $url does not match its checksum" >&2
        exit 2
    fi
    mkdir -p "$tools"
    tar -xzf "$archive" -C "$tools" --strip-components=1
}

# A build fits one state of the sources, on one kind of runner.
cache_key() {
    local digest
    digest=$(cd "$source" && find Makefile VERSION include lib mk tools -type f | LC_ALL=C sort |
        xargs shasum -a 256 | shasum -a 256)
    echo "envrace-${ImageOS:-$(uname -s)}-$(uname -m)-${digest%% *}"
}

case ${1:-} in
release)
    [[ $ACTION_REF != "v$version" ]] || download
    works || echo "cache-key=$(cache_key)" >>"$GITHUB_OUTPUT"
    ;;
build)
    # A cached build may lack only the shared libraries that it was linked with.
    works || "$source/packaging/deps.sh" build
    works || make -s -j"$(getconf _NPROCESSORS_ONLN)" -C "$source" install prefix="$tools" \
        BUILD="$RUNNER_TEMP/envrace-build" >/dev/null
    ;;
*)
    echo "usage: action-install.sh release|build" >&2
    exit 2
    ;;
esac
