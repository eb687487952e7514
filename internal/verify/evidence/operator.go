package evidence

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func (e *examination) position() ledger.Position {
	return ledger.Position{Entry: e.Entry, Line: e.Line}
}

// seeds replays a bundle, and returns the accused operator's seed and the first with its hash.
func (e *examination) seeds(bundle *api.Bundle) (own, first *trust.Seed, err error) {
	excerpt, err := e.policy.OpenBundle(bundle)
	if err != nil {
		return nil, nil, err
	}
	found, err := excerpt.Seeds("", []api.Hash{e.Hash}, nil)
	if err != nil {
		return nil, nil, err
	}
	seeds := found[e.Hash]
	i := slices.IndexFunc(seeds, func(s *trust.Seed) bool { return s.Operator == e.Operator })
	if i < 0 {
		return nil, nil, fmt.Errorf("the evidence holds no commitment to %s by %.70s", e.Hash.Short(), e.Operator)
	}
	if seeds[i].Commit.Disputed {
		return nil, nil, ErrDisputed
	}
	return seeds[i], seeds[0], nil
}

// operator returns the accused operator's keys and rules, and the entries that show them.
func (e *examination) operator() (ledger.Operator, *trust.Excerpt, error) {
	excerpt, err := e.policy.OpenBundle(e.bundle)
	if err != nil {
		return ledger.Operator{}, nil, err
	}
	operator, err := excerpt.Operator(e.Operator)
	return operator, excerpt, err
}

// signed adds what every accusation of an operator rests on.
func (e *examination) signed() {
	e.checks.Provenf("signer", "The log %s had admitted the key that signed this for %s.", e.Log, e.Operator).
		Next = "A revocation that this file does not hold may dispute the key. " + replayYourself
}

func (e *examination) mismatch() (string, error) {
	seed, _, err := e.seeds(e.bundle)
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(seed.Mismatches, func(s ledger.Logged) bool { return s.Position == e.position() })
	switch {
	case i < 0:
		return "", fmt.Errorf("entry %d holds no reveal that fails to open %s", e.Entry, e.Hash.Short())
	case seed.Mismatches[i].Disputed:
		return "", ErrDisputed
	}
	summary := e.proven("%s committed to %s in entry %d, and in entry %d signed a reveal that does not match it.", e.Operator, e.Hash.Short(), seed.Commit.Entry, e.Entry)
	e.signed()
	return summary, nil
}

func (e *examination) reused() (string, error) {
	seed, first, err := e.seeds(e.bundle)
	switch {
	case err != nil:
		return "", err
	case seed == first || seed.Commit.Position != e.position():
		return "", fmt.Errorf("the evidence shows no commitment to %s before the one in entry %d", e.Hash.Short(), e.Entry)
	case first.Commit.Disputed:
		return "", ErrDisputed
	}
	entry, _, err := e.statement()
	if err != nil {
		return "", err
	}
	e.proven("Entry %d holds %s's commitment to %s, and the earlier entry %d holds %s's.", e.Entry, e.Operator, e.Hash.Short(), first.Commit.Entry, first.Operator)
	summary := fmt.Sprintf("%s committed to %s in entry %d, though %s had done so in entry %d. This says nothing against %[4]s.", e.Operator, e.Hash.Short(), e.Entry, first.Operator, first.Commit.Entry)
	e.signed()
	// A log takes no entry that only repeats, but one with more statements may hold a retry.
	if len(entry.Statements) > 1 {
		e.checks.Openf("first", "No file can prove that %s had not logged this commitment still earlier. That rests on %s.", e.Operator, e.replayed()).Next = replayYourself
	}
	return summary, nil
}

