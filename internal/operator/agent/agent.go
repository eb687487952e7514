// Package agent is the operator's sidecar: a durable outbox behind plain JSON, for casinos in any
// language. api/openapi.yaml describes its routes under the tag "agent".
package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/api/client/outbox"
	"github.com/seedlog/seedlog/internal/platform/httpapi"
)

// Codes for what the agent refuses by itself, before anything is stored.
const (
	CodeMismatch       api.Code = "mismatch"
	CodeWrongTag       api.Code = "wrong_tag"
	CodeBadTag         api.Code = "bad_tag"
	CodeOutOfTurn      api.Code = "out_of_turn"
	CodeTooLate        api.Code = "too_late"
	CodeFalseSignature api.Code = "false_signature"
)

// healthRoute answers while the process does. An outage of the log is no reason to restart an agent, or to keep calls from it.
const healthRoute = "/healthz"

// recentEntries is more entries than one round of the outbox makes.
const recentEntries = 64

// Config says what an agent serves.
type Config struct {
	Outbox *outbox.Outbox
	Token  string
	Rules  []*client.Rules // the operator's own, which a request may name beside the built-in ones
	Logger *slog.Logger

	metrics *metrics // those of the routes that these replace, if any
}

type agent struct {
	Config
	rules   rulebook
	encoded *lru.Cache[*api.Receipt, []byte]
}

// New returns the agent's routes. All but /healthz need the token.
func New(config Config) (*echo.Echo, error) {
	if config.Token == "" {
		return nil, errors.New("the agent needs a token")
	}
	rules, err := newRulebook(config.Rules)
	if err != nil {
		return nil, err
	}
	if config.metrics == nil {
		config.metrics = newMetrics()
	}
	config.metrics.outbox.Store(config.Outbox)
	config.Outbox.Reserve(config.Rules...)
	a := &agent{Config: config, rules: rules}
	a.encoded, err = lru.New[*api.Receipt, []byte](recentEntries)
	if err != nil {
		return nil, err
	}
	e := httpapi.NewEcho(config.Logger)
	e.Use(requireToken(config.Token), a.metrics.observe)
	e.GET(healthRoute, func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.GET("/metrics", echo.WrapHandler(a.metrics.handler))
	for kind := range callKinds {
		e.POST("/v1/"+kind, a.single(kind))
	}
	e.POST("/v1/calls", a.batch)
	e.POST("/v1/extend", answering(a.extend, a.logged))
	e.GET("/v1/seed/:hash", a.seed)
	e.POST(channelRoute, answering(a.channel, asJSON))
	e.GET("/v1/receipts/:index", a.receipt)
	e.GET("/v1/status", func(c echo.Context) error { return c.JSON(http.StatusOK, a.Outbox.Status()) })
	e.GET("/v1/pending", a.pending)
	e.POST("/v1/pending/retry", answering(a.retryAll, asJSON))
	e.POST("/v1/pending/drop", answering(a.dropAll, asJSON))
	e.POST("/v1/parked/:id/retry", onParked(a.Outbox.Retry))
	e.POST("/v1/parked/:id/drop", onParked(a.Outbox.Drop))
	e.POST("/v1/resume", a.resume)
	e.GET("/v1/receipts", a.receipts)
	e.GET("/openapi.yaml", func(c echo.Context) error { return c.Blob(http.StatusOK, "application/yaml", api.OpenAPI) })
	return e, nil
}

// single is the route for one call of a kind. It answers 200 only with a verified receipt in hand.
func (a *agent) single(kind string) echo.HandlerFunc {
	return func(c echo.Context) error {
		result := a.do(c, callKinds[kind])
		a.metrics.count(kind, statusOf(result.Err))
		switch {
		case result.Err != nil:
			return fail(c, result.Err)
		case result.Draw != nil:
			return drawn(c, result.Draw)
		}
		return a.logged(c, result.Receipt)
	}
}

func (a *agent) do(c echo.Context, read callKind) client.Result {
	text, err := httpapi.ReadBody(c, maxBodySize)
	if err != nil {
		return client.Result{Err: err}
	}
	call, err := read(a, func(body any) error { return decodeAlone(text, body) })
	if err != nil {
		return client.Result{Err: err}
	}
	return a.Outbox.Do(c.Request().Context(), call)[0]
}

// answering is the route for any other request that has a JSON object as its body.
func answering[Body, Result any](call func(context.Context, Body) (Result, error), answer func(echo.Context, Result) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		text, err := httpapi.ReadBody(c, maxBodySize)
		if err != nil {
			return err
		}
		body, err := decode[Body](text)
		if err != nil {
			return err
		}
		result, err := call(c.Request().Context(), body)
		if err != nil {
			return fail(c, err)
		}
		return answer(c, result)
	}
}

