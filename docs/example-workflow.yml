# Copy to .github/workflows/, and replace OWNER with the account that holds envrace.
name: Environment races
on: [push, pull_request]

permissions:
  contents: read
  security-events: write

jobs:
  envrace:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - id: envrace
        uses: OWNER/envrace@main
        with:
          command: cargo test --workspace
          baseline: envrace.baseline
      - if: always() && steps.envrace.outputs.reports
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.envrace.outputs.reports }}/envrace.sarif
      - if: failure() && steps.envrace.outputs.reports
        uses: actions/upload-artifact@v7
        with:
          name: envrace
          path: ${{ steps.envrace.outputs.reports }}
