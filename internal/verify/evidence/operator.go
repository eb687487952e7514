package evidence

import (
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

// seeds replays the evidence, and returns the accused operator's seed and the others with its hash.
func (e *examination) seeds() (own *trust.Seed, others []*ledger.History, err error) {
	found, err := e.excerpt.Seeds("", []api.Hash{e.Hash}, nil)
	if err != nil {
		return nil, nil, err
	}
	for _, seed := range found[e.Hash] {
		if seed.Operator == e.Operator {
			own = seed
		} else {
			others = append(others, seed.History)
		}
	}
	if own == nil {
		return nil, nil, fmt.Errorf("the evidence holds no commitment to %s by %.70s", e.Hash.Short(), e.Operator)
	}
	return own, others, e.restOn(&own.Commit)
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
		Next = "An entry that this file does not hold may dispute the key, or show that it is not vouched for."
}

func (e *examination) mismatch() (string, error) {
	seed, _, err := e.seeds()
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(seed.Mismatches, func(s ledger.Logged) bool { return s.Position == e.position() })
	if i < 0 {
		return "", fmt.Errorf("entry %d holds no reveal that fails to open %s", e.Entry, e.Hash.Short())
	}
	bad := &seed.Mismatches[i]
	if err := e.restOn(bad); err != nil {
		return "", err
	}
	if verify.IsQuestioned(bad) && verify.MakesGood(seed.Reveal, bad, seed.Envelope) {
		return "", unfounded("the key that signed the wrong reveal is disputed, and entry %d holds the right one", seed.Reveal.Entry)
	}
	summary := e.proven("%s committed to %s in entry %d, and in entry %d signed a reveal that does not match it.",
		e.Operator, e.Hash.Short(), seed.Commit.Entry, e.Entry)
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
	if !seed.Frozen.IsZero() {
		e.unproven("The log was frozen on %s, so the reveal may be in its successor.", words.When(seed.Frozen))
	}
	e.absent("the log held no reveal on " + words.When(e.AsOf))
	return fmt.Sprintf("%s The log's first %d entries do not reveal it.", due, e.checkpoint.Size), nil
}

// whyDue says why a reveal is owed. A reason that is beyond dispute comes before one that is not.
func (e *examination) whyDue(seed *trust.Seed) (string, error) {
	const movedOn = "has since moved that channel on to later seeds"
	isSealed, touch := seed.Reveal == nil, e.disputedTouch(seed)
	switch {
	case isSealed && e.Later != nil:
		return e.leftBehind(seed)
	case seed.Abandon != nil && !verify.IsQuestioned(seed.Abandon):
		return abandoned(seed.Abandon), nil
	case isSealed && seed.MovedOn:
		return movedOn, nil
	case isSealed && e.isPromiseDue(seed):
		return "promised to reveal the seed by " + words.When(time.Unix(seed.Commit.RevealBy, 0)), nil
	case isSealed && touch != nil:
		return fmt.Sprintf("owes the seed since the key that signed its %s in entry %d was disputed", touch.Kind, touch.Entry), nil
	case seed.Abandon != nil && e.restOn(seed.Abandon) == nil:
		return abandoned(seed.Abandon), nil
	case isSealed && seed.Phase == ledger.Retired && e.isFollowedInDispute(seed):
		e.disputed = true
		return movedOn, nil
	}
	return "", unfounded("no key of %s has retired, abandoned or promised the seed, or touched it in dispute", e.Operator)
}

// isPromiseDue reports whether a seed's reveal-by time came while the log could take the reveal.
func (e *examination) isPromiseDue(seed *trust.Seed) bool {
	promised := time.Unix(seed.Commit.RevealBy, 0)
	return seed.Commit.RevealBy != 0 && !promised.After(e.AsOf) && promised.Before(time.Now()) &&
		(seed.Frozen.IsZero() || promised.Before(seed.Frozen))
}

func abandoned(by *ledger.Logged) string {
	return fmt.Sprintf("abandoned the seed as %s in entry %d", by.Reason, by.Entry)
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
	published := slices.ContainsFunc(e.operator.Rules, func(r ledger.Rules) bool { return r.ID == e.Hash && r.Published == e.position() })
	flaw := Unsafety(statement.Document)
	if !published || flaw == nil {
		return "", fmt.Errorf("entry %d publishes no unsafe rules of %s with the id %s", e.Entry, e.Operator, e.Hash.Short())
	}
	key := e.key(entry.KeyID)
	if err := e.refusePlanted(key); err != nil {
		return "", err
	}
	e.disputed = key.Disputes(e.Entry) || key.Contested
	summary := e.proven("%s published the rules %s in entry %d, and they are unsafe: %v.", e.Operator, e.Hash.Short(), e.Entry, flaw)
	e.signed()
	return summary, nil
}
