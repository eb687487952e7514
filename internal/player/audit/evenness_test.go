package audit_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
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

// cells is a row of a history, by column.
type cells map[string]string

var winColumns = []string{"id", "hash", "client seed", "nonce", "game", "result", "stake", "payout", "currency", "target", "condition", "picks", "steps", "rows", "mines", "risk", "params"}

// wins returns a history of wins on a game, with a loss only where no bet could have won.
func (p *pinnedSeed) wins(game string, count int, pay paying) (rows []cells) {
	for nonce := range count {
		bet := p.winOn(game, nonce)
		stake, multiplier := pay(nonce, bet.multiplier)
		row := cells{
			"id": fmt.Sprint("b", nonce), "hash": p.hash.String(), "client seed": p.client, "nonce": fmt.Sprint(nonce),
			"game": game, "result": fmt.Sprint(bet.result), "target": bet.target, "condition": bet.side, "picks": bet.picks,
			"stake": fmt.Sprint(stake), "payout": fmt.Sprintf("%.2f", stake*multiplier), "currency": "usd",
		}
		for param := range strings.FieldsSeq(bet.params) {
			name, value, _ := strings.Cut(param, "=")
			row[name] = value
		}
		rows = append(rows, row)
	}
	return rows
}

// auditPresumed audits a pinned seed's bets at a casino of which only the rules are known.
func (p *pinnedSeed) auditPresumed(rows []cells) *audit.Report {
	text := strings.Join(winColumns, ",") + "\n"
	for _, row := range rows {
		var line []string
		for _, column := range winColumns {
			line = append(line, row[column])
		}
		text += strings.Join(line, ",") + "\n"
	}
	options := p.options
	options.Rules = nil
	return runAudit(p.t, options, "", text)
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
	case "limbo":
		point, _ := p.outcome(game, nonce).Number()
		if point < 1.2 { // well clear of a tie, which may lose at another edge
			return stakeBet{target: "2", result: point}
		}
		return stakeBet{target: "1.1", result: point, multiplier: 1.1}
	case "mines":
		mine := p.roll(game, p.client, uint64(nonce), map[string]string{"mines": "1"})
		return stakeBet{picks: fmt.Sprint((mine.Values()[0] + 1) % 25), params: "mines=1", result: mine, multiplier: 0.99 * 25 / 24}
	case "video-poker": // its payout is left to the test
		cards := p.outcome(game, nonce)
		return stakeBet{picks: strings.Fields(cards.String())[0], result: cards}
	case "keno":
		drawn := p.outcome(game, nonce)
		return stakeBet{picks: fmt.Sprint(drawn.Values()[0]), params: "risk=classic", result: drawn, multiplier: 3.96}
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
		"only the stake back":             {"stake", "roulette", cutAlike(1.0 / 36), false},
		"roulette at an edge of 9%":       {"stake", "roulette", cutAlike(0.91 * 37 / 36), true},
		"roulette at an edge of 11%":      {"stake", "roulette", cutAlike(0.89 * 37 / 36), false},
		"mines at an edge of 8%":          {"stake", "mines", cutAlike(0.92 / 0.99), true},
		"mines at an edge of 12%":         {"stake", "mines", cutAlike(0.88 / 0.99), false},
		"plinko at half its prizes":       {"stake", "plinko", cutAlike(0.55), false},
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
			report := seeds[c.rules].auditPresumed(seeds[c.rules].wins(c.game, 80, c.pay))
			if c.isEven {
				expectGrade(t, report, verify.GradeProven, "")
			} else {
				expectGrade(t, report, verify.GradeMatches, "No one house edge")
			}
		})
	}
}

