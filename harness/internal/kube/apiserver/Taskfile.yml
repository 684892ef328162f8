version: "3"

tasks:
  differential:
    desc: Compare verdicts with a real kube-apiserver on loopback (COUNT=all tries every mutant)
    vars:
      COUNT: '{{.COUNT | default "2000"}}'
    cmd: '"{{.TASKFILE_DIR}}/../../../../.ci/apiserver" {{.COUNT}}'
