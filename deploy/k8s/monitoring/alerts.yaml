# What is under `spec` is also a rule file for a plain Prometheus.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: ablage
spec:
  groups:
    - name: ablage
      rules:
        - alert: AblageDown
          expr: absent(ablage_queue_depth)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No events service is running, or none can read the database.
        - alert: AblageStageStalled
          expr: >-
            max by (stage) (ablage_queue_oldest_wait_seconds) > 600
            and max by (stage) (max_over_time(ablage_queue_running[10m])) == 0
            unless sum by (stage) (increase(ablage_stage_seconds_count[10m])) > 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: Jobs wait for {{ $labels.stage }} and no worker takes them.
        - alert: AblageBacklog
          expr: max by (stage) (ablage_queue_oldest_wait_seconds) > 6 * 3600
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Jobs have waited six hours for {{ $labels.stage }}. Add workers.
        - alert: AblageStageGivenUp
          expr: sum by (stage) (increase(ablage_stage_failures_total{then="give_up"}[1h])) > 0
          labels: {severity: warning}
          annotations:
            summary: The stage {{ $labels.stage }} was given up for a document. Its trail has the cause.
        - alert: AblageLeasesExpiring
          expr: sum by (stage) (increase(ablage_leases_expired_total[30m])) > 2
          labels: {severity: warning}
          annotations:
            summary: Workers die during {{ $labels.stage }}. See whether they run out of memory.
        - alert: AblageCheckFailing
          expr: min by (check) (ablage_check_ok) == 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: The check of {{ $labels.check }} fails. `ablage doctor` tells why.
        - alert: AblageRequestsFailing
          expr: >-
            sum(rate(ablage_http_request_seconds_count{status=~"5.."}[10m]))
            / sum(rate(ablage_http_request_seconds_count[10m])) > 0.05
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: More than 5% of requests fail.
