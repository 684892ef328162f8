# chartrig snapshot, format 2, owner "cases/kafka/chartrig.yaml"
# Each object is its copy in _objects.yaml, with the changes below its name.
- Service/release-name-kafka
- StatefulSet/release-name-kafka
