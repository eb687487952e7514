# Prometheus alerting rules for logcli agent. docs/agent.md says what to do about each. Scrape it with its token:
#
#   - job_name: seedlog-agent
#     authorization: {credentials_file: /path/to/outbox.db.token}
#     static_configs: [{targets: ["127.0.0.1:8470"]}]
groups:
  - name: seedlog-agent
    rules:
      - alert: SeedlogAgentDown
        expr: up{job="seedlog-agent"} == 0 or absent(up{job="seedlog-agent"})
        for: 2m
        labels: {severity: page}
      - alert: SeedlogAgentBacklog
        expr: seedlog_agent_oldest_queued_seconds > 60
        for: 1m
        labels: {severity: page}
      - alert: SeedlogAgentFork
        expr: seedlog_agent_fork == 1
        labels: {severity: page}
      - alert: SeedlogAgentLogFrozen
        expr: seedlog_agent_frozen == 1
        for: 1m
        labels: {severity: page}
      - alert: SeedlogAgentDiskFails
        expr: max_over_time(seedlog_agent_disk_failing[5m]) == 1
        labels: {severity: page}
      - alert: SeedlogAgentFilling # it refuses calls at 1,048,576
        expr: seedlog_agent_pending_calls > 500000
        labels: {severity: page}
      - alert: SeedlogAgentParked
        expr: seedlog_agent_parked_calls > 0
        for: 1m
        labels: {severity: ticket}
      - alert: SeedlogAgentStuck # calls between two agents retry for moments, so it takes an old one
        expr: seedlog_agent_retrying_calls > 0 and seedlog_agent_oldest_pending_seconds > 600
        for: 5m
        labels: {severity: ticket}
      - alert: SeedlogAgentRefusals
        expr: sum without (status) (increase(seedlog_agent_calls_total{status=~"4..|5.."}[10m])) > 10
        labels: {severity: ticket}
