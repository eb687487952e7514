package recovery

import (
	"context"
	"errors"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// walk is a replay that is held against every tree that the log is known to have signed.
type walk struct {
	*subject
	*log.Replay
	scratch *datadir.Scratch
	read    reader
	other   *signed // a known tree that the entries have failed to make
	saved   uint64  // the size at which the index was last saved

	gaps *gaps // nil unless it makes lost manifests again
}

// newWalk returns a walk that the caller must close.
func (s *subject) newWalk(ctx context.Context, read reader) (*walk, error) {
	scratch, err := s.Folder.NewScratch()
	if err != nil {
		return nil, err
	}
	replay, err := log.NewReplay(ctx, s.key.Name, scratch.Index())
	if err != nil {
		return nil, errors.Join(err, scratch.Close())
	}
	return &walk{subject: s, Replay: replay, scratch: scratch, read: read}, nil
}

// Close removes the walk's index.
func (w *walk) Close() error { return errors.Join(w.closeIndex(), w.scratch.Close()) }

func (w *walk) closeIndex() error {
	replay := w.Replay
	if replay == nil {
		return nil
	}
	w.Replay = nil
	return replay.Close()
}

// saveIndex also frees the disk of the runs that have been merged into others.
func (w *walk) saveIndex() error {
	w.saved = w.Tree().Size()
	return w.Archive().Save(w.Tree().Root())
}

// offerIndex ends the walk, and gives its index to the folder's log.
func (w *walk) offerIndex(ctx context.Context) error {
	if _, err := w.Archive().Edition(ctx, w.Tree().Size()); err != nil { // or the start would do these merges
		return err
	}
	if err := errors.Join(w.saveIndex(), w.closeIndex()); err != nil {
		return err
	}
	return w.Folder.OfferIndex(w.scratch)
}

// leaveIndex is offerIndex for a caller that holds the whole folder. If it fails, the next start is
// only slower: it takes no index but that of its own entries.
func (w *walk) leaveIndex(ctx context.Context) {
	if w.offerIndex(ctx) == nil {
		_ = w.Folder.TakeIndexes()
	}
}

var errWrongRoot = &log.DamageError{What: "its entries do not lead to the signed root"}

// to replays up to a checkpoint. What it gives to visit is vouched for only once it has returned nil.
func (w *walk) to(ctx context.Context, target trust.Checkpoint, visit func(log.Round) error) error {
	const savedEvery = 1 << 14
	if err := w.notBehind(target.Size); err != nil {
		return err
	}
	err := w.scan(ctx, w.read, w.Tree().Size(), target.Size, func(first uint64, entries []log.Entry) (err error) {
		round := log.Round{First: first, Entries: entries}
		if w.gaps != nil {
			round.Derived, err = w.gaps.add(ctx, w.Replay, entries)
		} else {
			round.Derived, err = w.Add(ctx, entries)
		}
		if err == nil && w.Tree().Size() >= w.saved+savedEvery {
			err = w.saveIndex()
		}
		if err != nil {
			return err
		}
		isSigned := w.meetKnown()
		if w.gaps != nil {
			return w.gaps.pass(round, isSigned, visit)
		}
		return visit(round)
	})
	switch {
	case err != nil:
		return err
	case w.Tree().Root() != target.Root:
		return errWrongRoot
	case w.other != nil:
		return &log.BehindError{Size: target.Size, Signed: w.other.size, Source: w.other.source}
	}
	return nil
}

// meetKnown holds the tree against the known ones of its size, and reports whether it is one of them.
func (w *walk) meetKnown() (isSigned bool) {
	for _, known := range w.knownFrom(w.Tree().Size()) {
		switch {
		case known.size > w.Tree().Size():
			return isSigned
		case known.root == w.Tree().Root():
			isSigned = true
		default:
			w.other = &known
		}
	}
	return isSigned
}
