# For promtool test rules. Each value lasts a minute.
rule_files: [../../../deploy/agent-alerts.yml]
tests:
  - name: nothing is scraped
    interval: 1m
    alert_rule_test:
      - {eval_time: 3m, alertname: SeedlogAgentDown, exp_alerts: [exp_labels: {job: seedlog-agent, severity: page}]}

  - name: all is well, with a restart, a short outage, calls that cross between agents and a few bad tags
    interval: 1m
    input_series:
      - {series: 'up{job="seedlog-agent"}', values: 1x10 0 1x48}
      - {series: seedlog_agent_oldest_queued_seconds, values: 0x20 70 0x38}
      - {series: seedlog_agent_oldest_pending_seconds, values: 1x20 70 1x38}
      - {series: seedlog_agent_pending_calls, values: 3x20 9000 3x38}
      - {series: seedlog_agent_retrying_calls, values: 2x60}
      - {series: seedlog_agent_parked_calls, values: 0x60}
      - {series: seedlog_agent_fork, values: 0x60}
      - {series: seedlog_agent_frozen, values: 0x60}
      - {series: seedlog_agent_disk_failing, values: 0x60}
      - {series: 'seedlog_agent_calls_total{call="commit", status="200"}', values: 0+900x60}
      - {series: 'seedlog_agent_calls_total{call="commit", status="202"}', values: 0x20 9000x39}
      - {series: 'seedlog_agent_calls_total{call="commit", status="422"}', values: 0+0.5x60}
    promql_expr_test:
      - {eval_time: 60m, expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', exp_samples: []}

  - name: all goes wrong
    interval: 1m
    input_series:
      - {series: 'up{job="seedlog-agent"}', values: 1x20}
      - {series: seedlog_agent_oldest_queued_seconds, values: 0+60x20}
      - {series: seedlog_agent_oldest_pending_seconds, values: 0+60x20}
      - {series: seedlog_agent_pending_calls, values: 0+30000x20}
      - {series: seedlog_agent_retrying_calls, values: 1x20}
      - {series: seedlog_agent_parked_calls, values: 1x20}
      - {series: seedlog_agent_fork, values: 1x20}
      - {series: seedlog_agent_frozen, values: 1x20}
      - {series: seedlog_agent_disk_failing, values: 0x17 1 0 0}
      - {series: 'seedlog_agent_calls_total{call="reveal", status="422"}', values: 0+2x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: SeedlogAgentBacklog, exp_alerts: &page [exp_labels: {severity: page}]}
      - {eval_time: 0m, alertname: SeedlogAgentFork, exp_alerts: *page}
      - {eval_time: 2m, alertname: SeedlogAgentLogFrozen, exp_alerts: *page}
      - {eval_time: 20m, alertname: SeedlogAgentDiskFails, exp_alerts: *page}
      - {eval_time: 20m, alertname: SeedlogAgentFilling, exp_alerts: *page}
      - {eval_time: 2m, alertname: SeedlogAgentParked, exp_alerts: &ticket [exp_labels: {severity: ticket}]}
      - {eval_time: 20m, alertname: SeedlogAgentStuck, exp_alerts: *ticket}
      - {eval_time: 10m, alertname: SeedlogAgentRefusals, exp_alerts: [exp_labels: {call: reveal, severity: ticket}]}
