package web

import (
	"testing/fstest"

	"github.com/labstack/echo/v4"
)

// RegisterUnbuilt adds the verifier's routes as a plain go build has them.
func RegisterUnbuilt(routes *echo.Echo) {
	registerVerifier(func(path string, handler echo.HandlerFunc) { routes.GET(path, handler) }, "log.example", trustView{}, fstest.MapFS{})
}
