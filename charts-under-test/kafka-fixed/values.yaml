brokers: 2
external:
  enabled: false
  type: LoadBalancer
  # One port for each broker. Without them the cluster chooses.
  nodePorts: []
