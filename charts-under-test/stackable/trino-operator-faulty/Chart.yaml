apiVersion: v2
name: trino-operator
description: Leaves serviceType out of its CRD
version: 0.1.0
appVersion: "25.7.0"
