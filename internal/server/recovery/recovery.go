// Package recovery checks, copies and mends a log's database: fsck, backup, restore, reindex, freeze
// and migrate.
//
// No copy trusts its source. The entries are replayed through the ledger, the derived data is made
// anew, and the result has to reach a root that the log has signed. Until then the copy's role is
// Incomplete, and no logd will serve it.
package recovery

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Job names a log to work on.
type Job struct {
	Folder   datadir.Options
	Progress func(done, total uint64) // in entries; may be nil
}

// Summary describes the log that a command has left.
type Summary struct {
	Origin string   `json:"origin"`
	Size   uint64   `json:"size"`
	Root   api.Hash `json:"root"`
	Frozen bool     `json:"frozen"`
}

func summarise(checkpoint trust.Checkpoint, status log.Status) Summary {
	return Summary{checkpoint.Origin, checkpoint.Size, checkpoint.Root, status.Frozen}
}

// signed is a tree for which the log is known to have signed.
type signed struct {
	size   uint64
	root   api.Hash
	source string
}

// subject is a job's log, with its database open.
type subject struct {
	Job
	policy *trust.Policy
	key    api.Key
	store  log.Store
	known  []signed // what the database has to hold
}

func (j Job) open(ctx context.Context) (*subject, error) { return j.openWith(ctx, j.Folder.OpenStore) }

func (j Job) openWith(ctx context.Context, openStore func(context.Context) (log.Store, error)) (*subject, error) {
	policy, _, err := j.Folder.Policy()
	if err != nil {
		return nil, err
	}
	size, root, err := j.Folder.HighWater() // before the head, as logd may be raising both
	if err != nil {
		return nil, err
	}
	store, err := openStore(ctx)
	return &subject{j, policy, policy.Logs[0].Key, store, []signed{{size, root, log.MarkSource}}}, err
}

// head returns the database's head and its checkpoint, and learns of its cosigned checkpoint.
func (s *subject) head(ctx context.Context) (head log.Head, checkpoint trust.Checkpoint, err error) {
	head, err = s.store.Head(ctx)
	if err != nil {
		return head, checkpoint, err
	}
	if head.Role == log.Incomplete {
		return head, checkpoint, head.MustBeLive()
	}
	checkpoint, err = head.Open(s.key)
	if err != nil || head.Cosigned == nil {
		return head, checkpoint, err
	}
	cosigned, err := log.OpenCheckpoint(s.key, head.Cosigned)
	s.known = append(s.known, signed{cosigned.Size, cosigned.Root, log.CosignedSource})
	return head, checkpoint, err
}

// reader returns count entries from first on, all within one bundle.
type reader func(ctx context.Context, first, count uint64) ([]log.Entry, error)

func isDamage(err error) bool {
	_, ok := errors.AsType[*log.DamageError](err)
	return ok
}

// readStore gives an entry on a damaged page as missing, so that it does not hide its neighbours.
func readStore(store log.Store) reader {
	return func(ctx context.Context, first, count uint64) ([]log.Entry, error) {
		entries, err := store.Entries(ctx, log.Range(first, count))
		if err == nil && !slices.ContainsFunc(entries, func(entry log.Entry) bool { return entry.Bytes == nil }) {
			return entries, nil
		} else if err != nil && !isDamage(err) {
			return nil, err
		}
		entries = make([]log.Entry, count)
		for i, index := range log.Range(first, count) {
			if one, err := store.Entries(ctx, []uint64{index}); err == nil {
				entries[i] = one[0]
			} else if !isDamage(err) {
				return nil, err
			}
		}
		return entries, nil
	}
}

// scan reads the entries from first to before end. It stops at the end of each bundle, and at the
// size of each known tree.
func (s *subject) scan(ctx context.Context, read reader, first, end uint64, visit func(first uint64, entries []log.Entry) error) error {
	slices.SortStableFunc(s.known, func(a, b signed) int { return cmp.Compare(a.size, b.size) })
	for first < end {
		stop := min(end, first-first%tiles.Width+tiles.Width)
		if later := s.knownFrom(first + 1); len(later) > 0 {
			stop = min(stop, later[0].size)
		}
		entries, err := read(ctx, first, stop-first)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		if err := visit(first, entries); err != nil {
			return err
		}
		first = stop
		if s.Progress != nil {
			s.Progress(first, end)
		}
	}
	return nil
}

// knownFrom returns the known trees of at least that size, the smallest first. It is for use during a scan.
func (s *subject) knownFrom(size uint64) []signed {
	i, _ := slices.BinarySearchFunc(s.known, size, func(tree signed, size uint64) int { return cmp.Compare(tree.size, size) })
	return s.known[i:]
}

func (s *subject) notBehind(size uint64) error {
	for _, known := range s.known {
		if known.size > size {
			return &log.BehindError{Size: size, Signed: known.size, Source: known.source}
		}
	}
	return nil
}

// IsFinding reports whether an error says that a log's data is damaged, stale or not to be served.
func IsFinding(err error) bool {
	return log.IsFatal(err) || errors.Is(err, ErrLost) || errors.Is(err, datadir.ErrNoDatabase) || errors.Is(err, log.ErrBadMark)
}
