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

// EvidenceFormat names the file that Report.Evidence writes and CheckEvidence reads.
const EvidenceFormat = "seedlog-audit-evidence/v1"

// maxEvidenceBets keeps a file small enough to send.
const maxEvidenceBets = 5000

// evidence is some of a player's records, what the log holds on their seeds, and what the two
// come to. It names no file, and holds no secret.
type evidence struct {
	Format string          `json:"format"`
	Rules  json.RawMessage `json:"rules,omitempty"` // those that the audit was given
	Seeds  []*exhibit      `json:"seeds"`
	// Checksum shows a careless edit. It is no signature: the records are the player's word.
	Checksum api.Hash `json:"checksum"`
}

// exhibit is the evidence on one seed.
type exhibit struct {
	Hash     api.Hash    `json:"hash"`
	Operator string      `json:"operator,omitempty"`
	Tag      string      `json:"tag,omitempty"`
	Seed     string      `json:"server_seed,omitempty"` // from the player's files
	Bundle   []byte      `json:"bundle,omitempty"`      // absent without a log
	Bets     []testimony `json:"bets"`
	Findings []string    `json:"findings"`
}

// testimony is a record with nothing left to presume, and what became of it.
type testimony struct {
	ID         string            `json:"id,omitempty"`
	ServerSeed string            `json:"server_seed,omitempty"`
	ClientSeed string            `json:"client_seed,omitempty"`
	Salt       string            `json:"salt,omitempty"`
	Nonce      *uint64           `json:"nonce,omitempty"`
	Game       string            `json:"game,omitempty"`
	Params     string            `json:"params,omitempty"`
	Result     string            `json:"result"`
	Stake      *float64          `json:"stake,omitempty"`
	Payout     *float64          `json:"payout,omitempty"`
	Target     *float64          `json:"target,omitempty"`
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
// where there are none, the verified ones. It asks the log again for their seeds' proofs.
func (r *Report) Evidence(ctx context.Context) (file []byte, bets int, err error) {
	a, ev := r.audit, evidence{Format: EvidenceFormat}
	if a.options.Rules != nil {
		ev.Rules = a.options.Rules.Document()
	}
	chosen := a.choose(func(b *bet) bool { return b.status == Mismatch }, func(b *bet) bool {
		return b.flags&^doubtful != 0 || (r.FindingCount == 0 && b.status == Verified)
	})
	e, byHash := a.newExaminer(), map[api.Hash]*exhibit{}
	var hashes []api.Hash
	for _, s := range a.seeds {
		if len(chosen[s]) == 0 || (a.lookUp != nil && s.Operator == "") {
			continue
		}
		if byHash[s.Hash] == nil {
			byHash[s.Hash] = &exhibit{Hash: s.Hash, Operator: s.Operator, Tag: a.tagToShow(s), Seed: s.given}
			ev.Seeds, hashes = append(ev.Seeds, byHash[s.Hash]), append(hashes, s.Hash)
		}
		for _, index := range chosen[s] {
			byHash[s.Hash].Bets = append(byHash[s.Hash].Bets, e.testify(s, index))
		}
		bets += len(chosen[s])
	}
	if bets == 0 {
		return nil, 0, errors.New("there is no evidence to save: no bet could be checked")
	}
	var policy *trust.Policy
	if log := a.options.Log; log != nil {
		policy, err = log.Policy(), log.EachSeed(ctx, a.options.Operator, hashes, func(hash api.Hash, found []*trust.Seed) error {
			at := slices.IndexFunc(found, func(l *trust.Seed) bool { return l.Operator == byHash[hash].Operator })
			if at < 0 {
				return trust.ErrBadAnswer.Errorf("the log no longer shows the seed %s", hash.Short())
			}
			byHash[hash].Bundle = found[at].Bundle().Marshal()
			return nil
		})
	}
	for i := 0; i < len(ev.Seeds) && err == nil; i++ {
		_, err = ev.Seeds[i].conclude(ctx, policy, ev.Rules)
	}
	if err != nil {
		return nil, 0, err
	}
	if ev.Checksum, err = ev.checksum(); err != nil {
		return nil, 0, err
	}
	file, err = json.MarshalIndent(ev, "", " ")
	return append(file, '\n'), bets, err
}

// choose returns up to maxEvidenceBets, those that pass an earlier test first.
func (a *Audit) choose(tests ...func(*bet) bool) map[*seed][]uint32 {
	chosen, taken := map[*seed][]uint32{}, map[uint32]bool{}
	for _, test := range tests {
		for _, s := range a.seeds {
			for _, index := range s.bets {
				if len(taken) < maxEvidenceBets && test(a.bets.at(index)) && !taken[index] {
					chosen[s], taken[index] = append(chosen[s], index), true
				}
			}
		}
	}
	return chosen
}

// tagToShow returns the tag with which a reader can check the channel and the client seed. One that
// the user typed may be their account's name, so it is shown only where a failure rests on it.
func (a *Audit) tagToShow(s *seed) string {
	for _, run := range s.Runs {
		switch {
		case a.options.Tag != "" && (hasCheck(run.Checks, "channel", verify.Failed) || hasCheck(run.Checks, "client-seed", verify.Failed)):
			return a.options.Tag
		case a.options.Tag == "" && a.options.Secret != nil && s.links == nil && hasCheck(run.Checks, "channel", verify.Proven):
			return a.options.Secret.Tag(s.Operator)
		}
	}
	return ""
}

func (e *examiner) testify(s *seed, index uint32) testimony {
	b, bet := e.bets.at(index), e.describe(s, index)
	known := func(amount float64) *float64 {
		if math.IsNaN(amount) {
			return nil
		}
		return &amount
	}
	t := testimony{
		ID: bet.ID, ServerSeed: e.playOf(b).shown, ClientSeed: bet.ClientSeed, Salt: e.playOf(b).salt, Nonce: bet.Nonce,
		Game: bet.Game, Params: e.paramsOf(s, b), Result: bet.Result, Direction: e.kindOf(b).direction,
	}
	if link, found := s.links[b.nonce]; found && t.ServerSeed == "" {
		t.ServerSeed = link.String() // it may have followed from a later record, which is not here
	}
	if b.status == Unsupported {
		t.Result = "" // or a layout that is only presumed would come to accuse
	}
	if b.flags&(unpaid|inConflict) != 0 { // amounts are nobody's business otherwise
		t.Stake, t.Payout, t.Target = known(b.stake), known(b.payout), known(b.target)
	}
	return t
}

// paramsOf returns the parameters that the bet's game takes. Their cell may hold anything else too.
func (e *examiner) paramsOf(s *seed, b *bet) string {
	taken := url.Values{}
	if s.rules != nil {
		for name, value := range e.setupOf(s, b).inputs.Params {
			if value != "" {
				taken.Set(name, value)
			}
		}
	}
	return taken.Encode()
}

func (t testimony) record(hash api.Hash, line int) *records.Record {
	amount := func(known *float64) float64 { return *cmp.Or(known, new(math.NaN())) }
	return &records.Record{
		Line: line, ID: t.ID, Hash: hash.String(), ServerSeed: t.ServerSeed, ClientSeed: t.ClientSeed, Salt: t.Salt,
		Nonce: *cmp.Or(t.Nonce, new(uint64)), HasNonce: t.Nonce != nil, Game: t.Game, Params: t.Params, Result: t.Result,
		Stake: amount(t.Stake), Payout: amount(t.Payout), Target: amount(t.Target), Direction: t.Direction,
	}
}

func (t testimony) String() string {
	text := "bet"
	if t.ID != "" {
		text += " " + t.ID
	}
	if t.Nonce != nil {
		text += fmt.Sprintf(", nonce %d", *t.Nonce)
	}
	return text
}
