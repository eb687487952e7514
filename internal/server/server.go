// Package server is the log's HTTP interface. api/openapi.yaml describes its routes.
package server

import (
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/httpapi"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/verify"
)

const textType = "text/plain; charset=utf-8"

// Config says what a server serves.
type Config struct {
	Log        *log.Log
	Policy     *verify.Policy
	PolicyText []byte
	Logger     *slog.Logger
}

type server struct{ Config }

// New returns the routes of a log.
func New(config Config) *echo.Echo {
	s := &server{config}
	e := httpapi.NewEcho(config.Logger)
	read := func(path string, handler echo.HandlerFunc) {
		e.Match([]string{http.MethodGet, http.MethodHead}, path, handler, public)
	}
	read("/checkpoint", s.checkpoint)
	read("/tile/*", s.tile)
	read("/policy", func(c echo.Context) error { return c.Blob(http.StatusOK, textType, s.PolicyText) })
	read("/openapi.yaml", func(c echo.Context) error { return c.Blob(http.StatusOK, "application/yaml", api.OpenAPI) })

	e.POST("/v1/entries", s.submit)

	read("/v1/head", lookup(s.head))
	read("/v1/entries/:index", lookup(s.entry))
	read("/v1/seeds/:hash", lookup(s.seed))
	e.POST("/v1/seeds", lookup(s.seeds), public)
	read("/v1/rules/:id", lookup(s.rules))
	read("/v1/operators", lookup(s.operators))
	read("/v1/operators/:name", lookup(s.operator))
	read("/v1/operators/:name/channels/:id", lookup(s.channel))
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

// Header values that every look-up shares.
var (
	anyOrigin = []string{"*"}
	noCache   = []string{"no-cache"}
	noSniff   = []string{"nosniff"}
)
