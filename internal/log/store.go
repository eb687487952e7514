package log

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/tree/tiles"
)

// Store keeps a log durably. It is safe for concurrent use, by several processes too. Whatever it
// returns is checked before use, as a disk can flip a bit.
type Store interface {
	// Create starts a log in an empty store, or gives ErrExists. It ignores Cosigned.
	Create(ctx context.Context, head Head) error
	// Head returns what was last committed, or ErrNoLog.
	Head(ctx context.Context) (Head, error)

	// Append takes the store's write lock, gives build the current head, and commits the round
	// that build returns in one durable transaction, provided that the checkpoint is still that
	// head's. A nil round commits nothing. Build may read from the store. After an error the round
	// may or may not have been committed.
	Append(ctx context.Context, build func(Head) (*Round, error)) error
	// SetCosigned keeps a cosigned checkpoint, unless one of a larger size is there.
	SetCosigned(ctx context.Context, size uint64, checkpoint []byte) error

	// KeepEarly stores cosigned checkpoints for good. Of two with one size, the longer stays.
	KeepEarly(ctx context.Context, checkpoints []Early) error
	// Early returns up to limit of those whose sizes are above one and at most another, the smallest first.
	Early(ctx context.Context, above, upTo uint64, limit int) ([]Early, error)

	// Entries returns the entries at the indexes, which rise. A missing one has nil Bytes.
	Entries(ctx context.Context, indexes []uint64) ([]Entry, error)
	// Tile returns the hashes of a full tile, or nil.
	Tile(ctx context.Context, level int, index uint64) ([]byte, error)
	// Check gives a *DamageError for damage that no other call would show, or ErrPartlyChecked.
	Check(ctx context.Context) error
	Close() error
}

// Errors of a Store.
var (
	ErrNoLog  = errors.New("the database holds no log")
	ErrExists = errors.New("the database already holds a log")
	ErrMoved  = errors.New("the log's checkpoint changed under the write lock")
	// ErrPartlyChecked says that Check found no damage, but left a part out so as not to harm a running log.
	ErrPartlyChecked = errors.New("the log is so busy that a check of every page would fill its disk: a part of that was left out")
	// ErrUnreachable is what the log's clients are told of a store that may come back.
	ErrUnreachable error = unavailable("the log cannot use its database now: try again shortly")
)

// Identity is fixed when a database is created.
type Identity struct {
	Key  string      // the log's verifier key
	Salt ledger.Salt // random, which tells it from any other database of the log
}

// NewIdentity returns the identity of a new database for the log of that key.
func NewIdentity(key api.Key) Identity {
	identity := Identity{Key: key.String()}
	rand.Read(identity.Salt[:])
	return identity
}

// Head is the state of a store.
type Head struct {
	Identity
	Checkpoint []byte
	Cosigned   []byte // the newest checkpoint that met the witnesses' quorum, or nil
	Status
}

// Unchanged returns a round that leaves the head as it is, for the caller to add to.
func (h Head) Unchanged() *Round { return &Round{Checkpoint: h.Checkpoint, Status: h.Status} }

// Round is what one transaction adds.
type Round struct {
	First      uint64 // the index of the first entry
	Entries    []Entry
	Checkpoint []byte
	Status     Status
	Derived    // replaces any that is there
}

// Entry is a leaf. Its hash is stored too, so that damage can be pinned on one entry.
type Entry struct {
	Hash  tiles.Hash
	Bytes []byte
}

// Derived is data that the entries can make again. It is written once every 256 entries, when a
// tile fills. The rest of the tree is rebuilt from the last entries at start.
type Derived struct {
	Tiles []Tile
}

// Early is a cosigned checkpoint that was the first to cover some entry. Unlike a tile, it cannot be made again.
type Early struct {
	Size       uint64
	Checkpoint []byte // nil if the store knows it to be damaged
}

// Tile is a full tile.
type Tile struct {
	Level  int
	Index  uint64
	Hashes []byte
}

// Range returns count indexes from first on, for Store.Entries.
func Range(first, count uint64) []uint64 {
	indexes := make([]uint64, count)
	for i := range indexes {
		indexes[i] = first + uint64(i)
	}
	return indexes
}
