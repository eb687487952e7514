package audit_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	profiles "github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/player/audit"
)

const pricedHeader = "stake,payout,currency,target,condition,picks,params," + header

// stakeBet is one bet of 2 BTC whose payout is worked out here, by Stake's published formulas.
type stakeBet struct {
	game, target, side, picks, params string
	result                            any
	multiplier                        float64
}

func (b stakeBet) row(s serverSeed, nonce uint64, share float64) string {
	return fmt.Sprintf("2,%.8f,btc,%s,%s,%s,%s,", 2*b.multiplier*share, b.target, b.side, b.picks, b.params) + s.row("me", nonce, b.game, b.result)
}

// winsOn returns a winning bet on each game, for a nonce.
func winsOn(s serverSeed, nonce uint64) []stakeBet {
	roll, _ := s.roll("dice", "me", nonce, nil).Number()
	limbo := s.roll("limbo", "me", nonce, nil)
	point, _ := limbo.Number()
	mines := s.roll("mines", "me", nonce, map[string]string{"mines": "3"})
	safe := slices.DeleteFunc([]int64{0, 1, 2, 3, 4}, func(tile int64) bool { return slices.Contains(mines.Values(), tile) })
	slot := s.roll("plinko", "me", nonce, map[string]string{"rows": "8"})
	pocket := s.roll("roulette", "me", nonce, nil)
	return []stakeBet{
		{game: "dice", target: fmt.Sprintf("%.2f", roll+1), side: "below", result: roll, multiplier: 99 / (roll + 1)},
		{game: "limbo", target: fmt.Sprintf("%.2f", point), result: limbo, multiplier: point},
		{game: "mines", picks: fmt.Sprint(safe[0], " ", safe[1]), params: "mines=3", result: mines, multiplier: 0.99 * 25 / 22 * 24 / 21},
		{game: "plinko", params: "rows=8 risk=low", result: slot, multiplier: []float64{5.6, 2.1, 1.1, 1, 0.5, 1, 1.1, 2.1, 5.6}[slot.Values()[0]]},
		{game: "roulette", picks: pocket.String(), result: pocket, multiplier: 36},
	}
}

func TestShortWinsAreFoundWithTheirSums(t *testing.T) {
	s, atStake := newSeed(t, 0), audit.Options{Casino: profiles.Named("stake")}
	for _, bet := range winsOn(s, 0) {
		t.Run(bet.game, func(t *testing.T) {
			honest := runAudit(t, atStake, s.text, pricedHeader+bet.row(s, 0, 1))
			expect(t, honest, 0, counts{Verified: 1})
			if honest.Payouts.Checked != 1 {
				t.Errorf("%+v", honest.Payouts)
			}
			expect(t, runAudit(t, atStake, s.text, pricedHeader+bet.row(s, 0, 0)), 3, counts{Verified: 1}, audit.Unpaid)
			expect(t, runAudit(t, atStake, "", pricedHeader+bet.row(s, 0, 0.98)), 3, counts{AwaitingReveal: 1}, audit.PaidShort)

			short := runAudit(t, atStake, s.text, pricedHeader+bet.row(s, 0, 0.98))
			expect(t, short, 3, counts{Verified: 1}, audit.PaidShort)
			if sums := short.Payouts.Short; len(sums) != 1 || sums[0].Currency != "BTC" || math.Abs(sums[0].Amount/(0.04*bet.multiplier)-1) > 0.01 {
				t.Errorf("%+v, of %g", sums, 2*bet.multiplier)
			}
			evidence, _, err := short.Evidence(t.Context())
			logtest.Must(t, err)
			checked, err := audit.CheckEvidence(nil, evidence, nil)
			logtest.Must(t, err)
			if text := strings.Join(checked.Statements, "\n"); !strings.Contains(text, "short win") || !strings.Contains(text, "no casino has signed it") {
				t.Error(text)
			}
		})
	}
}

