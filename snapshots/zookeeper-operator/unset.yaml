# chartrig snapshot, format 2, owner "cases/stackable/chartrig.yaml"
# Each object is its copy in _objects.yaml, with the changes below its name.
- Service/release-name-zookeeper
- ZookeeperCluster/release-name:
    remove:
      - spec.serviceType
