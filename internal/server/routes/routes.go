// Package routes is the log's HTTP interface. api/openapi.yaml describes its routes.
package routes

import (
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/platform/httpapi"
	"github.com/seedlog/seedlog/internal/server/limit"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const (
	textType   = "text/plain; charset=utf-8"
	submitPath = "/v1/entries"
	seedPath   = "/v1/seeds/:hash"
)

// Config says what a server serves.
type Config struct {
	Log        *log.Log
	Policy     *trust.Policy
	PolicyText []byte
	Logger     *slog.Logger
	Guard      *limit.Guard // by default one with no rates or quotas

	// OnNote, if set, hears what has become of each note with a good signature: how many statements were new, or why none was taken.
	OnNote func(operator string, logged int, err error)
}

type server struct{ Config }

// New returns the routes of a log. Routes that the caller adds are rationed as reads.
func New(config Config) *echo.Echo {
	if config.Guard == nil {
		config.Guard = limit.New(limit.Config{})
	}
	s := &server{config}
	e := httpapi.NewEcho(config.Logger)
	e.Use(s.ration)
	read := func(path string, handler echo.HandlerFunc) {
		e.Match([]string{http.MethodGet, http.MethodHead}, path, handler, public)
		e.OPTIONS(path, preflight, public)
	}
	read("/checkpoint", s.checkpoint)
	read("/tile/*", s.tile)
	read("/policy", func(c echo.Context) error { return c.Blob(http.StatusOK, textType, s.PolicyText) })
	read("/openapi.yaml", func(c echo.Context) error { return c.Blob(http.StatusOK, "application/yaml", api.OpenAPI) })

	e.POST(submitPath, s.submit)

	read("/v1/head", s.lookup(s.head))
	read("/v1/entries/:index", s.lookup(s.entry))
	read(seedPath, s.lookup(s.seed))
	e.POST("/v1/seeds", s.lookup(s.seeds), public)
	e.OPTIONS("/v1/seeds", preflight, public)
	read("/v1/early/:index", s.earlyOfOne)
	e.POST("/v1/early", s.earlyOfMany, public)
	e.OPTIONS("/v1/early", preflight, public)
	read("/v1/rules/:id", s.lookup(s.rules))
	read("/v1/operators", s.lookup(s.operators))
	read("/v1/operators/:name", s.lookup(s.operator))
	read("/v1/operators/:name/entries", s.lookup(s.entriesOf))
	read("/v1/operators/:name/channels/:id", s.lookup(s.channel))
	read("/v1/index/:manifest/:run/:page", s.lookup(s.page))
	read("/v1/proofs/inclusion", s.inclusion)
	read("/v1/proofs/consistency", s.consistency)
	return e
}

// public lets any web page read the answer, and no cache keep it unless the handler says so.
func public(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		header := c.Response().Header()
		header[echo.HeaderAccessControlAllowOrigin] = anyOrigin
		header[echo.HeaderCacheControl] = noCache
		header[echo.HeaderXContentTypeOptions] = noSniff
		return next(c)
	}
}

// preflight lets a web page send any header to a public route. None of those takes credentials, and
// a browser allows GET and POST unasked.
func preflight(c echo.Context) error {
	header := c.Response().Header()
	header.Set(echo.HeaderAccessControlAllowHeaders, "*")
	header.Set(echo.HeaderAccessControlMaxAge, "86400")
	return c.NoContent(http.StatusNoContent)
}

// Header values that every look-up shares.
var (
	anyOrigin = []string{"*"}
	noCache   = []string{"no-cache"}
	noSniff   = []string{"nosniff"}
)
