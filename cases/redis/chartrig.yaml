# yaml-language-server: $schema=../../schemas/chartrig.schema.json
# A list that defaults to {} makes Helm warn about a table as soon as anyone sets it.
version: 1
chart: ../../charts-under-test/redis-*
cases:
  - name: spread
    values: [spread.yaml]
    expect:
      - {charts: redis-faulty, rule: values-shape, file: values.yaml, line: 3, path: master.topologySpreadConstraints}
