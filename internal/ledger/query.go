package ledger

import (
	"math"
	"slices"

	"github.com/seedlog/seedlog/api"
)

// Everything stands for a log's size when a query should leave no entry out.
const Everything = math.MaxUint64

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
	Operator string
	Seq      uint64
	Rules    Rules
	Phase    Phase
	// Skipped marks a seed that was passed over: it has no start, and it served no bets, was
	// declared unused, or was left behind for a seed that has a start.
	Skipped bool

	Commit     Position
	Starts     []Position
	Reveal     *Position  // a pair's first good one, or a chain's last
	Recounts   []Position // a pair's later good reveals
	FirstLink  *Position  // a chain's first good reveal
	Mismatches []Position
	Abandon    *Position
	Affirms    []Position

	// Newer is set when statements were left out for lying beyond the size that was asked for.
	Newer bool
}

// Find returns the seeds with that hash, one for each operator that committed it, in the log's order.
func (s *State) Find(hash api.Hash) (ids []SeedID) {
	key := s.seedPrint(hash)
	for id := s.seeds.first(key); id != 0; id = s.seeds.next(id, key) {
		ids = append(ids, SeedID(id))
	}
	slices.Reverse(ids)
	return ids
}

// Seed describes a seed from the log's first size entries. It is false if they do not commit it.
// Whether the seed is retired or skipped is judged from all entries.
func (s *State) Seed(id SeedID, size uint64) (Seed, bool) {
	record, more := s.seed(id), s.extraOf(id)
	op := s.owner(record)
	view := Seed{ID: id, Operator: op.name, Seq: uint64(record.seq), Rules: op.rules[record.rules], Commit: record.commit.position()}
	visible := func(events ...numbered) (positions []Position) {
		for _, e := range events {
			if uint64(e.entry) >= size {
				view.Newer = true
				break
			}
			positions = append(positions, e.position())
		}
		return positions
	}
	last := func(events ...numbered) *Position {
		for _, e := range slices.Backward(events) {
			if at := visible(e); at != nil {
				return &at[0]
			}
		}
		return nil
	}
	if record.flags&hasStart != 0 {
		view.Starts = visible(numbered{event: record.start})
	}
	view.Starts = append(view.Starts, visible(more.starts...)...)
	view.Reveal, view.Mismatches, view.Abandon = last(more.links...), visible(more.mismatches...), last(more.abandons...)
	if record.flags&hasReveal != 0 {
		view.Reveal = last(numbered{event: record.reveal})
	}
	view.Recounts, view.Affirms = visible(more.recounts...), visible(more.affirms...)
	if len(more.links) > 0 {
		view.FirstLink = last(more.links[0])
	}
	s.setPhase(&view, record, more)
	return view, view.Commit.Entry < size
}

func (s *State) setPhase(view *Seed, record *seed, more *extra) {
	isRetired := record.seq < s.channels.at(record.channel).unretired()
	switch {
	case view.Reveal != nil && (record.flags&hasReveal != 0 || isRetired):
		view.Phase = Revealed
	case view.Abandon != nil:
		view.Phase = Abandoned
	case isRetired:
		view.Phase = Retired
	case len(view.Starts) > 0 || s.followsUnstarted(record):
		view.Phase = Active
	default:
		view.Phase = Next
	}
	if len(view.Starts) > 0 {
		return
	}
	switch view.Phase {
	case Revealed:
		view.Skipped = s.servedNoBets(view.ID)
	case Abandoned:
		view.Skipped = more.abandons[0].number == 1
	case Retired:
		if played := s.channels.at(record.channel).played; played > record.seq {
			view.Skipped = s.isStarted(s.seedAt(record.channel, played))
		}
	}
}

// followsUnstarted recognises play on a channel that logs no starts: the seed before has been
// revealed without one.
func (s *State) followsUnstarted(record *seed) bool {
	before := record.previous
	return before != 0 && !s.isStarted(before) && len(s.liveReveals(before)) > 0 && !s.servedNoBets(before)
}

// AppendProofEntries adds the indexes of all that a verifier needs for a seed, from the log's first
// size entries: its statements, its rules, the keys behind them and, while the seed is open, the
// seeds that decide its phase. Indexes may repeat. Newer is as in Seed.
func (s *State) AppendProofEntries(indexes []uint64, id SeedID, size uint64) (_ []uint64, newer bool) {
	view, committed := s.Seed(id, size)
	if !committed {
		return indexes, true
	}
	indexes = s.AppendKeyEntries(view.AppendEntries(indexes), view.Operator, size)
	if record := s.seed(id); view.Reveal == nil || record.flags&hasReveal == 0 {
		played := max(record.seq, s.channels.at(record.channel).played)
		for _, seq := range []uint32{max(record.seq, 1) - 1, record.seq + 1, min(record.seq, maxCount-1) + 2, played} {
			if other := s.seedAt(record.channel, seq); other != 0 && other != id {
				if neighbour, committed := s.Seed(other, size); committed {
					indexes = neighbour.appendPhaseEntries(indexes)
				}
			}
		}
	}
	return indexes, view.Newer
}

