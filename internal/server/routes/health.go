package routes

import (
	"context"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
)

// The routes for supervisors and load balancers.
const (
	HealthPath  = "/healthz"
	ReadyPath   = "/readyz"
	MetricsPath = "/metrics"
)

const (
	// stallLimit is how long a request may wait for its round before the sequencer counts as stuck.
	stallLimit = time.Minute
	// readyTimeout is how long the store has to answer a probe.
	readyTimeout = 3 * time.Second
)

// RegisterHealth adds the probes. Health fails when only a restart can help. Readiness fails while
// the store does not answer or the log cannot sign, and from the moment that leaving is closed.
func RegisterHealth(e *echo.Echo, opened *log.Log, leaving <-chan struct{}) {
	probe := func(path string, problem func(context.Context) string) {
		e.Match([]string{http.MethodGet, http.MethodHead}, path, func(c echo.Context) error {
			if cause := problem(c.Request().Context()); cause != "" {
				return &api.Error{Code: api.CodeUnavailable, Message: cause, RetryAfter: time.Second}
			}
			c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
			return c.String(http.StatusOK, "ok\n")
		})
	}
	probe(HealthPath, func(context.Context) string {
		if opened.Err() != nil {
			return "the sequencer has stopped: its log names the cause"
		}
		if _, waited := opened.Queued(); waited > stallLimit {
			return "the sequencer has started no round for a minute: check its storage and key, and restart logd"
		}
		return ""
	})
	probe(ReadyPath, func(ctx context.Context) string {
		select {
		case <-leaving:
			return "the log is shutting down"
		default:
		}
		ctx, cancel := context.WithTimeout(ctx, readyTimeout)
		defer cancel()
		if opened.Refresh(ctx) != nil {
			return "the log's storage does not answer"
		}
		if hold := opened.Held(); hold != nil {
			return hold.Error()
		}
		return ""
	})
}
