# yaml-language-server: $schema=../../schemas/chartrig.schema.json
# An optional fixed node port: absent when unset, an integer when set, and never on a ClusterIP Service.
# The manifests folder holds the same for `chartrig validate`.
version: 1
snapshotLayout: compact
chart: ../../charts-under-test/ingress-nginx-*
discover: false
kubeVersions: ["1.29", "1.37"]
cases:
  - name: service
    matrix:
      service.type: [ClusterIP, NodePort, LoadBalancer]
      service.nodePorts.http: ["", 30080]
    asserts:
      - charts: ingress-nginx-fixed
        when: {service.nodePorts.http: ""}
        notExists: {path: "spec.ports[0].nodePort"}
      - charts: ingress-nginx-fixed
        when: {service.type: ClusterIP}
        notExists: {path: "spec.ports[0].nodePort"}
      - when: {service.type: [NodePort, LoadBalancer], service.nodePorts.http: 30080}
        equal: {path: "spec.ports[0].nodePort", value: 30080}
    expect:
      - charts: ingress-nginx-faulty
        when: {service.type: [NodePort, LoadBalancer], service.nodePorts.http: ""}
        rule: null-drift
        line: 12
      - charts: ingress-nginx-faulty
        when: {service.type: ClusterIP, service.nodePorts.http: 30080}
        rule: invalid-value
        line: 12
