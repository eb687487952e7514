package derive

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// ladder gives the multiplier after so many safe steps: from a list, or else from the edge and the
// chance of getting there.
type ladder struct{ kept float64 }

func compileLadder(v *variant) (ladder, error) {
	switch {
	case (v.Edge == nil) == (v.Pays == nil):
		return ladder{}, errors.New("it needs either an edge or pays")
	case v.Pays == nil:
		return ladder{1 - v.edge()}, nil
	}
	return ladder{}, needsPays(v)
}

func (l ladder) rung(v *variant, steps int, chance float64) (float64, bool) {
	switch {
	case v.Pays == nil:
		return l.kept / chance, chance > 0 && l.kept/chance < math.MaxFloat32
	case steps > len(v.Pays):
		return 0, false
	}
	return float64(v.Pays[steps-1]), true
}

func (l ladder) describe(v *variant) string {
	if v.Edge == nil {
		return " Cashing out pays the multiplier for the number of safe steps, listed from 1 up."
	}
	return fmt.Sprintf(" Cashing out pays %s / the chance of getting so far.", showShort(l.kept))
}

// picksOrSteps returns how many picks a wager has, even if it does not say which.
func picksOrSteps(w Wager) int {
	if len(w.Picks) > 0 {
		return len(w.Picks)
	}
	return w.Steps
}

// areDistinct reports whether the picks are different numbers of the board.
func areDistinct(picks []int64, board span) bool {
	var seen [maxItems / 64]uint64
	for _, pick := range picks {
		i := pick - board.low
		if !board.has(pick) || seen[i/64]&(1<<(i%64)) != 0 {
			return false
		}
		seen[i/64] |= 1 << (i % 64)
	}
	return true
}

func (o Outcome) board() span { return span{o.display.First, o.display.First + o.tiles - 1} }

func countHits(picks, values []int64) (hits int) {
	for _, pick := range picks {
		if slices.Contains(values, pick) {
			hits++
		}
	}
	return hits
}

// boardPicks returns the wager's picks, or if it gives only their number, the first tiles.
func boardPicks(w Wager, board span) []int64 {
	picks := w.Picks
	for i := 0; len(w.Picks) == 0 && i < w.Steps; i++ {
		picks = append(picks, board.low+int64(i))
	}
	return picks
}

// minesPayer pays if no opened tile is in the outcome.
type minesPayer struct {
	ladder
	picks choiceErrors
}

func needsBoard(g *Game) error {
	if g.result.depth != 1 || g.display.Kind != ShowTiles {
		return errors.New("it needs a game whose outcome is a list that is shown as tiles")
	}
	return nil
}

func compileMines(t *PayTable, v *variant) (payer, error) {
	l, err := compileLadder(v)
	return &minesPayer{l, newChoiceErrors("picks", "different tiles of the board, and no more than can be safe")}, errors.Join(needsBoard(t.game), err)
}

// prize returns what the wager pays if every pick is safe.
func (p *minesPayer) prize(v *variant, o Outcome, w Wager) (float64, error) {
	steps := picksOrSteps(w)
	if steps == 0 {
		return 0, p.picks.missing
	}
	safe := int(o.tiles) - len(o.values)
	if steps < 0 || steps > safe || !areDistinct(w.Picks, o.board()) {
		return 0, p.picks.impossible
	}
	chance := 1.0
	for i := range steps {
		chance *= float64(safe-i) / float64(int(o.tiles)-i)
	}
	prize, ok := p.rung(v, steps, chance)
	if !ok {
		return 0, p.picks.impossible
	}
	return prize, nil
}

func (p *minesPayer) pay(v *variant, o Outcome, w Wager) (payment, error) {
	prize, err := p.prize(v, o, w)
	switch {
	case err != nil || countHits(w.Picks, o.values) > 0:
		return payment{}, err
	case len(w.Picks) == 0:
		return payment{most: prize}, nil
	}
	return exactly(prize), nil
}

func (p *minesPayer) chances(v *variant, m *model, w Wager) ([]Chance, error) {
	prize, err := p.prize(v, m.example, w)
	if err != nil {
		return nil, err
	}
	return winOrLose(prize, m.hits(w.Picks)[0]), nil
}

func (p *minesPayer) describe(_ *PayTable, v *variant) string {
	return "A bet loses if an opened tile is in the outcome." + p.ladder.describe(v)
}

// climbPayer has one pick for each row of the outcome, or each value of a list, and pays if all are right.
type climbPayer struct {
	ladder
	beats bool // a pick must be one above the value, going round, and an equal one is a draw
	picks choiceErrors
}