func TestATableCountsOnlyAsFarAsItIsKnown(t *testing.T) {
	history := func(s serverSeed, usual, last float64) string {
		rows := pricedHeader
		for nonce := range uint64(12) {
			rows += winsOn(s, nonce)[2].row(s, nonce, usual)
		}
		return rows + winsOn(s, 12)[2].row(s, 12, last)
	}
	c := newCasino(t)
	s := c.played("me", 13)
	expect(t, c.audit(history(s, 1, 0.9)), 3, counts{Verified: 13}, audit.PaidShort)
	expect(t, offline(s, history(s, 1, 0.9)), 3, counts{Verified: 13}, audit.PaidShort)

	// Many casinos have Stake's rules, and an edge of their own.
	if report := c.audit(history(s, 0.97, 0.97)); report.Grade.Status() != 0 || report.FindingCount > 0 || report.Payouts.Checked > 0 {
		t.Error(report.Concerns, report.Payouts)
	}
	if report := offline(s, history(s, 0.97, 0.97)); report.Grade.Status() != 0 || !hasConcern(report, "this may be another casino") {
		t.Error(report.Concerns)
	}
	if report := runAudit(t, audit.Options{Casino: profiles.Named("stake")}, s.text, history(s, 0.97, 0.97)); report.FindingCount != 13 {
		t.Error(report.Concerns)
	}
}

func TestRoundedAndMisreadPayoutsAccuseNobody(t *testing.T) {
	s := newSeed(t, 0)
	for name, paid := range map[string]func(stake, multiplier float64) float64{
		"cut to cents":   func(stake, multiplier float64) float64 { return math.Floor(100*stake*multiplier) / 100 },
		"the profit":     func(stake, multiplier float64) float64 { return stake * (multiplier - 1) },
		"the multiplier": func(_, multiplier float64) float64 { return multiplier },
	} {
		rows := "stake,payout,picks,params," + header
		for nonce := range uint64(4) {
			bet, stake := winsOn(s, nonce)[2], 3.17+float64(nonce)
			rows += fmt.Sprintf("%.2f,%.4f,%s,%s,", stake, paid(stake, bet.multiplier), bet.picks, bet.params) + s.row("me", nonce, bet.game, bet.result)
		}
		if report := runAudit(t, audit.Options{Casino: profiles.Named("stake")}, s.text, rows); report.FindingCount > 0 {
			t.Errorf("%s: %v", name, report.Findings)
		}
	}
}

func TestResultsAsPlayersSeeThem(t *testing.T) {
	s := newSeed(t, 0)
	multipliers, paths := "params,"+header, "params,"+header
	for nonce := range uint64(6) {
		multipliers += "rows=8 risk=low," + s.row("me", nonce, "plinko", fmt.Sprintf("%gx", winsOn(s, nonce)[3].multiplier))
		path := s.roll("plinko-path", "me", nonce, map[string]string{"rows": "8"}).String()
		paths += "rows=8," + s.row("me", nonce, "plinko", strings.ReplaceAll(path, " ", ""))
	}
	expect(t, offline(s, multipliers), 0, counts{Verified: 6})
	expect(t, offline(s, strings.ReplaceAll(multipliers, "x\n", "\n")), 0, counts{Verified: 6})
	expect(t, offline(s, strings.ReplaceAll(multipliers, " risk=low", "")), 0, counts{Verified: 6})
	expect(t, offline(s, paths), 0, counts{Verified: 6})
	expect(t, unaided(t, s.text, paths), 0, counts{Verified: 6})
	expect(t, unaided(t, s.text, multipliers), 0, counts{Verified: 6})
	expect(t, offline(s, multipliers+"rows=8 risk=low,"+s.row("me", 6, "plinko", "5.6x")), 1, counts{Verified: 6, Mismatch: 1}, audit.WrongResult)
}

func TestOneBigWinIsNoMiracle(t *testing.T) {
	s := newSeed(t, 0)
	history := func(bets int, multiplier func(nonce int) float64) *audit.Return {
		rows := []byte("stake,payout,target," + header)
		for nonce := range bets { // the seed is still secret, so the results are the casino's word
			rows = fmt.Appendf(rows, "1,%g,1000,%s", multiplier(nonce), s.row("me", uint64(nonce), "limbo", max(1, multiplier(nonce))))
		}
		return runAudit(t, audit.Options{Casino: profiles.Named("stake")}, "", string(rows)).Returns[0]
	}
	lucky := history(20, func(nonce int) float64 { return 1000 * float64(max(0, 1-nonce)) })
	if x := lucky.Expectation; math.Abs(x.HouseEdge-0.01) > 1e-4 || x.Deviation != 0 || x.Chance < 0.0196 || !strings.Contains(lucky.String(), "luck can explain") {
		t.Errorf("%+v: %s", x, lucky)
	}
	if unlucky := history(30_000, func(int) float64 { return 0 }); !strings.Contains(unlucky.String(), "less than once in 1,000,000 histories") {
		t.Error(unlucky)
	}
}

