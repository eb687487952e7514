package derive

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// hitsPayer is keno: it pays by how many numbers were picked, and how many of them are in the outcome.
type hitsPayer struct{ picks choiceErrors }

func compileHits(t *PayTable, v *variant) (payer, error) {
	for i, pays := range v.ByPicks {
		if len(pays) != i+2 {
			return nil, fmt.Errorf("list %d of by_picks must have %d multipliers, for 0 to %[1]d hits", i+1, i+2)
		}
	}
	if len(v.ByPicks) == 0 {
		return nil, errors.New("it needs by_picks")
	}
	return &hitsPayer{newChoiceErrors("picks", fmt.Sprintf("1 to %d different numbers of the board", len(v.ByPicks)))}, needsBoard(t.game)
}

func (p *hitsPayer) prizes(v *variant, o Outcome, w Wager) ([]decimal, error) {
	count := picksOrSteps(w)
	if err := p.picks.checkSteps(count, len(v.ByPicks)); err != nil {
		return nil, err
	}
	if !areDistinct(w.Picks, o.board()) {
		return nil, p.picks.impossible
	}
	return v.ByPicks[count-1], nil
}

func (p *hitsPayer) pay(v *variant, o Outcome, w Wager) (payment, error) {
	pays, err := p.prizes(v, o, w)
	switch {
	case err != nil:
		return payment{}, err
	case len(w.Picks) == 0:
		return payment{least: float64(slices.Min(pays)), most: float64(slices.Max(pays))}, nil
	}
	return exactly(pays[countHits(w.Picks, o.values)]), nil
}

func (p *hitsPayer) chances(v *variant, m *model, w Wager) ([]Chance, error) {
	pays, err := p.prizes(v, m.example, w)
	if err != nil {
		return nil, err
	}
	var chances []Chance
	for hits, chance := range m.hits(w.Picks) {
		chances = append(chances, Chance{float64(pays[hits]), chance})
	}
	return chances, nil
}

func (p *hitsPayer) describe(*PayTable, *variant) string {
	return "A bet pays by how many of the player's picks are in the outcome, listed from 0 up."
}

// hand is the class of five cards or gems.
type hand uint8

const (
	noHand hand = iota
	onePair
	jacksOrBetter
	twoPair
	threeOfAKind
	straight
	flush
	fullHouse
	fourOfAKind
	straightFlush
	royalFlush
	fiveOfAKind
	handClasses
)

const handSize = 5

var handNames = [handClasses]string{
	"nothing", "pair", "jacks-or-better", "two-pair", "three-of-a-kind", "straight", "flush", "full-house",
	"four-of-a-kind", "straight-flush", "royal-flush", "five-of-a-kind",
}

// handByPairs gives the class of five values from how many of their ten pairs are equal.
var handByPairs = [11]hand{1: onePair, 2: twoPair, 3: threeOfAKind, 4: fullHouse, 6: fourOfAKind, 10: fiveOfAKind}

type handPrizes [handClasses]float64

func compileHands(v *variant, allowed ...hand) (prizes handPrizes, err error) {
	var names []string
	for _, class := range allowed {
		names = append(names, handNames[class])
		prizes[class] = float64(v.Hands[handNames[class]])
	}
	for _, name := range slices.Sorted(maps.Keys(v.Hands)) {
		if err := oneOf("hands", name, names...); err != nil {
			return prizes, err
		}
	}
	if len(v.Hands) == 0 {
		return prizes, fmt.Errorf("it needs hands, out of %q", names)
	}
	// A hand that is not listed pays as the plainer hand that it also is.
	prizes[jacksOrBetter] = max(prizes[jacksOrBetter], prizes[onePair])
	prizes[straightFlush] = max(prizes[straightFlush], prizes[straight], prizes[flush])
	prizes[royalFlush] = max(prizes[royalFlush], prizes[straightFlush])
	return prizes, nil
}

func describeHands(v *variant) string {
	var parts []string
	for _, name := range handNames {
		if prize, listed := v.Hands[name]; listed {
			parts = append(parts, fmt.Sprintf("%s %sx", name, prize))
		}
	}
	return strings.Join(parts, ", ")
}

// matchesPayer pays for equal values among five, as diamonds does.
type matchesPayer struct{ prizes handPrizes }

func compileMatches(t *PayTable, v *variant) (payer, error) {
	if t.game.result.depth != 1 {
		return nil, errors.New("it needs a game whose outcome is a list of five")
	}
	prizes, err := compileHands(v, onePair, twoPair, threeOfAKind, fullHouse, fourOfAKind, fiveOfAKind)
	return &matchesPayer{prizes}, err
}

