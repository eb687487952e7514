package evidence

import (
	"fmt"
	"slices"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// A live hash is public, so the order of two commitments to it says nothing of whose it is. Only a
// reveal does, and only the first: anyone can repeat it.

// firstOpening returns the seed's first good reveal, or nil.
func firstOpening(seed *ledger.History) *ledger.Logged {
	if seed.FirstLink != nil {
		return seed.FirstLink
	}
	return seed.Reveal
}

// FirstToOpen returns the one among commitments to a hash that was opened first, and that reveal.
// Both are nil if none was.
func FirstToOpen(seeds ...*ledger.History) (first *ledger.History, reveal *ledger.Logged) {
	for _, seed := range seeds {
		if opening := firstOpening(seed); opening != nil && (reveal == nil || opening.Before(reveal.Position)) {
			first, reveal = seed, opening
		}
	}
	return first, reveal
}

// TriedInVain reports whether an operator showed that it did not know a seed, by a wrong reveal
// before any right one of its own.
func TriedInVain(seed *ledger.History) bool {
	opening := firstOpening(seed)
	return slices.ContainsFunc(seed.Mismatches, func(bad ledger.Logged) bool {
		return !verify.IsQuestioned(&bad) && (opening == nil || bad.Before(opening.Position))
	})
}

func (e *examination) reused() (string, error) {
	seed, others, err := e.seeds()
	if err != nil {
		return "", err
	}
	if len(others) == 0 || seed.Commit.Position != e.position() {
		return "", fmt.Errorf("the evidence does not show a commitment to %s in entry %d beside another operator's", e.Hash.Short(), e.Entry)
	}
	owner, reveal := FirstToOpen(append(others, seed.History)...)
	if owner == seed.History {
		return "", unfounded("%s was the first to reveal the seed, in entry %d", e.Operator, reveal.Entry)
	}
	if owner == nil { // as in the files of version 1.0
		summary := e.checks.Provenf(verify.CheckLogged, "%s committed to %s in entry %d, and so did %s in entry %d.",
			e.Operator, e.Hash.Short(), e.Entry, others[0].Operator, others[0].Commit.Entry).Reason
		e.unproven("Either may have copied the hash: the file holds no reveal that would show who knew the seed.")
		return summary, nil
	}
	summary := e.checks.Provenf(verify.CheckLogged, "%s committed to %s in entry %d. So did %s, which revealed the seed in entry %d.",
		e.Operator, e.Hash.Short(), e.Entry, owner.Operator, reveal.Entry).Reason
	e.signed()
	unknown := fmt.Sprintf("Nothing shows that %s knew the seed before it was public.", e.Operator)
	if e.absent("no reveal of this hash is left out") {
		if unknown, err = e.howUnknown(seed, reveal); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%s %s This says nothing against %s.", summary, unknown, owner.Operator), nil
}

// howUnknown says what shows that an operator did not know a seed which another made public.
func (e *examination) howUnknown(seed *trust.Seed, public *ledger.Logged) (string, error) {
	switch {
	case TriedInVain(seed.History):
		return e.Operator + " signed a wrong reveal before any right one.", nil
	case seed.Envelope.Kind == derive.Chain:
		return "", unfounded("a chain's links are public, and %s has signed no wrong one", e.Operator)
	}
	until, what := e.asOf(), "had not revealed it"
	if seed.Reveal != nil {
		until, what = seed.Reveal.Time, "revealed it only"
	}
	delay, err := e.late(public.Time, until)
	if err != nil {
		return "", err
	}
	e.unrevealedElsewhere(seed)
	return fmt.Sprintf("%s %s on %s, %s later.%s", e.Operator, what, words.When(until), delay, e.leniency("reveal")), nil
}