// Channel returns up to limit seeds of a channel from a sequence number on, and the number that
// the channel's next commit must have.
func (s *State) Channel(operator string, id api.Hash, from uint64, limit int) (ids []SeedID, next uint64) {
	channelID := s.channels.first(s.channelPrint(operator, id))
	if channelID == 0 {
		return nil, 0
	}
	next = uint64(s.channels.at(channelID).next)
	if from >= next || limit <= 0 {
		return nil, next
	}
	last := from + min(uint64(limit), next-from) - 1
	for at := s.seedAt(channelID, uint32(last)); at != 0 && uint64(s.seed(at).seq) >= from; at = s.seed(at).previous {
		ids = append(ids, at)
	}
	slices.Reverse(ids)
	return ids, next
}

// Operator is a name that the registrar has admitted. The registrar is one too.
type Operator struct {
	Name  string
	Keys  []Key
	Rules []Rules
	Seeds uint64
}

// Operator describes the operator of that name.
func (s *State) Operator(name string) (Operator, bool) {
	op := s.byName[name]
	if op == nil {
		return Operator{}, false
	}
	return Operator{op.name, slices.Clone(op.keys), slices.Clone(op.rules), op.seeds}, true
}

// EntriesOf returns the indexes of up to limit entries about the operator's seeds that lie below
// an index, the newest first.
func (s *State) EntriesOf(name string, below uint64, limit int) (indexes []uint64) {
	if op := s.byName[name]; op != nil {
		end, _ := slices.BinarySearch(op.entries, uint32(min(below, math.MaxUint32)))
		for _, index := range slices.Backward(op.entries[max(0, end-limit):end]) {
			indexes = append(indexes, uint64(index))
		}
	}
	return indexes
}

// Names returns the names of all operators, in the order of their admission.
func (s *State) Names() []string {
	names := make([]string, len(s.operators))
	for i, op := range s.operators {
		names[i] = op.name
	}
	return names
}

// AppendKeyEntries adds the indexes, below size, of the entries about the keys of a name and of the
// registrar, and of the log's freezes and thaws.
func (s *State) AppendKeyEntries(indexes []uint64, name string, size uint64) []uint64 {
	add := func(at Position) {
		if at.Entry < size {
			indexes = append(indexes, at.Entry)
		}
	}
	for _, op := range []*operator{s.byName[api.Registrar], s.byName[name]} {
		if op == nil {
			continue
		}
		for i := range op.keys {
			op.keys[i].eachStatement(add)
		}
	}
	for _, n := range s.notices {
		add(n.at)
	}
	return indexes
}

// FindRules returns where a rules document was first published.
func (s *State) FindRules(id api.Hash) (Position, bool) {
	at, found := s.firstUse[id]
	return at, found
}

// SeedCount returns the number of commitments, which is also the newest SeedID.
func (s *State) SeedCount() uint64 { return uint64(s.seeds.count) }

// AppendEntries adds the indexes of the entries that hold the seed's statements and its rules.
func (v *Seed) AppendEntries(indexes []uint64) []uint64 {
	indexes = append(indexes, v.Rules.Published.Entry, v.Commit.Entry)
	for _, at := range slices.Concat(v.Starts, v.Recounts, v.Mismatches, v.Affirms) {
		indexes = append(indexes, at.Entry)
	}
	for _, at := range []*Position{v.FirstLink, v.Reveal, v.Abandon} {
		if at != nil {
			indexes = append(indexes, at.Entry)
		}
	}
	return indexes
}

// appendPhaseEntries is AppendEntries for a seed that matters only to the phase of another.
func (v *Seed) appendPhaseEntries(indexes []uint64) []uint64 {
	brief := *v
	brief.Starts = v.Starts[:min(1, len(v.Starts))]
	brief.Mismatches, brief.FirstLink, brief.Affirms = nil, nil, nil
	return brief.AppendEntries(indexes)
}

// OwnerOf returns the name of the operator that committed a seed.
func (s *State) OwnerOf(id SeedID) string { return s.owner(s.seed(id)).name }
