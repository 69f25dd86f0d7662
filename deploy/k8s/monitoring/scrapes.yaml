apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: ablage
spec:
  selector:
    matchExpressions: [{key: app, operator: Exists}]
  podTargetLabels: [app]
  podMetricsEndpoints:
    - {port: metrics, interval: 30s}
