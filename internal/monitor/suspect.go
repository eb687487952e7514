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
	Kind     suspicion
	Line     uint8
	Entry    uint32     // the one that gave rise to it
	KeyID    uint32     // that signed that entry
	Operator operatorID // whom it would accuse
	Seed     ledger.SeedID
	// Detail is for a suspicion with a grace period, or a dispute, the Unix millisecond at which that period starts, for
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
	// excused marks a seed that is named in an entry which the replay could not take: see isExcused.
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
	// revealed marks the good reveal of a seed that is owed or shared.
	revealed
	// news marks a statement that may change what has come of other suspects: see topic.
	news
	roundLate
	roundChanged
	roundOutOfOrder
	falseSignature
	signatureMissing
	drawDiscarded
	withheld
	brokenFreeze
)

// isMark reports whether a suspect never becomes a finding, and only bears on others.
func (s suspicion) isMark() bool { return int(s) >= len(kinds) || kinds[s] == "" }

func (s suspicion) hasGrace() bool {
	return s == unrevealed || s == withheld || s == reused || s == signatureMissing
}

// isAboutOrder reports whether a suspicion is settled by the order of its seed's own statements.
func (s suspicion) isAboutOrder() bool { return s == neverSealed || s == saltChanged || s == saltLate }

func (s suspicion) isAboutDraw() bool { return !s.isMark() && kinds[s].IsAboutDraw() }

var kinds = [...]evidence.Kind{
	mismatch: evidence.Mismatch, unrevealed: evidence.Unrevealed, reused: evidence.Reused, unsafeRules: evidence.UnsafeRules,
	forbiddenEntry: evidence.ForbiddenEntry, unreadableEntry: evidence.UnreadableEntry, timeReversed: evidence.TimeReversed,
	neverSealed: evidence.NeverSealed, saltChanged: evidence.SaltChanged, saltLate: evidence.SaltLate, unvouched: evidence.Unvouched,
	roundLate: evidence.RoundLate, roundChanged: evidence.RoundChanged, roundOutOfOrder: evidence.RoundOutOfOrder,
	falseSignature: evidence.FalseSignature, signatureMissing: evidence.SignatureMissing, drawDiscarded: evidence.DrawDiscarded,
	withheld: evidence.Withheld, brokenFreeze: evidence.BrokenFreeze,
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

// debt is what the monitor remembers of a seed that is owed, to spare reading it in every round.
type debt struct {
	// The Unix millisecond at which it first fell due, other than by a dispute or a move, and the entry and key that did that.
	since        int64
	entry, keyID uint32

	committed  uint32 // a Unix second, once the census has read it
	isSkipped  bool   // by the census
	isDisputed bool   // its finding would be
}

// shelved is the suspect of an unrevealed seed whose claim is unfounded so far.
type shelved struct {
	suspect
	weighed uint64 // against so many entries
}

// isMoot reports whether later entries have already answered a suspicion.
func (m *Monitor) isMoot(s suspect) bool {
	_, isOwed := m.owed[s.Seed]
	return s.Kind == unrevealed && (!isOwed || m.isExcused(s) || m.answered[answerTo(s.Kind, s)])
}

// isExcused reports whether a suspicion rests on the lack of a statement that may stand in an entry which
// the replay could not take. That lasts, as a later reveal does not tell of a round or a salt.
func (m *Monitor) isExcused(s suspect) bool {
	isAboutLack := s.Kind.hasGrace() || s.Kind == saltLate || s.Kind == roundLate || s.Kind == drawDiscarded || s.Kind == falseSignature
	return isAboutLack && m.excused[s.Seed]
}

// add lets a suspect join the next commit.
func (m *Monitor) add(s suspect) {
	if s.Kind != unrevealed && !s.Kind.isMark() {
		m.pending.docket = append(m.pending.docket, docketed{suspect: s})
		return
	}
	m.track(s)
	m.pending.suspects = append(m.pending.suspects, s)
}

// shelve keeps a suspect until there is news on it.
func (m *Monitor) shelve(s suspect) {
	if s.Kind == unrevealed {
		m.shelved = append(m.shelved, shelved{s, m.tree.Size()})
	} else {
		m.pending.docket = append(m.pending.docket, docketed{suspect: s, standing: onShelf})
	}
}

// track takes in a mark, or the suspect of an unrevealed seed, be it new or stored.
func (m *Monitor) track(s suspect) {
	switch s.Kind {
	case unrevealed:
		owed := m.owed[s.Seed]
		owed.committed, owed.isDisputed = 0, false
		if s.Line < byMove && (owed.since == 0 || s.Detail < owed.since) {
			owed.since, owed.entry, owed.keyID = s.Detail, s.Entry, s.KeyID
		}
		m.owed[s.Seed] = owed
		m.suspects = append(m.suspects, s)
	case revealed:
		delete(m.owed, s.Seed)
		delete(m.shared, s.Seed)
	case excused:
		m.excused[s.Seed] = true
	case shared:
		m.shared[s.Seed] = true
	case answered:
		m.answered[answerTo(suspicion(s.Detail), s)] = true
	case dispute:
		if uint64(s.Entry) >= m.cursor.Swept {
			m.disputes = append(m.disputes, s)
		}
	case news:
		if uint64(s.Entry) >= m.cursor.Weighed {
			m.news[topic{s.Operator, s.Seed}] = s.Entry
		}
	}
}

// tracked returns the suspects from which track makes again all that still matters.
func (m *Monitor) tracked() []suspect {
	all := slices.Concat(m.disputes, m.suspects)
	for _, s := range m.shelved {
		all = append(all, s.suspect)
	}
	for _, finding := range m.open {
		if finding.Kind == evidence.Unrevealed {
			all = append(all, finding.cause)
		}
	}
	all = slices.DeleteFunc(all, m.isSpent)
	for seed := range m.excused {
		all = append(all, suspect{Kind: excused, Seed: seed})
	}
	for seed := range m.shared {
		all = append(all, suspect{Kind: shared, Seed: seed})
	}
	for a := range m.answered {
		all = append(all, suspect{Kind: answered, Entry: a.entry, Seed: a.seed, Detail: int64(a.kind)})
	}
	for about, entry := range m.news {
		all = append(all, suspect{Kind: news, Entry: entry, Operator: about.operator, Seed: about.seed})
	}
	return all
}

func (m *Monitor) isSpent(s suspect) bool { return s.Kind == settled || m.isMoot(s) }

// sweep drops the moot suspects whenever the list has doubled.
func (m *Monitor) sweep() {
	if len(m.suspects) > 2*m.sweptAt {
		m.suspects = slices.DeleteFunc(m.suspects, m.isSpent)
		m.sweptAt = len(m.suspects)
	}
}
