package agent

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
)

// selectionBody picks pending calls. Those that meet all of its fields are meant.
type selectionBody struct {
	All     bool    `json:"all"`
	IDs     []int64 `json:"ids"`
	State   string  `json:"state"`
	Call    string  `json:"call"`
	Hash    string  `json:"hash"`
	Channel string  `json:"channel"`
	Before  string  `json:"before"`
}

func (body selectionBody) selection() (client.Selection, error) {
	var f fields
	s := client.Selection{All: body.All, IDs: body.IDs, Standing: client.Standing(body.State), Call: body.Call, Before: f.moment("before", body.Before)}
	if body.Hash != "" {
		s.Hash = f.hash("hash", body.Hash)
	}
	if body.Channel != "" {
		s.Channel = f.hash("channel", body.Channel)
	}
	return s, f.err
}

// pending answers with a line of JSON for each call.
func (a *agent) pending(c echo.Context) error {
	body := selectionBody{All: true}
	filters := map[string]*string{"state": &body.State, "call": &body.Call, "hash": &body.Hash, "channel": &body.Channel, "before": &body.Before}
	for name, values := range c.QueryParams() {
		if filters[name] == nil {
			return api.Errorf(api.CodeBadRequest, "pending calls are picked by state, call, hash, channel and before")
		}
		*filters[name] = values[0]
	}
	selection, err := body.selection()
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderContentType, "application/jsonl")
	lines := json.NewEncoder(c.Response())
	if err := a.Outbox.Pending(selection, func(call client.PendingCall) error { return lines.Encode(call) }); err != nil {
		return a.breakOff(c, err)
	}
	return nil
}

func (a *agent) dropAll(_ context.Context, body selectionBody) (map[string]int, error) {
	selection, err := body.selection()
	if err != nil {
		return nil, err
	}
	dropped, busy, err := a.Outbox.DropAll(selection)
	return map[string]int{"dropped": dropped, "busy": busy}, err
}

func (a *agent) retryAll(_ context.Context, body selectionBody) (map[string]int, error) {
	selection, err := body.selection()
	if err != nil {
		return nil, err
	}
	retried, err := a.Outbox.RetryAll(selection)
	return map[string]int{"retried": retried}, err
}

func onParked(act func(id int64) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		id, ok := api.ParseNumber(c.Param("id"))
		if !ok {
			return api.Errorf(api.CodeBadRequest, "a parked call's id is a number: see /v1/status")
		}
		if err := act(int64(id)); err != nil {
			return err
		}
		return c.NoContent(http.StatusNoContent)
	}
}
