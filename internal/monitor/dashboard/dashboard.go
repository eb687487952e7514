// Package dashboard shows a monitor to people, feed readers and Prometheus. It only reads.
package dashboard

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/platform/httpapi"
	"github.com/seedlog/seedlog/internal/present/theme"
)

// stalledAfter is how long the monitor may give no sign of life within a round. Requests to the log end well before.
const stalledAfter = 10 * time.Minute

// Config says what a dashboard shows.
type Config struct {
	Logs      monitor.Logs
	Operators monitor.Operators
	Interval  time.Duration // between the monitor's rounds
	// Backlog counts the undelivered alerts of each sink.
	Backlog func(context.Context) (map[string]int, error)
	Logger  *slog.Logger
}

type dashboard struct{ Config }

// New returns the dashboard's routes.
func New(config Config) http.Handler {
	d := &dashboard{config}
	e := httpapi.NewEcho(config.Logger)
	e.Use(secure)
	get := func(path string, handler echo.HandlerFunc) {
		e.Match([]string{http.MethodGet, http.MethodHead}, path, handler)
	}
	get("/", d.overview)
	get("/operators/:name", d.overview)
	get("/findings", d.findings)
	get("/findings/:id", d.finding)
	get("/findings.json", d.findingsJSON)
	get("/scoreboard.json", d.scoreboardJSON)
	get("/evidence/:file", d.evidence)
	get("/feed.atom", d.feed)
	get("/metrics", echo.WrapHandler(d.metrics()))
	get("/healthz", d.health)
	get("/theme.css", echo.WrapHandler(theme.ServeStylesheet))
	get("/dashboard.css", echo.WrapHandler(theme.File("text/css; charset=utf-8", stylesheet)))
	get("/icon.svg", echo.WrapHandler(theme.ServeIcon))
	e.RouteNotFound("/*", d.notFound)
	return e
}

func secure(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		theme.Secure(c.Response().Header())
		c.Response().Header().Set(echo.HeaderCacheControl, "no-cache")
		return next(c)
	}
}

func (d *dashboard) status() monitor.Statuses { return d.Logs.Status(d.Operators) }

// Link returns the page, on the dashboard at a URL, that shows an event and so many of its like in all.
func Link(base string, first monitor.Event, count int) string {
	base = strings.TrimRight(base, "/")
	switch {
	case first.Type == monitor.Notice && first.Operator != "" && first.Operator != api.Registrar:
		return base + "/operators/" + url.PathEscape(first.Operator)
	case first.Type == monitor.Notice:
		return base + "/"
	case count == 1:
		return base + "/findings/" + first.ID
	}
	return base + "/" + listing{Operator: first.Operator, Kind: first.Kind, All: first.Type == monitor.Closed}.Path(1)
}

// find returns the finding with that id, or nil if there is none or it is filtered out.
func (d *dashboard) find(c echo.Context, id string) (*monitor.Finding, error) {
	finding, err := d.Logs.Stores().Finding(c.Request().Context(), id)
	if finding == nil || !d.Operators.Include(finding.Operator) {
		return nil, err
	}
	return finding, nil
}

func (d *dashboard) evidence(c echo.Context) error {
	finding, err := d.find(c, strings.TrimSuffix(c.Param("file"), ".json"))
	if err != nil {
		return err
	}
	if finding == nil || finding.Evidence == "" {
		return d.notFound(c)
	}
	return c.Attachment(finding.Evidence, finding.ID+".json")
}

func (d *dashboard) health(c echo.Context) error {
	for _, m := range d.Logs {
		if time.Since(m.Status().Heartbeat) > d.Interval+stalledAfter {
			return api.Errorf(api.CodeUnavailable, "the monitor has stalled: restart it")
		}
	}
	return c.String(http.StatusOK, "ok\n")
}
