# yaml-language-server: $schema=../../schemas/chartrig.schema.json
# One contract over several operators: serviceType is an optional enum in each CRD, and decides the type
# of the Services. The faulty chart leaves the field out, and is expected to break the contract.
version: 1
snapshotLayout: compact
chart: ../../charts-under-test/stackable/*
discover: false
x-crd: &crd {path: kind, value: CustomResourceDefinition}
x-service: &service {path: kind, value: Service}
cases:
  - name: unset
    asserts:
      - documentSelector: *crd
        equal:
          path: spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.serviceType.enum
          value: [NodePort, ClusterIP]
      - documentSelector: *crd
        notContains:
          path: spec.versions[0].schema.openAPIV3Schema.properties.spec.required
          content: serviceType
      - documentSelector: *service
        equal: {path: spec.type, value: ClusterIP}
    expect:
      - {charts: "*-faulty", rule: assertion, file: crds/cluster.yaml}
  - name: allowed
    matrix:
      serviceType: [NodePort, ClusterIP]
    asserts:
      - when: {serviceType: NodePort}
        documentSelector: *service
        equal: {path: spec.type, value: NodePort}
      - when: {serviceType: ClusterIP}
        documentSelector: *service
        equal: {path: spec.type, value: ClusterIP}
    expect:
      - {charts: "*-faulty", rule: unknown-field, path: spec.serviceType}
  - name: other
    set: {serviceType: LoadBalancer}
    snapshot: false
    expect:
      - {charts: "*-operator", rule: invalid-value, file: templates/cluster.yaml, line: 8, path: spec.serviceType}
      - {charts: "*-faulty", rule: unknown-field, path: spec.serviceType}
