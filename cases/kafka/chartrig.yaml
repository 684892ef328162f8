# yaml-language-server: $schema=../../schemas/chartrig.schema.json
# A null nodePort on a LoadBalancer Service keeps Argo CD out of sync for ever. The defaults hold the same
# null on a ClusterIP Service, where it is harmless, and they pass.
version: 1
snapshotLayout: compact
chart: ../../charts-under-test/kafka-*
cases:
  - name: external
    set: {external.enabled: true}
    matrix:
      external.type: [LoadBalancer, NodePort]
    expect:
      - {charts: kafka-faulty, rule: null-drift, file: templates/external.yaml, line: 19, path: "spec.ports[0].nodePort"}
  - name: fixed-ports
    set: {external.enabled: true, external.nodePorts: [30001, 30002]}
    asserts:
      - documentSelector: {path: metadata.name, value: release-name-kafka-1-external}
        equal: {path: "spec.ports[0].nodePort", value: 30002}
