rule_files: [rules.yaml]
tests:
  - name: a stuck job with accelerators alerts after 15 minutes, though its cause changes
    interval: 1m
    input_series:
      - series: jobgate_job_stuck_accelerators{namespace="vision", kind="JobSet", name="train", resource="nvidia.com/gpu", cause="nodes"}
        values: 32x9 stale
      - series: jobgate_job_stuck_accelerators{namespace="vision", kind="JobSet", name="train", resource="nvidia.com/gpu", cause="deadlock"}
        values: _x10 32x20
    alert_rule_test:
      - {eval_time: 14m, alertname: JobgateJobStuck, exp_alerts: []}
      - eval_time: 15m
        alertname: JobgateJobStuck
        exp_alerts:
          - exp_labels: {severity: warning, namespace: vision, kind: JobSet, name: train}
            exp_annotations:
              summary: JobSet vision/train has been stuck for 15 minutes, and holds 32 accelerators.
              description: "Run: jobgate why -n vision JobSet/train"

  - name: two jobs that are stuck one after the other do not add up
    interval: 1m
    input_series:
      - series: jobgate_job_stuck_accelerators{namespace="vision", kind="Job", name="a", resource="nvidia.com/gpu", cause="nodes"}
        values: 8x9 stale
      - series: jobgate_job_stuck_accelerators{namespace="vision", kind="Job", name="b", resource="nvidia.com/gpu", cause="nodes"}
        values: _x10 8x9 stale
    alert_rule_test:
      - {eval_time: 18m, alertname: JobgateJobStuck, exp_alerts: []}

  - name: a stuck job that holds nothing does not alert
    interval: 1m
    input_series:
      - series: jobgate_job_unhealthy{namespace="vision", kind="Job", name="a", state="Stuck", cause="image"}
        values: 1x30
    alert_rule_test:
      - {eval_time: 30m, alertname: JobgateJobStuck, exp_alerts: []}

  - name: a standby beside a leader that sees does not alert
    interval: 1m
    input_series:
      - {series: 'jobgate_watcher_sees_cluster{namespace="gate", pod="a"}', values: 1x20}
      - {series: 'jobgate_watcher_sees_cluster{namespace="gate", pod="b"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 20m, alertname: JobgateWatcherBlind, exp_alerts: []}

  - name: a watcher that stops seeing alerts after 5 minutes
    interval: 1m
    input_series:
      - {series: 'jobgate_watcher_sees_cluster{namespace="gate"}', values: 1x4 0x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: JobgateWatcherBlind, exp_alerts: []}
      - eval_time: 10m
        alertname: JobgateWatcherBlind
        exp_alerts: &blind
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: jobgate's watcher is down or cannot read the cluster, so a stuck job may not be announced.

  - name: a watcher that is not running alerts
    interval: 1m
    input_series: []
    alert_rule_test:
      - {eval_time: 5m, alertname: JobgateWatcherBlind, exp_alerts: *blind}