func TestOnlyWhatATableTakesTellsPrizesApart(t *testing.T) {
	t.Parallel()
	p := newPinnedSeed(t, builtin("stake"))
	for _, risk := range []string{"low", "Easy"} {
		for column, value := range map[string]string{"target": "3", "condition": "above", "picks": "1", "params": "skin=b", "rows": "08", "risk": strings.ToUpper(risk)} {
			for share, grade := range map[float64]verify.Grade{0.99: verify.GradeProven, 0.95: verify.GradeMatches} {
				rows := p.wins("plinko", 80, cutLarge(0.99, share))
				for _, row := range rows {
					row["risk"] = risk
					if row["stake"] == "1000" {
						row[column] = value
					}
				}
				if report := p.auditPresumed(rows); report.Grade != grade {
					t.Errorf("risk %s, and %s %s on the wins that paid %g: %v, %v", risk, column, value, share, report.Grade, report.Concerns)
				}
			}
		}
	}
}

func TestEachRiskHasPrizesOfItsOwn(t *testing.T) {
	t.Parallel()
	p := newPinnedSeed(t, builtin("stake"))
	rows := p.wins("plinko", 80, cutLarge(0.99, 0.95))
	for _, row := range rows {
		row["risk"] = map[string]string{"10": "easy", "1000": "gentle"}[row["stake"]]
	}
	expectGrade(t, p.auditPresumed(rows), verify.GradeProven, "")
}

func TestNoSpoiledCellHidesAnUnpaidWin(t *testing.T) {
	t.Parallel()
	p, random := newPinnedSeed(t, builtin("stake")), rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct{ game, risk string }{
		{"dice", ""}, {"limbo", ""}, {"mines", ""}, {"roulette", ""}, {"keno", "classic"}, {"keno", "easy"}, {"plinko", "low"}, {"plinko", "easy"},
	} {
		for _, share := range []float64{1, 0.99} {
			history := func(count int) []cells {
				rows := p.wins(c.game, count, func(_ int, due float64) (float64, float64) { return 100, due * share })
				for _, row := range rows {
					row["risk"] = c.risk
				}
				return rows
			}
			if report := p.auditPresumed(history(30)); report.Grade != verify.GradeProven {
				t.Errorf("honest %v at %g: %v", c, share, report.Concerns)
			}
			for _, column := range winColumns {
				for _, spoiled := range []string{"", "unheard-of", "-7", "999"} {
					rows := history(9 + random.IntN(30)) // some are too few to bear a table out
					unpaid := slices.DeleteFunc(random.Perm(len(rows)), func(at int) bool { return rows[at]["payout"] == "0.00" })
					unpaid = unpaid[:min(len(unpaid), 1+random.IntN(3))]
					for _, at := range unpaid {
						rows[at]["payout"] = "0"
						rows[at][column] = spoiled
					}
					isOtherBet := spoiled == "999" && (column == "payout" || column == "target") // it says that it was paid, or lost
					if !isOtherBet && p.auditPresumed(rows).Grade == verify.GradeProven {
						t.Errorf("%v at %g is proven, with the %s %q in the unpaid wins %v of %d", c, share, column, spoiled, unpaid, len(rows))
					}
				}
			}
		}
	}
}

func TestPicksMayNotBeMissingFromSomeBets(t *testing.T) {
	t.Parallel()
	p := newPinnedSeed(t, builtin("stake"))
	mines := p.wins("mines", 20, cutAlike(1))
	mines[0]["picks"], mines[0]["steps"], mines[0]["payout"] = "", "1", "0"
	expectGrade(t, p.auditPresumed(mines), verify.GradeMatches, "that others of the game have")

	poker := p.wins("video-poker", 20, func(int, float64) (float64, float64) { return 1, 800 })
	poker[0]["picks"] = ""
	expectGrade(t, p.auditPresumed(poker), verify.GradeMatches, "that others of the game have")
}

func TestARoundIsOpenUnderAPresumedTableToo(t *testing.T) {
	t.Parallel()
	c := newCasino(t)
	s := c.played("me", 1)
	if report := c.audit(winsOn(s, 0)[2].asJSON(s, "0", true)); !hasConcern(report, "still open") {
		t.Error(report.Concerns)
	}
}
