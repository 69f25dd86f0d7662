# The quick stages. The worker runs one reading process for each core of its CPU limit.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ablage-extract
spec:
  selector:
    matchLabels: {app: ablage-extract}
  template:
    metadata:
      labels: {app: ablage-extract}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: extract
          image: ablage
          args: [work, --stages, "extract,index,file"]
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
            requests: {cpu: 100m, memory: 256Mi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: temp, mountPath: /tmp}
      volumes:
        - {name: temp, emptyDir: {sizeLimit: 8Gi}}
