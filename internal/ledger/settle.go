package ledger

import (
	"time"
)

// taken is an entry that is applied, and not yet settled.
type taken struct {
	index uint64
	header
	firstChange    int
	registryBefore registry
}

// settled is what views start from.
type settled struct {
	registry
	size uint64
}

// Pass notes an entry that the ledger cannot take, so that the next may follow. It gives the index nothing.
func (s *State) Pass(index uint64, at time.Time) { s.begin(index, header{time: at.UnixMilli()}) }

func (s *State) begin(index uint64, h header) {
	s.unsettled = append(s.unsettled, taken{index, h, len(s.changes), s.share()})
}

// Rollback takes back every entry since the last Settle.
func (s *State) Rollback() {
	for len(s.unsettled) > 0 {
		s.revertEntry()
	}
	s.Settle()
}

func (s *State) revertEntry() {
	last := s.unsettled[len(s.unsettled)-1]
	for i := len(s.changes) - 1; i >= last.firstChange; i-- {
		if s.changes[i].kind.isAboutSeed() {
			s.revert(&s.changes[i])
		}
	}
	s.registry, s.changes, s.unsettled = last.registryBefore, s.changes[:last.firstChange], s.unsettled[:len(s.unsettled)-1]
}

// Settle makes the applied entries final: the archive gets them, and views can see them.
func (s *State) Settle() {
	for i, entry := range s.unsettled {
		changes := s.changes[entry.firstChange:]
		if i+1 < len(s.unsettled) {
			changes = s.changes[entry.firstChange:s.unsettled[i+1].firstChange]
		}
		const usualEffectSize = 48
		record := entry.append(make([]byte, 0, headerSize+usualEffectSize*len(changes)))
		for j := range changes {
			record = changes[j].append(record)
			s.count(&changes[j].effect)
		}
		s.pairs, _ = AppendPairs(s.pairs[:0], entry.index, record) // it can read what was just written
		s.archive.Add(entry.index, record, s.pairs)
		s.size = entry.index + 1
	}
	s.unsettled, s.changes = s.unsettled[:0], s.changes[:0]
	s.showSettled()
}

func (s *State) count(e *effect) {
	if e.kind == commitSeed {
		s.operators[e.operator].seeds.Add(1)
	}
}

func (s *State) showSettled() {
	if !s.partial {
		s.sweep()
	}
	s.settled.Store(&settled{s.share(), s.size})
}

// Restore takes the next entry from the record that the archive has of it. After an error the
// state is of no use.
func (s *State) Restore(entry uint64, record []byte) error {
	effects, err := readEffects(entry, record, func(storedEffect) bool { return true })
	for i := 0; i < len(effects) && !s.failed(err); i++ {
		err = s.restoreEffect(&effects[i])
	}
	if s.failed(err) {
		return s.err
	}
	s.size = entry + 1
	s.showSettled()
	return nil
}

func (s *State) restoreEffect(e *effect) error {
	switch {
	case !s.canPerform(e):
		return ErrBadRecord
	case !e.kind.isAboutSeed():
		s.perform(e)
	case e.kind == commitSeed:
		var before channel
		if e.number > 0 {
			before = s.channel(e.channel)
		}
		s.performOnSeed(e, new(seed), before)
		s.count(e)
	default:
		known, committed := s.seed(e.seed)
		if !committed {
			return ErrBadRecord
		}
		s.performOnSeed(e, &known, s.channel(known.channel))
	}
	return nil
}
