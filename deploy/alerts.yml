# Prometheus alerting rules for logd, scraped as the job "seedlog", and for a monitor, as "seedlog-monitor".
# Leave out the group of one that you do not run. A casino's are in agent-alerts.yml. docs/alarms.md and docs/monitors.md say what to do about each.
groups:
  - name: seedlog
    rules:
      - alert: SeedlogDown
        expr: up{job="seedlog"} == 0
        for: 1m
        labels: {severity: page}
      - alert: SeedlogAbsent
        expr: absent(up{job="seedlog"})
        for: 5m
        labels: {severity: page}
      - alert: SeedlogShrank # the second half is for a process that has come back under another address
        expr: >
          seedlog_tree_size < max_over_time(seedlog_tree_size[1d])
          or max by (job) (seedlog_tree_size) < max by (job) (max_over_time(seedlog_tree_size[1d] offset 2m))
        labels: {severity: page}
      - alert: SeedlogDamaged
        expr: seedlog_damaged == 1
        labels: {severity: page}
      - alert: SeedlogWritesFail
        expr: increase(seedlog_failed_rounds_total[2m]) > 0
        for: 3m
        labels: {severity: page}
      - alert: SeedlogHeld
        expr: seedlog_held == 1
        for: 1m
        labels: {severity: page}
      - alert: SeedlogClockOff
        expr: abs(seedlog_clock_offset_seconds) > 20
        for: 10m
        labels: {severity: ticket}
      - alert: SeedlogStuck
        expr: seedlog_queue_wait_seconds > 30
        labels: {severity: page}
      - alert: SeedlogUncovered
        expr: seedlog_uncovered_seconds > 30
        for: 1m
        labels: {severity: page}
      - alert: SeedlogUnwitnessed
        expr: seedlog_cosigned_size < seedlog_tree_size offset 2m
        for: 1m
        labels: {severity: page}
      - alert: SeedlogWitnessMissing
        expr: max_over_time(seedlog_witness_cosigned[30m]) == 0
        for: 5m
        labels: {severity: ticket}
      - alert: SeedlogSlow
        expr: histogram_quantile(0.99, rate(seedlog_round_seconds_bucket[5m])) > 0.5
        for: 10m
        labels: {severity: ticket}
      - alert: SeedlogShedding
        expr: rate(seedlog_http_refusals_total{code=~"rate_limited|unavailable"}[5m]) > 1
        for: 10m
        labels: {severity: ticket}
      - alert: SeedlogPanicked
        expr: increase(seedlog_http_panics_total[15m]) > 0
        labels: {severity: ticket}

  - name: seedlog-monitor
    rules:
      - alert: SeedlogMonitorDown
        expr: up{job="seedlog-monitor"} == 0 or absent(up{job="seedlog-monitor"})
        for: 5m
        labels: {severity: page}
      - alert: SeedlogMonitorStalled
        expr: time() - seedlog_monitor_heartbeat_timestamp_seconds > 600
        for: 1m
        labels: {severity: page}
      - alert: SeedlogMonitorBehind
        expr: time() - seedlog_monitor_caught_up_timestamp_seconds > 600
        for: 20m
        labels: {severity: ticket}
      - alert: SeedlogMonitorAccusesLog
        expr: seedlog_monitor_open_findings{operator=""} > 0
        labels: {severity: page}
      - alert: SeedlogMonitorNewFinding
        expr: seedlog_monitor_open_findings_all > min_over_time(seedlog_monitor_open_findings_all[1h])
        labels: {severity: ticket}
      - alert: SeedlogMonitorMirrorFailing
        expr: seedlog_monitor_mirror_up == 0
        for: 15m
        labels: {severity: ticket}
      - alert: SeedlogMonitorAlertsStuck
        expr: seedlog_monitor_undelivered_alerts > 0
        for: 15m
        labels: {severity: page}