func (p *matchesPayer) pay(_ *variant, o Outcome, _ Wager) (payment, error) {
	if len(o.values) != handSize {
		return payment{}, ErrNoPrize
	}
	pairs := 0
	for i, value := range o.values {
		for _, earlier := range o.values[:i] {
			if value == earlier {
				pairs++
			}
		}
	}
	return exactly(p.prizes[handByPairs[pairs]]), nil
}

func (p *matchesPayer) chances(v *variant, m *model, w Wager) ([]Chance, error) {
	chances, err := payEach(p, v, m.outcomes(m.game.result), w)
	return append(chances, Chance{Multiplier: slices.Max(p.prizes[:])}), err
}

func (p *matchesPayer) shown(v *variant, o Outcome) []float64 { return shownAlone(p, v, o) }

func (p *matchesPayer) couldShow(_ *variant, claim shownMultiplier) bool {
	return slices.ContainsFunc(p.prizes[:], claim.fits)
}

func (p *matchesPayer) describe(*PayTable, *variant) string {
	return "A bet pays for equal values among the five."
}

// card is 4 * rank + suit, with the ranks from 2 to ace.
type card uint8

const deckSize = 52

func classify(cards [handSize]card) hand {
	var ranks, repeated, suits uint
	pairs := 0
	for i, c := range cards {
		rank := uint(1) << (c / 4)
		repeated |= ranks & rank
		ranks |= rank
		suits |= 1 << (c % 4)
		for _, earlier := range cards[:i] {
			if c/4 == earlier/4 {
				pairs++
			}
		}
	}
	const jack, aceToFive, tenToAce = 1 << 9, 0b1_0000_0000_1111, 0b1_1111_0000_0000
	isFlush := bits.OnesCount(suits) == 1
	isStraight := ranks == aceToFive || ranks>>bits.TrailingZeros(ranks) == 0b11111
	switch {
	case pairs == 1 && repeated >= jack:
		return jacksOrBetter
	case pairs > 0:
		return handByPairs[pairs]
	case isFlush && ranks == tenToAce:
		return royalFlush
	case isFlush && isStraight:
		return straightFlush
	case isFlush:
		return flush
	case isStraight:
		return straight
	}
	return noHand
}

// pokerPayer is video poker. The outcome is the hand, and then the cards that replace those not held, in order.
type pokerPayer struct {
	prizes handPrizes
	cards  map[int64]card
	picks  choiceErrors
}

func compilePoker(t *PayTable, v *variant) (payer, error) {
	d := &t.game.display
	if d.Depth != 1 || d.Kind != ShowCards || len(d.labels) != deckSize {
		return nil, errors.New("it needs a game whose outcome is a list of ten cards from a deck of 52")
	}
	prizes, err := compileHands(v, onePair, jacksOrBetter, twoPair, threeOfAKind, straight, flush, fullHouse, fourOfAKind, straightFlush, royalFlush)
	p := &pokerPayer{prizes, map[int64]card{}, newChoiceErrors("picks", "the cards held, out of the first five")}
	for i, rank := range "23456789tjqka" {
		for j, suit := range "cdhs" {
			p.cards[d.spellings[string(rank)+string(suit)]] = card(4*i + j)
		}
	}
	return p, err
}

// deal reads the ten cards, which must all differ.
func (p *pokerPayer) deal(values []int64) (dealt [2 * handSize]card, ok bool) {
	var seen uint64
	for i, value := range values[:min(len(values), len(dealt))] {
		if c, known := p.cards[value]; known {
			dealt[i] = c
			seen |= 1 << c
		}
	}
	return dealt, bits.OnesCount64(seen) == len(dealt)
}

// afterHold returns the prize for holding the cards whose positions are the bits of hold.
func (p *pokerPayer) afterHold(dealt [2 * handSize]card, hold uint) float64 {
	cards, next := [handSize]card(dealt[:]), handSize
	for i := range cards {
		if hold&(1<<i) == 0 {
			cards[i] = dealt[next]
			next++
		}
	}
	return p.prizes[classify(cards)]
}

func (p *pokerPayer) pay(_ *variant, o Outcome, w Wager) (payment, error) {
	dealt, ok := p.deal(o.values)
	if !ok {
		return payment{}, ErrNoPrize
	}
	if w.Picks == nil {
		paid := payment{least: math.Inf(1)}
		for hold := range uint(1 << handSize) {
			prize := p.afterHold(dealt, hold)
			paid.least, paid.most = min(paid.least, prize), max(paid.most, prize)
		}
		return paid, nil
	}
	var hold uint
	for _, pick := range w.Picks {
		i := slices.Index(o.values[:handSize], pick)
		if i < 0 || hold&(1<<i) != 0 {
			return payment{}, p.picks.impossible
		}
		hold |= 1 << i
	}
	return exactly(p.afterHold(dealt, hold)), nil
}

func (p *pokerPayer) describe(*PayTable, *variant) string {
	return "The player holds any of the first five cards, and the next cards replace the others. The final hand pays."
}
