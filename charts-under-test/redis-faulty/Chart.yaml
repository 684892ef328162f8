apiVersion: v2
name: redis
description: Defaults a list to {}
version: 0.1.0
appVersion: "8.2.1"