func (e *examination) unrevealed() (string, error) {
	seed, _, err := e.seeds(e.bundle)
	if err != nil {
		return "", err
	}
	if seed.Commit.Position != e.position() {
		return "", fmt.Errorf("entry %d does not commit %s", e.Entry, e.Hash.Short())
	}
	if seed.Reveal != nil && (seed.Abandon == nil || after(seed.Reveal.Position, seed.Abandon.Position)) {
		return "", fmt.Errorf("entry %d of the evidence reveals the seed", seed.Reveal.Entry)
	}
	if e.whyDue(seed) == "" {
		return "", errors.New("the evidence does not show that the seed is retired, abandoned or past its reveal-by time")
	}

	// Whoever stole a key must not be able to retire an honest seed with it.
	operator, excerpt, err := e.operator()
	if err != nil {
		return "", err
	}
	trusted := *e.bundle
	trusted.Entries = slices.DeleteFunc(slices.Clone(trusted.Entries), func(included api.Inclusion) bool {
		entry := excerpt.Entry(included.Index)
		return included.Index > e.Entry && entry.Signer == e.Operator && Disputes(operator, entry.KeyID, included.Index)
	})
	if len(trusted.Entries) < len(e.bundle.Entries) {
		if seed, _, err = e.seeds(&trusted); err != nil {
			return "", ErrDisputed
		}
		if seed.Phase == ledger.Retired && !movesOn(excerpt, trusted.Entries, seed) {
			seed.Phase = ledger.Active
		}
		if e.whyDue(seed) == "" {
			return "", ErrDisputed
		}
	}

	due := e.checks.Provenf("due", "%s committed to %s in entry %d, and %s.", e.Operator, e.Hash.Short(), e.Entry, e.whyDue(seed)).Reason
	e.signed()
	e.checks.Openf(string(Unrevealed), "No file can prove that a reveal is absent. That there was none on %s rests on %s.", words.When(e.AsOf), e.replayed()).
		Next = "Ask the log yourself: logcli verify " + e.Hash.String()
	return fmt.Sprintf("%s The log's first %d entries do not reveal it.", due, e.checkpoint.Size), nil
}

// movesOn reports whether some entries alone take a channel past a seed: they play a later one, or
// commit two. A sequence number does not tell, as a thief may have taken those in between.
func movesOn(excerpt *trust.Excerpt, entries []api.Inclusion, seed *trust.Seed) bool {
	later := map[api.Hash]bool{}
	for _, included := range entries {
		entry := excerpt.Entry(included.Index)
		for _, s := range entry.Statements {
			switch {
			case entry.Signer != seed.Operator:
			case s.Kind == api.KindCommit && s.Channel == seed.Commit.Channel && s.Seq > seed.Commit.Seq:
				later[s.Hash] = true
			case later[s.Hash] && (s.Kind == api.KindStart || s.Kind == api.KindReveal):
				return true
			}
		}
	}
	return len(later) >= 2
}

// whyDue says why a reveal is owed, or returns "".
func (e *examination) whyDue(seed *trust.Seed) string {
	promised := time.Unix(seed.Commit.RevealBy, 0)
	switch {
	case seed.Abandon != nil:
		return fmt.Sprintf("abandoned the seed as %s in entry %d", seed.Abandon.Reason, seed.Abandon.Entry)
	case seed.Phase == ledger.Retired:
		return "has since moved that channel on to later seeds"
	case seed.Commit.RevealBy != 0 && !promised.After(e.AsOf) && promised.Before(time.Now()):
		return "promised to reveal the seed by " + words.When(promised)
	}
	return ""
}

func after(a, b ledger.Position) bool {
	return a.Entry > b.Entry || (a.Entry == b.Entry && a.Line > b.Line)
}

// Unsafety returns why a rules document is unsafe, or nil. One that this program cannot read may
// be newer than it, and is not held against anyone.
func Unsafety(document string) error {
	if rules, err := derive.Parse([]byte(document)); err == nil {
		return rules.Unsafe()
	}
	return nil
}

func (e *examination) unsafeRules() (string, error) {
	entry, statement, err := e.statement()
	if err != nil {
		return "", err
	}
	operator, _, err := e.operator()
	if err != nil {
		return "", err
	}
	published := slices.ContainsFunc(operator.Rules, func(r ledger.Rules) bool { return r.ID == e.Hash && r.Published == e.position() })
	flaw := Unsafety(statement.Document)
	switch {
	case !published || flaw == nil:
		return "", fmt.Errorf("entry %d publishes no unsafe rules of %s with the id %s", e.Entry, e.Operator, e.Hash.Short())
	case Disputes(operator, entry.KeyID, e.Entry):
		return "", ErrDisputed
	}
	summary := e.proven("%s published the rules %s in entry %d, and they are unsafe: %v.", e.Operator, e.Hash.Short(), e.Entry, flaw)
	e.signed()
	return summary, nil
}

// Disputes reports whether the registrar has put in doubt an entry that one of the operator's keys signed.
func Disputes(operator ledger.Operator, keyID uint32, entry uint64) bool {
	return slices.ContainsFunc(operator.Keys, func(key ledger.Key) bool { return key.Disputes(entry) && key.ID() == keyID })
}
