package web

import (
	"cmp"
	"slices"

	"github.com/seedlog/seedlog/internal/derive"
)

// returnsView is what one game pays back, by the pay table in its rules.
type returnsView struct {
	Game       string
	Range      string // "" if nothing could be worked out
	Rows       []returnRow
	IsBelow    bool // some return is below the advertised one
	Incomplete bool
}

type returnRow struct {
	Setting, Return, Advertised string
	IsBelow                     bool
}

// returnsOf surveys a logged document's pay tables. Anyone's document may be costly, so the work
// for each is bounded.
func returnsOf(document string) (views []returnsView) {
	rules, err := derive.Parse([]byte(document))
	if err != nil {
		return nil // the page says why
	}
	var survey derive.Survey
	for _, name := range rules.Games() {
		game, _ := rules.Game(name) // the rules have named it
		if table := game.PayTable(); table != nil {
			returns, complete := survey.Returns(table)
			views = append(views, newReturnsView(name, returns, complete))
		}
	}
	return views
}

func newReturnsView(game string, returns []derive.Return, complete bool) returnsView {
	view := returnsView{Game: game, Incomplete: !complete}
	if len(returns) == 0 {
		return view
	}
	for _, r := range returns {
		row := returnRow{Setting: cmp.Or(r.Setting, "any bet"), Return: r.Percent()}
		if r.Advertised > 0 {
			row.Advertised, row.IsBelow = derive.ShowPercent(r.Advertised), r.Against(r.Advertised) == derive.BelowAdvertised
		}
		view.Rows, view.IsBelow = append(view.Rows, row), view.IsBelow || row.IsBelow
	}
	byReturn := func(a, b derive.Return) int { return cmp.Compare(a.Return, b.Return) }
	view.Range = slices.MinFunc(returns, byReturn).Percent()
	if highest := slices.MaxFunc(returns, byReturn).Percent(); highest != view.Range {
		view.Range += " to " + highest
	}
	return view
}
