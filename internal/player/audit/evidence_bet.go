package audit

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"strings"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// betEvidence is a record with nothing left to presume, and what became of it.
type betEvidence struct {
	ID            string           `json:"id,omitempty"`
	ServerSeed    string           `json:"server_seed,omitempty"`
	ClientSeed    string           `json:"client_seed,omitempty"`
	Salt          string           `json:"salt,omitempty"`
	Round         uint64           `json:"round,omitempty"`
	Nonce         *uint64          `json:"nonce,omitempty"`
	Game          string           `json:"game,omitempty"`
	Params        string           `json:"params,omitempty"`
	Result        string           `json:"result"`
	Stake         *float64         `json:"stake,omitempty"`
	Payout        *float64         `json:"payout,omitempty"`
	Target        *float64         `json:"target,omitempty"`
	Time          int64            `json:"time,omitempty"` // in Unix seconds
	LocalTime     bool             `json:"time_has_no_zone,omitempty"`
	Placed        bool             `json:"time_is_placing,omitempty"`
	Direction     derive.Direction `json:"direction,omitempty"`
	Picks         string           `json:"picks,omitempty"`
	PicksAreSteps bool             `json:"picks_are_steps,omitempty"`
	Payment       records.Payment  `json:"payment,omitempty"`
	CashedOut     bool             `json:"cashed_out,omitempty"`
	Currency      string           `json:"currency,omitempty"`
	Places        int              `json:"written_places,omitempty"`
	IsMultiplier  bool             `json:"result_is_multiplier,omitempty"`

	Derived string `json:"derived,omitempty"`
	Status  string `json:"status"`
}

func (e *examiner) evidenceOn(s *seed, index uint32) betEvidence {
	b, bet := e.bets.at(index), e.describe(s, index)
	k, set := e.kindOf(b), e.setupOf(s, b)
	known := func(amount float64) *float64 {
		if math.IsNaN(amount) {
			return nil
		}
		return &amount
	}
	t := betEvidence{
		ID: bet.ID, ServerSeed: e.playOf(b).shown, ClientSeed: bet.ClientSeed, Salt: s.saltOf(e.playOf(b)), Nonce: bet.Nonce,
		Game: bet.Game, Params: set.settingsOf(k), Result: bet.Result, Direction: k.direction, IsMultiplier: set.asMultiplier,
	}
	if set.game != nil {
		t.Game = set.game.Name()
	}
	if e.mayBeOnOtherChain(s, b) {
		t.ServerSeed = "" // or the chain that is only presumed would come to accuse
	}
	if run := s.Runs[b.run]; run.ceiling == InDoubt && e.guessAmong(b, records.ServerSeed, records.Hash) != (verify.Guess{}) {
		t.ServerSeed = "" // or a column that is only guessed would
	}
	if link, found := s.opened.Link(b.nonce); found && t.ServerSeed == "" {
		t.ServerSeed = link.String() // it may have followed from a later record, which is not here
	}
	mayBeFiller := b.agreement == verify.StandIn || (k.isUnsettled && !b.agreement.Agrees())
	if b.status == Unsupported || (b.status == InDoubt && b.agreement == verify.Differs) || mayBeFiller {
		t.Result = "" // or a layout or a formula that is only presumed would come to accuse
	}
	if !e.doubtsRounds { // or a column that may be misread would come to accuse
		t.Round = e.playOf(b).round
	}
	if b.is(unpaid | paidShort | inConflict) { // amounts and times are nobody's business otherwise
		t.Stake, t.Payout, t.Target, t.Payment = known(b.statedStake), known(b.payout), known(b.target), k.payment
	}
	if b.is(unpaid | paidShort) {
		t.Picks, t.PicksAreSteps = e.picksOf(b), k.picksAreSteps
		t.CashedOut, t.Currency = k.cashedOut, k.currency
		t.Places = e.learntUnit(b).written
		if set.shift != 0 && !k.picksAreSteps {
			t.Picks = shifted(t.Picks, set.shift)
		}
	}
	if b.is(unpaid) && t.Payout == nil {
		t.Payout = new(0.0)
	}
	timeMatters := s.Runs[b.run].Checks.Has(verify.CheckTime, verify.Open) || s.opened.Predates(e.setupOf(s, b).game, b.moment())
	if b.time != 0 && b.timeDays == 0 && (b.is(inConflict) || s.isOutOfStep || timeMatters) {
		t.Time, t.LocalTime = int64(b.time), !b.is(timeHasZone)
		t.Placed = t.Round != 0 && b.is(timeIsPlacing)
	}
	for _, cell := range []*string{&t.ID, &t.Salt, &t.Game, &t.Result, &t.Picks, &t.Currency} {
		*cell = strings.ToValidUTF8(*cell, "?") // JSON would change such bytes, and the file would seem altered
	}
	return t
}

// settingsOf returns the parameters and choices that a kind of bet's game takes. Their cell may hold anything else too.
func (r *reading) settingsOf(k *kind) string {
	taken := url.Values{}
	for name, value := range r.params {
		if value != "" {
			taken.Set(name, value)
		}
	}
	if r.teller != nil {
		given := k.settings()
		for _, choice := range r.table.Choices() {
			if given[choice] != "" {
				taken.Set(choice, given[choice])
			}
		}
	}
	return taken.Encode()
}

func (t betEvidence) record(x *seedEvidence, line int) *records.Record {
	amount := func(known *float64) float64 { return *cmp.Or(known, new(math.NaN())) }
	record := &records.Record{
		Line: line, ID: t.ID, Hash: x.Hash.String(), SecretSalt: x.SecretSalt, ServerSeed: t.ServerSeed, ClientSeed: t.ClientSeed, Salt: t.Salt,
		Nonce: *cmp.Or(t.Nonce, new(uint64)), HasNonce: t.Nonce != nil, Game: t.Game, Params: t.Params, Result: t.Result,
		Stake: amount(t.Stake), Payout: amount(t.Payout), Target: amount(t.Target), Direction: t.Direction,
		Profit: math.NaN(), Multiplier: math.NaN(),
		Time: t.Time, TimeHasZone: !t.LocalTime, TimeIsPlacing: t.Placed, Round: t.Round,
		Picks: t.Picks, PicksAreSteps: t.PicksAreSteps, CashedOut: t.CashedOut, Currency: t.Currency, Payment: t.Payment, Places: t.Places,
	}
	if t.IsMultiplier {
		record.Certainty = records.Paid
	}
	return record
}

func (t betEvidence) String() string {
	text := "bet"
	if t.ID != "" {
		text += " " + t.ID
	}
	if t.Nonce != nil {
		text += fmt.Sprintf(", nonce %d", *t.Nonce)
	}
	return text
}
