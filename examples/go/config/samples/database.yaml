apiVersion: v1
kind: Secret
metadata:
  name: shop
stringData:
  password: change-me
---
apiVersion: db.example.com/v1
kind: Database
metadata:
  name: shop
spec:
  name: shop
  seedRows: 1000
  passwordSecret: shop
  roles:
    - name: reader
      privilege: select
