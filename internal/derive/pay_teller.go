package derive

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"
)

// Direction is the side of the line that a bet on dice is on. Zero is unknown.
type Direction int8

// The sides of the line.
const (
	Over  Direction = 1
	Under Direction = -1
)

// Chip is a part of a stake that lies on one field of a roulette table.
type Chip struct {
	On    string  `json:"on"` // a number such as "17" or "number17", or a name from the table such as "red"
	Share float64 `json:"share"`
}

// Wager is what the player chose in one bet. Zero fields are unknown.
type Wager struct {
	// Target is the line in dice. In limbo, crash and slide it is the multiplier cashed out at.
	Target    float64   `json:"target,omitempty"`
	Direction Direction `json:"direction,omitempty"`
	// Picks are in the game's own numbering: tiles opened in order, keno's numbers, sides called, or
	// cards held. For holding no card it is empty and not nil.
	Picks []int64 `json:"picks,omitempty"`
	// Steps counts the steps taken, the fatal one too. Where picks are unknown it is their number.
	Steps int    `json:"steps,omitempty"`
	Chips []Chip `json:"chips,omitempty"`
}

// Due bounds an honest payout, in multiples of the stake. Least and Most differ by the table's
// rounding and tolerance, by a tie that no source settles, or by a choice that is unknown. They are
// both 0 for a sure loss. The rounding of amounts, and floating-point noise, are the caller's to allow for.
type Due struct {
	Least float64 `json:"least"`
	Most  float64 `json:"most"`
}

// ChoiceError means that a choice of the player's is missing, or is not one that the table has.
type ChoiceError struct {
	Name    string // a named choice, a parameter, or target, direction, picks, steps or chips
	Missing bool
	Allowed string
}

func (e *ChoiceError) Error() string {
	if e.Missing {
		return fmt.Sprintf("the payout depends on the %s, which is not given: %s", e.Name, e.Allowed)
	}
	return fmt.Sprintf("the pay table has no such %s: it takes %s", e.Name, e.Allowed)
}

// choiceErrors are made once for a table, so that a million incomplete records allocate nothing.
type choiceErrors struct{ missing, impossible error }

func newChoiceErrors(name, allowed string) choiceErrors {
	return choiceErrors{&ChoiceError{name, true, allowed}, &ChoiceError{name, false, allowed}}
}

// ErrNoPrize means that the table says nothing of an outcome.
var ErrNoPrize = errors.New("the pay table has no entry for this outcome")

// Teller settles bets under one setting of a game's parameters and choices. It may be shared between goroutines.
type Teller struct {
	table    *PayTable
	params   map[string]string // the game's own
	variants []variant         // one for each value of the choices that are missing
	odds     oddsCache
}

// Teller binds the game's parameters and the table's choices. It ignores letter case and names that
// are neither. Choices may be missing.
func (t *PayTable) Teller(params map[string]string) (*Teller, error) {
	known := t.known(params)
	maps.Copy(known, t.Implied(params))
	own := map[string]string{}
	for _, param := range t.game.params {
		if known[param.Name] == "" {
			known[param.Name] = param.Default
		}
		if _, decides := t.variants[0].when[param.Name]; decides && known[param.Name] == "" {
			if _, err := t.matching(known); err != nil {
				return nil, err
			}
			return nil, &MissingParamError{Game: t.game.name, Param: param}
		}
		own[param.Name] = known[param.Name]
	}
	variants, err := t.matching(known)
	if err != nil {
		return nil, err
	}
	return &Teller{table: t, params: own, variants: variants, odds: oddsCache{effort: fullEffort}}, nil
}

// Table returns the table that the teller pays by.
func (t *Teller) Table() *PayTable { return t.table }

// Advertised returns the return to the player that the casino states under the teller's choices, as a fraction.
func (t *Teller) Advertised() (float64, bool) { return advertisedBy(t.variants) }

// Missing names the choices that are not given, and that the parameters do not settle.
func (t *Teller) Missing() []string {
	var missing []string
	for _, choice := range t.table.choices {
		if len(valuesOf(t.variants, choice)) > 1 {
			missing = append(missing, choice)
		}
	}
	return missing
}

// Due returns what an outcome of the teller's game pays for a wager. An error is a [*ChoiceError] or [ErrNoPrize].
func (t *Teller) Due(o Outcome, w Wager) (Due, error) {
	if !t.table.covers(o) {
		return Due{}, ErrNoPrize
	}
	due, lastErr := Due{Least: math.Inf(1)}, ErrNoPrize
	for i := range t.variants {
		p, err := t.variants[i].payer.pay(&t.variants[i], o, w)
		if err != nil {
			lastErr = err // the wager may fit another value of a missing choice
			continue
		}
		p = t.table.finish(p)
		due = Due{min(due.Least, p.least), max(due.Most, p.most)}
	}
	if due.Least > due.Most {
		return Due{}, lastErr
	}
	return due, nil
}