func compileClimb(t *PayTable, v *variant) (payer, error) {
	d := &t.game.display
	switch {
	case d.Depth == 1 && d.Kind == ShowLabels && (!t.doc.Beats || len(d.labels) == 3):
	case d.Depth == 2 && d.Kind == ShowTiles && !t.doc.Beats:
	default:
		return nil, errors.New("it needs a game with rows of tiles or a list of labels, and for beats, three labels")
	}
	l, err := compileLadder(v)
	return &climbPayer{l, t.doc.Beats, newChoiceErrors("picks", "one of the game's values for each level, up to the last")}, err
}

// levels returns the values that can be picked, and how many of the outcome's belong to a level.
func (o Outcome) levels() (options span, width int) {
	if o.display.Depth == 2 {
		return o.board(), o.width
	}
	return span{o.display.First, o.display.First + int64(len(o.display.labels)) - 1}, 1
}

// play returns 1 if the pick wins the level, 0 for a draw and -1 if it loses.
func (p *climbPayer) play(pick int64, level []int64) int {
	switch {
	case !p.beats && slices.Contains(level, pick), p.beats && (pick-level[0]+3)%3 == 1:
		return 1
	case p.beats && pick == level[0]:
		return 0
	}
	return -1
}

func (p *climbPayer) check(o Outcome, w Wager) error {
	options, width := o.levels()
	switch steps := picksOrSteps(w); {
	case steps == 0:
		return p.picks.missing
	case steps < 0 || steps > len(o.values)/width || slices.ContainsFunc(w.Picks, func(pick int64) bool { return !options.has(pick) }):
		return p.picks.impossible
	}
	return nil
}

func (p *climbPayer) prize(v *variant, o Outcome, wins int) (float64, error) {
	if wins == 0 {
		return 1, nil
	}
	options, width := o.levels()
	each, chance := float64(width)/float64(options.size()), 1.0
	if p.beats {
		each = 0.5
	}
	for range wins {
		chance *= each
	}
	prize, ok := p.rung(v, wins, chance)
	if !ok {
		return 0, p.picks.impossible
	}
	return prize, nil
}

func (p *climbPayer) pay(v *variant, o Outcome, w Wager) (payment, error) {
	if err := p.check(o, w); err != nil {
		return payment{}, err
	}
	if len(w.Picks) == 0 {
		prize, err := p.prize(v, o, w.Steps)
		return payment{most: prize}, err
	}
	_, width := o.levels()
	wins := 0
	for i, pick := range w.Picks {
		won := p.play(pick, o.values[i*width:][:width])
		if won < 0 {
			return payment{}, nil
		}
		wins += won
	}
	prize, err := p.prize(v, o, wins)
	if wins == 0 { // only draws: the stake may come back, with or without the edge
		return payment{0, 1, 1}, err
	}
	return exactly(prize), err
}

func (p *climbPayer) chances(v *variant, m *model, w Wager) ([]Chance, error) {
	if err := p.check(m.example, w); err != nil {
		return nil, err
	}
	levels := m.rows()
	alive := []float64{1} // by the number of wins
	for _, pick := range w.Picks {
		var by [3]float64 // lost, drawn, won
		for _, level := range levels {
			by[1+p.play(pick, level.values)] += level.probability
		}
		m.spend(int64(len(levels) + len(alive)))
		next := make([]float64, len(alive)+1)
		for wins, chance := range alive {
			next[wins] += float64(chance * by[1])
			next[wins+1] += float64(chance * by[2])
		}
		alive = next
	}
	var chances []Chance
	for wins, chance := range alive {
		if p.beats || wins == len(w.Picks) {
			prize, err := p.prize(v, m.example, wins)
			if err != nil {
				return nil, err
			}
			chances = append(chances, Chance{prize, chance})
		}
	}
	return withLoss(chances), nil
}

func (p *climbPayer) describe(_ *PayTable, v *variant) string {
	if p.beats {
		return "In each round the player's pick wins if it is the one after the outcome's, going round, draws if it is the same, and else loses the bet." +
			p.ladder.describe(v)
	}
	return "The player picks once on each level, and loses if the pick is not in the outcome." + p.ladder.describe(v)
}

// stepsPayer is for a game whose outcome is the number of steps that are safe.
type stepsPayer struct{ steps choiceErrors }

func compileSteps(t *PayTable, v *variant) (payer, error) {
	if t.game.result.depth != 0 {
		return nil, errNeedsNumber
	}
	return &stepsPayer{newChoiceErrors("steps", "a number from 1 to the game's last step")}, needsPays(v)
}

