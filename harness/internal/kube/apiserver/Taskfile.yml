version: "3"

tasks:
  differential:
    desc: Compare verdicts with a real kube-apiserver on loopback (COUNT=all tries every mutant)
    vars:
      COUNT: '{{.COUNT | default "2000"}}'
    cmd: '"{{.TASKFILE_DIR}}/../../../../.ci/apiserver" {{.COUNT}}'
  helm:
    desc: Compare verdicts on installations and upgrades with real Helm 3 and 4, against that server
    vars:
      PAIRS: '{{.PAIRS | default "100"}}'
    cmd: '"{{.TASKFILE_DIR}}/../../../../.ci/apiserver" 0 {{.PAIRS}}'
