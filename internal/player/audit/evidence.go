package audit

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// The formats that CheckEvidence reads. Report.Evidence writes the first, whose bets may have times.
const (
	EvidenceFormat   = "seedlog-audit-evidence/v2"
	EvidenceFormatV1 = "seedlog-audit-evidence/v1"
)

// These keep a file small enough to send, and quick enough to check: each chain may take a long walk.
const (
	maxEvidenceBets      = 5000
	maxEvidenceSeeds     = 500 // binds only the writer, as 1.0's files may have a seed for each bet
	maxEvidenceChains    = 16
	maxEvidenceDocuments = 64
)

// evidence is some of a player's records, what the log holds on their seeds, and what the two
// come to. It names no file, and holds no secret.
type evidence struct {
	Format string          `json:"format"`
	Rules  json.RawMessage `json:"rules,omitempty"` // those that the audit was given
	// Documents are the rules of the seeds that name their own.
	Documents []json.RawMessage `json:"documents,omitempty"`
	Seeds     []*seedEvidence   `json:"seeds"`
	// Checksum shows a careless edit. It is no signature: the records are the player's word.
	Checksum api.Hash `json:"checksum"`

	named    map[api.Hash]*derive.Rules // by what a seed calls them: zero for those that the audit was given
	formulas *verify.Formulas
}

// seedEvidence is the evidence on one seed.
type seedEvidence struct {
	Hash       api.Hash                   `json:"hash"`
	Operator   string                     `json:"operator,omitempty"`
	Tag        string                     `json:"tag,omitempty"`
	Seed       string                     `json:"server_seed,omitempty"` // from the player's files
	SecretSalt string                     `json:"secret_salt,omitempty"`
	Rules      api.Hash                   `json:"rules,omitzero"`   // without a log, in place of those that the audit was given
	Pay        map[string]json.RawMessage `json:"pay,omitempty"`    // the tables that its findings rest on, by game
	Bundle     []byte                     `json:"bundle,omitempty"` // one from each of its logs; absent without a log
	Bets       []betEvidence              `json:"bets"`
	Findings   []string                   `json:"findings"`

	predatesIndex    bool      // it is of the first format, whose bundles cannot prove themselves complete
	mayReadOtherwise bool      // the checker's policy has further logs, or its clock is behind the bundle
	asOf             time.Time // of its bundle
}

func (ev evidence) checksum() (api.Hash, error) {
	ev.Checksum = api.Hash{}
	text, err := json.Marshal(ev)
	return sha256.Sum256(text), err
}

