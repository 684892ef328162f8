apiVersion: v2
name: hbase-operator
description: Has an optional serviceType in its CRD
version: 0.1.0
appVersion: "25.7.0"
