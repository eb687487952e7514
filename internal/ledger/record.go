package ledger

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/tree/index"
)

// An entry's record is a header and the effects of its new statements, at about 45 bytes each.
// Reading it takes no parsing, hashing or signature check.
//
//	header          time (8), the signer's subject (8), operator (4)
//	any effect      kind (1), line (1), number (8)
//	about a seed    print (7), seed (20); a commit adds channel (20), rules (2); a link adds link (32), revoked links (2)
//	any other       length (2), text: rules or an extension as JSON, or a key and a URL
const (
	headerSize = 20
	commonSize = 10
	seedAt     = commonSize + len(linePrint{})
	seedEnd    = seedAt + len(index.Digest{})

	aheadBit = 1 << 15 // of a commit's rules, which MaxRules leaves free
)

// ErrBadRecord says that an archive holds what no state has written.
var ErrBadRecord = errors.New("the ledger's archive is malformed")

type header struct {
	time     int64  // Unix milliseconds
	signer   uint64 // the subject of its name, or 0 if the entry is left out of the index
	operator uint32
}

func (h header) second() uint32 { return uint32(min(max(h.time/1000, 0), 1<<32-1)) }

func (h header) append(record []byte) []byte {
	record = binary.BigEndian.AppendUint64(record, uint64(h.time))
	record = binary.BigEndian.AppendUint64(record, h.signer)
	return binary.BigEndian.AppendUint32(record, h.operator)
}

func readHeader(record []byte) header {
	return header{int64(binary.BigEndian.Uint64(record)), binary.BigEndian.Uint64(record[8:]), binary.BigEndian.Uint32(record[16:])}
}

func (e *effect) append(record []byte) []byte {
	record = binary.BigEndian.AppendUint64(append(record, byte(e.kind), e.line), e.number)
	if !e.kind.isAboutSeed() {
		text := e.text()
		return append(binary.BigEndian.AppendUint16(record, uint16(len(text))), text...)
	}
	record = append(append(record, e.print[:]...), e.seed[:]...)
	switch e.kind {
	case commitSeed:
		return binary.BigEndian.AppendUint16(append(record, e.channel[:]...), e.rules|uint16(bit(e.ahead))*aheadBit)
	case revealChainLink:
		return binary.BigEndian.AppendUint16(append(record, e.link[:]...), e.revokedLinks)
	}
	return record
}

func (e *effect) text() string {
	switch {
	case e.published != nil:
		text, _ := json.Marshal(e.published) // strings and numbers cannot fail
		return string(text)
	case e.extension != nil:
		text, _ := json.Marshal(e.extension)
		return string(text)
	case e.key != nil:
		return e.key.String() + " " + e.url
	}
	return ""
}

// storedEffect is the bytes of one effect. A search looks at these, and decodes only what it needs.
type storedEffect []byte

func (s storedEffect) kind() effectKind      { return effectKind(s[0]) }
func (s storedEffect) line() int             { return int(s[1]) }
func (s storedEffect) number() uint64        { return binary.BigEndian.Uint64(s[2:]) }
func (s storedEffect) seed() index.Digest    { return index.Digest(s[seedAt:]) }
func (s storedEffect) channel() index.Digest { return index.Digest(s[seedEnd:]) }

func (s storedEffect) isAbout(seed index.Digest) bool {
	return s.kind().isAboutSeed() && s.seed() == seed
}

// cutEffect returns the first of some effects, or nil if it is cut short.
func cutEffect(effects []byte) (first storedEffect, rest []byte) {
	size := seedEnd
	switch kind := effectKind(effects[0]); {
	case kind == commitSeed:
		size += len(index.Digest{}) + 2
	case kind == revealChainLink:
		size += 32 + 2
	case !kind.isAboutSeed() && len(effects) >= commonSize+2:
		size = commonSize + 2 + int(binary.BigEndian.Uint16(effects[commonSize:]))
	}
	if size > len(effects) {
		return nil, nil
	}
	return effects[:size], effects[size:]
}

// readEffects decodes those of a record's effects that keep picks. A nil record has none.
func readEffects(entry uint64, record []byte, keep func(storedEffect) bool) (effects []effect, _ error) {
	if record == nil {
		return nil, nil
	}
	if len(record) < headerSize {
		return nil, ErrBadRecord
	}
	for rest := record[headerSize:]; len(rest) > 0; {
		var stored storedEffect
		stored, rest = cutEffect(rest)
		if stored == nil {
			return nil, ErrBadRecord
		}
		if !keep(stored) {
			continue
		}
		e, ok := stored.decode(entry, readHeader(record))
		if !ok {
			return nil, ErrBadRecord
		}
		effects = append(effects, e)
	}
	return effects, nil
}

func (s storedEffect) decode(entry uint64, h header) (e effect, ok bool) {
	e = effect{kind: s.kind(), event: event{entry: uint32(entry), line: s[1]}, number: s.number(), operator: h.operator, second: h.second()}
	if !e.kind.isAboutSeed() {
		return e, e.readText(s[commonSize+2:])
	}
	e.print, e.seed = linePrint(s[commonSize:]), s.seed()
	switch last := binary.BigEndian.Uint16(s[len(s)-2:]); e.kind {
	case commitSeed:
		e.channel, e.rules, e.ahead = s.channel(), last&^aheadBit, last&aheadBit != 0
	case revealChainLink:
		e.link, e.revokedLinks = [32]byte(s[seedEnd:]), last
	}
	return e, true
}

func (e *effect) readText(text []byte) bool {
	switch {
	case e.kind == publishRules:
		e.published = new(Rules)
		return json.Unmarshal(text, e.published) == nil
	case e.kind == extendRules:
		e.extension = new(extension)
		return json.Unmarshal(text, e.extension) == nil
	case len(text) == 0:
		return e.kind == freezeLog || e.kind == thawLog
	}
	vkey, url, _ := strings.Cut(string(text), " ")
	key, err := api.ParseKey(vkey)
	e.key, e.url = &key, url
	return err == nil
}

// AppendPairs adds the pairs that an entry gives the index, from its record. Some may repeat.
func AppendPairs(pairs []index.Pair, entry uint64, record []byte) ([]index.Pair, error) {
	others, err := readEffects(entry, record, func(s storedEffect) bool {
		switch kind := s.kind(); {
		case !kind.isAboutSeed():
			return true
		case kind == revealChainLink:
			pairs = append(pairs, s.seed().Key().Links().At(entry))
		case kind == commitSeed:
			pairs = append(pairs, s.seed().Key().At(entry), s.channel().Seq(s.number()).At(entry))
		default:
			pairs = append(pairs, s.seed().Key().At(entry))
		}
		return false
	})
	if err != nil || record == nil {
		return nil, err
	}
	for _, e := range others {
		switch e.kind {
		case publishRules:
			pairs = append(pairs, index.Rules(e.published.ID).At(entry))
		case extendRules:
			pairs = append(pairs, index.Name(e.extension.Operator).At(entry))
		case freezeLog, thawLog:
			pairs = append(pairs, index.Name(api.Registrar).At(entry))
		default:
			pairs = append(pairs, index.Name(e.key.Name).At(entry))
		}
	}
	if signer := readHeader(record).signer; signer != 0 {
		pairs = append(pairs, index.Key{Subject: signer}.At(entry))
	}
	return pairs, nil
}