// finish applies the table's rounding, its largest multiplier and its tolerance.
func (t *PayTable) finish(p payment) payment {
	d := &t.doc
	if d.Places != nil {
		// A value on a border may fall either way in the casino's arithmetic.
		const hair = 1e-12
		unit := float64(powersOfTen[*d.Places])
		least, stated, most := p.least*unit, p.stated*unit, p.most*unit
		switch d.Round {
		case "down":
			p = payment{math.Floor(least * (1 - hair)), math.Floor(stated * (1 + hair)), math.Floor(most * (1 + hair))}
		case "nearest":
			p = payment{math.Round(least * (1 - hair)), math.Round(stated * (1 + hair)), math.Round(most * (1 + hair))}
		default:
			p = payment{math.Floor(least * (1 + hair)), stated, math.Ceil(most * (1 - hair))}
		}
		p = payment{p.least / unit, p.stated / unit, p.most / unit}
	}
	if top := float64(d.Max); top != 0 {
		p = payment{min(p.least, top), min(p.stated, top), min(p.most, top)}
	}
	p.least *= 1 - float64(d.Tolerance)
	return p
}

// shower is a kind of table under which players see a multiplier as the result.
type shower interface {
	// shown returns the multipliers that a player can end with: one, or one for each safe step.
	shown(v *variant, o Outcome) []float64
	couldShow(v *variant, claim shownMultiplier) bool
}

// ShowsMultiplier reports whether an outcome alone gives a multiplier, which players see as the result.
func (t *PayTable) ShowsMultiplier() bool {
	_, shows := t.variants[0].payer.(shower)
	return shows
}

// HasSteps reports whether that multiplier grows with each step, until the player stops or loses.
func (t *PayTable) HasSteps() bool { return t.doc.Kind == "steps" || t.doc.Kind == "product" }

// StopsAnyTime reports whether a player may end a round when they like, as in mines and crash.
func (t *PayTable) StopsAnyTime() bool {
	return t.doc.Early || t.HasSteps() || t.doc.Kind == "mines" || t.doc.Kind == "climb"
}

// Shows reports whether players see this multiplier, such as "1.53" or "3x", for the outcome, under any
// value of the choices that are missing. In a game of steps it may be that of any safe step.
func (t *Teller) Shows(o Outcome, claimed string) bool {
	return t.table.covers(o) && t.anyShows(claimed, func(s shower, v *variant, claim shownMultiplier) bool {
		for _, multiplier := range s.shown(v, o) {
			if claim.fits(multiplier) {
				return true
			}
		}
		return false
	})
}

// CouldShow reports whether players see this multiplier for any outcome.
func (t *Teller) CouldShow(claimed string) bool { return t.anyShows(claimed, shower.couldShow) }

func (t *Teller) anyShows(claimed string, test func(shower, *variant, shownMultiplier) bool) bool {
	value, places, ok := readMultiplier(claimed)
	claim := shownMultiplier{t.table, value, places}
	for i := range t.variants {
		if s, shows := t.variants[i].payer.(shower); shows && ok && test(s, &t.variants[i], claim) {
			return true
		}
	}
	return false
}

// Prize is the most that an outcome pays under one value of the choices that are missing.
type Prize struct {
	Choices    string  `json:"choices,omitempty"` // such as "risk=low"; "" if none is missing
	Multiplier float64 `json:"multiplier"`
}

// Prizes returns what the outcome pays, or nil if that depends on a wager. For a game of steps it is
// the multiplier of the last safe step.
func (t *Teller) Prizes(o Outcome) []Prize {
	if !t.table.ShowsMultiplier() || !t.table.covers(o) {
		return nil
	}
	var prizes []Prize
	for i := range t.variants {
		v, setting := &t.variants[i], map[string]string{}
		for _, choice := range t.Missing() {
			setting[choice] = v.when[choice]
		}
		if shown := v.payer.(shower).shown(v, o); len(shown) > 0 {
			prizes = append(prizes, Prize{DescribeSetting(setting), t.table.finish(exactly(shown[len(shown)-1])).stated})
		}
	}
	return prizes
}

// shownMultiplier is a multiplier as a casino displayed it.
type shownMultiplier struct {
	table  *PayTable
	value  float64
	places int
}

// ReadMultiplier reads one number as players see a multiplier, such as "3x" or "1,5".
func ReadMultiplier(claimed string) (float64, bool) {
	value, _, ok := readMultiplier(claimed)
	return value, ok
}

func readMultiplier(claimed string) (value float64, places int, ok bool) {
	number, ok := strings.Trim(claimed, "xX×\" \t\r\n\u00a0"), true
	if strings.Contains(number, ",") {
		number, ok = (&display{Display: Display{Places: 2}}).withoutCommas(number)
	}
	value, err := strconv.ParseFloat(number, 64)
	_, fraction, _ := strings.Cut(number, ".")
	return value, len(fraction), ok && err == nil && strings.Trim(number, "0123456789.") == ""
}

// fits allows for float32, and for a display that shortens a multiplier with many places.
func (s shownMultiplier) fits(multiplier float64) bool {
	const noise = 2e-7
	p := s.table.finish(exactly(multiplier))
	if _, inCents := withoutNoise(p.stated * 100); !inCents && s.places > 0 && s.places <= maxPlaces {
		unit := float64(powersOfTen[s.places])
		p.least, p.most = math.Floor(p.least*unit)/unit, max(p.most, math.Round(p.most*unit)/unit)
	}
	return s.value >= p.least*(1-noise) && s.value <= p.most*(1+noise)
}

func (s shownMultiplier) fitsAny(multipliers []decimal) bool {
	for _, multiplier := range multipliers {
		if s.fits(float64(multiplier)) {
			return true
		}
	}
	return false
}
