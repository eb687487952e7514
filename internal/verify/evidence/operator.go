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

// restOn makes the claim depend on a statement being the operator's word.
func (e *examination) restOn(statement *ledger.Logged) error {
	e.disputed = e.disputed || statement.Disputed
	return nil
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
	if i < 0 {
		return "", fmt.Errorf("entry %d holds no reveal that fails to open %s", e.Entry, e.Hash.Short())
	}
	bad := &seed.Mismatches[i]
	if err := e.restOn(bad); err != nil {
		return "", err
	}
	if bad.Disputed && verify.MakesGood(seed.Reveal, bad, seed.Envelope) {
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
	e.absent("the log held no reveal on " + words.When(e.AsOf))
	return fmt.Sprintf("%s The log's first %d entries do not reveal it.", due, e.checkpoint.Size), nil
}

// whyDue says why a reveal is owed. A reason that is beyond dispute comes before one that is not.
func (e *examination) whyDue(seed *trust.Seed) (string, error) {
	const movedOn = "has since moved that channel on to later seeds"
	promised, isSealed := time.Unix(seed.Commit.RevealBy, 0), seed.Reveal == nil
	statements := seed.Statements()
	touched := slices.IndexFunc(statements, func(s ledger.Logged) bool { return s.Disputed })
	switch {
	case seed.Abandon != nil && !seed.Abandon.Disputed:
		return abandoned(seed.Abandon), nil
	case isSealed && seed.MovedOn:
		return movedOn, nil
	case isSealed && seed.Commit.RevealBy != 0 && !promised.After(e.AsOf) && promised.Before(time.Now()):
		return "promised to reveal the seed by " + words.When(promised), nil
	case isSealed && touched >= 0:
		return fmt.Sprintf("owes the seed since the key that signed its %s in entry %d was disputed",
			statements[touched].Kind, statements[touched].Entry), nil
	case seed.Abandon != nil:
		return abandoned(seed.Abandon), e.restOn(seed.Abandon)
	case seed.Phase == ledger.Retired:
		e.disputed = true
		return movedOn, nil
	}
	return "", unfounded("the seed is not retired, abandoned, past its reveal-by time or touched by a disputed key")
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
	operator, err := e.excerpt.Operator(e.Operator)
	if err != nil {
		return "", err
	}
	published := slices.ContainsFunc(operator.Rules, func(r ledger.Rules) bool { return r.ID == e.Hash && r.Published == e.position() })
	flaw := Unsafety(statement.Document)
	if !published || flaw == nil {
		return "", fmt.Errorf("entry %d publishes no unsafe rules of %s with the id %s", e.Entry, e.Operator, e.Hash.Short())
	}
	e.disputed = operator.Disputes(entry.KeyID, e.Entry)
	summary := e.proven("%s published the rules %s in entry %d, and they are unsafe: %v.", e.Operator, e.Hash.Short(), e.Entry, flaw)
	e.signed()
	return summary, nil
}
