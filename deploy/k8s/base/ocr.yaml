# The worker reads one page at a time for each core of its CPU limit. The autoscaler sets the number of replicas.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ablage-ocr
spec:
  # A new pod may find no free core until an old one has gone. Jobs wait in the queue meanwhile.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels: {app: ablage-ocr}
  template:
    metadata:
      labels: {app: ablage-ocr}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: ocr
          image: ablage
          args: [work, --stages, ocr]
          envFrom:
            - configMapRef: {name: ablage}
          env:
            - {name: ABLAGE_LISTEN, value: "0.0.0.0:50053"}
            - name: ABLAGE_SERVICE_TOKEN
              valueFrom: {secretKeyRef: {name: ablage-service, key: token}}
          ports:
            - {name: health, containerPort: 50053}
            - {name: metrics, containerPort: 9464}
          startupProbe: {grpc: {port: 50053}, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 60}
          readinessProbe: {grpc: {port: 50053, service: ready}, periodSeconds: 5, timeoutSeconds: 5}
          livenessProbe: {grpc: {port: 50053}, periodSeconds: 20, timeoutSeconds: 10}
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {cpu: "1", memory: 2Gi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: temp, mountPath: /tmp}
      volumes:
        - {name: temp, emptyDir: {sizeLimit: 8Gi}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: ablage-ocr
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: ablage-ocr}
  minReplicas: 1
  maxReplicas: 4
  metrics:
    # While scans wait, every worker uses its whole core, so each step doubles the replicas.
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}
  behavior:
    # A worker that is stopped hands its scan back, and the next starts it anew.
    scaleDown: {stabilizationWindowSeconds: 600}
