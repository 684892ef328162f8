apiVersion: v2
name: ingress-nginx
description: Writes a fixed node port only when it is set and the type allows one
version: 0.1.0
appVersion: "1.13.0"
