# For promtool test rules. Each value lasts a minute.
rule_files: [../../../deploy/alerts.yml]
tests:
  - name: nothing is scraped
    interval: 1m
    alert_rule_test:
      - {eval_time: 6m, alertname: SeedlogAbsent, exp_alerts: [exp_labels: {job: seedlog, severity: page}]}
      - {eval_time: 6m, alertname: SeedlogMonitorDown, exp_alerts: [exp_labels: {job: seedlog-monitor, severity: page}]}

  - name: all is well, with a replica that trails and one that leaves
    interval: 1m
    input_series:
      - {series: 'up{job="seedlog"}', values: 1x60}
      - {series: 'up{job="seedlog-monitor"}', values: 1x60}
      - {series: 'seedlog_tree_size{job="seedlog", instance="a"}', values: 10+10x20 stale}
      - {series: 'seedlog_tree_size{job="seedlog", instance="b"}', values: 8+10x60}
      - {series: seedlog_monitor_heartbeat_timestamp_seconds, values: 0+60x60}
      - {series: seedlog_monitor_caught_up_timestamp_seconds, values: 0+60x60}
      - {series: seedlog_monitor_open_findings_all, values: 2x30 1x30}
      - {series: 'seedlog_monitor_open_findings{operator="casino"}', values: 2x30 1x30}
      - {series: seedlog_monitor_undelivered_alerts, values: 0x10 3x5 0x45}
    promql_expr_test:
      - {eval_time: 60m, expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', exp_samples: []}

  - name: manifests stop
    interval: 1m
    input_series:
      - {series: seedlog_uncovered_seconds, values: 1x4 60+60x5}
    alert_rule_test:
      - {eval_time: 4m, alertname: SeedlogUncovered, exp_alerts: []}
      - {eval_time: 7m, alertname: SeedlogUncovered, exp_alerts: [exp_labels: {severity: page}]}

  - name: a log comes back smaller
    interval: 1m
    input_series:
      - {series: 'seedlog_tree_size{job="seedlog", instance="a"}', values: 100x10 stale _x10 40}
    alert_rule_test:
      - eval_time: 22m
        alertname: SeedlogShrank
        exp_alerts: [exp_labels: {job: seedlog, instance: a, severity: page}, exp_labels: {job: seedlog, severity: page}]

  - name: a log comes back smaller under another address
    interval: 1m
    input_series:
      - {series: 'seedlog_tree_size{job="seedlog", instance="a"}', values: 100x10 stale}
      - {series: 'seedlog_tree_size{job="seedlog", instance="b"}', values: _x15 0+1x10}
    alert_rule_test:
      - {eval_time: 20m, alertname: SeedlogShrank, exp_alerts: [exp_labels: {job: seedlog, severity: page}]}

  - name: a monitor finds a fork, cannot tell anyone, and stalls
    interval: 1m
    input_series:
      - {series: seedlog_monitor_heartbeat_timestamp_seconds, values: 0+60x5 300x55}
      - {series: seedlog_monitor_caught_up_timestamp_seconds, values: 0+60x5 300x55}
      - {series: seedlog_monitor_open_findings_all, values: 0x4 1x55}
      - {series: 'seedlog_monitor_open_findings{kind="fork"}', values: _x5 1x55}
      - {series: seedlog_monitor_undelivered_alerts, values: 0x4 1x55}
    alert_rule_test:
      - {eval_time: 5m, alertname: SeedlogMonitorAccusesLog, exp_alerts: [exp_labels: {kind: fork, severity: page}]}
      - {eval_time: 5m, alertname: SeedlogMonitorNewFinding, exp_alerts: [exp_labels: {severity: ticket}]}
      - {eval_time: 20m, alertname: SeedlogMonitorStalled, exp_alerts: [exp_labels: {severity: page}]}
      - {eval_time: 21m, alertname: SeedlogMonitorAlertsStuck, exp_alerts: [exp_labels: {severity: page}]}
      - {eval_time: 40m, alertname: SeedlogMonitorBehind, exp_alerts: [exp_labels: {severity: ticket}]}
