package web

import (
	"context"
	"strings"
	"sync/atomic"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
)

const cachedRules = 128

// rulesView is a rules document in plain words.
type rulesView struct {
	rulesLink
	Document           string
	Unreadable, Unsafe error
	Seed               string
	Games              []gameView
	HasPayTables       bool

	returns atomic.Pointer[[]returnsView] // worked out when a page first shows them
}

type gameView struct {
	Name, Description string
	Payouts           []string // the lines of its pay table
	Unconfirmed       bool
}

func (x *explorer) describe(published *api.Statement) *rulesView {
	if view, cached := x.described.Get(published.Rules); cached {
		return view
	}
	view := &rulesView{rulesLink: linkRules(published.Rules), Document: published.Document}
	defer x.described.Add(published.Rules, view)
	rules, err := derive.Parse([]byte(published.Document))
	view.Unreadable = err
	if err != nil {
		return view
	}
	view.Seed, view.Unsafe = rules.DescribeSeed(), rules.Unsafe()
	for _, name := range rules.Games() {
		game, _ := rules.Game(name)                             // the rules have named it
		_, description, _ := strings.Cut(game.Describe(), ": ") // after its title
		lines := strings.Split(description, "\n")
		view.Games = append(view.Games, gameView{name, lines[0], lines[1:], rules.IsBuiltin() && !game.Confirmed()})
		view.HasPayTables = view.HasPayTables || game.PayTable() != nil
	}
	return view
}

func (x *explorer) survey(ctx context.Context, view *rulesView) ([]returnsView, error) {
	if !view.HasPayTables {
		return nil, nil
	}
	if view.returns.Load() == nil {
		if err := x.BeforeLongWork(ctx); err != nil {
			return nil, err
		}
		view.returns.Store(new(returnsOf(view.Document)))
	}
	return *view.returns.Load(), nil
}

func (x *explorer) rules(c echo.Context) (*page, error) {
	id, err := hashParam(c, "id")
	if err != nil {
		return nil, err
	}
	var at ledger.Position
	var found bool
	if err := x.Log.Inspect(func(state *ledger.View) { at, found = state.FindRules(id) }); err != nil {
		return nil, err
	}
	if !found {
		return nil, api.Errorf(api.CodeNotFound, "This log shows no rules document with that id.")
	}
	published, err := x.statementAt(c.Request().Context(), at)
	if err != nil {
		return nil, err
	}
	view := x.describe(published)
	returns, err := x.survey(c.Request().Context(), view)
	if err != nil {
		return nil, err
	}
	return &page{Template: "rules", Title: "Rules " + id.Short(), Data: struct {
		Rules   *rulesView
		Entry   uint64
		Returns []returnsView
	}{view, at.Entry, returns}}, nil
}
