master:
  replicas: 1
  topologySpreadConstraints: []
