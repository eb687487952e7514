package dashboard

import (
	"context"
	"maps"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/seedlog/seedlog/internal/monitor"
)

func (d *dashboard) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(d, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// Describe implements prometheus.Collector. It names nothing, as Collect does.
func (*dashboard) Describe(chan<- *prometheus.Desc) {}

// gauges sends series that share some labels.
type gauges struct {
	out    chan<- prometheus.Metric
	labels prometheus.Labels
}

func (g gauges) with(label, value string) gauges {
	labels := prometheus.Labels{label: value}
	maps.Copy(labels, g.labels)
	return gauges{g.out, labels}
}

func (g gauges) gauge(name, help string, value float64) {
	g.out <- prometheus.MustNewConstMetric(prometheus.NewDesc("seedlog_monitor_"+name, help, nil, g.labels), prometheus.GaugeValue, value)
}

// Collect implements prometheus.Collector.
func (d *dashboard) Collect(out chan<- prometheus.Metric) {
	all := gauges{out: out}
	for _, status := range d.status() {
		if len(d.Logs) == 1 {
			all.ofLog(status)
		} else {
			all.with("log", status.Log).ofLog(status)
		}
	}
	backlog, err := d.Backlog(context.Background())
	if err != nil {
		out <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
	}
	for sink, count := range backlog {
		all.with("sink", sink).gauge("undelivered_alerts", "Events that a sink should have taken by now.", float64(count))
	}
}

func (g gauges) ofLog(status *monitor.Status) {
	g.gauge("heartbeat_timestamp_seconds", "When the monitor last gave a sign of life.", unixSeconds(status.Heartbeat))
	g.gauge("caught_up_timestamp_seconds", "When it last read the log to its end, or 0.", unixSeconds(status.CaughtUp))
	g.gauge("log_up", "1 if the log answers and its answers verify.", oneIf(status.Problem == "" && (status.Size > 0 || !status.CaughtUp.IsZero())))
	g.gauge("replayed_entries", "Entries replayed.", float64(status.Replayed))
	g.gauge("lag_entries", "Entries under the newest checkpoint seen that are not yet replayed.", float64(status.Size-status.Replayed))
	if status.Cosigned != nil {
		g.gauge("unwitnessed_entries", "Entries beyond the newest checkpoint with a quorum.", float64(status.Size-*status.Cosigned))
	}
	if status.Mirror {
		g.gauge("mirror_up", "1 if the mirror can be written.", oneIf(status.MirrorProblem == ""))
	}
	sum := status.Open.Sum()
	g.gauge("evidence_bytes", "The size of the evidence files.", float64(status.EvidenceBytes))
	g.gauge("open_findings_all", "Open findings of every kind that are not acknowledged.", float64(sum.Count))
	g.gauge("disputed_findings", "Those that rest on a key which may not be the operator's.", float64(sum.Disputed))
	g.gauge("acknowledged_findings", "Open findings that are acknowledged.", float64(sum.Acknowledged))
	for _, open := range status.Open {
		g.with("kind", string(open.Kind)).with("operator", open.Operator).
			gauge("open_findings", "Open findings that are not acknowledged. The operator is empty for the log.", float64(open.Count))
	}
	for _, f := range status.Operators {
		g.with("operator", f.Operator).ofOperator(f)
	}
}

func (g gauges) ofOperator(f monitor.Figures) {
	g.gauge("commitments", "Seeds committed.", float64(f.Commitments))
	g.gauge("revealed_seeds", "Seeds revealed.", float64(f.Revealed))
	g.gauge("open_seeds", "Seeds not revealed, be that due or not.", float64(f.Open))
	g.gauge("overdue_seeds", "Seeds whose reveal is past its grace period.", float64(f.Overdue))
	g.gauge("late_reveals", "Seeds revealed once they were overdue.", float64(f.Late))
	g.gauge("skipped_seeds", "Seeds passed over for a later one of their channel.", float64(f.Skipped))
	g.gauge("unplayed_seeds", "Seeds revealed or abandoned without play.", float64(f.Unplayed))
	g.gauge("findings", "Findings, open or closed, that were not withdrawn.", float64(f.Findings))
	g.gauge("median_time_to_reveal_seconds", "Median time from commit to reveal.", float64(f.MedianTimeToReveal))
	g.gauge("oldest_open_seed_seconds", "Age of the oldest open seed.", float64(f.OldestOpenAge))
	if f.RevealedShare != nil {
		g.gauge("revealed_share_ratio", "Seeds revealed in full among all that are committed.", *f.RevealedShare)
	}
	if f.RevealRate != nil {
		g.gauge("reveal_ratio", "Revealed seeds among those revealed or overdue.", *f.RevealRate)
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func unixSeconds(t time.Time) float64 { return max(float64(t.UnixMilli())/1000, 0) }
