apiVersion: v2
name: app
version: 1.0.0
kubeVersion: ">=1.28.0-0"
