package trust

import (
	"errors"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
)

// Excerpt is a part of a log: entries that are proven to be under a trusted checkpoint. What they
// say is believed only after a replay through the ledger, which its other methods do.
type Excerpt struct {
	Checkpoint Checkpoint
	Bundle     *api.Bundle

	entries map[uint64]*shown
	index   *indexProof // nil if the bundle has none

	sightings []Sighting // of its own checkpoint, and in a Proof of earlier ones

	// The newest of a Proof says whether that leaves out an earlier log of the policy, and a newer one.
	lacksEarlier, lacksNewer bool
}

// OpenReceipt checks a receipt as a bundle of one entry.
func (p *Policy) OpenReceipt(receipt *api.Receipt) (*Excerpt, error) {
	return p.OpenBundle(&api.Bundle{Entries: []api.Inclusion{receipt.Inclusion}, Checkpoint: receipt.Checkpoint})
}

// OpenBundle checks a bundle's checkpoint, the inclusion of every entry, and any proof of the index.
func (p *Policy) OpenBundle(bundle *api.Bundle) (*Excerpt, error) {
	checkpoint, err := p.OpenCheckpoint(bundle.Checkpoint)
	if err != nil && !errors.Is(err, ErrUnwitnessed) {
		return nil, err
	}
	x := &Excerpt{Checkpoint: checkpoint, Bundle: bundle, entries: make(map[uint64]*shown, len(bundle.Entries))}
	for _, included := range bundle.Entries {
		entry, err := p.open(checkpoint, included)
		if err != nil {
			return nil, err
		}
		if entry.Manifest == nil && entry.Origin != checkpoint.Origin {
			return nil, ErrBrokenRules.Errorf("the log has taken entry %d, which was meant for the log %s", included.Index, entry.Origin)
		}
		x.entries[included.Index] = entry
	}
	if err != nil { // last, so that a forgery is never reported as merely unwitnessed
		return nil, err
	}
	if sighting, found := p.sightingOf(checkpoint); found {
		x.sightings = []Sighting{sighting}
	}
	x.index, err = p.openIndex(x)
	if err != nil {
		return nil, err
	}
	return x, nil
}

// Entry returns the entry at that index of the log, or nil.
func (x *Excerpt) Entry(index uint64) *api.Entry {
	if entry := x.entries[index]; entry != nil {
		return entry.Entry
	}
	return nil
}

// statements calls visit for every statement, in the log's order.
func (x *Excerpt) statements(visit func(signer string, statement *api.Statement)) {
	for _, included := range x.Bundle.Entries {
		entry := x.entries[included.Index]
		for i := range entry.Statements {
			visit(entry.Signer, &entry.Statements[i])
		}
	}
}

// owned is a seed hash or a channel id, which mean something only with their operator.
type owned struct {
	operator string
	hash     api.Hash
}

// replay runs the keys, the rules and the statements about some seeds through the ledger. Entries
// are batches, so they hold other statements whose past is not at hand: a refusal counts only for
// the seeds that are asked about.
func (x *Excerpt) replay(asked, context map[owned]bool, walker ledger.Walker) (*ledger.View, error) {
	state := ledger.NewPartial(x.Checkpoint.Origin)
	for _, included := range x.Bundle.Entries {
		entry := x.entries[included.Index]
		keep := func(s *api.Statement) bool {
			seed := owned{entry.Signer, s.Hash}
			return !s.IsAboutSeed() || asked[seed] || context[seed]
		}
		matters, needed := false, false
		for i := range entry.Statements {
			s := &entry.Statements[i]
			matters, needed = matters || (s.IsAboutSeed() && asked[owned{entry.Signer, s.Hash}]), needed || keep(s)
			if matters {
				break
			}
		}
		if !needed {
			continue
		}
		err := entry.apply(state, included.Index, keep, walker)
		refusal, isRefusal := errors.AsType[*api.Error](err)
		switch {
		case !isRefusal:
		case refusal.Code != api.CodeRefused && matters:
			return nil, forbidden(included.Index, refusal.Code, refusal.Message)
		default:
			for _, line := range refusal.Lines {
				s := &entry.Statements[line.Line-1]
				// A look-up gives only a chain's last link, so a retry of an earlier one seems late.
				oldLink := s.Kind == api.KindReveal && line.Code == api.CodeOutOfOrder
				if line.Code == api.CodeSequenceTaken || (asked[owned{entry.Signer, s.Hash}] && !oldLink) {
					return nil, forbidden(included.Index, line.Code, line.Cause)
				}
			}
		}
	}
	return state.View(ledger.Everything), nil
}

// forbidden tells a refusal that a withheld entry would explain from one that nothing can.
func forbidden(index uint64, code api.Code, cause string) error {
	if ledger.Explicable(code) {
		return ErrBadAnswer.Errorf("the log does not show what entry %d rests on (%s), so nothing in it can be believed", index, code)
	}
	return ErrBrokenRules.Errorf("the log has taken entry %d against its own rules: %s", index, cause)
}

// Operator returns the keys that the registrar has admitted under a name, and the name's rules.
func (x *Excerpt) Operator(name string) (ledger.Operator, error) {
	if _, err := x.Demand(AboutName(name)); err != nil {
		return ledger.Operator{}, err
	}
	state, err := x.replay(nil, nil, nil)
	if err != nil {
		return ledger.Operator{}, err
	}
	operator, found := state.Operator(name)
	if !found {
		return operator, ErrNotLogged.Errorf("the log shows no operator named %s", name)
	}
	return operator, nil
}

// Operators returns every name whose admission the excerpt holds.
func (x *Excerpt) Operators() ([]ledger.Operator, error) {
	state, err := x.replay(nil, nil, nil)
	if err != nil {
		return nil, err
	}
	var operators []ledger.Operator
	for _, name := range state.Names() {
		operator, _ := state.Operator(name)
		operators = append(operators, operator)
	}
	return operators, nil
}

// Freezes tells when the log was frozen, from any look-up that holds a name's keys.
func (x *Excerpt) Freezes() (ledger.Freezes, error) {
	if _, err := x.Demand(AboutName(api.Registrar)); err != nil {
		return ledger.Freezes{}, err
	}
	state, err := x.replay(nil, nil, nil)
	if err != nil {
		return ledger.Freezes{}, err
	}
	return state.Freezes(), nil
}

// Rules returns the document with that id. The id is its hash, so it needs no other proof.
func (x *Excerpt) Rules(id api.Hash) (document string, err error) {
	x.statements(func(_ string, s *api.Statement) {
		if s.Kind == api.KindRules && s.Rules == id {
			document = s.Document
		}
	})
	if document != "" {
		return document, nil
	}
	if _, err := x.Demand(aboutRules(id, api.MaxNumber)); err != nil {
		return "", err
	}
	return "", ErrNotLogged.Errorf("the log shows no rules with the id %s", id)
}
