apiVersion: v2
name: kafka
description: Writes a null nodePort on each broker's external Service
version: 0.1.0
appVersion: "3.9.0"
