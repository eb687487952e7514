package derive

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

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

// Shows reports whether players see this multiplier, such as "1.53" or "3x", for the outcome, under any
// value of the choices that are missing. In a game of steps it may be that of any safe step.
func (t *Teller) Shows(o Outcome, claimed string) bool {
	return t.table.covers(o) && t.anyShows(claimed, func(s shower, v *variant, claim shownMultiplier) bool {
		return slices.ContainsFunc(s.shown(v, o), claim.fits)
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
	isListed := math.Abs(s.value-multiplier) <= multiplier*noise // before the table's max cuts it
	return isListed || (s.value >= p.least*(1-noise) && s.value <= p.most*(1+noise))
}

func (s shownMultiplier) fitsAny(multipliers []decimal) bool {
	return slices.ContainsFunc(multipliers, func(multiplier decimal) bool { return s.fits(float64(multiplier)) })
}

// shownAlone is shown for a kind of table that takes no wager.
func shownAlone(p payer, v *variant, o Outcome) []float64 {
	paid, err := p.pay(v, o, Wager{})
	if err != nil {
		return nil
	}
	return []float64{paid.stated}
}
