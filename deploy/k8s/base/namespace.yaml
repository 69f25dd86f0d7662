apiVersion: v1
kind: Namespace
metadata:
  name: ablage
  labels:
    pod-security.kubernetes.io/enforce: restricted
