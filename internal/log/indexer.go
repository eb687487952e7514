package log

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger/archive"
	"github.com/seedlog/seedlog/internal/platform/pause"
	"github.com/seedlog/seedlog/internal/tree/index"
)

// Pace says how often a log adds manifests.
type Pace struct {
	Delay   time.Duration // how long an entry waits for one if no reader asks
	Spacing time.Duration // the least time between those that readers ask for
}

// DefaultPace is that of logd.
var DefaultPace = Pace{Delay: time.Second, Spacing: 100 * time.Millisecond}

const (
	// coverPatience is how long a look-up waits for the index.
	coverPatience = 2 * time.Second

	indexerStep  = 10 * time.Millisecond
	indexerRest  = 100 * time.Millisecond
	indexerRetry = time.Second

	keptEditions = 8
)

// indexer keeps the index abreast of the entries, and has the sequencer log its manifests.
type indexer struct {
	wanted   atomic.Uint64 // the largest size that a reader has asked to have covered
	wake     chan struct{}
	editions *lru.Cache[uint64, index.Edition] // by their manifests' entries, and checked against those
}

// isCovered reports whether the last entry is a manifest, so that the log need not grow.
func (s *snapshot) isCovered() bool {
	return s.tree.Size() == 0 || s.manifest != 0 && s.manifest+1 == s.tree.Size()
}

// awaitsManifest is false for entries from before the start, until a write or a reader follows:
// each of those says which size it has seen, so a log that was rolled back does not fork by itself.
func (l *Log) awaitsManifest(s *snapshot) bool {
	return !s.isCovered() && !l.Frozen() && (!s.uncoveredSince.IsZero() || l.isManifestWanted(s))
}

func (l *Log) isManifestWanted(s *snapshot) bool { return l.indexer.wanted.Load() > reach(s.manifest) }

// reach returns how many entries a manifest accounts for: those before it, and itself.
func reach(manifest uint64) uint64 { return manifest + min(manifest, 1) }

func (l *Log) isManifestDue(s *snapshot) bool {
	isLate := !s.uncoveredSince.IsZero() && time.Since(s.uncoveredSince) >= l.config.Manifests.Delay
	return l.awaitsManifest(s) && (isLate || l.isManifestWanted(s) && time.Since(s.manifestSeen) >= l.config.Manifests.Spacing)
}

// mayHaveLostManifest reports whether the last entry is from before the start, and old enough to have
// had a manifest. No receipt would show that a restore or a rollback has lost one. So the next entry
// has to follow it, and as it is the same manifest again, nobody who saw it sees a fork.
func (l *Log) mayHaveLostManifest(s *snapshot) bool {
	return !s.isCovered() && s.uncoveredSince.IsZero() && l.config.Now().Sub(s.lastTime) >= l.config.Manifests.Delay
}

// Uncovered returns how many entries no manifest covers, and the age of the oldest if one is awaited.
func (l *Log) Uncovered() (entries uint64, age time.Duration) {
	now := l.published.Load()
	if l.awaitsManifest(now) {
		age = max(0, l.config.Now().Sub(l.state.View(now.tree.Size()).TimeOf(reach(now.manifest))))
	}
	return now.tree.Size() - reach(now.manifest), age
}

func (l *Log) index(ctx context.Context) {
	failing := false
	for {
		now := l.published.Load()
		err := l.indexOnce(ctx, now)
		switch {
		case ctx.Err() != nil:
			return
		case IsFatal(err):
			l.Halt(err)
		case err != nil && !failing:
			l.config.Logger.Error("cannot keep the index up; trying again", "error", err)
		}
		failing = err != nil
		if failing {
			pause.For(ctx, indexerRetry)
			continue
		}
		if !l.awaitsManifest(now) {
			select {
			case <-ctx.Done():
			case <-now.superseded:
			case <-l.indexer.wake:
				continue
			}
		}
		select { // a busy log has a new snapshot every moment
		case <-ctx.Done():
		case <-time.After(indexerStep):
		case <-l.indexer.wake:
		}
	}
}

