# A drain leaves replicas running where there are several, and is not held up where there is one.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ablage-gateway
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: ablage-gateway}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ablage-ingest
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: ablage-ingest}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ablage-events
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: ablage-events}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ablage-extract
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: ablage-extract}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ablage-ocr
spec:
  maxUnavailable: 50%
  selector: {matchLabels: {app: ablage-ocr}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ablage-enrich
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: ablage-enrich}}
