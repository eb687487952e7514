# Prometheus alerting rules for logd, scraped as the job "seedlog". docs/running.md says what to do about each.
groups:
  - name: seedlog
    rules:
      - alert: SeedlogDown
        expr: up{job="seedlog"} == 0
        for: 1m
        labels: {severity: page}
      - alert: SeedlogDamaged
        expr: seedlog_damaged == 1
        labels: {severity: page}
      - alert: SeedlogWritesFail
        expr: increase(seedlog_failed_rounds_total[2m]) > 0
        for: 3m
        labels: {severity: page}
      - alert: SeedlogStuck
        expr: seedlog_queue_wait_seconds > 30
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
