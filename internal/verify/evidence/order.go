package evidence

import (
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// The findings in this file are about the order of one seed's own statements: they show that the
// operator could still choose an input after the bets. A seed has at most one finding of each kind.

// IsShownBy reports whether a seed's history bears out a finding of the kind NeverSealed, SaltChanged or
// SaltLate, be that by disputed statements or not.
func (k Kind) IsShownBy(seed *ledger.History) bool {
	return k.isShownUndisputed(verify.Unquestioned(seed)) || k.isShownUndisputed(verify.AtFaceValue(seed))
}

func (k Kind) isShownUndisputed(seed *ledger.History) bool {
	if seed.Commit.Disputed {
		return false
	}
	switch k {
	case NeverSealed:
		return seed.WasNeverSealed() && servedBets(seed)
	case SaltChanged:
		return len(seed.ChangedSalts()) > 0
	case SaltLate:
		// A thief who publishes a seed early must not make its salt late.
		own := *seed
		own.Reveal = seed.OwnReveal()
		// A round fixes the salt, whenever its signature is logged.
		// A seed without bets needed none, and a log may refuse a salt and take it later.
		return own.IsSaltLate() && !hasRound(seed) && !servedNone(seed) && seed.Salt().IsOperatorsWord()
	}
	return false
}

// servedBets goes by the signed count, and without one by a start. A start alone does not outweigh a
// count of 0: a player may choose a client seed during an outage of the log, and never bet.
func servedBets(seed *ledger.History) bool {
	if bets, counted := seed.Served(); counted {
		return bets > 0
	}
	for _, start := range seed.Starts {
		if !start.Disputed {
			return true
		}
	}
	return false
}

// seedAtFault returns the history of the claim's seed, as it bears the claim out.
func (e *examination) seedAtFault() (*trust.Seed, error) {
	seed, err := e.joinedSeed()
	switch {
	case err != nil:
		return nil, err
	case e.Kind.isShownUndisputed(verify.Unquestioned(seed.History)):
		seed.History = verify.Unquestioned(seed.History)
		return seed, nil
	case e.Kind.IsShownBy(seed.History):
		e.disputed, seed.History = true, verify.AtFaceValue(seed.History)
		return seed, nil
	}
	return nil, unfounded("the statements of %s about %s do not show %s", e.Operator, e.Hash.Short(), e.Kind)
}

func (e *examination) neverSealed() (string, error) {
	if _, err := e.seedAtFault(); err != nil {
		return "", err
	}
	shown := e.checks.Provenf(verify.CheckLogged, "%s logged both the hash %s and its seed in entry %d, and signed that it was played.",
		e.Operator, e.Hash.Short(), e.Entry).Reason
	e.signed()
	e.absent("the commit in that entry is the first, and no retry")
	e.absentElsewhere("an earlier commit", true)
	return shown + " The log never held that hash while the seed was secret, so it proves nothing about those bets.", nil
}

func (e *examination) saltChanged() (string, error) {
	seed, err := e.seedAtFault()
	if err != nil {
		return "", err
	}
	summary := e.proven("%s logged a salt for %s in %s, and another salt in %s. Whoever can change a salt can choose results.",
		e.Operator, e.Hash.Short(), seed.Cite(seed.Salt()), seed.Cite(&seed.ChangedSalts()[0]))
	e.signedBeyondDispute()
	return summary, nil
}

func (e *examination) saltLate() (string, error) {
	seed, err := e.seedAtFault()
	if err != nil {
		return "", err
	}
	shown := e.checks.Provenf(verify.CheckLogged, "%s revealed the seed of %s in entry %d, and logged its salt after that, in entry %d.",
		e.Operator, e.Hash.Short(), seed.OwnReveal().Entry, seed.Salt().Entry).Reason
	e.signed()
	e.absent("the same salt was not also logged before the reveal")
	e.absentElsewhere("the salt from before the reveal", true)
	return shown + " Nothing in the log fixed that salt before the game.", nil
}
