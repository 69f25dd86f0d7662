# For a cluster with the Prometheus Operator.
resources:
  - scrapes.yaml
  - alerts.yaml
