package ledger

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

// A journal is the effects of a run of entries, at about 20 bytes a statement. Restoring it needs
// no parsing, hashing or signature check, so a large state loads in seconds. It is derived data:
// the entries can always make it again.

const journalVersion = 1

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// AppendJournal adds the effects of the last statements that were logged to a journal. Call it
// after each Apply, with the result's Logged.
func (s *State) AppendJournal(journal []byte, logged int) []byte {
	for i := len(s.unsettled) - logged; i < len(s.unsettled); i++ {
		journal = s.unsettled[i].encode(journal)
	}
	return journal
}

// SealJournal returns a journal as it is stored: with a version, and a checksum that also ties it
// to the state's salt and to its serial number among the state's journals.
func (s *State) SealJournal(journal []byte, serial uint64) []byte {
	sealed := append(append(make([]byte, 0, len(journal)+5), journalVersion), journal...)
	return binary.BigEndian.AppendUint32(sealed, s.checksum(sealed, serial))
}

func (s *State) checksum(body []byte, serial uint64) uint32 {
	sum := crc32.Checksum(binary.BigEndian.AppendUint64(s.salt[:], serial), castagnoli)
	return crc32.Update(sum, castagnoli, body)
}

// Restore performs a sealed journal, which must follow on those already restored. After an error
// the state is of no use.
func (s *State) Restore(sealed []byte, serial uint64) error {
	end := len(sealed) - 4
	if end < 1 || binary.BigEndian.Uint32(sealed[end:]) != s.checksum(sealed[:end], serial) {
		return errors.New("its checksum is wrong")
	}
	if sealed[0] != journalVersion {
		return fmt.Errorf("it has version %d, and this program reads %d", sealed[0], journalVersion)
	}
	for r := (journalReader{rest: sealed[1:end]}); len(r.rest) > 0; {
		var e effect
		e.decode(&r)
		if r.failed || !s.canPerform(&e) {
			return errors.New("it is malformed, or does not follow on the one before")
		}
		s.perform(&e)
	}
	return nil
}

// canPerform checks the references in an effect that was read from a journal.
func (s *State) canPerform(e *effect) bool {
	switch e.kind {
	case admitKey, freezeLog, thawLog:
		return true
	case vouchForKey:
		return s.byName[e.key.Name].key(uint32(e.number)) != nil
	case revokeKey, revokeKeyByLog, restoreKey, disownKey:
		return s.byName[e.key.Name].key(e.key.ID()) != nil
	case publishRules:
		return int(e.operator) < len(s.operators)
	case commitSeed:
		return int(e.operator) < len(s.operators) && int(e.rules) < len(s.operators[e.operator].rules) &&
			e.channel <= s.channels.count && (e.channel == 0 || s.channels.at(e.channel).operator == e.operator)
	case startSeed, revealSeed, revealChainLink, recordMismatch, abandonSeed, recountSeed, salvageSeed, salvageLink, affirmStatement:
		return e.seed != 0 && uint32(e.seed) <= s.seeds.count && (e.kind != revealSeed || e.number <= 1)
	}
	return false
}

func (e *effect) encode(out []byte) []byte {
	number := func(n uint64) { out = binary.AppendUvarint(out, n) }
	text := func(b []byte) {
		number(uint64(len(b)))
		out = append(out, b...)
	}

	out = append(append(out, byte(e.kind), e.line), e.print[:]...)
	number(uint64(e.entry))
	number(e.number)
	switch e.kind {
	case admitKey, revokeKey, revokeKeyByLog, restoreKey, vouchForKey, disownKey:
		text([]byte(e.key.String()))
	case freezeLog, thawLog:
		text([]byte(e.url))
		if e.url != "" {
			text([]byte(e.key.String()))
		}
	case publishRules:
		envelope, _ := json.Marshal(e.envelope) // strings and numbers cannot fail
		number(uint64(e.operator))
		out = append(out, e.hash[:]...)
		text(envelope)
	case commitSeed:
		number(uint64(e.operator))
		number(uint64(e.rules))
		number(uint64(e.channel))
		out = append(out, e.seedKey[:]...)
		if e.channel == 0 {
			out = append(out, e.channelKey[:]...)
		}
	default:
		number(uint64(e.seed))
		if e.kind.isLink() {
			out = append(out, e.hash[:]...)
		}
	}
	return out
}

func (e *effect) decode(r *journalReader) {
	var head [2 + len(e.print)]byte
	r.fill(head[:])
	e.kind, e.line, e.print = effectKind(head[0]), head[1], linePrint(head[2:])
	e.entry, e.number = uint32(r.number()), r.number()
	switch e.kind {
	case admitKey, revokeKey, revokeKeyByLog, restoreKey, vouchForKey, disownKey:
		e.key = r.key()
	case freezeLog, thawLog:
		e.url = string(r.take(r.number()))
		if e.url != "" {
			e.key = r.key()
		}
	case publishRules:
		e.operator, e.envelope = uint32(r.number()), new(derive.Envelope)
		r.fill(e.hash[:])
		if json.Unmarshal(r.take(r.number()), e.envelope) != nil {
			r.failed = true
		}
	case commitSeed:
		e.operator, e.rules, e.channel = uint32(r.number()), uint16(r.number()), uint32(r.number())
		r.fill(e.seedKey[:])
		if e.channel == 0 {
			r.fill(e.channelKey[:])
		}
	default:
		e.seed = SeedID(r.number())
		if e.kind.isLink() {
			r.fill(e.hash[:])
		}
	}
}

type journalReader struct {
	rest   []byte
	failed bool
}

func (r *journalReader) take(size uint64) (taken []byte) {
	if size > uint64(len(r.rest)) {
		r.failed = true
		return nil
	}
	taken, r.rest = r.rest[:size], r.rest[size:]
	return taken
}

func (r *journalReader) key() *api.Key {
	key, err := api.ParseKey(string(r.take(r.number())))
	r.failed = r.failed || err != nil
	return &key
}

func (r *journalReader) fill(into []byte) { copy(into, r.take(uint64(len(into)))) }

func (r *journalReader) number() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.failed = true
		return 0
	}
	r.rest = r.rest[size:]
	return n
}
