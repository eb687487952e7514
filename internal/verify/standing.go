package verify

import (
	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
)

// A statement under an operator's name is one of three things. It is a stranger's if its key is
// unrelated to the one that committed the seed, and then it says nothing of the operator. It is
// questioned if a thief or the log's owner may have signed it. Otherwise it can be held against the operator.

// IsQuestioned reports whether a statement cannot be held against its operator. That includes a stranger's.
func IsQuestioned(l *ledger.Logged) bool {
	// A commit is foreign only if an unvouched key has affirmed it, which takes nothing from it.
	return l.Disputed || l.Contested || (l.Foreign && l.Kind != api.KindCommit)
}

// IsStrangers reports whether a statement is about a seed that its key has nothing to do with.
func IsStrangers(l *ledger.Logged) bool { return l.Unrelated }

// signatory begins a sentence on who signed a statement.
func signatory(l *ledger.Logged) string {
	if l != nil && IsQuestioned(l) {
		return "A key that is disputed or not vouched for"
	}
	return "The casino"
}

// Unquestioned returns a seed's history with every questioned statement marked as disputed, so that
// the history's methods pass over it.
func Unquestioned(seed *ledger.History) *ledger.History { return disputing(seed, IsQuestioned) }

// AtFaceValue returns a seed's history as if only strangers' statements were disputed.
func AtFaceValue(seed *ledger.History) *ledger.History { return disputing(seed, IsStrangers) }

func disputing(seed *ledger.History, isDisputed func(*ledger.Logged) bool) *ledger.History {
	mark := func(l *ledger.Logged) *ledger.Logged {
		if l == nil {
			return nil
		}
		marked := *l
		marked.Disputed, marked.Foreign = isDisputed(l), false
		return &marked
	}
	markAll := func(all []ledger.Logged) (marked []ledger.Logged) {
		for i := range all {
			marked = append(marked, *mark(&all[i]))
		}
		return marked
	}
	view := *seed
	view.Commit, view.Reveal, view.FirstLink, view.Abandon = *mark(&seed.Commit), mark(seed.Reveal), mark(seed.FirstLink), mark(seed.Abandon)
	view.Rounds = markAll(seed.Rounds)
	view.Starts, view.Recounts, view.Mismatches = markAll(seed.Starts), markAll(seed.Recounts), markAll(seed.Mismatches)
	return &view
}

// MakesGood reports whether a good reveal, which may be nil, opens all that a wrong one claimed to.
func MakesGood(good, wrong *ledger.Logged, envelope derive.Envelope) bool {
	return good != nil && (envelope.Kind != derive.Chain || wrong.Bets <= good.Bets)
}

// reservation is why a contradiction may not be the casino's doing. The zero value is none.
type reservation struct {
	questioned bool   // it rests on such a statement
	incomplete bool   // the log's answer may lack a statement or a revocation that would explain it
	unbound    bool   // it rests on an added game, which the log does not show to have been the seed's at the time
	copycat    string // the operator, if it may only have copied the hash of the player's casino
}

// contradictf adds a failed check, or a doubt if there is a reservation.
func (c *Checks) contradictf(r reservation, id CheckID, basis Basis, format string, args ...any) *Check {
	switch {
	case r.questioned:
		return c.Doubtf(id, format+" That rests on a key that is disputed or not vouched for, so it accuses nobody.", args...)
	case r.unbound:
		c.Doubtf(id, format+" The log does not show that the game had this formula at the time, so that accuses nobody.", args...)
		return new(Check) // the caller's advice is for a failure
	case r.incomplete:
		c.Doubtf(id, format+" The log has not proven that its answer is complete, so that accuses nobody.", args...).Next = askAgain
		return new(Check) // the caller's advice is for a failure
	case r.copycat != "":
		c.Doubtf(id, format+" If %s is your casino, that fails it, but anyone can log a copy of a hash.", append(args, r.copycat)...).
			Advice = Advice{Step: Give, Input: InputOperator}
		return new(Check) // the caller's advice is for a failure
	}
	return c.Failedf(id, basis, format, args...)
}