func asJSON[Result any](c echo.Context, result Result) error { return c.JSON(http.StatusOK, result) }

// fail answers for a call that has no result, or none yet.
func fail(c echo.Context, err error) error {
	if !errors.Is(err, client.ErrPending) {
		return withCode(err)
	}
	answer := map[string]any{"logged": false, "message": err.Error()}
	if errors.Is(err, client.ErrUnchecked) {
		answer["unchecked"] = true
	}
	return c.JSON(http.StatusAccepted, answer)
}

func statusOf(err error) int {
	switch {
	case err == nil:
		return http.StatusOK
	case errors.Is(err, client.ErrPending):
		return http.StatusAccepted
	}
	status, _ := httpapi.Describe(withCode(err))
	return status
}

// withCode gives the client's own refusals their codes.
func withCode(err error) error {
	switch {
	case errors.Is(err, client.ErrMismatch), errors.Is(err, client.ErrSwapped):
		return refused(CodeMismatch, err)
	case errors.Is(err, client.ErrWrongTag):
		return refused(CodeWrongTag, err)
	case errors.Is(err, client.ErrBadTag):
		return refused(CodeBadTag, err)
	case errors.Is(err, client.ErrOutOfTurn):
		return refused(CodeOutOfTurn, err)
	case errors.Is(err, client.ErrTooLate):
		// The log may have taken the naming.
		return &api.Error{Code: api.CodeRefused, Message: "refused", Lines: []api.LineError{{Line: 1, Code: CodeTooLate, Cause: err.Error()}}}
	case errors.Is(err, client.ErrFalseSignature):
		return refused(CodeFalseSignature, err)
	}
	return err
}

func refused(code api.Code, err error) error {
	var refusal api.Refusal
	refusal.Add(0, code, err.Error())
	return refusal.Err()
}

func (a *agent) logged(c echo.Context, receipt *api.Receipt) error {
	encoded, err := a.encode(receipt)
	if err != nil {
		return err
	}
	return sendJSON(c, fmt.Appendf(nil, `{"index":%d,"logged":true,"receipt":`, receipt.Index), encoded, []byte("}"))
}

// encode returns a receipt as JSON, which is most of an answer. The callers that share an entry share that work.
func (a *agent) encode(receipt *api.Receipt) (encoded []byte, err error) {
	encoded, found := a.encoded.Get(receipt)
	if found {
		return encoded, nil
	}
	encoded, err = json.Marshal(receipt)
	if err == nil {
		a.encoded.Add(receipt, encoded)
	}
	return encoded, err
}

var answerBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// sendJSON sends the parts of an answer in one write.
func sendJSON(c echo.Context, parts ...[]byte) error {
	answer := answerBuffers.Get().(*bytes.Buffer)
	defer answerBuffers.Put(answer)
	answer.Reset()
	for _, part := range parts {
		answer.Write(part)
	}
	c.Response().Header().Set(echo.HeaderContentLength, strconv.Itoa(answer.Len()))
	return c.JSONBlob(http.StatusOK, answer.Bytes())
}

func drawn(c echo.Context, draw *client.Draw) error {
	return c.JSON(http.StatusOK, map[string]any{
		"logged": true, "index": draw.Receipt.Index, "receipt": draw.Receipt, "round": draw.Round, "due": draw.Due,
	})
}

func (a *agent) resume(c echo.Context) error {
	if err := a.Outbox.Resume(); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}
