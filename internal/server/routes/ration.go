package routes

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/internal/platform/httpapi"
	"github.com/seedlog/seedlog/internal/server/limit"
)

const (
	maxReadBody = 64 << 10
	partSize    = 32 << 10 // in which net/http sends a file
	fewSubjects = 4        // a look-up of more is long work
)

// ration puts every route under the guard. A submission sees to that itself.
func (s *server) ration(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		path, ctx := c.Path(), c.Request().Context()
		if path == submitPath && c.Request().Method == http.MethodPost {
			return next(c)
		}
		sender := s.Guard.Sender(c.Request())
		var err error
		if path != HealthPath && path != ReadyPath {
			err = sender.AdmitRead(ctx)
		}
		switch {
		case err != nil:
		case isReady(path):
			err = pass(c, sender, next)
		default:
			err = s.read(c, sender, next)
		}
		if err != nil { // a web page may read why, and when to try again
			c.Response().Header()[echo.HeaderAccessControlAllowOrigin] = anyOrigin
			c.Response().Header()[echo.HeaderXContentTypeOptions] = noSniff
		}
		sender.ChargeAnswer(c.Response().Size)
		return err
	}
}

// isReady reports whether a route has no answer to build.
func isReady(path string) bool {
	switch path {
	case HealthPath, ReadyPath, "/checkpoint", "/policy", "/openapi.yaml":
		return true
	}
	return strings.HasPrefix(path, "/static/")
}

// pass runs a handler that sends from shared memory. A large file waits again before each further part.
func pass(c echo.Context, sender *limit.Sender, handler echo.HandlerFunc) error {
	ctx, response := c.Request().Context(), c.Response()
	if err := sender.Pass(ctx); err != nil {
		return err
	}
	response.After(func() {
		if response.Size >= partSize {
			_ = sender.Pass(ctx) // it is too late to refuse
		}
	})
	return handler(c)
}

// read runs a handler in its turn, with both its request and its answer in memory. So no client,
// however slow, can keep a turn.
func (s *server) read(c echo.Context, sender *limit.Sender, handler echo.HandlerFunc) error {
	request, response := c.Request(), c.Response()
	var body []byte
	var built *draft
	defer func() { built.recycle() }()
	work := limit.Reading{
		URI: request.URL.RequestURI(), IsLight: c.Path() == MetricsPath, IsBrief: c.Path() == seedPath,
		Build: func(ctx context.Context) (int, error) {
			built.recycle()
			built = newDraft()
			inTurn := request.WithContext(ctx)
			inTurn.Body = io.NopCloser(bytes.NewReader(body))
			c.SetRequest(inTurn)
			c.SetResponse(echo.NewResponse(built, c.Echo()))
			defer c.SetRequest(request)
			defer c.SetResponse(response)
			err := handler(c)
			return built.size(), err
		},
		Send: func() error { return built.sendTo(response) },
	}
	if request.Method == http.MethodPost {
		work.Body = func() (_ int, err error) {
			body, err = httpapi.ReadBody(c, maxReadBody)
			s.awaitCover(c)
			return len(body), err
		}
	} else {
		s.awaitCover(c)
	}
	return sender.Read(request.Context(), work)
}

// awaitCover waits for the manifest that a look-up asks for. That takes no turn from other reads.
func (s *server) awaitCover(c echo.Context) {
	if !strings.HasPrefix(c.Path(), "/v1/") || !strings.Contains(c.QueryString(), "covering=") {
		return
	}
	if view, covering, err := viewOf(c); err == nil && covering > 0 { // the handler names an error
		s.Log.Cover(c.Request().Context(), view, covering)
	}
}

// expectSubjects is for a look-up to call before it searches for that many seeds or entries.
func expectSubjects(c echo.Context, count int) error {
	if count > fewSubjects {
		return limit.BeforeLongWork(c.Request().Context())
	}
	return nil
}
