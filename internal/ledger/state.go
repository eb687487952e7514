// Package ledger is the life cycle of operators, channels and seeds: the one state machine that
// the log runs to admit entries, that monitors run to check the log, and that verifiers run on
// the entries of a look-up. It does no I/O and reads no clock.
//
// The state holds no statement, only where each one is and a fingerprint of it, in records
// without pointers. It decides on any statement from memory, at about 30 bytes a statement.
// Submitters choose what gets fingerprinted, so fingerprints are keyed with a secret salt.
package ledger

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"sync"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

// Limits of the protocol. They bound the size of a look-up's answer and the work of a replay.
const (
	MaxStarts       = 256            // for one seed, without those that a dispute puts in doubt
	MaxStartsInAll  = 3 * MaxStarts  // for one seed, with them: in the largest entries, that is 48 MiB
	MaxRevokedLinks = 512            // of one chain, under revoked keys: about twice what the longest needs
	MaxMismatches   = 3              // for one seed
	MaxChainStep    = 1_000_000      // links from one reveal of a chain to the next
	MaxChainLength  = 1 << 28        // links
	MaxRules        = 4096           // documents of one operator
	MaxKeys         = 256            // of one name, without those that the log has revoked
	MaxVouches      = 32             // by one key
	MaxRevocations  = 8              // of one key by the registrar, without those that the log has taken back
	MaxAffirms      = 64             // for one seed, without those that a dispute puts in doubt
	MaxAffirmsInAll = 3 * MaxAffirms // for one seed, with them
	MaxFreezes      = 256            // freezes and thaws of one log
	chainSlipMargin = 1024           // how far past its stated position a link is still recognised
	maxCount        = math.MaxUint32 - 1
)

// Salt keys the fingerprints of one state. Whoever knows it can make them collide.
type Salt [16]byte

// SeedID numbers the seeds of a state from 1, in the order of their commits.
type SeedID uint32

// Position is the place of a statement in the log.
type Position struct {
	Entry uint64
	Line  int // from 0
}

// Before reports whether p comes earlier in the log.
func (p Position) Before(other Position) bool { return p.compare(other) < 0 }

func (p Position) compare(other Position) int {
	return cmp.Or(cmp.Compare(p.Entry, other.Entry), cmp.Compare(p.Line, other.Line))
}

// State is what a log's entries add up to. It is not safe for concurrent use, except for the methods that prepare a batch.
type State struct {
	origin  string
	salt    Salt
	partial bool

	// everAdmitted maps a keyName to its api.Key, for goroutines that check signatures ahead of Apply.
	everAdmitted sync.Map

	operators []*operator
	byName    map[string]*operator
	publics   map[[32]byte]bool
	firstUse  map[api.Hash]Position // of each rules document

	seeds     table[seed]
	channels  table[channel]
	landmarks map[landmark]SeedID
	extras    map[SeedID]*extra
	later     map[laterKey]Position // finds a statement among its seed's extras

	notices []notice

	unsettled []effect
}

// New returns the state of an empty log.
func New(origin string, salt Salt) *State {
	return &State{
		origin: origin, salt: salt,
		byName: map[string]*operator{}, publics: map[[32]byte]bool{}, firstUse: map[api.Hash]Position{},
		landmarks: map[landmark]SeedID{}, extras: map[SeedID]*extra{}, later: map[laterKey]Position{},
	}
}

// NewPartial returns a state for some of a log's entries, such as those of a look-up. It lets
// sequence numbers and chain positions jump, and applies the good statements of an entry even
// when it has to refuse others, whose past it may not have been shown.
func NewPartial(origin string, salt Salt) *State {
	s := New(origin, salt)
	s.partial = true
	return s
}

type operator struct {
	id      uint32
	name    string
	keys    []Key
	rules   []Rules
	rulesAt map[api.Hash]uint16
	seeds   uint64
	entries []uint32 // those with a statement about one of its seeds
}

type keyName struct {
	signer string
	id     uint32
}

// Rules is a document that an operator has published.
type Rules struct {
	ID        api.Hash
	Envelope  derive.Envelope
	Published Position
}

type channel struct {
	operator uint32
	last     SeedID
	next     uint32 // the sequence number of the next commit
	played   uint32 // the highest sequence number that was started, or revealed under a live key
}

// seed holds the statements that nearly every seed has. The others are in its extra.
type seed struct {
	channel  uint32
	previous SeedID // on the channel
	seq      uint32
	rules    uint16
	flags    flags

	commit, start, reveal event
}

