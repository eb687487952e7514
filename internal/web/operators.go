package web

import (
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
)

const (
	namesPerPage = 50
	listedRules  = 20
)

// operatorNames leaves out the registrar, who runs no games.
func operatorNames(state *ledger.View) []string {
	return slices.DeleteFunc(state.Names(), func(name string) bool { return name == api.Registrar })
}

// pager holds what "from" is for the pages beside one of a list, where there are any.
type pager struct{ Previous, Next *uint64 }

func pageOf[T any](all []T, from uint64) (items []T, beside pager) {
	from = min(from, uint64(len(all)))
	if from > 0 {
		beside.Previous = new(from - min(from, namesPerPage))
	}
	items = all[from:]
	if len(items) > namesPerPage {
		items, beside.Next = items[:namesPerPage], new(from+namesPerPage)
	}
	return items, beside
}

type operatorRow struct{ ledger.Operator }

// HasKey reports whether the operator can still sign.
func (r operatorRow) HasKey() bool { return slices.ContainsFunc(r.Keys, ledger.Key.IsLive) }

func (x *explorer) operators(c echo.Context) (*page, error) {
	from, err := numberParam(c, "from", 0)
	if err != nil {
		return nil, err
	}
	var view struct {
		pager
		Operators []operatorRow
	}
	state := x.Log.Ledger()
	var names []string
	names, view.pager = pageOf(operatorNames(state), from)
	for _, name := range names {
		operator, _ := state.Operator(name)
		view.Operators = append(view.Operators, operatorRow{operator})
	}
	return &page{Template: "operators", Title: "Operators", Data: view}, nil
}

type operatorView struct {
	operatorRow
	entryList
	IsRegistrar bool
	NewestRules []rulesLink
	OlderRules  uint64
}

type rulesLink struct {
	ID      api.Hash
	Builtin string // their name, if they are built in
}

func linkRules(id api.Hash) rulesLink { return rulesLink{id, derive.BuiltinName(id)} }

func (x *explorer) operator(c echo.Context) (_ *page, err error) {
	name := c.Param("name")
	view := operatorView{IsRegistrar: name == api.Registrar}
	var found bool
	view.Operator, found = x.Log.Ledger().Operator(name)
	if !found {
		return nil, api.Errorf(api.CodeNotFound, "This log has admitted no operator of that name.")
	}
	view.OlderRules = uint64(max(0, len(view.Rules)-listedRules))
	for _, rules := range slices.Backward(view.Rules[view.OlderRules:]) {
		view.NewestRules = append(view.NewestRules, linkRules(rules.ID))
	}
	view.entryList, err = x.listEntries(c, func(state *ledger.View, end uint64, limit int) []uint64 {
		return state.EntriesOf(name, end, limit)
	})
	return &page{Template: "operator", Title: name, Data: view}, err
}
