package audit

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// The formats that CheckEvidence reads. Report.Evidence writes the first, whose bets may have times.
const (
	EvidenceFormat   = "seedlog-audit-evidence/v2"
	EvidenceFormatV1 = "seedlog-audit-evidence/v1"
)

// maxEvidenceBets keeps a file small enough to send.
const maxEvidenceBets = 5000

// evidence is some of a player's records, what the log holds on their seeds, and what the two
// come to. It names no file, and holds no secret.
type evidence struct {
	Format string          `json:"format"`
	Rules  json.RawMessage `json:"rules,omitempty"` // those that the audit was given
	Seeds  []*seedEvidence `json:"seeds"`
	// Checksum shows a careless edit. It is no signature: the records are the player's word.
	Checksum api.Hash `json:"checksum"`
}

// seedEvidence is the evidence on one seed.
type seedEvidence struct {
	Hash     api.Hash      `json:"hash"`
	Operator string        `json:"operator,omitempty"`
	Tag      string        `json:"tag,omitempty"`
	Seed     string        `json:"server_seed,omitempty"` // from the player's files
	Bundle   []byte        `json:"bundle,omitempty"`      // one from each of its logs; absent without a log
	Bets     []betEvidence `json:"bets"`
	Findings []string      `json:"findings"`

	predatesIndex bool // it is of the first format, whose bundles cannot prove themselves complete
}

// betEvidence is a record with nothing left to presume, and what became of it.
type betEvidence struct {
	ID         string            `json:"id,omitempty"`
	ServerSeed string            `json:"server_seed,omitempty"`
	ClientSeed string            `json:"client_seed,omitempty"`
	Salt       string            `json:"salt,omitempty"`
	Round      uint64            `json:"round,omitempty"`
	Nonce      *uint64           `json:"nonce,omitempty"`
	Game       string            `json:"game,omitempty"`
	Params     string            `json:"params,omitempty"`
	Result     string            `json:"result"`
	Stake      *float64          `json:"stake,omitempty"`
	Payout     *float64          `json:"payout,omitempty"`
	Target     *float64          `json:"target,omitempty"`
	Time       int64             `json:"time,omitempty"` // in Unix seconds
	LocalTime  bool              `json:"time_has_no_zone,omitempty"`
	Placed     bool              `json:"time_is_placing,omitempty"`
	Direction  records.Direction `json:"direction,omitempty"`

	Derived string `json:"derived,omitempty"`
	Status  string `json:"status"`
}

func (ev evidence) checksum() (api.Hash, error) {
	ev.Checksum = api.Hash{}
	text, err := json.Marshal(ev)
	return sha256.Sum256(text), err
}

// Evidence returns a file for a dispute, and how many bets it holds: those behind the findings or,
// where there are none, those that match. It asks the log again for their seeds' proofs.
func (r *Report) Evidence(ctx context.Context) (file []byte, bets int, err error) {
	a, ev := r.audit, evidence{Format: EvidenceFormat}
	if a.options.Rules != nil {
		ev.Rules = a.options.Rules.Document()
	}
	chosen := a.choose(
		func(_ *seed, b *bet) bool { return b.status == Mismatch },
		func(_ *seed, b *bet) bool { return b.is(findingFlags) },
		func(s *seed, b *bet) bool {
			return b.status != Repeated && (s.isOutOfStep || (r.FindingCount == 0 && isAgreed(b)))
		},
	)
	e, byHash := a.newExaminer(), map[api.Hash]*seedEvidence{}
	var hashes []api.Hash
	for _, s := range a.seeds {
		if len(chosen[s]) == 0 || (a.lookUp != nil && s.Operator == "") {
			continue
		}
		if byHash[s.Hash] == nil {
			byHash[s.Hash] = &seedEvidence{Hash: s.Hash, Operator: s.Operator, Tag: a.tagToShow(s), Seed: s.given}
			ev.Seeds, hashes = append(ev.Seeds, byHash[s.Hash]), append(hashes, s.Hash)
		}
		for _, index := range chosen[s] {
			byHash[s.Hash].Bets = append(byHash[s.Hash].Bets, e.evidenceOn(s, index))
		}
		bets += len(chosen[s])
	}
	if bets == 0 {
		return nil, 0, errors.New("there is no evidence to save: no bet could be checked")
	}
	var policy *trust.Policy
	if log := a.options.Log; log != nil {
		policy, err = log.Policy(), a.lookUp(ctx, a.options.Operator, hashes, func(hash api.Hash, found trust.Found) error {
			at := slices.IndexFunc(found.Seeds, func(l *trust.Seed) bool { return l.Operator == byHash[hash].Operator })
			if at < 0 {
				return trust.ErrBadAnswer.Errorf("the log no longer shows the seed %s", hash.Short())
			}
			byHash[hash].Bundle = found.Seeds[at].Proof()
			return nil
		})
	}
	for i := 0; i < len(ev.Seeds) && err == nil; i++ {
		_, err = ev.Seeds[i].conclude(ctx, policy, ev.Rules, a.options.Beacons)
	}
	if err != nil {
		return nil, 0, err
	}
	ev.Checksum, err = ev.checksum()
	if err != nil {
		return nil, 0, err
	}
	file, err = json.MarshalIndent(ev, "", " ")
	return append(file, '\n'), bets, err
}

