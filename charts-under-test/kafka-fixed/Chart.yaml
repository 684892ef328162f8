apiVersion: v2
name: kafka
description: Leaves nodePort out when no port is given
version: 0.1.0
appVersion: "3.9.0"