func (e choiceErrors) checkSteps(steps, last int) error {
	switch {
	case steps == 0:
		return e.missing
	case steps < 0 || steps > last:
		return e.impossible
	}
	return nil
}

func (p *stepsPayer) pay(v *variant, o Outcome, w Wager) (payment, error) {
	if err := p.steps.checkSteps(w.Steps, len(v.Pays)); err != nil || int64(w.Steps) > o.values[0] {
		return payment{}, err
	}
	return exactly(v.Pays[w.Steps-1]), nil
}

func (p *stepsPayer) chances(v *variant, m *model, w Wager) ([]Chance, error) {
	if err := p.steps.checkSteps(w.Steps, len(v.Pays)); err != nil {
		return nil, err
	}
	return winOrLose(float64(v.Pays[w.Steps-1]), m.chance(span{int64(w.Steps), maxExact})), nil
}

func (p *stepsPayer) shown(v *variant, o Outcome) []float64 {
	if o.values[0] <= 0 {
		return []float64{1}
	}
	var reached []float64
	for _, prize := range v.Pays[:min(o.values[0], int64(len(v.Pays)))] {
		reached = append(reached, float64(prize))
	}
	return reached
}

func (p *stepsPayer) couldShow(v *variant, claim shownMultiplier) bool { return claim.fitsAny(v.Pays) }

func (p *stepsPayer) describe(_ *PayTable, v *variant) string {
	return "A bet loses if the player takes more steps than the outcome." + ladder{}.describe(v)
}

// productPayer multiplies a prize for each row's sum, as snakes does with each throw of its dice.
type productPayer struct {
	first int64
	steps choiceErrors
}

func compileProduct(t *PayTable, v *variant) (payer, error) {
	if t.game.result.depth != 2 {
		return nil, errors.New("it needs a game whose outcome is rows")
	}
	if v.FirstPays != nil && len(v.FirstPays) != len(v.Pays) {
		return nil, errors.New("first_pays must be as long as pays")
	}
	return &productPayer{t.doc.First, newChoiceErrors("steps", "a number from 1 to the game's last row")}, needsPays(v)
}

func (p *productPayer) factor(v *variant, step int, row []int64) (float64, error) {
	pays := v.Pays
	if step == 0 && v.FirstPays != nil {
		pays = v.FirstPays
	}
	paid, err := prizeAt(pays, sum(row)-p.first)
	return paid.stated, err
}

// times keeps a long run of large prizes finite.
func times(product, factor float64) float64 { return min(product*factor, math.MaxFloat32) }

func (p *productPayer) pay(v *variant, o Outcome, w Wager) (payment, error) {
	if err := p.steps.checkSteps(w.Steps, len(o.values)/o.width); err != nil {
		return payment{}, err
	}
	product := 1.0
	for step := range w.Steps {
		factor, err := p.factor(v, step, o.values[step*o.width:][:o.width])
		if err != nil {
			return payment{}, err
		}
		product = times(product, factor)
	}
	return exactly(product), nil
}

func (p *productPayer) chances(v *variant, m *model, w Wager) ([]Chance, error) {
	if _, err := p.pay(v, m.example, w); err != nil {
		return nil, err
	}
	rows := m.rows()
	chances := []Chance{{1, 1}}
	for step := 0; step < w.Steps && m.spend(16*int64(len(chances)*len(rows))); step++ {
		var next []Chance
		for _, row := range rows {
			factor, err := p.factor(v, step, row.values)
			if err != nil {
				return nil, err
			}
			for _, c := range chances {
				next = append(next, Chance{times(c.Multiplier, factor), c.Probability * row.probability})
			}
		}
		chances = merge(next)
	}
	return chances, nil
}

func (p *productPayer) shown(v *variant, o Outcome) []float64 {
	var reached []float64
	for steps := 1; ; steps++ {
		paid, err := p.pay(v, o, Wager{Steps: steps})
		if err != nil || paid.stated == 0 {
			break
		}
		reached = append(reached, paid.stated)
	}
	if reached == nil {
		return []float64{1}
	}
	return reached
}

// couldShow does not list the products, of which there are too many.
func (p *productPayer) couldShow(_ *variant, claim shownMultiplier) bool { return claim.value > 1 }

func (p *productPayer) describe(*PayTable, *variant) string {
	return fmt.Sprintf("Each step multiplies the payout by the entry for the sum of its row, listed from %d up.", p.first)
}
