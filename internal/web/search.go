package web

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/platform/httpapi"
)

const maxSearchSize = 4 << 10

// search leads to the page of a hash, an entry or an operator. Someone may paste a secret by
// mistake, so the form posts, and a text that the log does not know goes into no address or page.
func (x *explorer) search(c echo.Context) (*page, error) {
	text := c.QueryParam("q")
	if c.Request().Method == http.MethodPost {
		body, err := httpapi.ReadBody(c, maxSearchSize)
		if err != nil {
			return nil, err
		}
		form, _ := url.ParseQuery(string(body)) // a garbled form finds nothing
		text = form.Get("q")
	}
	if err := x.catchUp(c.Request().Context()); err != nil {
		return nil, err
	}
	var path string
	var err error
	readErr := x.Log.Inspect(func(state *ledger.View) { path, err = locate(state, strings.ToLower(strings.TrimSpace(text))) })
	if err := cmp.Or(readErr, err); err != nil {
		return nil, err
	}
	return nil, c.Redirect(http.StatusSeeOther, "./"+path)
}

func locate(state *ledger.View, text string) (path string, err error) {
	if hash, err := api.ParseHash(text); err == nil {
		if len(state.Find(hash)) > 0 {
			return "seed/" + hash.String(), nil
		}
		if _, found := state.FindRules(hash); found {
			return "rules/" + hash.String(), nil
		}
		return "", errNoSeed
	}
	index, err := strconv.ParseUint(strings.NewReplacer("entry", "", "#", "", ",", "", " ", "").Replace(text), 10, 64)
	if err == nil && index < state.Size() {
		return "entry/" + strconv.FormatUint(index, 10), nil
	}
	if _, found := state.Operator(text); found {
		return "operator/" + text, nil
	}
	if err == nil {
		return "", errNoEntry(state.Size())
	}
	return "", api.Errorf(api.CodeNotFound,
		"That is not a hash of 64 hex digits, an entry's number or the full name of one of this log's operators.")
}
