apiVersion: apps/v1
kind: Deployment
metadata:
  name: ablage-gateway
spec:
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app: ablage-gateway}
  template:
    metadata:
      labels: {app: ablage-gateway}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app: ablage-gateway}}
      containers:
        - name: gateway
          image: ablage
          args: [serve, gateway]
          envFrom:
            - configMapRef: {name: ablage}
          env:
            - {name: ABLAGE_LISTEN, value: "0.0.0.0:8080"}
            - name: ABLAGE_SERVICE_TOKEN
              valueFrom: {secretKeyRef: {name: ablage-service, key: token}}
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9464}
          startupProbe: {httpGet: {port: http, path: /healthz}, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 60}
          readinessProbe: {httpGet: {port: http, path: /readyz}, periodSeconds: 5, timeoutSeconds: 5}
          livenessProbe: {httpGet: {port: http, path: /healthz}, periodSeconds: 20, timeoutSeconds: 10}
          # Requests keep coming for a moment after a pod is taken out of its Service.
          lifecycle: {preStop: {exec: {command: [sleep, "5"]}}}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: temp, mountPath: /tmp}
      volumes:
        - {name: temp, emptyDir: {sizeLimit: 64Mi}}
---
apiVersion: v1
kind: Service
metadata:
  name: ablage
spec:
  selector: {app: ablage-gateway}
  ports:
    - {name: http, port: 80, targetPort: http}
