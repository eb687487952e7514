package ledger

import (
	"cmp"
	"encoding/binary"

	"github.com/seedlog/seedlog/internal/tree/index"
)

// A snapshot spares a start from reading every record, and from finding each open seed anew. It has
// the size, the entries that made the registry, each operator's count of seeds, and the channels and
// seeds that are in memory. Each list starts with its length. A seed with extras is left to the archive.
const (
	digestSize        = len(index.Digest{})
	eventSize         = 5 + len(linePrint{})
	storedChannelSize = digestSize + 24
	storedSeedSize    = 2*digestSize + 15 + 3*eventSize
)

// SnapshotSize returns how many bytes a snapshot would take at most.
func (s *State) SnapshotSize() int {
	return 8*(5+len(s.changedIn)+len(s.operators)) + s.channels.count*storedChannelSize + s.seeds.count*storedSeedSize
}

// AppendSnapshot adds a snapshot of the state, all of which must be settled.
func (s *State) AppendSnapshot(out []byte) []byte {
	be := binary.BigEndian
	out = be.AppendUint64(be.AppendUint64(out, s.size), uint64(len(s.changedIn)))
	for _, entry := range s.changedIn {
		out = be.AppendUint64(out, entry)
	}
	out = be.AppendUint64(out, uint64(len(s.operators)))
	for _, op := range s.operators {
		out = be.AppendUint64(out, op.seeds.Load())
	}
	out = be.AppendUint64(out, uint64(s.channels.count))
	for digest, c := range s.channels.all() {
		out = be.AppendUint64(be.AppendUint64(append(out, digest[:]...), uint64(c.last)), uint64(c.beforeLast))
		out = be.AppendUint16(be.AppendUint16(be.AppendUint32(out, c.next), c.rules), c.unretired)
	}
	out = be.AppendUint64(out, uint64(s.seeds.count-s.extras.count))
	for digest, u := range s.seeds.all() {
		if u.flags&hasExtra != 0 {
			continue
		}
		out = append(append(out, digest[:]...), u.channel[:]...)
		out = be.AppendUint32(be.AppendUint32(be.AppendUint32(out, u.operator), u.seq), u.committed)
		out = append(be.AppendUint16(out, u.rules), byte(u.flags))
		for _, e := range [...]event{u.commit, u.start, u.reveal} {
			out = append(append(be.AppendUint32(out, e.entry), e.line), e.print[:]...)
		}
	}
	return out
}

// LoadSnapshot brings a new state to a snapshot's size. After an error the state is of no use.
func (s *State) LoadSnapshot(snapshot []byte) error {
	if len(snapshot) < 8 {
		return ErrBadRecord
	}
	be := binary.BigEndian
	s.size, snapshot = be.Uint64(snapshot), snapshot[8:]
	lists := []struct {
		itemSize int
		load     func(place int, item []byte) bool
	}{
		{8, func(_ int, item []byte) bool { return s.loadRegistry(be.Uint64(item)) }},
		{8, func(place int, item []byte) bool {
			if place < len(s.operators) {
				s.operators[place].seeds.Store(be.Uint64(item))
			}
			return place < len(s.operators)
		}},
		{storedChannelSize, s.loadChannel},
		{storedSeedSize, s.loadSeed},
	}
	for _, list := range lists {
		if len(snapshot) < 8 || be.Uint64(snapshot) > uint64((len(snapshot)-8)/list.itemSize) {
			return ErrBadRecord
		}
		count := int(be.Uint64(snapshot))
		for place := range count {
			if !list.load(place, snapshot[8+place*list.itemSize:]) {
				return cmp.Or(s.err, ErrBadRecord)
			}
		}
		snapshot = snapshot[8+count*list.itemSize:]
	}
	s.showSettled()
	return nil
}

func (s *State) loadRegistry(entry uint64) bool {
	for _, e := range s.effectsOf(entry, func(e storedEffect) bool { return !e.kind().isAboutSeed() }) {
		if !s.canPerform(&e) {
			return false
		}
		s.perform(&e)
	}
	return s.err == nil
}

func (s *State) loadChannel(_ int, item []byte) bool {
	be, fields := binary.BigEndian, item[digestSize:]
	s.channels.put(index.Digest(item), channel{
		last: SeedID(be.Uint64(fields)), beforeLast: SeedID(be.Uint64(fields[8:])), next: be.Uint32(fields[16:]), rules: be.Uint16(fields[20:]),
		unretired: be.Uint16(fields[22:]),
	})
	return true
}

func (s *State) loadSeed(_ int, item []byte) bool {
	be, fields := binary.BigEndian, item[2*digestSize:]
	eventAt := func(i int) event {
		stored := fields[15+i*eventSize:]
		return event{be.Uint32(stored), stored[4], linePrint(stored[5:])}
	}
	u := usual{
		channel: index.Digest(item[digestSize:]), operator: be.Uint32(fields), seq: be.Uint32(fields[4:]), committed: be.Uint32(fields[8:]),
		rules: be.Uint16(fields[12:]), flags: flags(fields[14]), commit: eventAt(0), start: eventAt(1), reveal: eventAt(2),
	}
	s.seeds.put(index.Digest(item), u)
	return u.flags&hasExtra == 0 && s.hasRules(u.operator, u.rules)
}
