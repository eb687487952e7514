package monitor

import (
	"math"
	"slices"

	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// suspect is something that the replay met and that may become a finding. Nothing is judged until
// the replay has caught up, as a later entry may reveal the seed or dispute the key.
//
// There may be millions, so it holds no pointer. Its layout is stored.
type suspect struct {
	Kind  suspicion
	Line  uint8
	Entry uint32 // the one that gave rise to it
	KeyID uint32 // that signed that entry
	Seed  ledger.SeedID
	// Detail is for an unrevealed or reused seed, or a dispute, the Unix millisecond at which its grace period starts, for
	// reversed time the index of the entry before, and for a forbidden entry a place in evidence.Codes.
	Detail int64
}

// byDispute stands in for the Line of an unrevealed seed that is due because a disputed key touched it.
const byDispute = math.MaxUint8

// byMove stands in for the Line of a suspect that rests on a successor's entries: see moved.go.
const byMove = byDispute - 1

type suspicion uint8

// The values are stored.
const (
	mismatch suspicion = iota + 1
	unrevealed
	reused
	unsafeRules
	forbiddenEntry
	unreadableEntry
	timeReversed
	// excused marks a seed that is named in an entry which the replay could not take. That entry may reveal it.
	excused
	neverSealed
	saltChanged
	saltLate
	// shared marks a seed whose hash another operator has committed too.
	shared
	// dispute marks a statement that puts a key in dispute, so that the seeds which it touched fall due.
	dispute
	// answered marks a seed on which another log has answered the suspicion in Detail.
	answered
	unvouched
	// revealed marks the good reveal of a seed that was suspected of having none.
	revealed
)

// isAboutOrder reports whether a suspicion is settled by the order of its seed's own statements.
func (s suspicion) isAboutOrder() bool { return s == neverSealed || s == saltChanged || s == saltLate }

var kinds = [...]evidence.Kind{
	mismatch: evidence.Mismatch, unrevealed: evidence.Unrevealed, reused: evidence.Reused, unsafeRules: evidence.UnsafeRules,
	forbiddenEntry: evidence.ForbiddenEntry, unreadableEntry: evidence.UnreadableEntry, timeReversed: evidence.TimeReversed,
	neverSealed: evidence.NeverSealed, saltChanged: evidence.SaltChanged, saltLate: evidence.SaltLate, unvouched: evidence.Unvouched,
}

// settled stands in for the kind of a suspect that has been judged, until it is removed.
const settled suspicion = 0

// answer is a suspicion of a seed that another log has answered.
type answer struct {
	seed  ledger.SeedID
	kind  suspicion
	entry uint32 // of a wrong reveal, as a chain's are answered one by one
}

func answerTo(kind suspicion, s suspect) answer {
	if kind == mismatch {
		return answer{s.Seed, kind, s.Entry}
	}
	return answer{s.Seed, kind, 0}
}

// isMoot reports whether later entries have already answered a suspicion.
func (m *Monitor) isMoot(s suspect) bool {
	return s.Kind == unrevealed && (!m.owed[s.Seed] || m.excused[s.Seed] || m.answered[answerTo(s.Kind, s)])
}

// add lets a suspect join the next commit.
func (m *Monitor) add(s suspect) {
	m.followDebt(s)
	m.pending.suspects = append(m.pending.suspects, s)
}

// followDebt keeps track of the suspected seeds that lack a reveal, which spares a read of each.
func (m *Monitor) followDebt(s suspect) {
	switch s.Kind {
	case unrevealed:
		m.owed[s.Seed] = true
	case revealed:
		delete(m.owed, s.Seed)
	}
}

// watch takes in stored suspects, and drops the moot ones whenever the list has doubled.
func (m *Monitor) watch(suspects []suspect) {
	for _, s := range suspects {
		switch {
		case s.Kind == revealed:
		case s.Kind == excused:
			m.excused[s.Seed] = true
		case s.Kind == shared:
			m.shared[s.Seed] = true
		case s.Kind == answered:
			m.answered[answerTo(suspicion(s.Detail), s)] = true
		case s.Kind == dispute:
			m.disputes = append(m.disputes, s)
		case !m.isMoot(s):
			m.suspects = append(m.suspects, s)
		}
	}
	if len(suspects) > 0 && len(m.suspects) > 2*m.sweptAt {
		m.suspects = slices.DeleteFunc(m.suspects, m.isMoot)
		m.sweptAt = len(m.suspects)
	}
}
