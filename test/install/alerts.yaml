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
  - name: a rollout has stopped when failures fill its places, or when no object has had a turn for an hour
    interval: 1m
    input_series:
      - series: reconcile_sidecar_rollout_stopped{operator="failed",resource="buckets"}
        values: 1x90
      - series: reconcile_sidecar_rollout_stopped{operator="healed",resource="buckets"}
        values: 0x10 1x5 0x75
      - series: reconcile_sidecar_rollout_objects{operator="unready",resource="buckets",step="s",state="waiting"}
        values: 997x90
      - series: reconcile_sidecar_rollout_objects{operator="slow",resource="buckets",step="s",state="waiting"}
        values: 997x40 994x40 991x10
      - series: reconcile_sidecar_rollout_objects{operator="manual",resource="buckets",step="s",state="waiting"}
        values: 0x90
    alert_rule_test:
      - eval_time: 16m
        alertname: ReconcileRolloutStopped
        exp_alerts:
          - &failed
            exp_labels: { severity: warning, operator: failed, resource: buckets }
            exp_annotations:
              summary: A rollout of failed to buckets has stopped.
              description: &mend "Mend or pause the objects that it reached, or roll back. See which: kubectl reconcile status buckets -A"
      - eval_time: 75m
        alertname: ReconcileRolloutStopped
        exp_alerts:
          - *failed
          - exp_labels: { severity: warning, operator: unready, resource: buckets }
            exp_annotations:
              summary: A rollout of unready to buckets has stopped.
              description: *mend
  - name: a doubt that waits is an alert, and a wait for a window is not
    interval: 1m
    input_series:
      - series: reconcile_sidecar_held_steps{operator="o",resource="buckets",step="seed",why="doubt"}
        values: 2x30
      - series: reconcile_sidecar_held_steps{operator="o",resource="buckets",step="restart",why="window"}
        values: 2x30
    alert_rule_test:
      - eval_time: 10m
        alertname: ReconcileDoubtWaiting
      - eval_time: 20m
        alertname: ReconcileDoubtWaiting
        exp_alerts:
          - exp_labels: { severity: warning, operator: o, resource: buckets, step: seed }
            exp_annotations:
              summary: Step seed of buckets waits for someone to say whether it is done.
              description: "See which, and why: kubectl reconcile approve buckets --all -A --dry-run"
