name: chartrig
version: 0.0.0
usage: Test Helm charts without a cluster
description: Render charts over a matrix of values, check them and hold them still with snapshots.
platformCommand:
  - command: ${HELM_PLUGIN_DIR}/bin/chartrig
# A release's archive holds the binary, and leaves out all from here on.
platformHooks:
  install: &build
    - command: go
      args: [-C, "${HELM_PLUGIN_DIR}", build, -o, bin/, ./cmd/chartrig]
  update: *build