func TestOddsAreHeldAgainstTheAdvertisedFigure(t *testing.T) {
	s := newSeed(t, 0)
	for edge, isBelow := range map[string]bool{"0.01": false, "0.03": true} {
		profile, err := profiles.Parse(fmt.Appendf(nil,
			`{"version": 1, "name": "x", "eras": [{"rules": "stake"}], "pay": {"stake": {"dice": {"kind": "line", "edge": %q, "advertised": "0.99"}}}}`, edge))
		logtest.Must(t, err)
		report := runAudit(t, audit.Options{Casino: profile}, s.text, pricedHeader+winsOn(s, 0)[0].row(s, 0, 1))
		if hasConcern(report, "the casino advertises 99%") != isBelow {
			t.Errorf("edge %s: %v", edge, report.Concerns)
		}
	}
}

// limboWins returns a file of wins at 5x under a seed that is still secret. Each row is a stake and a payout.
func limboWins(t *testing.T, columns string, amounts ...string) *audit.Report {
	rows := columns + ",target," + header
	for nonce, amount := range amounts {
		rows += amount + ",5," + newSeed(t, 0).row("me", uint64(nonce), "limbo", 7.25)
	}
	return runAudit(t, audit.Options{Casino: profiles.Named("stake")}, "", rows)
}

func TestWhatCountsAsShort(t *testing.T) {
	for name, c := range map[string]struct {
		columns string
		amounts []string
		short   int
		concern string
	}{
		"converted stakes":         {"stake,payout", []string{"0.49,2.43", "2.56,12.78", "1.13,5.67"}, 0, ""},
		"round stakes":             {"stake,payout", []string{"1,4.98", "2,10"}, 1, ""},
		"two satoshis":             {"stake,payout", []string{"0.00000002,0.00000006"}, 1, ""},
		"all without their stake":  {"stake,payout", []string{"1,4", "2,8", "3,12"}, 0, "only if the column holds the profit"},
		"some without their stake": {"stake,payout", []string{"1,4", "2,8", "3,12", "1,5"}, 3, ""},
		"a multiplier alone":       {"multiplier", []string{"5", "0.5"}, 1, "4.5 times the stake"},
		"an unreadable multiplier": {"stake,payout multiplier", []string{"1,5", "1,five"}, 0, "could not be read"},
		"a blank payout":           {"stake,payout,payout multiplier", []string{"1,5,5", "1,n/a,5"}, 0, ""},
	} {
		if report := limboWins(t, c.columns, c.amounts...); report.FindingCount != c.short || !hasConcern(report, c.concern) {
			t.Errorf("%s: %v\n%v", name, report.Findings, report.Concerns)
		}
	}
}

func TestACrashWinBelowItsTarget(t *testing.T) {
	c := newCrashChain(t)
	number := 101
	for c.point(number) < 3 {
		number++
	}
	run := func(column, payout string) *audit.Report {
		return runAudit(t, audit.Options{Casino: profiles.Named("stake")}, "", "stake,payout,"+column+","+crashHeader+"1,"+payout+",2.5,"+c.row(number, c.links[number-100], 0))
	}
	expect(t, run("cashed at", "1.2"), 3, counts{Verified: 1}, audit.PaidShort)
	if report := run("auto cashout", "1.2"); report.FindingCount > 0 || report.Payouts.Checked > 0 || !hasConcern(report, "only if you cashed out early") {
		t.Error(report.Concerns)
	}
	if short := run("auto cashout", "0").Payouts.Short; len(short) != 1 || math.Abs(short[0].Amount-2.5) > 0.01 {
		t.Error(short)
	}
}

func TestAShortWinDoesNotVanishBehindAPoorerRecord(t *testing.T) {
	s, atStake := newSeed(t, 0), audit.Options{Casino: profiles.Named("stake")}
	whole := winsOn(s, 0)[2]
	poorer := whole
	poorer.picks = ""
	files := []string{pricedHeader + poorer.row(s, 0, 0.9), pricedHeader + whole.row(s, 0, 0.9)}
	expect(t, runAudit(t, atStake, s.text, files[0], files[1]), 3, counts{Verified: 1, Repeated: 1}, audit.PaidShort)
	expect(t, runAudit(t, atStake, s.text, files[1], files[0]), 3, counts{Verified: 1, Repeated: 1}, audit.PaidShort)
}

