package web

import (
	"testing/fstest"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/internal/verify/trust"
)

// RegisterUnbuilt adds the verifier's routes as a plain go build has them.
func RegisterUnbuilt(routes *echo.Echo) {
	policy := &trust.Policy{Logs: make([]trust.Log, 1)}
	registerVerifier(func(path string, handler echo.HandlerFunc) { routes.GET(path, handler) }, "log.example", trustView{Policy: policy}, fstest.MapFS{})
}