// Evidence returns a file for a dispute, and how many bets it holds: those behind the findings or,
// where there are none, those that match. It asks the log again for their seeds' proofs.
func (r *Report) Evidence(ctx context.Context) (file []byte, bets int, err error) {
	a := r.audit
	ev := evidence{Format: EvidenceFormat, named: map[api.Hash]*derive.Rules{{}: a.options.Rules}, formulas: new(verify.Formulas)}
	if a.options.Rules != nil {
		ev.Rules = a.options.Rules.Document()
	}
	chosen := a.choose(
		func(_ *seed, b *bet) bool { return b.status == Mismatch },
		func(_ *seed, b *bet) bool { return b.is(findingFlags) },
		func(s *seed, b *bet) bool { return s.isOutOfStep && int(a.playOf(b).source) == s.outOfStepFile },
		func(s *seed, b *bet) bool {
			return b.status != Repeated && (s.isOutOfStep || (r.FindingCount == 0 && b.agreement.Agrees()))
		},
	)
	e, byHash := a.newExaminer(), map[api.Hash]*seedEvidence{}
	var hashes []api.Hash
	for _, s := range a.seeds {
		if len(chosen[s]) == 0 || (a.lookUp != nil && s.Operator == "") || (a.lookUp == nil && s.rules == nil) {
			continue
		}
		byRules := map[api.Hash]*seedEvidence{} // a seed may have served games of two eras
		for _, index := range chosen[s] {
			rules := ev.name(e.unloggedRules(s, index))
			x := cmp.Or(byRules[rules], byHash[s.Hash])
			if x == nil {
				x = &seedEvidence{Hash: s.Hash, Operator: s.Operator, Tag: a.tagToShow(s), Seed: s.given, SecretSalt: s.secretSalt, Rules: rules}
				ev.Seeds, byRules[rules] = append(ev.Seeds, x), x
				if a.lookUp != nil {
					byHash[s.Hash], hashes = x, append(hashes, s.Hash)
				}
			}
			x.Bets = append(x.Bets, e.evidenceOn(s, index))
			e.addTable(x, s, index)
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
		_, err = ev.conclude(ctx, ev.Seeds[i], policy, a.options.Beacons)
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

// unloggedRules returns the rules that a bet was derived by, or nil if a log or the user gave them.
func (e *examiner) unloggedRules(s *seed, index uint32) *derive.Rules {
	rules := s.rules
	if game := e.setupOf(s, e.bets.at(index)).game; game != nil && rules != nil {
		rules = game.Rules()
	}
	if rules == e.options.Rules {
		return nil
	}
	return rules
}

// name adds rules to the documents, and returns the hash by which a seed refers to them. That is zero for nil.
func (ev *evidence) name(rules *derive.Rules) api.Hash {
	if rules == nil {
		return api.Hash{}
	}
	if _, known := ev.named[rules.ID()]; !known {
		ev.Documents = append(ev.Documents, rules.Document())
		ev.named[rules.ID()] = rules
	}
	return rules.ID()
}

// addTable adds the pay table that a bet's finding rests on, unless the rules hold it.
func (e *examiner) addTable(x *seedEvidence, s *seed, index uint32) {
	b := e.bets.at(index)
	set := e.setupOf(s, b)
	isNeeded := set.asMultiplier || (b.is(unpaid|paidShort) && e.countsTable(set.reading))
	if !isNeeded || set.game.PayTable() != nil {
		return
	}
	if x.Pay == nil {
		x.Pay = map[string]json.RawMessage{}
	}
	x.Pay[set.game.Name()] = set.table.Document()
}

// choose returns up to maxEvidenceBets, those that pass an earlier test first.
func (a *Audit) choose(tests ...func(*seed, *bet) bool) map[*seed][]uint32 {
	chosen, taken := map[*seed][]uint32{}, map[uint32]bool{}
	type place struct {
		*seed
		nonce uint64
	}
	nonces, chains := map[place]bool{}, 0
	for _, test := range tests {
		for _, s := range a.seeds {
			isNew := chosen[s] == nil
			if isNew && (len(chosen) == maxEvidenceSeeds || (s.isChain && chains == maxEvidenceChains)) {
				continue
			}
			for _, index := range s.bets {
				b := a.bets.at(index)
				if len(taken) == maxEvidenceBets || !test(s, b) || taken[index] {
					continue
				}
				// Two copies of a bet would pass for a conflict, as evidence is one file.
				if wasRepeat, has := nonces[place{s, b.nonce}]; !has || (!wasRepeat && b.status != Repeated) {
					chosen[s], taken[index], nonces[place{s, b.nonce}] = append(chosen[s], index), true, b.status == Repeated
				}
			}
			chains += count(isNew && s.isChain && chosen[s] != nil)
		}
	}
	return chosen
}

// tagToShow returns the tag with which a reader can check the channel and the client seed. One that
// the user typed may be their account's name, so it is shown only where a failure, or a doubt about the client seed, rests on it.
func (a *Audit) tagToShow(s *seed) string {
	if a.options.Tag == "" || s.tag != "" {
		return s.tag
	}
	restsOnTag := func(check verify.Check) bool {
		return (check.ID == verify.CheckChannel && check.Grade == verify.GradeFailed) ||
			(check.ID == verify.CheckClientSeed && check.Grade <= verify.GradeUnproven)
	}
	if slices.ContainsFunc(s.Runs, func(run *Run) bool { return slices.ContainsFunc(run.Checks, restsOnTag) }) {
		return a.options.Tag
	}
	return ""
}
