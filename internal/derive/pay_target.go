package derive

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// What a result that is exactly on the target does.
const (
	tieWins    = "wins"
	tieLoses   = "loses"
	tieUnknown = "unknown"
)

var tieWords = map[string]string{
	tieWins: "wins", tieLoses: "loses", tieUnknown: "may win or lose, as no source settles it",
}

var errNeedsNumber = errors.New("it needs a game whose outcome is one number")

// linePayer is dice: a bet wins on one side of a line, and pays by how many rolls lie there.
type linePayer struct {
	rolls             span
	unit              float64 // rolls to a whole point
	prize             float64 // the multiplier if only one roll wins
	tie               string
	target, direction choiceErrors
}

func compileLine(t *PayTable, v *variant) (payer, error) {
	g, rolls := t.game, t.game.result.bounds
	switch {
	case g.result.depth != 0:
		return nil, errNeedsNumber
	case rolls.high-rolls.low > maxInteger || rolls.low < 0 || slices.ContainsFunc(g.params, func(p Param) bool { return !p.Text }):
		return nil, errors.New("it needs a game with a fixed run of rolls from 0 or above, such as a draw")
	case v.Edge == nil:
		return nil, errors.New(`it needs an edge, such as "0.01"`)
	case t.doc.OutOf < 0 || t.doc.OutOf > maxInteger:
		return nil, errors.New("out_of must be a number of rolls")
	}
	between := fmt.Sprintf("a line between %s and %s", g.display.appendValue(nil, rolls.low), g.display.appendValue(nil, rolls.high))
	return &linePayer{
		rolls: rolls, unit: float64(powersOfTen[g.display.Places]), tie: cmp.Or(t.doc.Tie, tieLoses),
		prize:  (1 - v.edge()) * float64(cmp.Or(t.doc.OutOf, rolls.size())),
		target: newChoiceErrors("target", between), direction: newChoiceErrors("direction", "over or under"),
	}, nil
}

// side returns the rolls that win, those that may, and what a win pays.
func (p *linePayer) side(target float64, direction Direction) (wins, mayWin span, win payment, err error) {
	line := target * p.unit
	whole, onRoll := withoutNoise(line)
	if onRoll {
		line = whole
	}
	switch {
	case target == 0:
		return wins, mayWin, win, p.target.missing
	case !(line >= float64(p.rolls.low) && line <= float64(p.rolls.high+1)):
		return wins, mayWin, win, p.target.impossible
	}
	wins, mayWin = p.rolls, p.rolls
	if direction == Over {
		wins.low, mayWin.low = int64(line)+1, int64(math.Ceil(line))
	} else {
		wins.high, mayWin.high = int64(math.Ceil(line))-1, min(int64(line), p.rolls.high)
	}
	switch p.tie {
	case tieWins:
		wins = mayWin
	case tieLoses:
		mayWin = wins
	}
	count := float64(wins.size())
	if count < 1 {
		return wins, mayWin, win, p.target.impossible
	}
	win = exactly(p.prize / count)
	if !onRoll || p.tie == tieUnknown { // the casino may count one roll more or less
		win.least, win.most = p.prize/(count+1), p.prize/max(1, count-1)
	}
	return wins, mayWin, win, nil
}

func (p *linePayer) pay(v *variant, o Outcome, w Wager) (payment, error) {
	if w.Direction == 0 {
		over, overErr := p.pay(v, o, Wager{Target: w.Target, Direction: Over})
		under, underErr := p.pay(v, o, Wager{Target: w.Target, Direction: Under})
		if overErr != nil && underErr != nil {
			return payment{}, overErr
		}
		return payment{most: max(over.most, under.most)}, nil
	}
	wins, mayWin, win, err := p.side(w.Target, w.Direction)
	switch {
	case err != nil || !mayWin.has(o.values[0]):
		return payment{}, err
	case !wins.has(o.values[0]):
		return payment{most: win.most}, nil
	}
	return win, nil
}

