# chartrig snapshot, format 2, owner "cases/kafka/chartrig.yaml"
# Each object is its copy in _objects.yaml, with the changes below its name.
- Service/release-name-kafka
- Service/release-name-kafka-0-external:
    set:
      spec.ports[external].nodePort: 30001
- Service/release-name-kafka-1-external:
    set:
      spec.ports[external].nodePort: 30002
- StatefulSet/release-name-kafka
