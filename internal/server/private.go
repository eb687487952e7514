package server

import (
	"net/http"
	"net/http/pprof"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/httpapi"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/server/routes"
)

func (m *metrics) handler() echo.HandlerFunc {
	return echo.WrapHandler(promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
}

// privateRoutes are those of the listener that the log's keeper alone can reach.
func privateRoutes(config Config, m *metrics) *echo.Echo {
	e := httpapi.NewEcho(config.Logger)
	e.GET(routes.MetricsPath, m.handler())
	if config.Profiling {
		e.GET("/debug/pprof/*", echo.WrapHandler(http.HandlerFunc(pprof.Index)))
		e.GET("/debug/pprof/profile", echo.WrapHandler(http.HandlerFunc(pprof.Profile)))
		e.GET("/debug/pprof/trace", echo.WrapHandler(http.HandlerFunc(pprof.Trace)))
	}
	return e
}

// localMetrics serves the metrics beside the public routes, unless anything suggests that the world
// can reach those. A proxy's requests come from loopback too, so the sender's address proves nothing.
func localMetrics(config Config, m *metrics, publicURL string) echo.HandlerFunc {
	listening := "http://" + config.Listener.Addr().String()
	isLocal := datadir.IsLoopbackURL(listening) && datadir.IsLoopbackURL(publicURL) && len(config.Limits.TrustedProxies) == 0
	serve := m.handler()
	return func(c echo.Context) error {
		header := c.Request().Header
		if !isLocal || header.Get(echo.HeaderXForwardedFor)+header.Get(echo.HeaderXRealIP)+header.Get("Forwarded") != "" {
			return api.Errorf(api.CodeNotFound, "a public log serves its metrics only at the address given by --metrics-listen")
		}
		return serve(c)
	}
}
