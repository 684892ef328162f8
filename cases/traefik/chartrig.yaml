# yaml-language-server: $schema=../../schemas/chartrig.schema.json
# With indent in place of nindent, any annotation breaks the YAML. Helm blames line 6 for the fault on line 8.
version: 1
chart: ../../charts-under-test/traefik-*
cases:
  - name: annotations
    values: [annotations.yaml]
    expect:
      - {charts: traefik-faulty, rule: indent, file: templates/pvc.yaml, line: 8}
    asserts:
      - charts: traefik-fixed
        equal: {path: 'metadata.annotations["example.com/storage-path"]', value: acme}