func (p *linePayer) chances(_ *variant, m *model, w Wager) ([]Chance, error) {
	if w.Direction == 0 {
		return nil, p.direction.missing
	}
	wins, _, win, err := p.side(w.Target, w.Direction)
	if err != nil {
		return nil, err
	}
	return winOrLose(win.stated, m.chance(wins)), nil
}

func (p *linePayer) describe(t *PayTable, v *variant) string {
	return fmt.Sprintf("A bet wins if the roll is over, or under, the player's line. A roll on the line %s. "+
		"A win pays %s * %d / the number of winning rolls.",
		tieWords[p.tie], showShort(1-v.edge()), cmp.Or(t.doc.OutOf, p.rolls.size()))
}

// targetPayer is limbo and crash: a bet pays its target if the result reaches it.
type targetPayer struct {
	unit          float64
	kept, minKept float64 // 1 less the edge, and 1 less the largest edge
	highest       float64 // the game cashes every bet out here
	tie           string
	target        choiceErrors
}

func compileTarget(t *PayTable, v *variant) (payer, error) {
	if t.game.result.depth != 0 {
		return nil, errNeedsNumber
	}
	p := &targetPayer{
		unit: float64(powersOfTen[t.game.display.Places]), tie: cmp.Or(t.doc.Tie, tieWins), highest: maxMultiplier,
		kept: 1 - v.edge(), minKept: 1 - max(v.edge(), float64(t.doc.MaxEdge)),
		target: newChoiceErrors("target", "a multiplier of 1 or more"),
	}
	if t.doc.Early && t.doc.Max != 0 {
		p.highest = float64(t.doc.Max)
	}
	return p, nil
}

func (p *targetPayer) check(target float64) (float64, error) {
	switch {
	case target == 0:
		return 0, p.target.missing
	case !(target >= 1 && target <= maxMultiplier):
		return 0, p.target.impossible
	}
	return min(target, p.highest), nil
}

// lowestWin returns the lowest result that wins, and whether the threshold is exactly a result.
func (p *targetPayer) lowestWin(threshold float64, tie string) (lowest float64, onResult bool) {
	whole, onResult := withoutNoise(threshold * p.unit)
	switch {
	case !onResult:
		return math.Ceil(threshold * p.unit), false
	case tie == tieLoses || threshold == 1: // results are held at 1, which is a bust
		return whole + 1, true
	}
	return whole, true
}

func (p *targetPayer) pay(_ *variant, o Outcome, w Wager) (payment, error) {
	target, err := p.check(w.Target)
	if err != nil {
		return payment{}, err
	}
	var paid payment
	result, surely := float64(o.values[0]), p.tie
	if surely == tieUnknown {
		surely = tieLoses
	}
	if lowest, _ := p.lowestWin(target/p.minKept, surely); result >= lowest {
		paid.least = target
	}
	lowest, onResult := p.lowestWin(target/p.kept, p.tie)
	if result >= lowest {
		paid.stated = target
	}
	// The casino may compare before it rounds down, or round a result on a border the other way.
	if result >= lowest || result == lowest-1 && (!onResult || target == 1 || lowest-o.unrounded < 1e-6) {
		paid.most = target
	}
	return paid, nil
}

func (p *targetPayer) chances(_ *variant, m *model, w Wager) ([]Chance, error) {
	target, err := p.check(w.Target)
	if err != nil {
		return nil, err
	}
	lowest, _ := p.lowestWin(target/p.kept, p.tie)
	return winOrLose(target, m.chance(span{int64(min(lowest, maxExact)), maxExact})), nil
}

func (p *targetPayer) describe(t *PayTable, _ *variant) string {
	text := "A bet pays the player's target if the result reaches it"
	if p.kept != 1 {
		text += " divided by " + showShort(p.kept)
	}
	if p.minKept != p.kept {
		text += fmt.Sprintf(", or on large bets divided by as little as %s", showShort(p.minKept))
	}
	text += fmt.Sprintf(". A result exactly there %s.", tieWords[p.tie])
	if t.doc.Early {
		text += " The player may cash out sooner."
	}
	return text
}
