package agent

import (
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/seedlog/seedlog/api/client/outbox"
	"github.com/seedlog/seedlog/internal/platform/release"
)

const metricPrefix = "seedlog_agent_"

// metrics are what Prometheus reads. No label takes a value that a caller chooses. They outlive a move to another log.
type metrics struct {
	handler        http.Handler
	calls          *prometheus.CounterVec
	counters       sync.Map // of prometheus.Counter, by outcome
	requestSeconds *prometheus.HistogramVec
	outbox         atomic.Pointer[outbox.Outbox]
}

type outcome struct {
	kind   string
	status int
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	own := prometheus.WrapRegistererWithPrefix(metricPrefix, registry)
	f := promauto.With(own)
	f.NewGauge(prometheus.GaugeOpts{Name: "build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": release.Version()}}).Set(1)
	timing := prometheus.HistogramOpts{Name: "request_seconds", Help: "Time to answer a request.", Buckets: prometheus.ExponentialBuckets(0.0005, 2, 15)}
	m := &metrics{
		handler:        promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		calls:          f.NewCounterVec(prometheus.CounterOpts{Name: "calls_total", Help: "Calls answered, alone or among many."}, []string{"call", "status"}),
		requestSeconds: f.NewHistogramVec(timing, []string{"route"}),
	}
	// Prometheus sees no increase in a series that begins at 1.
	for kind := range callKinds {
		for _, status := range []int{200, 202, 400, 413, 422, 500, 503} {
			m.counter(outcome{kind, status})
		}
	}
	own.MustRegister(prometheus.CollectorFunc(m.collectStatus))
	return m
}

func (m *metrics) counter(o outcome) prometheus.Counter {
	counter, found := m.counters.Load(o)
	if !found {
		counter = m.calls.WithLabelValues(o.kind, strconv.Itoa(o.status))
		m.counters.Store(o, counter)
	}
	return counter.(prometheus.Counter)
}

func (m *metrics) count(kind string, status int) { m.counter(outcome{kind, status}).Inc() }

func (m *metrics) observe(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		start := time.Now()
		err := next(c)
		m.requestSeconds.WithLabelValues(c.Path()).Observe(time.Since(start).Seconds())
		return err
	}
}

// collectStatus reads the outbox once for each scrape.
func (m *metrics) collectStatus(out chan<- prometheus.Metric) {
	box := m.outbox.Load()
	if box == nil {
		return
	}
	gauge := func(name, help string, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, nil), prometheus.GaugeValue, value)
	}
	status := box.Status()
	_, isFrozen := box.FrozenLog()
	gauge("pending_calls", "Calls that are not yet logged.", float64(status.Pending))
	gauge("retrying_calls", "Of those, the refused ones that are tried again by themselves.", float64(status.RetryingCount))
	gauge("parked_calls", "Of those, the refused ones that stay until they are retried or dropped.", float64(status.ParkedCount))
	gauge("oldest_pending_seconds", "Age of the oldest pending call.", ageOf(status.Oldest))
	gauge("oldest_queued_seconds", "Age of the oldest that waits for the log alone.", ageOf(status.OldestQueued))
	gauge("outage", "1 if the last attempt to send has failed.", oneIf(status.Outage != ""))
	gauge("fork", "1 if the log has signed two histories.", oneIf(status.Fork != ""))
	gauge("frozen", "1 if the log is frozen, and the agent has yet to move.", oneIf(isFrozen))
	gauge("disk_failing", "1 if a write to the outbox or its state has failed within a minute.", oneIf(status.Disk != ""))
	gauge("log_size", "The most entries that the log has been seen to sign for.", float64(status.LargestSize))
}

func ageOf(since time.Time) float64 {
	if since.IsZero() {
		return 0
	}
	return time.Since(since).Seconds()
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
