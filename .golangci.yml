version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usetesting
  settings:
    depguard:
      rules:
        # The layers, from the bottom. Each rule lists the folders that may import one group, so a new folder
        # counts as a foundation until it is listed. docs/internals.md has the picture.
        helm:
          files: ["**/harness/internal/**", "!$test", "!**/harness/internal/{helm,kube,snapshot,redact,lint,assert,suite,run,repair,fix,check,compare,explore,scaffold,testrun,unittest,watch}/**"]
          deny:
            - {pkg: github.com/chartrig/chartrig/harness/internal/helm, desc: it lies in a later layer}
        kube:
          files: ["**/harness/internal/**", "!$test", "!**/harness/internal/{kube,snapshot,redact,lint,assert,suite,run,repair,fix,check,compare,explore,scaffold,testrun,unittest,watch}/**"]
          deny:
            - {pkg: github.com/chartrig/chartrig/harness/internal/kube, desc: it lies in a later layer}
        snapshot:
          files: ["**/harness/internal/**", "!$test", "!**/harness/internal/{snapshot,redact,lint,assert,suite,run,repair,fix,check,compare,explore,scaffold,testrun,unittest,watch,report}/**"]
          deny:
            - {pkg: github.com/chartrig/chartrig/harness/internal/snapshot, desc: it lies in a later layer}
        redact:
          files: ["**/harness/internal/**", "!$test", "!**/harness/internal/{redact,lint,assert,suite,run,repair,fix,check,compare,explore,scaffold,testrun,unittest,watch}/**"]
          deny:
            - {pkg: github.com/chartrig/chartrig/harness/internal/redact, desc: it lies in a later layer}
        lint:
          files: ["**/harness/internal/**", "!$test", "!**/harness/internal/{lint,assert,suite,run,repair,fix,check,compare,explore,scaffold,testrun,unittest,watch}/**"]
          deny:
            - {pkg: github.com/chartrig/chartrig/harness/internal/lint, desc: it lies in a later layer}
        assert:
          files: ["**/harness/internal/**", "!$test", "!**/harness/internal/{assert,suite,run,repair,fix,check,compare,explore,scaffold,testrun,unittest,watch}/**"]
          deny:
            - {pkg: github.com/chartrig/chartrig/harness/internal/assert, desc: it lies in a later layer}
        suite:
          files: ["**/harness/internal/**", "!$test", "!**/harness/internal/{suite,run,repair,fix,check,compare,explore,scaffold,testrun,unittest,watch}/**"]
          deny:
            - {pkg: github.com/chartrig/chartrig/harness/internal/suite, desc: it lies in a later layer}
        run:
          files: ["**/harness/internal/**", "!$test", "!**/harness/internal/{run,repair,fix,check,compare,explore,scaffold,testrun,unittest,watch,hook}/**"]
          deny:
            - {pkg: github.com/chartrig/chartrig/harness/internal/run$, desc: it lies in a later layer}
            - {pkg: github.com/chartrig/chartrig/harness/internal/run/, desc: it lies in a later layer}
        repair:
          files: ["**/harness/internal/**", "!$test", "!**/harness/internal/{repair,fix,check,explore,testrun}/**"]
          deny:
            - {pkg: github.com/chartrig/chartrig/harness/internal/repair, desc: it lies in a later layer}
        workflows:
          files: ["**/harness/internal/**", "!$test"]
          deny:
            - {pkg: github.com/chartrig/chartrig/harness/internal/check$, desc: only the commands and the public API import it}
            - {pkg: github.com/chartrig/chartrig/harness/internal/compare$, desc: only the commands and the public API import it}
            - {pkg: github.com/chartrig/chartrig/harness/internal/fix$, desc: only the commands and the public API import it}
            - {pkg: github.com/chartrig/chartrig/harness/internal/scaffold$, desc: only the commands and the public API import it}
            - {pkg: github.com/chartrig/chartrig/harness/internal/unittest$, desc: only the commands and the public API import it}
            - {pkg: github.com/chartrig/chartrig/harness/internal/watch$, desc: only the commands and the public API import it}
            - {pkg: github.com/chartrig/chartrig/harness/internal/report$, desc: only the commands and the public API import it}
        explore:
          files: ["**/harness/internal/**", "!$test", "!**/harness/internal/{compare,fix}/**"]
          deny:
            - {pkg: github.com/chartrig/chartrig/harness/internal/explore$, desc: of the workflows only compare and fix build on it}
        testrun:
          files: ["**/harness/internal/**", "!$test", "!**/harness/internal/watch/**"]
          deny:
            - {pkg: github.com/chartrig/chartrig/harness/internal/testrun, desc: of the workflows only watch builds on it}
        engine:
          files: ["**/harness/internal/helm/engine/**", "!$test"]
          deny: [{pkg: github.com/chartrig/chartrig/harness/internal/helm/, desc: the engine depends on neither Helm nor Kubernetes}]
        sdk:
          files: ["$all", "!$test", "!**/harness/internal/helm/sdk/**"]
          deny: [{pkg: helm.sh/helm, desc: only helm/sdk uses Helm's SDKs}]
        kubernetes:
          files: ["**/harness/**", "!$test", "!**/harness/internal/{helm/release,kube,lint/rules}/**"]
          deny: [{pkg: k8s.io, desc: Kubernetes' own code belongs in kube}]
        goldie:
          files: ["$all", "!**/charttest/**"]
          deny: [{pkg: github.com/sebdah/goldie, desc: its flags must stay out of the binary}]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
