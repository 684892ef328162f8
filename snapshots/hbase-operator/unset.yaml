# chartrig snapshot, format 2, owner "cases/stackable/chartrig.yaml"
# Each object is its copy in _objects.yaml, with the changes below its name.
- HbaseCluster/release-name:
    remove:
      - spec.serviceType
- Service/release-name-hbase
