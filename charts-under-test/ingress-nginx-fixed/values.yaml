service:
  type: LoadBalancer
  nodePorts:
    http: ""
