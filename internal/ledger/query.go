package ledger

import (
	"cmp"
	"maps"
	"slices"

	"github.com/seedlog/seedlog/internal/tree/index"
)

// Phase is where a seed stands in its life.
type Phase string

// The phases of a seed.
const (
	Next      Phase = "next"      // committed, and not yet known to be in play
	Active    Phase = "active"    // in play; a chain stays so while its links are revealed
	Revealed  Phase = "revealed"  // opened by a reveal
	Retired   Phase = "retired"   // left behind by its channel, and not revealed
	Abandoned Phase = "abandoned" // declared lost or unused, and not revealed
)

// Seed says where a seed's statements are.
type Seed struct {
	ID       SeedID
	Key      index.Key // under which the index has it
	Operator string
	Seq      uint64
	Rules    Rules
	Phase    Phase

	// Skipped marks a seed that was passed over: it has no start, and it served no bets, was
	// declared unused, or was left behind for a seed that has a start.
	Skipped bool
	Round   uint64 // the first that any key has named, or 0

	Commit     Position
	Rounds     []Position
	Starts     []Position
	Reveal     *Position  // a pair's first good one, or a chain's last
	Recounts   []Position // a pair's later good reveals
	FirstLink  *Position  // a chain's first good reveal
	Mismatches []Position
	Abandon    *Position
	Affirms    []Position
}

// Seed describes a seed. It is false if the view's entries do not commit it.
func (v *View) Seed(id SeedID) (Seed, bool) {
	s, committed := v.byID(id)
	if !committed {
		return Seed{}, false
	}
	described := v.describe(&s)
	described.Phase = v.phase(&s)
	described.Skipped = v.isSkipped(&s, described.Phase)
	return described, true
}

// Locate is Seed without Phase and Skipped, for which other seeds may have to be read. It is zero if the seed is not committed.
func (v *View) Locate(id SeedID) Seed {
	s, committed := v.byID(id)
	if !committed {
		return Seed{}
	}
	return v.describe(&s)
}

// describe leaves out what depends on other seeds.
func (v *View) describe(s *seed) Seed {
	all := func(events []event) (positions []Position) {
		for _, e := range events {
			positions = append(positions, e.position())
		}
		return positions
	}
	ifAny := func(e event) *Position {
		if !e.exists() {
			return nil
		}
		return new(e.position())
	}
	return Seed{
		ID: s.id(), Key: s.digest.Key(), Operator: v.operators[s.operator].name, Seq: uint64(s.seq), Rules: v.rulesOf(s),
		Round: s.firstRound(), Rounds: all(appendEvents(nil, s.rounds)),
		Commit: s.commit.position(), Starts: all(s.allStarts()), Reveal: ifAny(cmp.Or(s.reveal, s.lastLink.event)),
		Recounts: all(appendEvents(nil, s.recounts)), FirstLink: ifAny(s.firstLink.event), Mismatches: all(appendEvents(nil, s.mismatches)),
		Abandon: ifAny(s.abandon.event), Affirms: all(appendEvents(nil, s.affirms)),
	}
}

func (v *View) phase(s *seed) Phase {
	switch {
	case s.is(hasReveal), s.isRevealed() && v.isRetired(s):
		return Revealed
	case s.abandon.exists():
		return Abandoned
	case v.isRetired(s):
		return Retired
	case s.is(hasStart) || v.followsUnstarted(s):
		return Active
	}
	return Next
}

func (v *View) isRetired(s *seed) bool {
	c := v.channel(s.channel)
	return s.seq < c.front()
}

// followsUnstarted recognises play on a channel that logs no starts: the seed before has been
// revealed without one.
func (v *View) followsUnstarted(s *seed) bool {
	if s.seq == 0 {
		return false
	}
	before, _ := v.seedAt(s.channel, uint64(s.seq)-1)
	return !before.is(hasStart) && len(before.liveReveals()) > 0 && !before.servedNoBets()
}

func (v *View) isSkipped(s *seed, phase Phase) bool {
	if phase != Retired || s.is(hasStart) {
		return s.isSkipped()
	}
	played := v.lastPlayedAfter(s)
	return played.is(hasStart)
}

// lastPlayedAfter returns the last of a seed's successors that was played, or an empty seed.
func (v *View) lastPlayedAfter(s *seed) seed {
	for _, seq := range slices.Backward(v.successors(s)) {
		if later, _ := v.seedAt(s.channel, seq); later.is(wasPlayed) {
			return later
		}
	}
	return seed{extra: &noExtra}
}

