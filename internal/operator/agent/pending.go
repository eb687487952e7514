package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
)

// Filter picks the pending calls that meet all of its fields. One that is given must not be empty or null, or an unset
// variable in a script would widen a drop.
type Filter struct {
	All     bool    `json:"all"`
	IDs     []int64 `json:"ids,omitzero"`
	State   *string `json:"state,omitzero"`
	Call    *string `json:"call,omitzero"`
	Hash    *string `json:"hash,omitzero"`
	Channel *string `json:"channel,omitzero"`
	Before  *string `json:"before,omitzero"`
}

// UnmarshalJSON implements json.Unmarshaler, as the decoder takes null for a field that is left out.
func (body *Filter) UnmarshalJSON(text []byte) error {
	type plain Filter
	var given map[string]any
	if err := cmp.Or(newDecoder(text).Decode((*plain)(body)), json.Unmarshal(text, &given)); err != nil {
		return err
	}
	var f fields
	for name, value := range given {
		if value == nil {
			f.fail("%q is null: give it a value, or leave it out", name)
		}
	}
	return f.err
}

// Texts returns the fields that take a text, by their names.
func (body *Filter) Texts() map[string]**string {
	return map[string]**string{"state": &body.State, "call": &body.Call, "hash": &body.Hash, "channel": &body.Channel, "before": &body.Before}
}

// Selection reads the filter.
func (body Filter) Selection() (client.Selection, error) {
	var f fields
	s := client.Selection{
		All: body.All, IDs: body.IDs, Standing: client.Standing(f.given("state", body.State)), Call: f.given("call", body.Call),
		Hash: f.givenHash("hash", body.Hash), Channel: f.givenHash("channel", body.Channel), Before: f.moment("before", f.given("before", body.Before)),
	}
	if body.Before != nil && s.Before.IsZero() {
		f.fail(`"before" is the zero time, which no call has`)
	}
	return s, f.err
}

func (f *fields) given(name string, value *string) string {
	if value == nil {
		return ""
	}
	if *value == "" {
		f.fail("%q is empty: give it a value, or leave it out", name)
	}
	return *value
}

func (f *fields) givenHash(name string, value *string) (hash api.Hash) {
	if f.given(name, value) == "" {
		return hash
	}
	if hash = f.hash(name, *value); hash == (api.Hash{}) {
		f.fail("%q is all zeros, which stands for one that is not shown: pick that call by its id", name)
	}
	return hash
}

// pending answers with a line of JSON for each call.
func (a *agent) pending(c echo.Context) error {
	body := Filter{All: true}
	for name, values := range c.QueryParams() {
		field := body.Texts()[name]
		if field == nil {
			return api.Errorf(api.CodeBadRequest, "pending calls are picked by state, call, hash, channel and before")
		}
		*field = &values[0]
	}
	selection, err := body.Selection()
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

// Dropped is the answer to a drop.
type Dropped struct {
	Dropped int `json:"dropped"`
	Busy    int `json:"busy"` // calls that stay, as they are on their way right now
}

func (a *agent) dropAll(_ context.Context, body Filter) (counts Dropped, _ error) {
	selection, err := body.Selection()
	if err != nil {
		return counts, err
	}
	counts.Dropped, counts.Busy, err = a.Outbox.DropAll(selection)
	return counts, err
}

// Retried is the answer to a retry.
type Retried struct {
	Retried int `json:"retried"`
}

func (a *agent) retryAll(_ context.Context, body Filter) (counts Retried, _ error) {
	selection, err := body.Selection()
	if err != nil {
		return counts, err
	}
	counts.Retried, err = a.Outbox.RetryAll(selection)
	return counts, err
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
