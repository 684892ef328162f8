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
        helm:
          files: ["$all", "!**/internal/chart/**", "!**/internal/values/**", "!$test"]
          deny: [{pkg: helm.sh/helm, desc: only chart and values use the Helm SDK}]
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
