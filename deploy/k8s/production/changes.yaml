apiVersion: apps/v1
kind: Deployment
metadata:
  name: ablage-events
spec:
  replicas: 2
  template:
    spec:
      containers:
        - name: events
          env:
            - name: ABLAGE_DATABASE_URL
              valueFrom: {secretKeyRef: {name: ablage-database, key: url}}
          resources:
            requests: {cpu: 500m}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ablage-ingest
spec:
  replicas: 2
  # As for events.
  minReadySeconds: 35
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    spec:
      serviceAccountName: ablage-ingest
      containers:
        - name: ingest
          envFrom:
            - configMapRef: {name: ablage}
            - secretRef: {name: ablage-mail, optional: true}
            - secretRef: {name: ablage-storage}
          resources:
            requests: {cpu: 250m}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ablage-gateway
spec:
  replicas: 2
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ablage-extract
spec:
  replicas: 2
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: ablage-ocr
spec:
  maxReplicas: 32
