name: Release
on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    container: debian:bookworm # the archives link this release's static libraries
    steps:
      - run: apt-get -q update && apt-get -q install -y bzip2 ca-certificates git make perl
      - uses: actions/checkout@v7
      - name: The tag names this version
        run: test "$GITHUB_REF_NAME" = "v$(cat VERSION)"
      - name: cargo-binstall can find this repository
        run: |
          line="repository = \"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY\""
          grep -qxF "$line" Cargo.toml ||
            echo "::warning file=Cargo.toml::cargo-binstall needs this under [package]: $line"
      - uses: mamba-org/setup-micromamba@v3
      - run: make deps release ACTION="$GITHUB_REPOSITORY@$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v7
        with:
          name: archives
          path: envrace-*.tar.gz*

  try:
    needs: build
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: archives
      - run: |
          tar -xzf envrace-*-"$(uname -m)"-*.tar.gz --strip-components=1
          bin/envrace doctor

  publish:
    needs: try
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: archives
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes envrace-*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
