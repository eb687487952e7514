// Package ledger is the life cycle of operators, channels and seeds: the one state machine that
// the log runs to admit entries, that monitors run to check the log, and that verifiers run on
// the entries of a look-up. It does no I/O of its own and reads no clock.
//
// A State takes entries. For each it hands an Archive a record of what the entry changed, and the
// pairs by which to find that again. So it need keep in memory only names and what is open, and it
// reads the rest back when a statement concerns it. A View answers questions from the archive
// alone, and never holds up the State.
package ledger

import (
	"cmp"
	"crypto/rand"
	"math"
	"sync/atomic"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/tree/index"
)

// Limits of the protocol. They bound the size of a look-up's answer and the work of a replay.
const (
	MaxStarts       = 256            // for one seed, without those that a dispute puts in doubt
	MaxStartsInAll  = 3 * MaxStarts  // for one seed, with them: in the largest entries, that is 48 MiB
	MaxRevokedLinks = 512            // of one chain, under revoked keys: about twice what the longest needs
	MaxMismatches   = 3              // for one seed
	MaxRounds       = 4              // named for one seed, without those that a dispute puts in doubt
	MaxRoundsInAll  = 3 * MaxRounds  // for one seed, with them
	MaxAhead        = 1024           // seeds of one channel that are not retired
	MaxChainStep    = 1_000_000      // links from one reveal of a chain to the next
	MaxChainLength  = 1 << 28        // links
	MaxRules        = 4096           // documents of one operator
	MaxExtensions   = 16             // of one rules document, without those that a dispute puts in doubt
	MaxLaunches     = 64             // entries in which one operator extends rules, without those
	MaxKeys         = 256            // of one name, without those that the log has revoked
	MaxVouches      = 32             // by one key
	MaxRevocations  = 8              // of one key by the registrar, without those that the log has taken back
	MaxAffirms      = 64             // for one seed, without those that a dispute puts in doubt
	MaxAffirmsInAll = 3 * MaxAffirms // for one seed, with them
	MaxFreezes      = 256            // freezes and thaws of one log
	chainSlipMargin = 1024           // how far past its stated position a link is still recognised
	maxCount        = math.MaxUint32 - 1
)

// Salt keys the fingerprints of statements. Whoever knows it can make one pass for a repeat of another.
type Salt [16]byte

// SeedID stands for a seed: it is the position of its commit, and so never 0.
type SeedID uint64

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

func (p Position) pack() uint64 { return p.Entry*api.MaxStatements + uint64(p.Line) }

// SeedID returns the id of the seed that is committed at the position.
func (p Position) SeedID() SeedID { return SeedID(p.pack()) }

// Commit returns the position of the seed's commit.
func (id SeedID) Commit() Position {
	return Position{uint64(id / api.MaxStatements), int(id % api.MaxStatements)}
}

// Archive keeps what a state has settled.
type Archive interface {
	// Add takes the record of the next entry. It may keep the record, but not the pairs.
	Add(entry uint64, record []byte, pairs []index.Pair)
	// Record returns what Add was given, or nil.
	Record(entry uint64) ([]byte, error)
	// Find returns a cursor that has all pairs of the subject from an entry on. It may have earlier ones too.
	Find(subject, first uint64) (index.Cursor, error)
}

// State is what a log's entries add up to. One goroutine at a time may use it, but any may call
// View and the methods that prepare a batch.
type State struct {
	salt    Salt
	partial bool

	registry // with the unsettled entries
	working
	settled atomic.Pointer[settled]

	unsettled []taken
	changes   []change // of those entries
	pairs     []index.Pair
}

// New returns the state of an empty log.
func New(origin string, salt Salt, archive Archive) *State {
	s := &State{salt: salt, registry: registry{origin: origin, byName: map[string]*operator{}}, working: working{archive: archive}}
	s.showSettled()
	return s
}

// NewPartial returns a state in memory for some of a log's entries, such as those of a look-up. It
// lets sequence numbers and chain positions jump, and applies the good statements of an entry even
// when it has to refuse others, whose past it may not have been shown.
func NewPartial(origin string) *State {
	var salt Salt
	rand.Read(salt[:])
	s := New(origin, salt, NewMemory())
	s.partial = true
	return s
}

// Size returns the index after that of the last settled entry.
func (s *State) Size() uint64 { return s.size }
