name: ci
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
defaults:
  run: {shell: bash}
jobs:
  go:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
  plan:
    runs-on: ubuntu-latest
    outputs:
      matrix: ${{ steps.list.outputs.matrix }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - id: list
        run: |
          matrix=$(go run ./cmd/chartrig list --format github --shards 3)
          echo "matrix=$matrix" >>"$GITHUB_OUTPUT"
  charts:
    needs: plan
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with: {shard: "${{ matrix.shard }}", json: "${{ runner.temp }}/shard-${{ matrix.index }}.json"}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with: {name: "shard-${{ matrix.index }}", path: "${{ runner.temp }}/shard-*.json", overwrite: true}
  report:
    needs: charts
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - uses: actions/download-artifact@v4
        with: {pattern: shard-*, merge-multiple: true, path: "${{ runner.temp }}"}
      - run: go run ./cmd/chartrig merge "$RUNNER_TEMP"/shard-*.json --report "markdown=$GITHUB_STEP_SUMMARY"