func TestAProfilesTableCountsWithALog(t *testing.T) {
	c := newCasino(t)
	s := c.played("me", 1)
	profile, err := profiles.Parse([]byte(`{"version": 1, "name": "x", "eras": [{"rules": "stake"}], "pay": {"stake": {"mines": {"kind": "mines", "edge": "0.01"}}}}`))
	logtest.Must(t, err)
	options, bet := audit.Options{Log: c.log.Remote, Tag: tag, Casino: profile}, winsOn(s, 0)[2]
	expect(t, runAudit(t, options, "", pricedHeader+bet.row(s, 0, 1)), 0, counts{Verified: 1})
	expect(t, runAudit(t, options, "", pricedHeader+bet.row(s, 0, 0.9)), 3, counts{Verified: 1}, audit.PaidShort)
}

func TestRoundingHidesNoLargeShortfall(t *testing.T) {
	const coarse = "too coarse"
	for name, c := range map[string]struct {
		amounts  string
		short    int
		isCoarse bool
	}{
		"coins to eight places":        {"0.00100000,0.00250000,btc", 1, false},
		"a hundredth of a coin":        {"0.01000000,0.03000000,BTC", 1, false},
		"coins with the zeros dropped": {"0.01,0.03,btc", 0, true},
		"coins that are padded":        {"0.00012300,0.00061400,btc", 0, false},
		"padded cents":                 {"0.49000000,2.43000000,usd", 0, false},
		"a padded cent":                {"0.01000000,0.03000000,usd", 0, true},
		"no currency":                  {"0.01000000,0.03000000,", 0, true},
		"a cent that is paid in full":  {"0.01,0.05,usd", 0, false},
	} {
		report := limboWins(t, "stake,payout,currency", c.amounts)
		isClean := strings.Contains(report.Payouts.String(), "none is short")
		if report.FindingCount != c.short || hasConcern(report, coarse) != c.isCoarse || isClean != (c.short == 0 && !c.isCoarse) {
			t.Errorf("%s: %s\n%v", name, report.Payouts, report.Concerns)
		}
	}
}

// asJSON returns the bet with a stake of 0.01 BTC, as Stake's archives wrap it.
func (b stakeBet) asJSON(s serverSeed, payout string, isActive bool) string {
	return fmt.Sprintf(`[{"data": {"id": "b0", "active": %t, "stake": 0.01000000, "payout": %s, "currency": "btc", "target": %q, "condition": %q,
		"picks": %q, "params": %q, "hash": "%s", "clientSeed": "me", "nonce": 0, "game": %q, "result": "%v"}}]`,
		isActive, payout, b.target, b.side, b.picks, b.params, s.hash, b.game, b.result)
}

func TestZerosCountInJSONAndInEvidence(t *testing.T) {
	s := newSeed(t, 0)
	report := runAudit(t, audit.Options{Casino: profiles.Named("stake")}, s.text, winsOn(s, 0)[4].asJSON(s, "0.18000000", false))
	expect(t, report, 3, counts{Verified: 1}, audit.PaidShort)
	evidence, _, err := report.Evidence(t.Context())
	logtest.Must(t, err)
	checked, err := audit.CheckEvidence(nil, evidence, nil)
	logtest.Must(t, err)
	if text := strings.Join(checked.Statements, "\n"); !strings.Contains(text, "short win") {
		t.Error(text)
	}
}

func TestOnlyARoundThatWaitsForThePlayerCanBeOpen(t *testing.T) {
	s, atStake := newSeed(t, 0), audit.Options{Casino: profiles.Named("stake")}
	for _, bet := range winsOn(s, 0) {
		open := bet.asJSON(s, "0", true)
		report := runAudit(t, atStake, s.text, open)
		if bet.game != "mines" {
			expect(t, report, 3, counts{Verified: 1}, audit.Unpaid)
			continue
		}
		if expect(t, report, 0, counts{Verified: 1}); !hasConcern(report, "still open") {
			t.Error(report.Concerns)
		}
		ended := bet.asJSON(s, fmt.Sprintf("%.8f", 0.01*bet.multiplier), false)
		report = runAudit(t, atStake, s.text, open, ended)
		if expect(t, report, 0, counts{Verified: 1, Repeated: 1}); hasConcern(report, "still open") {
			t.Error(report.Concerns)
		}
	}
}
