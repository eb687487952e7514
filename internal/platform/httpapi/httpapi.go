// Package httpapi holds what the project's HTTP servers share: errors as JSON, bounded request
// bodies, time-outs and an orderly end.
package httpapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"runtime/debug"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
)

// statuses ties error codes to HTTP statuses. Any other code is a bad request.
var statuses = map[api.Code]int{
	api.CodeRefused:      http.StatusUnprocessableEntity,
	api.CodeTooLarge:     http.StatusRequestEntityTooLarge,
	api.CodeUnauthorized: http.StatusUnauthorized,
	api.CodeUnknownKey:   http.StatusForbidden,
	api.CodeRevokedKey:   http.StatusForbidden,
	api.CodeBadSignature: http.StatusForbidden,
	api.CodeBehind:       http.StatusConflict,
	api.CodeFrozen:       http.StatusGone,
	api.CodeNotFound:     http.StatusNotFound,
	api.CodeRateLimited:  http.StatusTooManyRequests,
	api.CodeUnavailable:  http.StatusServiceUnavailable,
	api.CodeInternal:     http.StatusInternalServerError,
}

// NewEcho returns a router that answers every error with an api.Error. It logs the errors that are
// its own fault, and tells the client nothing of them.
func NewEcho(logger *slog.Logger) *echo.Echo {
	e := echo.New()
	e.IPExtractor = echo.ExtractIPDirect()
	e.Use(recovering)
	e.HTTPErrorHandler = func(err error, c echo.Context) {
		status, answer := Describe(err)
		if logger != nil && answer.Code == api.CodeInternal && (!c.Response().Committed || errors.Is(err, ErrPanic)) {
			logger.Error("a request failed", "route", c.Path(), "error", err)
		}
		if c.Response().Committed {
			return
		}
		header := c.Response().Header()
		header.Set(echo.HeaderCacheControl, "no-store")
		if answer.RetryAfter > 0 {
			header.Set(echo.HeaderRetryAfter, strconv.Itoa(int(math.Ceil(answer.RetryAfter.Seconds()))))
			header.Set(echo.HeaderAccessControlExposeHeaders, echo.HeaderRetryAfter)
			if endsWithRefusal(c.Request()) {
				header.Set(echo.HeaderConnection, "close")
			}
		}
		_ = c.JSON(status, answer) // the client has gone
	}
	return e
}

// ErrPanic stands for a handler's panic. It is logged with its stack, and fails that request alone.
var ErrPanic = errors.New("the handler panicked")

func recovering(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("%w: %v\n%s", ErrPanic, cause, debug.Stack())
			}
		}()
		return next(c)
	}
}

// Describe returns the status and the body with which an error is answered.
func Describe(err error) (status int, answer *api.Error) {
	if routing, ok := errors.AsType[*echo.HTTPError](err); ok && routing.Code < http.StatusInternalServerError {
		if routing.Code == http.StatusNotFound {
			return routing.Code, api.Errorf(api.CodeNotFound, "there is no such route: see /openapi.yaml")
		}
		return routing.Code, api.Errorf(api.CodeBadRequest, "%v", routing.Message)
	}
	answer, known := errors.AsType[*api.Error](err)
	switch {
	case known:
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		answer = api.Errorf(api.CodeUnavailable, "the request ran out of time: sending it again is safe")
	default:
		answer = api.Errorf(api.CodeInternal, "the server has a fault, which its own log names")
	}
	status, known = statuses[answer.Code]
	if !known {
		status = http.StatusBadRequest
	}
	return status, answer
}

// trustedLength is how much memory a body gets before it arrives: a claimed length costs a client nothing.
const trustedLength = 15 << 10

// ReadBody returns a request's body, or refuses one of more than limit bytes.
func ReadBody(c echo.Context, limit int) ([]byte, error) {
	request := c.Request()
	var err error = &http.MaxBytesError{}
	var body bytes.Buffer
	if request.ContentLength <= int64(limit) {
		body.Grow(min(int(request.ContentLength), trustedLength) + bytes.MinRead)
		_, err = body.ReadFrom(http.MaxBytesReader(c.Response().Writer, request.Body, int64(limit)))
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, api.Errorf(api.CodeTooLarge, "the body is larger than %d bytes: send less at a time", limit)
	} else if err != nil {
		return nil, api.Errorf(api.CodeBadRequest, "the body did not arrive whole and in time")
	}
	return body.Bytes(), nil
}
