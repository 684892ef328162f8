apiVersion: v2
name: traefik
description: Uses nindent, which leaves a blank line behind
version: 0.1.0
appVersion: "3.5.0"
