package evidence

import (
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/tree/index"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// UsualGrace is how long an honest operator may take over a reveal that is due. Anyone can prove that
// a reveal was missing for a moment, so only a longer delay is called wrongdoing.
const UsualGrace = time.Hour

// lacking says what keeps a file from proving that it leaves nothing out.
func (e *examination) lacking() string {
	entries := e.bundle.Entries
	switch complete := e.excerpt.Completeness(); {
	case e.Later != nil:
		return "it takes two logs together"
	case complete.Level == trust.Postdated:
		return "the log has dated it in the future, by your clock"
	case !complete.IsProven():
		return "it holds no proof from the log's index"
	case entries[len(entries)-1].Index > complete.Entries:
		return "its proof from the log's index ends before its last entry"
	case e.isUnwitnessed:
		return "its checkpoint lacks the cosignatures that your policy demands"
	}
	return ""
}

// asOf returns the signed time up to which the file leaves nothing out. It is zero if there is none.
func (e *examination) asOf() time.Time {
	if e.excerpt == nil || e.lacking() != "" {
		return time.Time{}
	}
	return e.excerpt.Completeness().AsOf
}

// absent records that the claim holds only if the file leaves out no entry on its seeds and keys,
// and reports whether that is proven. The excerpt has refused a proof that does not hold.
func (e *examination) absent(what string) bool {
	if why := e.lacking(); why != "" {
		e.unproven("The file cannot prove that %s: %s. Anyone could make one like it by leaving an entry out.", what, why)
		return false
	}
	e.checks.Provenf(verify.CheckComplete, "The log's index proves that %s, as of %s.", what, words.When(e.asOf()))
	return true
}

// lookUp replays the seeds with those hashes, of one operator or, with "", of all. It notes the
// questions that the excerpt thereby holds a proof to.
func (e *examination) lookUp(operator string, hashes ...api.Hash) (map[api.Hash][]*trust.Seed, error) {
	found, err := e.excerpt.Seeds(operator, hashes, nil)
	for _, hash := range hashes {
		if operator == "" {
			e.questions = append(e.questions, trust.AboutHash("", hash))
		}
		for _, seed := range found[hash] {
			e.questions = append(e.questions, aboutSeed(seed.History), trust.AboutName(seed.Operator))
		}
	}
	return found, err
}

func aboutSeed(seed *ledger.History) trust.Question {
	var first, last uint64
	if seed.FirstLink != nil {
		first, last = seed.FirstLink.Entry, seed.Reveal.Entry
	}
	return func(r *index.Reader) ([]uint64, error) {
		return r.Seed(index.Seed(seed.Operator, seed.Hash).Key(), first, last)
	}
}

// lookUpRetirers demands the whole past of the later seeds that retire one. Without it, a retry of
// a thief's statement would pass for the operator's own.
func (e *examination) lookUpRetirers(retirement *ledger.Retirement) error {
	if e.Format == FormatV1 && e.bundle.Index == nil {
		return nil // it holds only a part of their past, and proves no absence
	}
	var hashes []api.Hash
	for _, id := range retirement.Seeds {
		at := id.Commit()
		hashes = append(hashes, e.excerpt.Entry(at.Entry).Statements[at.Line].Hash)
	}
	_, err := e.lookUp(e.Operator, hashes...)
	return err
}

// absentElsewhere records that another log of the policy may answer the claim. A reveal can move
// only to a newer log, and an earlier statement may be in any.
func (e *examination) absentElsewhere(what string, olderToo bool) {
	for i := range e.strict.Logs { // the newest comes first
		if origin := e.strict.Logs[i].Key.Name; origin != e.Log {
			e.unproven("Your policy also lists the log %s, which may hold %s.", origin, what)
			return
		} else if !olderToo {
			return
		}
	}
}

// unrevealedElsewhere is absentElsewhere for a reveal, which a freeze also sends to another log.
func (e *examination) unrevealedElsewhere(seed *trust.Seed) {
	if seed.Frozen.IsZero() {
		e.absentElsewhere("the reveal", false)
	} else {
		e.unproven("The log was frozen on %s, so the reveal may be in its successor.", words.When(seed.Frozen))
	}
}

// OpenTime returns for how long between two moments a log was not frozen.
func OpenTime(freezes ledger.Freezes, timeOf func(entry uint64) time.Time, from, to time.Time) time.Duration {
	open := to.Sub(from)
	for _, span := range freezes.Spans {
		frozen, thawed := timeOf(span.From), to
		if frozen.Before(from) {
			frozen = from
		}
		if span.To != ledger.Everything && timeOf(span.To).Before(to) {
			thawed = timeOf(span.To)
		}
		open -= max(thawed.Sub(frozen), 0)
	}
	return open
}

// late notes for how long a reveal was missing while the log could take it, and words that.
func (e *examination) late(from, to time.Time) (string, error) {
	freezes, err := e.excerpt.Freezes()
	if err != nil {
		return "", err
	}
	e.delay = new(OpenTime(freezes, e.timeOf, from, to))
	return words.Span(int64(max(*e.delay, 0) / time.Second)), nil
}

// leniency ends the summary of a delay that an honest operator may have.
func (e *examination) leniency(what string) string {
	e.isBlameless = *e.delay < UsualGrace
	if e.isBlameless {
		return " An honest " + what + " may take up to an hour."
	}
	return ""
}

func (e *examination) timeOf(entry uint64) time.Time { return e.excerpt.Entry(entry).Time }
