# For `promtool test rules`.
rule_files: [../../deploy/prometheus/alerts.yaml]
tests:
  - name: a change that waits is one alert for all replicas
    interval: 1m
    input_series:
      - series: reconcile_sidecar_oldest_waiting_seconds{operator="o",resource="buckets",pod="a"}
        values: 0+60x30
      - series: reconcile_sidecar_oldest_waiting_seconds{operator="o",resource="buckets",pod="b"}
        values: 0+60x30
    alert_rule_test:
      - eval_time: 15m
        alertname: ReconcileChangeWaitingTooLong
      - eval_time: 25m
        alertname: ReconcileChangeWaitingTooLong
        exp_alerts:
          - exp_labels: { severity: warning, operator: o, resource: buckets }
            exp_annotations:
              summary: o has left a change to buckets unapplied for over 15 minutes.
              description: "See which: kubectl reconcile status buckets -A"
  - name: a sidecar that vanishes is down, and one that hands over its Lease is not
    interval: 1m
    input_series:
      - series: reconcile_sidecar_lease_held{operator="gone",pod="a"}
        values: 1x10 stale
      - series: reconcile_sidecar_lease_held{operator="rolled",pod="b"}
        values: 1x10 stale
      - series: reconcile_sidecar_lease_held{operator="rolled",pod="c"}
        values: 0x11 1x30
    alert_rule_test:
      - eval_time: 10m
        alertname: ReconcileSidecarDown
      - eval_time: 30m
        alertname: ReconcileSidecarDown
        exp_alerts:
          - exp_labels: { severity: critical, operator: gone }
            exp_annotations:
              summary: No sidecar of gone is up and holding its Lease.
              description: "An operator that calls its sidecar applies nothing meanwhile. Run: kubectl reconcile doctor"
  - name: a problem that lasts is an alert, and one at start-up is not
    interval: 1m
    input_series:
      - series: reconcile_sidecar_problems{operator="stuck"}
        values: 1x30
      - series: reconcile_sidecar_problems{operator="starting"}
        values: 0x12 1 1 0x20
    alert_rule_test:
      - eval_time: 14m
        alertname: ReconcileSidecarBlocked
        exp_alerts:
          - exp_labels: { severity: warning, operator: stuck }
            exp_annotations:
              summary: The sidecar of stuck lacks a CRD, a right or disk space, or its records are refused.
              description: "For the cause and its fix: kubectl reconcile doctor"
  - name: refused stamps have an alert of their own, and refused records do not
    interval: 1m
    input_series:
      - series: reconcile_sidecar_refused_writes{operator="o",resource="buckets",write="stamp",code="admission"}
        values: 2x40
      - series: reconcile_sidecar_refused_writes{operator="o",resource="buckets",write="record",code="quota"}
        values: 2x40
    alert_rule_test:
      - eval_time: 35m
        alertname: ReconcileStampsRefused
        exp_alerts:
          - exp_labels: { severity: info, operator: o, resource: buckets, code: admission }
            exp_annotations:
              summary: Stamps on buckets are refused (admission), so their status is out of date.
              description: "For the cause and its fix: kubectl reconcile doctor"
