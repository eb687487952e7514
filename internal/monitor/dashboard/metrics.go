package dashboard

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func (d *dashboard) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(d, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// Describe implements prometheus.Collector. It names nothing, as Collect does.
func (*dashboard) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (d *dashboard) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, labels prometheus.Labels, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("seedlog_monitor_"+name, help, nil, labels), prometheus.GaugeValue, value)
	}
	status := d.status()
	up := 0.0
	if status.Problem == "" && (status.Size > 0 || !status.CaughtUp.IsZero()) {
		up = 1
	}
	gauge("heartbeat_timestamp_seconds", "When the monitor last gave a sign of life.", nil, unixSeconds(status.Heartbeat))
	gauge("caught_up_timestamp_seconds", "When it last read the log to its end, or 0.", nil, unixSeconds(status.CaughtUp))
	gauge("log_up", "1 if the log answers and its answers verify.", nil, up)
	gauge("replayed_entries", "Entries replayed.", nil, float64(status.Replayed))
	gauge("lag_entries", "Entries under the newest checkpoint seen that are not yet replayed.", nil, float64(status.Size-status.Replayed))
	if status.Cosigned != nil {
		gauge("unwitnessed_entries", "Entries beyond the newest checkpoint with a quorum.", nil, float64(status.Size-*status.Cosigned))
	}
	gauge("open_findings_all", "Open findings of every kind.", nil, float64(status.OpenFindings()))
	gauge("disputed_findings", "Open findings that rest on a key which may not be the operator's.", nil, float64(status.DisputedFindings()))
	for _, open := range status.Open {
		gauge("open_findings", "Open findings. The operator is empty for the log.",
			prometheus.Labels{"kind": string(open.Kind), "operator": open.Operator}, float64(open.Count))
	}
	for _, f := range status.Operators {
		operator := prometheus.Labels{"operator": f.Operator}
		gauge("commitments", "Seeds committed.", operator, float64(f.Commitments))
		gauge("revealed_seeds", "Seeds revealed.", operator, float64(f.Revealed))
		gauge("open_seeds", "Seeds not revealed, be that due or not.", operator, float64(f.Open))
		gauge("overdue_seeds", "Seeds whose reveal is past its grace period.", operator, float64(f.Overdue))
		gauge("skipped_seeds", "Seeds passed over without being played.", operator, float64(f.Skipped))
		gauge("median_time_to_reveal_seconds", "Median time from commit to reveal.", operator, float64(f.MedianTimeToReveal))
		gauge("oldest_open_seed_seconds", "Age of the oldest open seed.", operator, float64(f.OldestOpenAge))
		if f.RevealRate != nil {
			gauge("reveal_ratio", "Revealed seeds among those revealed or overdue.", operator, *f.RevealRate)
		}
	}
	backlog, err := d.Backlog(context.Background())
	if err != nil {
		out <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
	}
	for sink, count := range backlog {
		gauge("undelivered_alerts", "Alerts that a sink has yet to take.", prometheus.Labels{"sink": sink}, float64(count))
	}
}

func unixSeconds(t time.Time) float64 { return max(float64(t.UnixMilli())/1000, 0) }