type flags uint8

const (
	hasStart flags = 1 << iota
	hasReveal
	hasExtra
	servedNoBets
	revealedByRevokedKey
)

// event is one logged statement.
type event struct {
	entry uint32
	line  uint8
	print linePrint
}

func (e event) position() Position { return Position{uint64(e.entry), int(e.line)} }

// extra lists the statements of a seed that its record has no room for.
type extra struct {
	starts       []numbered // after the first
	recounts     []numbered // a pair's good reveals after the first; the number is 1 for a count of 0
	links        []numbered // a chain's good reveals
	mismatches   []numbered
	abandons     []numbered // at most one; its number is 1 if the seed was never used
	affirms      []numbered // the number is the packed position of the statement that is affirmed
	lastLink     [32]byte
	revokedLinks int // how many of the links a revoked key signed
}

type numbered struct {
	event
	number uint64
}

type laterKey struct {
	seed  SeedID
	print linePrint
}

// A landmark is every landmarkGap-th seed of a channel, from which any other is a short walk back.
type landmark struct{ channel, seq uint32 }

const landmarkGap = 64

// A fingerprint stands for a seed hash or a channel. At 96 bits, the chance that any two of a
// billion collide is below 10^-11, so a match needs no look at the entry.
type fingerprint [12]byte

// A linePrint is only ever compared with those of the same seed.
type linePrint [7]byte

func (s *State) sum(first []byte, second string) [32]byte {
	var buffer [512]byte
	return sha256.Sum256(append(append(append(buffer[:0], s.salt[:]...), first...), second...))
}

func (s *State) seedPrint(hash api.Hash) fingerprint {
	sum := s.sum(hash[:], "")
	return fingerprint(sum[:])
}

func (s *State) channelPrint(operator string, id api.Hash) fingerprint {
	sum := s.sum(id[:], operator)
	return fingerprint(sum[:])
}

func (f fingerprint) split() (bucket uint32, rest [8]byte) {
	return binary.LittleEndian.Uint32(f[:]), [8]byte(f[4:])
}

func (s *State) seed(id SeedID) *seed { return s.seeds.at(uint32(id)) }

func (s *State) owner(record *seed) *operator {
	return s.operators[s.channels.at(record.channel).operator]
}

// extraOf returns the seed's extra, or an empty one that must not be changed.
func (s *State) extraOf(id SeedID) *extra {
	if s.seed(id).flags&hasExtra == 0 {
		return &noExtra
	}
	return s.extras[id]
}

var noExtra extra

func (s *State) isStarted(id SeedID) bool { return s.seed(id).flags&hasStart != 0 }

// starts returns the seed's starts, in the log's order.
func (s *State) starts(id SeedID) []event {
	if !s.isStarted(id) {
		return nil
	}
	return appendEvents([]event{s.seed(id).start}, s.extraOf(id).starts)
}

// liveReveals returns a pair's good reveals under keys that were not revoked at the time.
func (s *State) liveReveals(id SeedID) (reveals []event) {
	if record := s.seed(id); record.flags&(hasReveal|revealedByRevokedKey) == hasReveal {
		reveals = append(reveals, record.reveal)
	}
	return appendEvents(reveals, s.extraOf(id).recounts)
}

func appendEvents(events []event, more []numbered) []event {
	for _, e := range more {
		events = append(events, e.event)
	}
	return events
}

// servedNoBets reports whether a pair's newest count of bets is 0.
func (s *State) servedNoBets(id SeedID) bool {
	if recounts := s.extraOf(id).recounts; len(recounts) > 0 {
		return recounts[len(recounts)-1].number == 1
	}
	return s.seed(id).flags&servedNoBets != 0
}

// findSeed returns the operator's seed with that fingerprint, and the earliest other operator's.
func (s *State) findSeed(op *operator, key fingerprint) (own, other SeedID) {
	for id := s.seeds.first(key); id != 0; id = s.seeds.next(id, key) {
		if s.owner(s.seeds.at(id)) == op {
			own = SeedID(id)
		} else {
			other = SeedID(id)
		}
	}
	return own, other
}

// seedAt returns the channel's last seed whose sequence number is at most seq.
func (s *State) seedAt(channelID, seq uint32) SeedID {
	id, found := s.landmarks[landmark{channelID, seq | (landmarkGap - 1)}]
	if !found {
		id = s.channels.at(channelID).last
	}
	for id != 0 && s.seed(id).seq > seq {
		id = s.seed(id).previous
	}
	return id
}
