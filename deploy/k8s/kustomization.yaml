# `kubectl apply -k deploy/k8s` is the small start. docs/kubernetes.md tells the rest.
bases:
  - small
