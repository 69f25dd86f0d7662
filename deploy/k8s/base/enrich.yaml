# The only worker that knows the LLM and may reach it. It opens no files.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ablage-enrich
spec:
  selector:
    matchLabels: {app: ablage-enrich}
  template:
    metadata:
      labels: {app: ablage-enrich}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: enrich
          image: ablage
          args: [work, --stages, enrich]
          envFrom:
            - configMapRef: {name: ablage}
            - secretRef: {name: ablage-llm, optional: true}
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
            requests: {cpu: 50m, memory: 128Mi}
            limits: {cpu: "1", memory: 512Mi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: temp, mountPath: /tmp}
      volumes:
        - {name: temp, emptyDir: {sizeLimit: 64Mi}}
