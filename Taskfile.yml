version: "3"

includes:
  apiserver: harness/internal/kube/apiserver/Taskfile.yml

tasks:
  build:
    desc: Build bin/chartrig
    env: {CGO_ENABLED: "0"}
    cmds:
      - go build -trimpath -o bin/chartrig{{exeExt}} ./cmd/chartrig

  test:
    desc: Run the project's own cases and the Go tests
    cmds:
      - go run ./cmd/chartrig test
      - go test ./...

  race:
    desc: Run all Go tests under the race detector
    env: {GORACE: atexit_sleep_ms=0}
    cmds:
      - go test -race -timeout 1h ./...

  lint:
    desc: Run go vet and golangci-lint
    cmds:
      - go vet ./...
      - golangci-lint run

  bench:
    desc: Run the benchmarks, on the chart in CHARTRIG_BENCH if that is set
    cmds:
      - go test ./harness/internal/testrun -run '^$' -bench . -benchmem {{.CLI_ARGS}}

  generate:
    desc: Rewrite the rule reference and the tutorial's output, and add to the list of promises
    cmds:
      - go test ./harness/cli -run 'TestReferenceIsCurrent|TestPromises|TestTutorial' -write

  schemas:
    desc: Rewrite the schemas of Kubernetes and of the common custom kinds from the API modules
    cmds:
      - go generate ./schemas
