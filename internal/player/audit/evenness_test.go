package audit_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/verify"
)

// paying returns a stake and the multiplier that it was paid, given a nonce and what Stake pays there.
type paying func(nonce int, due float64) (stake, multiplier float64)

func cutAlike(share float64) paying {
	return func(nonce int, due float64) (float64, float64) { return float64(10 + nonce), due * share }
}

// cutLarge pays one share on small stakes, and another on every tenth bet, which is large.
func cutLarge(small, large float64) paying {
	return func(nonce int, due float64) (float64, float64) {
		if nonce%10 == 9 {
			return 1000, due * large
		}
		return 10, due * small
	}
}

// ownPlinko pays a list of its own, with one prize in place of 1.1.
func ownPlinko(prize float64) paying {
	return func(_ int, due float64) (float64, float64) {
		return 10, map[float64]float64{5.6: 6, 2.1: 2.3, 1.1: prize, 1: 0.9, 0.5: 0.45}[due]
	}
}

// presumedWins audits a pinned seed's wins on a game, at a casino of which only the rules are known.
func presumedWins(p *pinnedSeed, game string, pay paying) *audit.Report {
	rows := pricedHeader
	for nonce := range 80 {
		bet := p.winOn(game, nonce)
		stake, multiplier := pay(nonce, bet.multiplier)
		rows += fmt.Sprintf("%g,%.2f,usd,%s,%s,%s,%s,", stake, stake*multiplier, bet.target, bet.side, bet.picks, bet.params) +
			p.row(p.client, uint64(nonce), game, bet.result)
	}
	options := p.options
	options.Rules = nil
	return runAudit(p.t, options, "", rows)
}

func (p *pinnedSeed) winOn(game string, nonce int) stakeBet {
	switch game {
	case "dice": // the large bets are on lines of their own
		roll, _ := p.outcome(game, nonce).Number()
		line := 50 + float64(nonce%10)
		if roll < line {
			return stakeBet{target: fmt.Sprint(line), side: "below", result: roll, multiplier: 99 / line}
		}
		return stakeBet{target: fmt.Sprint(line - 20), side: "above", result: roll, multiplier: 99 / (120 - line)}
	case "plinko":
		slot := p.roll(game, p.client, uint64(nonce), map[string]string{"rows": "8"})
		return stakeBet{params: "rows=8 risk=low", result: slot, multiplier: []float64{5.6, 2.1, 1.1, 1, 0.5, 1, 1.1, 2.1, 5.6}[slot.Values()[0]]}
	}
	pocket := p.outcome(game, nonce)
	return stakeBet{picks: pocket.String(), result: pocket, multiplier: 36}
}

func TestWinsThatNoTableSettlesMustBeEven(t *testing.T) {
	t.Parallel()
	roundedDown := func(_ int, due float64) (float64, float64) { return 100, math.Floor(97*due) / 100 }
	seeds := map[string]*pinnedSeed{"stake": newPinnedSeed(t, builtin("stake")), "classic": newPinnedSeed(t, builtin("classic"))}
	for name, c := range map[string]struct {
		rules, game string
		pay         paying
		isEven      bool
	}{
		"roulette at another edge":        {"stake", "roulette", cutAlike(35.0 / 36), true},
		"large wins unpaid, others less":  {"stake", "roulette", cutLarge(0.997, 0), false},
		"large wins unpaid, others more":  {"stake", "roulette", cutLarge(1.003, 0), false},
		"large wins cut":                  {"stake", "roulette", cutLarge(0.997, 0.98), false},
		"no win paid":                     {"stake", "roulette", cutAlike(0), false},
		"plinko at another edge":          {"stake", "plinko", cutAlike(0.97), true},
		"plinko with a list of its own":   {"stake", "plinko", ownPlinko(1.3), true},
		"a prize that is always withheld": {"stake", "plinko", ownPlinko(0.1), false},
		"plinko with large wins cut":      {"stake", "plinko", cutLarge(0.99, 0.95), false},
		"dice at another edge":            {"classic", "dice", cutAlike(0.95), true},
		"dice with rounded multipliers":   {"classic", "dice", roundedDown, true},
		"dice with two edges":             {"classic", "dice", cutLarge(1, 0.915), false},
		"Stake's dice at another edge":    {"stake", "dice", roundedDown, true},
		"Stake's dice with two edges":     {"stake", "dice", cutLarge(0.99, 0.95), false},
	} {
		t.Run(name, func(t *testing.T) {
			report := presumedWins(seeds[c.rules], c.game, c.pay)
			if c.isEven {
				expectGrade(t, report, verify.GradeProven, "")
			} else {
				expectGrade(t, report, verify.GradeMatches, "No one house edge")
			}
		})
	}
}

func TestARoundIsOpenUnderAPresumedTableToo(t *testing.T) {
	t.Parallel()
	c := newCasino(t)
	s := c.played("me", 1)
	if report := c.audit(winsOn(s, 0)[2].asJSON(s, "0", true)); !hasConcern(report, "still open") {
		t.Error(report.Concerns)
	}
}
