name: chartrig
description: Test Helm charts without a cluster, with annotations and a job summary.
inputs:
  path:
    description: A chart, a chartrig.yaml or a folder to search.
    default: .
  base:
    description: A Git ref. With one, the step runs `diff` against it, and not `test`.
  shard:
    description: The part of the cases to test or to compare, such as 2/3.
  json:
    description: A file to write the JSON report to.
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with: {go-version: stable, cache: false}
    - shell: bash
      run: go -C "$GITHUB_ACTION_PATH" build -o "$RUNNER_TEMP/chartrig/" ./cmd/chartrig
    - shell: bash
      env:
        CHARTS: ${{ inputs.path }}
        BASE: ${{ inputs.base }}
        SHARD: ${{ inputs.shard }}
        JSON: ${{ inputs.json }}
      run: |
        command=(test)
        [ -z "$BASE" ] || command=(diff --base "$BASE")
        [ -z "$SHARD" ] || command+=(--shard "$SHARD")
        [ -z "$JSON" ] || command+=(--report "json=$JSON")
        "$RUNNER_TEMP/chartrig/chartrig" "${command[@]}" --format github --report "markdown=$GITHUB_STEP_SUMMARY" -- "$CHARTS"
