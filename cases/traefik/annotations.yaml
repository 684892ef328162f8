persistence:
  annotations:
    example.com/storage-path: acme
