persistence:
  size: 128Mi
  annotations: {}
