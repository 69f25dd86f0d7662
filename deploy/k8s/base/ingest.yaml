apiVersion: apps/v1
kind: Deployment
metadata:
  name: ablage-ingest
spec:
  selector:
    matchLabels: {app: ablage-ingest}
  template:
    metadata:
      labels: {app: ablage-ingest}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app: ablage-ingest}}
      containers:
        - name: ingest
          image: ablage
          args: [serve, ingest]
          envFrom:
            - configMapRef: {name: ablage}
            - secretRef: {name: ablage-mail, optional: true}
          env:
            - {name: ABLAGE_LISTEN, value: "0.0.0.0:50052"}
            - name: ABLAGE_SERVICE_TOKEN
              valueFrom: {secretKeyRef: {name: ablage-service, key: token}}
          ports:
            - {name: grpc, containerPort: 50052}
            - {name: metrics, containerPort: 9464}
          startupProbe: {grpc: {port: 50052}, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 60}
          readinessProbe: {grpc: {port: 50052, service: ready}, periodSeconds: 5, timeoutSeconds: 5}
          livenessProbe: {grpc: {port: 50052}, periodSeconds: 20, timeoutSeconds: 10}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: temp, mountPath: /tmp}
      volumes:
        - {name: temp, emptyDir: {sizeLimit: 8Gi}}
---
apiVersion: v1
kind: Service
metadata:
  name: ablage-ingest
spec:
  # Headless, so that callers see every replica. Behind one address, all of a caller's calls would go to one pod.
  clusterIP: None
  selector: {app: ablage-ingest}
  ports:
    - {name: grpc, port: 50052}
