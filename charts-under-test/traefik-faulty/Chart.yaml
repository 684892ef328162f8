apiVersion: v2
name: traefik
description: Uses indent where nindent is needed
version: 0.1.0
appVersion: "3.5.0"
