package web

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/platform/httpapi"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const (
	recentEntries = 8
	maxSearchSize = 4 << 10
)

type homeView struct {
	Checkpoint       trust.Checkpoint
	Key              api.Key
	Frozen           bool
	Successor        *api.Successor
	Seeds, Operators uint64
	Witnesses        []witnessView
	CosignedSize     uint64
	Entries          []entryRow
}

type witnessView struct {
	Name     string
	Cosigned time.Time // zero if the newest cosigned checkpoint lacks its signature
}

func (x *explorer) home(c echo.Context) (_ *page, err error) {
	freezes := x.Log.Freezes()
	view := homeView{Key: x.Log.Key(), Frozen: x.Log.Frozen() || freezes.IsFrozen(), Successor: freezes.Successor}
	view.Checkpoint, _ = x.Log.Latest()
	state := x.Log.Ledger()
	view.Seeds, view.Operators = state.SeedCount(), uint64(len(operatorNames(state)))
	view.Witnesses, view.CosignedSize = x.witnesses()
	var recent []uint64
	if err := x.Log.Inspect(func(state *ledger.View) { recent = newestBelow(state, view.Checkpoint.Size, recentEntries) }); err != nil {
		return nil, err
	}
	view.Entries, err = x.entryRows(c.Request().Context(), recent)
	return &page{Template: "home", Title: "Explorer", Data: view}, err
}

func (x *explorer) witnesses() (views []witnessView, cosignedSize uint64) {
	cosigned, _ := x.Log.Cosigned()
	// A checkpoint that is absent, or does not open under today's policy, has no cosignatures to show.
	cosigned, _ = x.Policy.WithoutQuorum().OpenCheckpoint(cosigned.Raw)
	for _, witness := range x.Policy.Witnesses {
		view := witnessView{Name: witness.Name}
		for _, cosignature := range cosigned.Cosignatures {
			if cosignature.Witness == witness.Name {
				view.Cosigned = cosignature.Time
			}
		}
		views = append(views, view)
	}
	return views, cosigned.Size
}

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
