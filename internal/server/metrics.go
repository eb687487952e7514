package server

import (
	"errors"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/platform/httpapi"
	"github.com/seedlog/seedlog/internal/platform/release"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/server/limit"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// metrics are what Prometheus reads. No label takes a value that a client chooses.
type metrics struct {
	registry *prometheus.Registry
	factory  promauto.Factory

	requests, refusals               *prometheus.CounterVec
	requestSeconds                   *prometheus.HistogramVec
	roundSeconds                     prometheus.Histogram
	statements, failedRounds, panics prometheus.Counter
	connections                      prometheus.Gauge
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	f := promauto.With(prometheus.WrapRegistererWithPrefix("seedlog_", registry))
	version := prometheus.Labels{"version": release.Version()}
	f.NewGauge(prometheus.GaugeOpts{Name: "build_info", Help: "Always 1.", ConstLabels: version}).Set(1)
	seconds := prometheus.ExponentialBuckets(0.00025, 2, 16)
	counter := func(name, help string) prometheus.Counter {
		return f.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return f.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	timing := func(name, help string) prometheus.HistogramOpts {
		return prometheus.HistogramOpts{Name: name, Help: help, Buckets: seconds}
	}
	return &metrics{
		registry: registry, factory: f,
		requests:       counters("http_requests_total", "Requests answered.", "route", "status"),
		refusals:       counters("http_refusals_total", "Requests refused, by error code.", "code"),
		requestSeconds: f.NewHistogramVec(timing("http_request_seconds", "Time to answer a request."), []string{"route"}),
		roundSeconds:   f.NewHistogram(timing("round_seconds", "Time to sequence, sign and commit a round.")),
		statements:     counter("statements_total", "Statements that this process has logged."),
		failedRounds:   counter("failed_rounds_total", "Rounds that the store or the signer failed."),
		panics:         counter("http_panics_total", "Handlers that panicked."),
		connections:    f.NewGauge(prometheus.GaugeOpts{Name: "http_connections", Help: "Open connections."}),
	}
}

func (m *metrics) onRound(round log.RoundStats) {
	m.roundSeconds.Observe(round.Duration.Seconds())
	m.statements.Add(float64(round.Statements))
	if round.Err != nil {
		m.failedRounds.Inc()
	}
}

// watch adds the figures that are read from a running log at each scrape.
func (m *metrics) watch(opened *log.Log, folder *datadir.Folder, guard *limit.Guard) {
	policy := folder.Policy
	gauge := func(name, help string, value func() float64) {
		m.factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, value)
	}
	gauge("tree_size", "Entries under the newest checkpoint.", func() float64 {
		latest, _ := opened.Latest()
		return float64(latest.Size)
	})
	gauge("seeds", "Seeds in the ledger.", func() float64 { return float64(opened.Ledger().SeedCount()) })
	gauge("uncovered_entries", "Entries that no manifest covers.", func() float64 {
		entries, _ := opened.Uncovered()
		return float64(entries)
	})
	gauge("uncovered_seconds", "Age of the oldest of them, while a manifest is awaited.", func() float64 {
		_, age := opened.Uncovered()
		return age.Seconds()
	})
	gauge("index_bytes", "Disk that this process's index takes.", func() float64 { return float64(folder.IndexBytes()) })
	gauge("queue_requests", "Requests that wait for the next round.", func() float64 {
		requests, _ := opened.Queued()
		return float64(requests)
	})
	gauge("queue_wait_seconds", "How long the first of them has waited.", func() float64 {
		_, waited := opened.Queued()
		return waited.Seconds()
	})
	gauge("answer_bytes", "Memory of answers that clients are reading.", func() float64 { return float64(guard.Sending()) })
	gauge("frozen", "1 if the log takes no more entries.", func() float64 { return oneIf(opened.Frozen() || opened.Freezes().IsFrozen()) })
	gauge("damaged", "1 if a read has met damaged data.", func() float64 { return oneIf(opened.Damage() != nil) })
	if len(policy.Witnesses) == 0 {
		return
	}
	gauge("cosigned_size", "Entries under the newest checkpoint that meets the quorum.", func() float64 {
		cosigned, _ := opened.Cosigned()
		return float64(cosigned.Size)
	})
	for _, witness := range policy.Witnesses {
		const help = "1 if that checkpoint has the witness's cosignature."
		options := prometheus.GaugeOpts{Name: "witness_cosigned", Help: help, ConstLabels: prometheus.Labels{"witness": witness.Name}}
		isIts := func(c trust.Cosignature) bool { return c.Witness == witness.Name }
		m.factory.NewGaugeFunc(options, func() float64 {
			cosigned, _ := opened.Cosigned()
			checked, err := policy.WithoutQuorum().OpenCheckpoint(cosigned.Raw)
			return oneIf(err == nil && slices.ContainsFunc(checked.Cosignatures, isIts))
		})
	}
}

// watchHolds adds the figures that say why a log signs nothing.
func (m *metrics) watchHolds(g *guarded) {
	for _, cause := range []log.Cause{log.ByWitnesses, log.ByClock, log.BySigner, log.ByIndex} {
		labels := prometheus.Labels{"cause": string(cause)}
		options := prometheus.GaugeOpts{Name: "held", Help: "1 while the log signs nothing for this cause.", ConstLabels: labels}
		m.factory.NewGaugeFunc(options, func() float64 {
			hold := g.Held()
			return oneIf(hold != nil && hold.Cause == cause)
		})
	}
	options := prometheus.GaugeOpts{Name: "clock_offset_seconds", Help: "How far the clock is ahead of the time that it is held against."}
	m.factory.NewGaugeFunc(options, func() float64 { return g.clock.Offset().Seconds() })
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// observe counts every request, and logs it at the debug level. It names the route alone: a path,
// with an address, would tell which seeds are whose.
func (m *metrics) observe(logger *slog.Logger) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			start := time.Now()
			if err := next(c); err != nil {
				c.Error(err)
				if refusal, ok := errors.AsType[*api.Error](err); ok {
					m.refusals.WithLabelValues(string(refusal.Code)).Inc()
				} else if errors.Is(err, httpapi.ErrPanic) {
					m.panics.Inc()
				}
			}
			route, status, took := c.Path(), c.Response().Status, time.Since(start)
			m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
			m.requestSeconds.WithLabelValues(route).Observe(took.Seconds())
			logger.LogAttrs(c.Request().Context(), slog.LevelDebug, "request",
				slog.String("route", route), slog.Int("status", status),
				slog.Int64("bytes", c.Response().Size), slog.Duration("took", took))
			return nil
		}
	}
}
