# chartrig snapshot, format 2, owner "charts-under-test/kafka-faulty"
# One copy of each object. The file of a case lists its objects, and how they differ from these.
---
# Source: kafka/templates/service.yaml
# As in: defaults
apiVersion: v1
kind: Service
metadata:
  name: release-name-kafka
spec:
  ports:
    - name: client
      nodePort: null
      port: 9092
  selector:
    app: kafka
  type: ClusterIP
---
# Source: kafka/templates/external.yaml
# As in: external/external.type=LoadBalancer
apiVersion: v1
kind: Service
metadata:
  name: release-name-kafka-0-external
spec:
  ports:
    - name: external
      nodePort: null
      port: 9094
  selector:
    app: kafka
    statefulset.kubernetes.io/pod-name: release-name-kafka-0
  type: LoadBalancer
---
# Source: kafka/templates/external.yaml
# As in: external/external.type=LoadBalancer
apiVersion: v1
kind: Service
metadata:
  name: release-name-kafka-1-external
spec:
  ports:
    - name: external
      nodePort: null
      port: 9094
  selector:
    app: kafka
    statefulset.kubernetes.io/pod-name: release-name-kafka-1
  type: LoadBalancer
---
# Source: kafka/templates/statefulset.yaml
# As in: defaults
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: release-name-kafka
spec:
  replicas: 2
  selector:
    matchLabels:
      app: kafka
  serviceName: release-name-kafka
  template:
    metadata:
      labels:
        app: kafka
    spec:
      containers:
        - name: kafka
          image: example.com/kafka:3.9.0
