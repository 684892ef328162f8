apiVersion: v2
name: ingress-nginx
description: Writes a fixed node port whatever the type, and a null without one
version: 0.1.0
appVersion: "1.13.0"
