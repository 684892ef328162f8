---
# The port is not set.
apiVersion: v1
kind: Service
metadata:
  name: unset
spec:
  type: NodePort
  ports:
    - port: 80
---
# The port is an integer.
apiVersion: v1
kind: Service
metadata:
  name: fixed
spec:
  type: NodePort
  ports:
    - port: 80
      nodePort: 30080
---
# The type allows no node port.
apiVersion: v1
kind: Service
metadata:
  name: internal
spec:
  type: ClusterIP
  ports:
    - port: 80
