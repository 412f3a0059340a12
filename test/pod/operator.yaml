# The Bucket operator in Go. Its container brings credentials of its own and the pod names no ServiceAccount,
# so the sidecar has no right but those that `inject` generates.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: bucket-operator
  namespace: buckets
spec:
  selector:
    matchLabels: { app: bucket-operator }
  template:
    metadata:
      labels: { app: bucket-operator }
    spec:
      automountServiceAccountToken: false
      containers:
        - name: manager
          image: localhost/bucket-operator:test
          args: [--cloud=/cloud, --namespace=buckets, --leader-elect, --operation-time=1s]
          resources:
            requests: { memory: 32Mi }
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: cloud, mountPath: /cloud }
            - { name: credentials, mountPath: /var/run/secrets/kubernetes.io/serviceaccount }
      volumes:
        - name: cloud
          persistentVolumeClaim: { claimName: cloud }
        - name: credentials
          secret: { secretName: manager }
