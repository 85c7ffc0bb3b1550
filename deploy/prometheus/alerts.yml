# Each web process reports the same figures, so the rules take the greatest. They expect this scrape job:
#   - job_name: fourfold
#     scheme: https
#     authorization: {credentials_file: /etc/prometheus/fourfold-token}  # holds FOURFOLD_METRICS_TOKEN
#     static_configs: [{targets: [fourfold.example.com]}]
groups:
  - name: fourfold
    rules:
      - alert: FourfoldDown
        expr: absent(up{job="fourfold"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Fourfold or its database does not answer, so agents cannot act.
      - alert: FourfoldPartSilent
        expr: max by (part) (fourfold_heartbeat_age_seconds) > 60
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.part }} is silent. Run fourfold doctor."
      - alert: FourfoldSealingLate
        expr: max(fourfold_sealing_lag_seconds) > 300
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Audit events are not being sealed. Run fourfold doctor, then fourfold audit check.
      - alert: FourfoldSettlingLate
        expr: max(fourfold_overdue_seconds) > 120
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Requests are past their deadlines and not yet settled.
      - alert: FourfoldQueueOld
        expr: max(fourfold_queue_age_seconds) > 4 * 3600
        labels: {severity: warning}
        annotations:
          summary: A request has waited over four hours for a decision.
      - alert: FourfoldNeedsAttention
        expr: max(fourfold_requests{status="needs_attention"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: An action's outcome is in doubt, and its owner has not resolved it.
      - alert: FourfoldNotificationsFailed
        expr: max(fourfold_notifications_failed) > 0
        labels: {severity: warning}
        annotations:
          summary: Notifications could not be delivered. Retry or dismiss them in admin.
      - alert: FourfoldDiskLow
        expr: min(fourfold_data_folder_free_bytes) < 500 * 1024 * 1024
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The data folder's disk is nearly full.
