// Package web is the log's pages: an explorer, and a verifier that runs in the player's browser.
//
// The explorer is rendered here, needs no script, and is only the log's own word. Each of its pages
// does a bounded amount of work, however large the log is. The verifier is package verifier compiled
// to WebAssembly; this package serves it, or writes it out as a static site.
//
// All links are relative, so the pages also work below a proxy's path prefix.
package web

import (
	"context"
	"net/http"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Config says what the pages show.
type Config struct {
	Log        *log.Log
	Policy     *trust.Policy
	PolicyText []byte

	// BeforeLongWork is called before a page takes more than milliseconds. Its error ends the page.
	BeforeLongWork func(context.Context) error
}

type explorer struct {
	Config
	described *lru.Cache[api.Hash, *rulesView]
}

// Register adds the pages to a log's routes.
func Register(routes *echo.Echo, config Config) {
	x := &explorer{Config: config}
	x.described, _ = lru.New[api.Hash, *rulesView](cachedRules) // the size is valid
	get := func(path string, handler echo.HandlerFunc) {
		routes.Match([]string{http.MethodGet, http.MethodHead}, path, handler)
	}
	get("/", x.show(x.home))
	get("/entries", x.show(x.entries))
	get("/entry/:index", x.show(x.entry))
	get("/operators", x.show(x.operators))
	get("/operator/:name", x.show(x.operator))
	get("/rules/:id", x.show(x.rules))
	get("/seed/:hash", x.show(x.seed))
	get("/receipt/:index", x.show(x.receipt))
	routes.Match([]string{http.MethodGet, http.MethodPost}, "/search", x.show(x.search))

	registerVerifier(get, config.Log.Key().Name, trustView{config.Policy, string(config.PolicyText), "."}, built)
}
