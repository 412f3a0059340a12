# A Prometheus rule file. For the Prometheus Operator, put `groups` under the `spec` of a PrometheusRule.
groups:
  - name: reconcile-sidecar
    rules:
      - alert: ReconcileChangeWaitingTooLong
        # Every replica sees the same objects, so one alert covers them all.
        expr: max by (namespace, operator, resource) (reconcile_sidecar_oldest_waiting_seconds) > 900
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.operator }} has left a change to {{ $labels.resource }} unapplied for over 15 minutes."
          description: "See which: kubectl reconcile status {{ $labels.resource }} -A"

      - alert: ReconcileSidecarDown
        # A dead sidecar reports nothing, so this looks for operators that were seen in the last day.
        # After an uninstall, silence it for that long.
        expr: |
          max by (namespace, operator) (present_over_time(reconcile_sidecar_lease_held[1d]))
          unless on (namespace, operator) (reconcile_sidecar_lease_held == 1)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "No sidecar of {{ $labels.operator }} is up and holding its Lease."
          description: "An operator that calls its sidecar applies nothing meanwhile. Run: kubectl reconcile doctor"

      - alert: ReconcileSidecarBlocked
        expr: max by (namespace, operator) (reconcile_sidecar_problems) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The sidecar of {{ $labels.operator }} lacks a CRD, a right or disk space, or its records are refused."
          description: "For the cause and its fix: kubectl reconcile doctor"

      - alert: ReconcileStampsRefused
        # Refused records hold up work, and so are among the problems above. Refused stamps only leave status stale.
        expr: max by (namespace, operator, resource, code) (reconcile_sidecar_refused_writes{write="stamp"}) > 0
        for: 30m
        labels:
          severity: info
        annotations:
          summary: "Stamps on {{ $labels.resource }} are refused ({{ $labels.code }}), so their status is out of date."
          description: "For the cause and its fix: kubectl reconcile doctor"

      - alert: ReconcileRolloutStopped
        # Failures, and waits past the progress deadline, stop a rollout outright. Work that hangs stops it too, by keeping every place.
        expr: |
          max by (namespace, operator, resource) (reconcile_sidecar_rollout_stopped) == 1
          or max by (namespace, operator, resource) (
            (reconcile_sidecar_rollout_objects{state="waiting"} offset 1h > 0)
            == reconcile_sidecar_rollout_objects{state="waiting"}
          )
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "A rollout of {{ $labels.operator }} to {{ $labels.resource }} has stopped."
          description: "Mend or pause the objects that it reached, or roll back. See which: kubectl reconcile status {{ $labels.resource }} -A"

      - alert: ReconcileDoubtWaiting
        expr: max by (namespace, operator, resource, step) (reconcile_sidecar_held_steps{why="doubt"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Step {{ $labels.step }} of {{ $labels.resource }} waits for someone to say whether it is done."
          description: "See which, and why: kubectl reconcile approve {{ $labels.resource }} --all -A --dry-run"
