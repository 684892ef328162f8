---
# The port is not set, and the key is written all the same.
apiVersion: v1
kind: Service
metadata:
  name: unset
spec:
  type: NodePort
  ports:
    - port: 80
      nodePort:
---
# The port is quoted.
apiVersion: v1
kind: Service
metadata:
  name: quoted
spec:
  type: NodePort
  ports:
    - port: 80
      nodePort: "30080"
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
      nodePort: 30080