// RevealedIn returns the entry of a pair's first good reveal or of a chain's last link, or 0.
func (v *View) RevealedIn(id SeedID) uint64 {
	s, _ := v.byID(id)
	return uint64(cmp.Or(s.reveal.entry, s.lastLink.entry))
}

// LacksReveal reports whether a seed has no good reveal, or is a chain that was abandoned as lost after
// its last link. It does not say whether a reveal is due.
func (v *View) LacksReveal(id SeedID) bool {
	s, committed := v.byID(id)
	isLostSinceLink := s.abandon.number == 0 && s.lastLink.position().Before(s.abandon.position())
	return committed && !s.is(hasReveal) && (!s.isRevealed() || isLostSinceLink)
}

// OpenSeeds returns the pairs that are not revealed, and all chains, in no order. It reads every entry's record.
func (v *View) OpenSeeds() []SeedID {
	open := map[index.Digest]SeedID{}
	isWanted := func(e storedEffect) bool {
		return e.kind() == commitSeed || e.kind() == revealSeed || e.kind() == salvageSeed
	}
	for entry := uint64(0); entry < v.size && v.err == nil; entry++ {
		for _, e := range v.effectsOf(entry, isWanted) {
			if e.kind == commitSeed {
				open[e.seed] = e.position().SeedID()
			} else {
				delete(open, e.seed)
			}
		}
	}
	return slices.Collect(maps.Values(open))
}

// AppendProofEntries adds the indexes of all that a verifier needs for a seed: its statements, its
// rules and the added ones, the keys behind them and, while the seed is open, the seeds that decide its phase. Indexes
// may repeat.
func (v *View) AppendProofEntries(indexes []uint64, id SeedID) []uint64 {
	return v.AppendProofOf(indexes, new(v.Locate(id)))
}

// AppendProofOf is AppendProofEntries for a seed that the view has described.
func (v *View) AppendProofOf(indexes []uint64, described *Seed) []uint64 {
	if described.ID == 0 {
		return indexes
	}
	indexes = v.AppendKeyEntries(described.AppendEntries(indexes), described.Operator, v.Size())
	indexes = v.AppendExtensionEntries(indexes, described)
	s, _ := v.byID(described.ID)
	if s.is(hasReveal) {
		return indexes
	}
	seq := uint64(s.seq)
	played := v.lastPlayedAfter(&s)
	for _, other := range []uint64{max(seq, 1) - 1, seq + 1, seq + 2, max(seq, uint64(played.seq)), v.retiredBy(&s)} {
		if neighbour, committed := v.seedAt(s.channel, other); committed && other != seq {
			indexes = v.describe(&neighbour).appendPhaseEntries(indexes)
		}
	}
	return indexes
}

// retiredBy returns the sequence number of a seed that shows another to be retired, or that one's own if it is not.
func (v *View) retiredBy(s *seed) uint64 {
	if v.isRetired(s) {
		for _, seq := range v.successors(s) {
			if later, _ := v.seedAt(s.channel, seq); later.retiresBelow() > s.seq {
				return seq
			}
		}
	}
	return uint64(s.seq)
}

// AppendEntries adds the indexes of the entries that hold the seed's statements and its rules.
func (s *Seed) AppendEntries(indexes []uint64) []uint64 {
	indexes = append(indexes, s.Rules.Published.Entry, s.Commit.Entry)
	for _, at := range slices.Concat(s.Rounds, s.Starts, s.Recounts, s.Mismatches, s.Affirms) {
		indexes = append(indexes, at.Entry)
	}
	for _, at := range []*Position{s.FirstLink, s.Reveal, s.Abandon} {
		if at != nil {
			indexes = append(indexes, at.Entry)
		}
	}
	return indexes
}

// appendPhaseEntries is AppendEntries for a seed that matters only to the phase of another.
func (s Seed) appendPhaseEntries(indexes []uint64) []uint64 {
	s.Starts = s.Starts[:min(1, len(s.Starts))]
	s.Rounds, s.Mismatches, s.FirstLink, s.Affirms = nil, nil, nil, nil
	return s.AppendEntries(indexes)
}

// Links returns the entries of a chain's first and last link, as index.Reader.Seed takes them.
func (s *Seed) Links() (first, last uint64) {
	if s.FirstLink == nil {
		return 0, 0
	}
	return s.FirstLink.Entry, s.Reveal.Entry
}
