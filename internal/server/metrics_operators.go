package server

import (
	"errors"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/seedlog/seedlog/api"
)

const (
	// namedOperators is how many operators get series of their own: the first to send a note after a start.
	namedOperators = 1000
	// otherOperators stands for the rest, and is no valid name.
	otherOperators = "(others)"
)

// operatorMetrics show who loads the log, who is refused, and who has gone quiet. They count only notes
// with the signature of an admitted key, so only the registrar can add a name.
type operatorMetrics struct {
	statements, notes, refusals *prometheus.CounterVec
	lastLogged                  *prometheus.GaugeVec

	mu    sync.Mutex
	named map[string]bool
}

func newOperatorMetrics(f promauto.Factory) *operatorMetrics {
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return f.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	last := prometheus.GaugeOpts{Name: "operator_last_statement_timestamp_seconds", Help: "When this process last logged a statement of the operator."}
	return &operatorMetrics{
		statements: counters("operator_statements_total", "Statements of the operator that this process has logged.", "operator"),
		notes:      counters("operator_notes_total", "Notes under the operator's signature, taken or not.", "operator"),
		refusals:   counters("operator_refusals_total", "Of those, the ones not taken, by error code.", "operator", "code"),
		lastLogged: f.NewGaugeVec(last, []string{"operator"}),
		named:      map[string]bool{},
	}
}

func (m *operatorMetrics) onNote(name string, logged int, err error) {
	operator := m.labelFor(name)
	statements := m.statements.WithLabelValues(operator)
	m.notes.WithLabelValues(operator).Inc()
	if logged > 0 {
		statements.Add(float64(logged))
		m.lastLogged.WithLabelValues(operator).SetToCurrentTime()
	}
	if err == nil {
		return
	}
	code := api.CodeInternal
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		code = refusal.Code
	}
	m.refusals.WithLabelValues(operator, string(code)).Inc()
}

func (m *operatorMetrics) labelFor(name string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.named[name]:
		return name
	case len(m.named) == namedOperators:
		return otherOperators
	}
	name = strings.Clone(name) // or the label would keep its whole note in memory
	m.named[name] = true
	return name
}