func isAgreed(b *bet) bool { return b.agreement == verify.Same || b.agreement == verify.SameInPart }

// choose returns up to maxEvidenceBets, those that pass an earlier test first.
func (a *Audit) choose(tests ...func(*seed, *bet) bool) map[*seed][]uint32 {
	chosen, taken := map[*seed][]uint32{}, map[uint32]bool{}
	for _, test := range tests {
		for _, s := range a.seeds {
			for _, index := range s.bets {
				if len(taken) < maxEvidenceBets && test(s, a.bets.at(index)) && !taken[index] {
					chosen[s], taken[index] = append(chosen[s], index), true
				}
			}
		}
	}
	return chosen
}

// tagToShow returns the tag with which a reader can check the channel and the client seed. One that
// the user typed may be their account's name, so it is shown only where a doubt or a failure rests on it.
func (a *Audit) tagToShow(s *seed) string {
	if a.options.Tag == "" {
		return s.tag
	}
	restsOnTag := func(check verify.Check) bool {
		return check.Grade <= verify.GradeUnproven && (check.ID == verify.CheckChannel || check.ID == verify.CheckClientSeed)
	}
	if slices.ContainsFunc(s.Runs, func(run *Run) bool { return slices.ContainsFunc(run.Checks, restsOnTag) }) {
		return a.options.Tag
	}
	return ""
}

func (e *examiner) evidenceOn(s *seed, index uint32) betEvidence {
	b, bet := e.bets.at(index), e.describe(s, index)
	known := func(amount float64) *float64 {
		if math.IsNaN(amount) {
			return nil
		}
		return &amount
	}
	t := betEvidence{
		ID: bet.ID, ServerSeed: e.playOf(b).shown, ClientSeed: bet.ClientSeed, Salt: e.playOf(b).salt, Nonce: bet.Nonce,
		Game: bet.Game, Params: e.paramsOf(s, b), Result: bet.Result, Direction: e.kindOf(b).direction,
	}
	if link, found := s.opened.Link(b.nonce); found && t.ServerSeed == "" {
		t.ServerSeed = link.String() // it may have followed from a later record, which is not here
	}
	if b.status == Unsupported || (b.status == InDoubt && b.agreement == verify.Differs) {
		t.Result = "" // or a layout or a formula that is only presumed would come to accuse
	}
	if !e.doubtsRounds { // or a column that may be misread would come to accuse
		t.Round = e.playOf(b).round
	}
	if b.is(unpaid | paidShort | inConflict) { // amounts and times are nobody's business otherwise
		t.Stake, t.Payout, t.Target = known(b.stake), known(b.payout), known(b.target)
	}
	if b.is(unpaid) && t.Payout == nil {
		t.Payout = new(0.0)
	}
	timeMatters := s.Runs[b.run].Checks.Has(verify.CheckTime, verify.Open) || s.opened.Predates(e.setupOf(s, b).game, b.moment())
	if b.time != 0 && b.timeDays == 0 && (b.is(inConflict) || s.isOutOfStep || timeMatters) {
		t.Time, t.LocalTime = int64(b.time), !b.is(timeHasZone)
		t.Placed = t.Round != 0 && b.is(timeIsPlacing)
	}
	return t
}

// paramsOf returns the parameters that the bet's game takes. Their cell may hold anything else too.
func (e *examiner) paramsOf(s *seed, b *bet) string {
	taken := url.Values{}
	for name, value := range e.setupOf(s, b).params {
		if value != "" {
			taken.Set(name, value)
		}
	}
	return taken.Encode()
}

func (t betEvidence) record(hash api.Hash, line int) *records.Record {
	amount := func(known *float64) float64 { return *cmp.Or(known, new(math.NaN())) }
	return &records.Record{
		Line: line, ID: t.ID, Hash: hash.String(), ServerSeed: t.ServerSeed, ClientSeed: t.ClientSeed, Salt: t.Salt,
		Nonce: *cmp.Or(t.Nonce, new(uint64)), HasNonce: t.Nonce != nil, Game: t.Game, Params: t.Params, Result: t.Result,
		Stake: amount(t.Stake), Payout: amount(t.Payout), Target: amount(t.Target), Direction: t.Direction,
		Time: t.Time, TimeHasZone: !t.LocalTime, TimeIsPlacing: t.Placed, Round: t.Round,
	}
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