// indexOnce does the merging for a manifest ahead of its round, so that no receipt waits for that.
func (l *Log) indexOnce(ctx context.Context, now *snapshot) error {
	cosigned, _ := l.Cosigned()
	l.archive.Keep(now.manifest, l.state.View(cosigned.Size).LastManifest()) // look-ups are proven by these two
	isDue := l.isManifestDue(now)
	if err := l.archive.Tend(ctx); err != nil || !isDue && !l.mayHaveLostManifest(now) {
		return indexError(err)
	}
	if _, err := l.archive.Edition(ctx, now.tree.Size()); err != nil || !isDue {
		return indexError(err)
	}
	if l.Held() != nil || l.await(ctx, &request{}) != nil { // the hold or the round has said why
		pause.For(ctx, indexerRest)
	}
	return nil
}

// addManifest starts a round with a manifest. It adds none if another replica was quicker, or if the
// log has grown so much since the indexer asked that the round would have to wait for a merge.
func (l *Log) addManifest(ctx context.Context, next *snapshot, round *Round) error {
	if isReady := l.isManifestDue(next) && l.archive.IsReady(next.tree.Size()); !isReady && !l.mayHaveLostManifest(next) {
		return nil
	}
	entry, batch, err := l.manifestEntry(ctx, next)
	if err != nil {
		return err
	}
	if _, err := l.state.Apply(batch, next.tree.Size()); err != nil {
		return err
	}
	round.Entries = append(round.Entries, entry)
	next.extend(entry.Hash, batch, &round.Derived)
	return nil
}

// Cover asks for a manifest that accounts for the first size entries, and waits a moment for the
// view's checkpoint to hold one.
func (l *Log) Cover(ctx context.Context, view View, size uint64) {
	l.freshen(ctx)
	now := l.published.Load()
	if view.Since > now.tree.Size() {
		return
	}
	size = min(size, now.tree.Size())
	if size == 0 {
		return
	}
	for wanted := l.indexer.wanted.Load(); wanted < size && !l.indexer.wanted.CompareAndSwap(wanted, size); {
		wanted = l.indexer.wanted.Load()
	}
	select {
	case l.indexer.wake <- struct{}{}:
	default:
	}
	ctx, cancel := context.WithTimeout(ctx, coverPatience)
	defer cancel()
	for searched := uint64(0); !l.Frozen(); {
		_, superseded := l.Latest()
		if under := l.Current(view.Witnessed).Size; under != searched { // only a new checkpoint is worth another search
			if reach(l.state.View(under).LastManifest()) >= size {
				return
			}
			searched = under
		}
		select {
		case <-ctx.Done():
			return
		case <-superseded:
		case <-time.After(indexerStep): // a cosignature may have come
		}
	}
}

// edition returns the index that a logged manifest commits to, or nil if that is still being merged.
func (l *Log) edition(ctx context.Context, in *snapshot, manifest uint64) (index.Edition, error) {
	if edition, kept := l.indexer.editions.Get(manifest); kept {
		return edition, nil
	}
	patient, cancel := context.WithTimeout(ctx, coverPatience)
	defer cancel()
	edition, err := l.archive.Edition(patient, manifest)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, l.readError(err)
	}
	leaves, err := l.readEntries(ctx, in, []uint64{manifest})
	if err != nil {
		return nil, err
	}
	logged, err := api.ParseEntry(leaves[0])
	if err != nil || !slices.Equal(logged.Manifest, edition.Manifest()) {
		return nil, l.report(damagedIndex("its index does not match the manifest in entry %d", manifest))
	}
	l.indexer.editions.Add(manifest, edition)
	return edition, nil
}

// keepSaved saves the index now and then, which bounds the work of the next start.
func (l *Log) keepSaved(ctx context.Context) {
	savedSize, savedAt, failing := uint64(0), time.Now(), false
	for pause.For(ctx, indexerRest) {
		unsaved := l.archive.Size() - savedSize
		if failing { // then only time makes another try due
			unsaved = min(unsaved, 1)
		}
		if !archive.IsSaveDue(unsaved, time.Since(savedAt)) {
			continue
		}
		size, err := l.save()
		if err == nil {
			savedSize = size
		} else if !failing {
			l.config.Logger.Error("cannot save the index; the next start will be slow", "error", err)
		}
		savedAt, failing = time.Now(), err != nil
	}
}

func (l *Log) closeIndex() {
	_, err := l.save()
	if err := errors.Join(err, l.archive.Close()); err != nil {
		l.config.Logger.Warn("cannot save the index; the next start will be slow", "error", err)
	}
}

func (l *Log) save() (size uint64, _ error) {
	endTurn := l.takeTurn()
	size, save := l.settled.tree.Size(), l.archive.Capture(l.settled.tree.Root())
	endTurn()
	return size, save()
}
