apiVersion: apps/v1
kind: Deployment
metadata:
  name: ablage-events
spec:
  # Longer than the cluster's DNS keeps an answer, so that callers can find a new pod before an old one stops.
  minReadySeconds: 35
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app: ablage-events}
  template:
    metadata:
      labels: {app: ablage-events}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app: ablage-events}}
      containers:
        - name: events
          image: ablage
          args: [serve, events]
          envFrom:
            - configMapRef: {name: ablage}
          env:
            - {name: ABLAGE_LISTEN, value: "0.0.0.0:50051"}
            - name: ABLAGE_SERVICE_TOKEN
              valueFrom: {secretKeyRef: {name: ablage-service, key: token}}
            - name: ABLAGE_TOKEN
              valueFrom: {secretKeyRef: {name: ablage-admin, key: token}}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9464}
          # It listens only once the database answers and is migrated, which may take half an hour.
          startupProbe: {grpc: {port: 50051}, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 900}
          readinessProbe: {grpc: {port: 50051, service: ready}, periodSeconds: 5, timeoutSeconds: 5}
          livenessProbe: {grpc: {port: 50051}, periodSeconds: 20, timeoutSeconds: 10}
          resources:
            requests: {cpu: 100m, memory: 160Mi}
            limits: {memory: 1Gi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: temp, mountPath: /tmp}
      volumes:
        - {name: temp, emptyDir: {sizeLimit: 64Mi}}
---
apiVersion: v1
kind: Service
metadata:
  name: ablage-events
spec:
  # Headless, so that callers see every replica. Behind one address, all of a caller's calls would go to one pod.
  clusterIP: None
  selector: {app: ablage-events}
  ports:
    - {name: grpc, port: 50051}
