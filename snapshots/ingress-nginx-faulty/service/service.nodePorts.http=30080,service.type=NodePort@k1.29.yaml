# chartrig snapshot, format 2, owner "cases/ingress-nginx/chartrig.yaml"
# Each object is its copy in _objects@k1.29.yaml, with the changes below its name.
- Service/release-name-ingress:
    set:
      spec.ports[http].nodePort: 30080
      spec.type: NodePort
