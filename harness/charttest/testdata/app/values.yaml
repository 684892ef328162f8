replicas: 1
tag: "1.0"
podLabels:
  tier: web
config:
  server:
    port: 8080
ingress:
  enabled: false
  host: ""
