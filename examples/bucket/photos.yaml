apiVersion: demo.example.com/v1
kind: Bucket
metadata:
  name: photos
spec:
  name: photos-v1
  tier: standard
  retentionDays: 30
  users:
    - {name: alice, role: writer}
