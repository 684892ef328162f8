# chartrig snapshot, format 2, owner "cases/kafka/chartrig.yaml"
# Each object is its copy in _objects.yaml, with the changes below its name.
- Service/release-name-kafka
- Service/release-name-kafka-0-external:
    set:
      spec.type: NodePort
- Service/release-name-kafka-1-external:
    set:
      spec.type: NodePort
- StatefulSet/release-name-kafka
