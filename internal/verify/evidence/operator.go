package evidence

import (
	"fmt"
	"slices"
	"time"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func (e *examination) position() ledger.Position {
	return ledger.Position{Entry: e.Entry, Line: e.Line}
}

// seeds replays the evidence, and returns the accused operator's seed and, if the claim is about those, the others with its hash.
func (e *examination) seeds() (own *trust.Seed, others []*ledger.History, err error) {
	operator := e.Operator
	if e.Kind == Reused {
		operator = ""
	}
	found, err := e.lookUp(operator, e.Hash)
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
	if own.NeedsNewerLogs() {
		e.absentElsewhere("the seed under the operator's true key", false)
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
	e.checks.Provenf(verify.CheckSigner, "The log %s had admitted the key that signed this for %s.", e.Log, e.Operator)
}

// signedBeyondDispute is signed for a claim that rests on no other absence.
func (e *examination) signedBeyondDispute() {
	e.signed()
	if !e.disputed {
		e.absent("the key was undisputed and vouched for")
	}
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
	e.signedBeyondDispute()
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
	if seed.IsCalledOff() && seed.Abandon.Speaks() {
		return "", ChainCalledOff
	}
	why, err := e.whyDue(seed)
	if err != nil {
		return "", err
	}
	due := e.checks.Provenf("due", "%s committed to %s in entry %d, and %s.", e.Operator, e.Hash.Short(), e.Entry, why.reason).Reason
	e.signed()
	e.restOnNoCallOff(seed.History)
	e.unrevealedElsewhere(seed)
	if _, isDraw := DrawOf(seed.History); isDraw && seed.IsUnusedChain() && len(seed.Rounds) == 0 {
		e.absentElsewhere("a round for which the chain owed its salt", true)
	}
	if endsUnused(seed.History) {
		e.unproven("The chain has a link, and nothing shows that a later game was played.")
	}
	unproven := fmt.Sprintf("%s The log's first %d entries do not reveal it.", due, e.checkpoint.Size)
	return e.missing("reveal", due, unproven, why.since)
}

// missing words for how long a reveal or a signature is proven to have been owed, or else returns unproven.
func (e *examination) missing(what, due, unproven string, since time.Time) (string, error) {
	if !e.absent("the log held no "+what) || since.IsZero() {
		return unproven, nil
	}
	delay, err := e.late(since, e.asOf())
	if e.asOf().Before(since) {
		e.unproven("The proof ends on %s, before the %s was due. That none came later rests on the sender's word.",
			words.When(e.asOf()), what)
		return unproven, err
	} else if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s The log held no %s on %s, %s after it fell due.%s", due, what, words.When(e.asOf()), delay, e.leniency(what)), nil
}

// debt is why, and since when, a reveal is owed.
type debt struct {
	reason string
	since  time.Time // zero if only disputed statements, or another log, say
}

const movedOn = "has since moved that channel on to later seeds"

// whyDue prefers the oldest debt that is beyond dispute, and then one that is not.
func (e *examination) whyDue(seed *trust.Seed) (debt, error) {
	var oldest debt
	owes := func(d debt) {
		if oldest.reason == "" || d.since.Before(oldest.since) {
			oldest = d
		}
	}
	isSealed := seed.Reveal == nil
	if isSealed && e.Later != nil {
		reason, err := e.leftBehind(seed)
		return debt{reason: reason}, err
	}
	if seed.Abandon != nil && !verify.IsQuestioned(seed.Abandon) {
		owes(abandoned(seed.Abandon))
	}
	if isSealed && seed.Retirement != nil {
		if err := e.lookUpRetirers(seed.Retirement); err != nil {
			return debt{}, err
		}
		owes(debt{movedOn, e.timeOf(seed.Retirement.At)})
	}
	if promised := time.Unix(seed.Commit.RevealBy, 0); isSealed && seed.Commit.RevealBy != 0 && e.hasComeInTime(promised, seed.Frozen) {
		// A promise that was past when it was logged could not be kept before then.
		since := verify.Latest(promised, seed.Commit.Time)
		owes(debt{"promised to reveal the seed by " + words.When(promised), since})
	}
	if drawn, isDrawn := e.drawn(seed, verify.Unquestioned); isDrawn {
		owes(drawn)
	}
	if touch, disputedIn := e.disputedTouch(seed); isSealed && touch != nil {
		reason := fmt.Sprintf("owes the seed since the key that signed its %s in entry %d was disputed", touch.Kind, touch.Entry)
		owes(debt{reason, e.timeOf(max(disputedIn, touch.Entry))})
	}

	switch {
	case oldest.reason != "":
		return oldest, nil
	case seed.Abandon != nil && e.restOn(seed.Abandon) == nil:
		return abandoned(seed.Abandon), nil
	case isSealed && seed.Phase == ledger.Retired && e.isFollowedInDispute(seed):
		e.disputed = true
		return debt{reason: movedOn}, nil
	}
	if drawn, isDrawn := e.drawn(seed, verify.AtFaceValue); isDrawn {
		e.disputed = true
		return debt{reason: drawn.reason}, nil
	}
	return debt{}, unfounded("no key of %s has retired, abandoned or promised the seed, or touched it in dispute", e.Operator)
}

// hasComeInTime reports whether a moment has come, and did so before any freeze.
func (e *examination) hasComeInTime(moment, frozen time.Time) bool {
	return !moment.After(e.AsOf) && moment.Before(time.Now()) && (frozen.IsZero() || moment.Before(frozen))
}

func abandoned(by *ledger.Logged) debt {
	return debt{fmt.Sprintf("abandoned the seed as %s in entry %d", by.Reason, by.Entry), by.Time}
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
	e.signedBeyondDispute()
	return summary, nil
}
