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
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func (e *examination) position() ledger.Position {
	return ledger.Position{Entry: e.Entry, Line: e.Line}
}

// seeds replays the evidence, and returns the accused operator's seed and the first with its hash.
func (e *examination) seeds() (own, first *trust.Seed, err error) {
	found, err := e.excerpt.Seeds("", []api.Hash{e.Hash}, nil)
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

// committedSeed returns the seed of a claim that names its commit.
func (e *examination) committedSeed() (*trust.Seed, error) {
	seed, _, err := e.seeds()
	if err == nil && seed.Commit.Position != e.position() {
		return nil, fmt.Errorf("entry %d does not commit %s", e.Entry, e.Hash.Short())
	}
	return seed, err
}

// signed adds what every accusation of an operator rests on.
func (e *examination) signed() {
	e.checks.Provenf(verify.CheckSigner, "The log %s had admitted the key that signed this for %s.", e.Log, e.Operator).
		Next = "A revocation that this file does not hold may dispute the key."
}

func (e *examination) mismatch() (string, error) {
	seed, _, err := e.seeds()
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
	summary := e.proven("%s committed to %s in entry %d, and in entry %d signed a reveal that does not match it.",
		e.Operator, e.Hash.Short(), seed.Commit.Entry, e.Entry)
	e.signed()
	return summary, nil
}

func (e *examination) reused() (string, error) {
	seed, first, err := e.seeds()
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
	e.checks.Provenf(verify.CheckLogged, "Entry %d holds %s's commitment to %s, and the earlier entry %d holds %s's.",
		e.Entry, e.Operator, e.Hash.Short(), first.Commit.Entry, first.Operator)
	summary := fmt.Sprintf("%s committed to %s in entry %d, though %s had done so in entry %d. This says nothing against %[4]s.",
		e.Operator, e.Hash.Short(), e.Entry, first.Operator, first.Commit.Entry)
	// A log takes no entry that only repeats, but one with more statements may hold a retry.
	if len(entry.Statements) > 1 {
		e.absent(e.Operator + " had not logged this commitment still earlier")
	} else {
		e.proven("%s", summary)
	}
	e.signed()
	return summary, nil
}

func (e *examination) unrevealed() (string, error) {
	seed, err := e.committedSeed()
	if err != nil {
		return "", err
	}
	if seed.Reveal != nil && (seed.Abandon == nil || seed.Abandon.Before(seed.Reveal.Position)) {
		return "", fmt.Errorf("entry %d of the evidence reveals the seed", seed.Reveal.Entry)
	}
	why, err := e.whyDue(seed)
	if err != nil {
		return "", err
	}
	due := e.checks.Provenf("due", "%s committed to %s in entry %d, and %s.", e.Operator, e.Hash.Short(), e.Entry, why).Reason
	e.signed()
	e.absent("the log held no reveal on " + words.When(e.AsOf))
	return fmt.Sprintf("%s The log's first %d entries do not reveal it.", due, e.checkpoint.Size), nil
}

// whyDue says why a reveal is owed.
func (e *examination) whyDue(seed *trust.Seed) (string, error) {
	promised := time.Unix(seed.Commit.RevealBy, 0)
	switch {
	case seed.Abandon != nil && !seed.Abandon.Disputed:
		return fmt.Sprintf("abandoned the seed as %s in entry %d", seed.Abandon.Reason, seed.Abandon.Entry), nil
	case seed.MovedOn && seed.Reveal == nil:
		return "has since moved that channel on to later seeds", nil
	case seed.Commit.RevealBy != 0 && seed.Reveal == nil && !promised.After(e.AsOf) && promised.Before(time.Now()):
		return "promised to reveal the seed by " + words.When(promised), nil
	case seed.Abandon != nil || seed.Phase == ledger.Retired:
		return "", ErrDisputed
	}
	return "", errors.New("the evidence does not show that the seed is retired, abandoned or past its reveal-by time")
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
	operator, err := e.excerpt.Operator(e.Operator)
	if err != nil {
		return "", err
	}
	published := slices.ContainsFunc(operator.Rules, func(r ledger.Rules) bool { return r.ID == e.Hash && r.Published == e.position() })
	flaw := Unsafety(statement.Document)
	switch {
	case !published || flaw == nil:
		return "", fmt.Errorf("entry %d publishes no unsafe rules of %s with the id %s", e.Entry, e.Operator, e.Hash.Short())
	case operator.Disputes(entry.KeyID, e.Entry):
		return "", ErrDisputed
	}
	summary := e.proven("%s published the rules %s in entry %d, and they are unsafe: %v.", e.Operator, e.Hash.Short(), e.Entry, flaw)
	e.signed()
	return summary, nil
}
