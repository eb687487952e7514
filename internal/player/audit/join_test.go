package audit_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	profiles "github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/records"
)

// cell is how a field of a record is joined: a copy that is changed so must conflict, and one that is blanked so must take it from the other.
type cell struct {
	game          string
	change, blank func(*records.Record)
}

var joinedCells = map[string]cell{
	"ClientSeed": {"dice", func(r *records.Record) { r.ClientSeed = "you" }, nil},
	"Game":       {"dice", func(r *records.Record) { r.Game = "limbo" }, nil},
	"Result":     {"dice", func(r *records.Record) { r.Result = "99.99" }, nil},
	"Time":       {"dice", func(r *records.Record) { r.Time += 3600 }, func(r *records.Record) { r.Time = 0 }},
	"Stake":      {"dice", func(r *records.Record) { r.Stake++ }, func(r *records.Record) { r.Stake = math.NaN() }},
	"Profit":     {"dice", nil, func(r *records.Record) { r.Stake, r.Profit, r.Payout = math.NaN(), r.Payout-r.Stake, math.NaN() }},
	"Multiplier": {"dice", func(r *records.Record) { onOffer(r); r.Stake /= 2 }, onOffer},
	"Payout":     {"dice", func(r *records.Record) { r.Payout++ }, nil},
	"Target":     {"dice", func(r *records.Record) { r.Target++ }, func(r *records.Record) { r.Target = math.NaN() }},
	"Direction":  {"dice", func(r *records.Record) { r.Direction = derive.Over }, func(r *records.Record) { r.Direction = 0 }},
	"Currency":   {"dice", func(r *records.Record) { r.Currency = "doge" }, func(r *records.Record) { r.Currency = "" }},
	"Picks":      {"mines", func(r *records.Record) { r.Picks = "23 24" }, func(r *records.Record) { r.Picks = "" }},
	"Params":     {"plinko", func(r *records.Record) { r.Params = "rows=8&risk=high" }, func(r *records.Record) { r.Params = "rows=8" }},
	"Others":     {"plinko", func(r *records.Record) { r.Params, r.Others = "risk=low", " rows=9" }, nil},
}

func onOffer(r *records.Record) {
	r.Multiplier = r.Payout / r.Stake
	r.Payment, r.Payout = records.OnOffer, r.Multiplier
}

// otherCells are the fields that need no joining, by the reason.
var otherCells = map[string]string{
	"copies are found by them":        "Hash HashIsLoose Nonce HasNonce HasNumber",
	"each copy's own is checked":      "SecretSalt ServerSeed BlankClientSeed Salt Round RoundIsPresumed Guessed IsCalledOff StakedIn PaidIn",
	"they are the file's":             "Line ID Site Layout LayoutIsOwn",
	"they say how to read other ones": "Certainty Payment Places BadAmount PicksAreSteps CashedOut IsOpen IsUnsettled TimeHasZone TimeDays TimeIsPlacing BadTime",
}

func TestEveryFieldOfARecordIsJoined(t *testing.T) {
	var known []string
	for _, names := range otherCells {
		known = append(known, strings.Fields(names)...)
	}
	for field := range reflect.TypeFor[records.Record]().Fields() {
		if _, isJoined := joinedCells[field.Name]; !isJoined && !slices.Contains(known, field.Name) {
			t.Errorf("say what becomes of %s when the copies of a bet are joined: see disagreement and borrow", field.Name)
		}
	}
}

// lastBet keeps the last record that it is given.
type lastBet struct {
	records.Sink
	record records.Record
}

func (l *lastBet) Bet(r *records.Record) { l.record = *r }
func (l *lastBet) Columns(records.Usage) {}

func TestCopiesAreJoinedCellByCell(t *testing.T) {
	s := newSeed(t, 0)
	run := func(copies ...records.Record) *audit.Report {
		history := audit.New(audit.Options{Casino: profiles.Named("stake")})
		history.AddSeeds(s.text)
		for _, r := range copies {
			history.ReadWith("file", func(_ records.Options, sink records.Sink) error { sink.Bet(&r); return nil })
		}
		report, err := history.Run(t.Context())
		logtest.Must(t, err)
		return report
	}
	wins := winsOn(s, 0)
	for name, c := range joinedCells {
		t.Run(name, func(t *testing.T) {
			var read lastBet
			win := wins[slices.IndexFunc(wins, func(b stakeBet) bool { return b.game == c.game })]
			logtest.Must(t, records.Read(strings.NewReader("time,"+pricedHeader+"2026-05-05T10:00:20Z,"+win.row(s, 0, 1)), records.Options{}, &read))
			own, other := read.record, read.record
			if c.change != nil {
				c.change(&other)
				if report := run(own, other); !slices.ContainsFunc(report.Findings, func(f audit.Finding) bool { return f.Kind == audit.Conflict }) {
					t.Errorf("no conflict: %s", report.Line())
				}
			}
			if c.blank == nil {
				return
			}
			other = own
			lost := own
			lost.Payout = 0
			c.blank(&other)
			c.blank(&lost)
			own.Payout = math.NaN()
			expect(t, run(own, other), 0, counts{Verified: 1, Repeated: 1})
			expect(t, run(own, lost), 3, counts{Verified: 1, Repeated: 1}, audit.Unpaid)
			expect(t, run(lost, own), 3, counts{Verified: 1, Repeated: 1}, audit.Unpaid)
		})
	}
}

func TestCopiesMustNameOneCurrency(t *testing.T) {
	s := newSeed(t, 0)
	in := func(currency string) string { return "currency," + header + currency + "," + s.rows("me", 0) }
	expect(t, offline(s, in("BTC"), in("Dogecoin")), 3, counts{Verified: 2}, audit.Conflict)
	for name, isInDoubt := range map[string]bool{"Bitcoin": false, "btc": false, "": false, "Shiba Inu": true, "7": true} {
		if report := offline(s, in("BTC"), in(name)); hasConcern(report, "name the currency") != isInDoubt || len(report.Findings) > 0 {
			t.Errorf("%q: %s", name, report.Line())
		}
	}
}

func TestAnExportCannotFillTheGapsOfAnotherRecord(t *testing.T) {
	s := newSeed(t, 0)
	const head = "target,direction,stake,payout," + header
	own, filled, few := head, head, head
	for nonce := range uint64(80) {
		roll, _ := s.roll("dice", "me", nonce, nil).Number()
		row := "49.5,under,0,0," + s.rows("me", nonce)
		if roll >= target {
			row = "49.5,under,1,0," + s.rows("me", nonce)
			own += row
		}
		if filled += row; nonce != 40 {
			few += row
		}
	}
	for want, files := range map[string][]string{"skipped your wins": {own, filled}, "files disagree": {few, filled}} {
		if report := offline(s, files...); !hasConcern(report, want) {
			t.Errorf("want %q: %v", want, report.Concerns)
		}
	}
	limbo := header + s.row("me", 1, "limbo", s.roll("limbo", "me", 1, nil))
	if report := offline(s, header+s.rows("me", 0, 2), limbo); hasConcern(report, "files disagree") {
		t.Error(report.Concerns)
	}
}
