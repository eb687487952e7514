package derive

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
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
func (t *Teller) Advertised() (float64, bool) {
	stated := t.variants[0].Advertised
	if slices.ContainsFunc(t.variants, func(v variant) bool { return v.Advertised != stated }) {
		return 0, false
	}
	return float64(stated), stated > 0
}

// LacksChoice reports whether Missing names any.
func (t *Teller) LacksChoice() bool { return len(t.variants) > 1 }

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
