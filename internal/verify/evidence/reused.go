package evidence

import (
	"fmt"
	"slices"

	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify"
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
	e.absent(e.Operator + " did not reveal the seed in time")
	return fmt.Sprintf("%s Nothing shows that %s knew the seed before it was public. This says nothing against %s.",
		summary, e.Operator, owner.Operator), nil
}
