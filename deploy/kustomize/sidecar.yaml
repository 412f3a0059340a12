# A native sidecar, so that kubebuilder's patches to containers/0 still reach the manager.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller-manager
spec:
  template:
    spec:
      containers:
        - name: manager
          env:
            # It also tells the operator that its pod has a sidecar.
            - name: RECONCILE_SIDECAR_ADDRESS
              value: 127.0.0.1:9876
      initContainers:
        - name: reconcile-sidecar
          image: reconcile-sidecar
          restartPolicy: Always
          args:
            - --operator=OPERATOR
            - --config=/etc/reconcile-sidecar/rules.yaml
            - --data-dir=/var/lib/reconcile-sidecar
            - --metrics-listen=:9877
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
          ports:
            - name: reconcile-prom
              containerPort: 9877
          livenessProbe:
            httpGet:
              path: /healthz
              port: reconcile-prom
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            requests:
              cpu: 10m
              memory: 96Mi
            limits:
              cpu: 500m
              memory: 192Mi
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: reconcile-sidecar-data
              mountPath: /var/lib/reconcile-sidecar
            - name: reconcile-sidecar-rules
              mountPath: /etc/reconcile-sidecar
              readOnly: true
      volumes:
        - name: reconcile-sidecar-data
          emptyDir:
            sizeLimit: 1Gi
        - name: reconcile-sidecar-rules
          configMap:
            name: reconcile-rules
