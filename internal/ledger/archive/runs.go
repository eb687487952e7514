package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/internal/tree/index"
)

const (
	// maxPairsInMemory is the size from which a run is a file. A start makes the smaller ones again.
	maxPairsInMemory = 1 << 18
	// mergedAhead is the size, in entries, from which a run takes too long to merge when it is needed.
	mergedAhead = 1 << 12

	runName     = "run-%d-%d"
	draftPrefix = ".draft-"
)

// build is a run, or the making of one.
type build struct {
	done chan struct{}
	// These are set under the archive's lock, before done is closed.
	run  *index.Run
	file *os.File // nil for a run in memory
	err  error
}

func nameOf(span index.Span) string { return fmt.Sprintf(runName, span.First, span.End) }

func (a *Archive) runPath(span index.Span) string { return a.path(nameOf(span)) }

func (a *Archive) addPairs(entry uint64, pairs []index.Pair) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, p := range pairs {
		if p.Subject != index.NamesSubject {
			a.fresh.add(p)
		} else if entry >= a.namesKnown {
			a.names = append(a.names, p)
		}
	}
	a.size = entry + 1
}

// Edition returns the index of the first size entries, and merges whatever that lacks.
func (a *Archive) Edition(ctx context.Context, size uint64) (index.Edition, error) {
	a.mu.Lock()
	if size > a.size {
		defer a.mu.Unlock()
		return nil, fmt.Errorf("the index has %d entries, and not %d", a.size, size)
	}
	var builds []*build
	for _, span := range index.Tiling(size) {
		builds = append(builds, a.start(span))
	}
	names := a.names[:placeOf(a.names, size)]
	a.mu.Unlock()

	ofNames, err := a.runOfNames(ctx, names)
	if err != nil {
		return nil, err
	}
	edition := index.Edition{ofNames.Until(size)}
	for _, b := range builds {
		select {
		case <-b.done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if b.err != nil {
			return nil, b.err
		}
		edition = append(edition, b.run)
	}
	a.advance(edition[1:], size)
	return edition, nil
}

// namesRun is the run of the first so many of the names' pairs.
type namesRun struct {
	*index.Run
	pairs int
}

// runOfNames keeps its last run, as few editions have another.
func (a *Archive) runOfNames(ctx context.Context, names []index.Pair) (*index.Run, error) {
	if last := a.lastNames.Load(); last != nil && last.pairs == len(names) {
		return last.Run, nil
	}
	run, err := index.NewRun(ctx, index.Span{}, []index.Part{{Pairs: sortPairs(names)}})
	if err == nil {
		a.lastNames.Store(&namesRun{run, len(names)})
	}
	return run, err
}

// IsReady reports whether Edition would be quick: it has little to merge, and no file to write.
func (a *Archive) IsReady(size uint64) bool {
	a.mu.RLock()
	defer a.mu.RUnlock()
	missing := uint64(0)
	for _, span := range index.Tiling(size) {
		if b := a.builds[span]; b == nil || b.run == nil {
			missing += sizeOf(a.partsOf(span))
		}
	}
	return missing < maxPairsInMemory
}

func sizeOf(parts []index.Part) (pairs uint64) {
	for _, part := range parts {
		pairs += part.Size()
	}
	return pairs
}

// Keep names the sizes of the earlier editions that readers still ask for, in place of those that it
// named before. Their runs stay, as to cut one out of a later run takes a reading of all that.
func (a *Archive) Keep(sizes ...uint64) {
	var spans []index.Span
	for _, size := range sizes {
		spans = append(spans, index.Tiling(size)...)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.kept = spans
}

// advance lets searches use newer runs, and forgets those that no later or kept edition has. A reader
// may still hold one, so its file is left for the garbage collector to close.
func (a *Archive) advance(runs []*index.Run, size uint64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if size <= a.covered {
		return
	}
	a.current, a.covered = runs, size
	a.fresh.dropBelow(size)
	needed := slices.Concat(index.Tiling(size), index.Upcoming(size), a.kept)
	for span, b := range a.builds {
		if b.run == nil || span.End > size || slices.Contains(needed, span) {
			continue
		}
		delete(a.builds, span)
		if b.file != nil {
			a.obsolete = append(a.obsolete, span)
		}
	}
}

func finished(run *index.Run, file *os.File) *build {
	b := &build{done: make(chan struct{}), run: run, file: file}
	close(b.done)
	return b
}

// mergeAhead starts on the large runs that the tiling will soon have. The caller has the lock.
func (a *Archive) mergeAhead() {
	if a.size/mergedAhead == a.lookedAhead {
		return
	}
	a.lookedAhead = a.size / mergedAhead
	for _, span := range index.Upcoming(a.size) {
		if span.Size() >= mergedAhead {
			a.start(span)
		}
	}
}

// start returns the build of a span's run, and begins it if need be. The caller has the lock.
func (a *Archive) start(span index.Span) *build {
	if b := a.builds[span]; b != nil {
		return b
	}
	b := &build{done: make(chan struct{}), err: a.mergeUntil.Err()}
	if b.err != nil {
		close(b.done)
		return b
	}
	a.builds[span] = b
	parts := a.partsOf(span)
	a.merging.Go(func() {
		run, file, err := a.merge(span, parts)
		a.mu.Lock()
		defer a.mu.Unlock()
		b.run, b.file, b.err = run, file, err
		if err != nil {
			delete(a.builds, span) // so that it is tried again
		}
		close(b.done)
	})
	return b
}

// partsOf chooses the sources of a span's pairs.
func (a *Archive) partsOf(span index.Span) (parts []index.Part) {
	for rest := span; rest.First < rest.End; {
		run := a.bestRun(rest)
		if run == nil {
			return append(parts, index.Part{Pairs: copyOf(a.fresh.pairs, rest)})
		}
		taken := index.Span{First: rest.First, End: min(run.End, rest.End)}
		parts, rest.First = append(parts, index.Part{Run: run, Entries: taken}), taken.End
	}
	return parts
}

// bestRun returns the largest run that starts a span and lies within it, or else the smallest that
// holds its first entry.
func (a *Archive) bestRun(span index.Span) *index.Run {
	var within, holding *index.Run
	runs := slices.Clone(a.current)
	for _, b := range a.builds {
		runs = append(runs, b.run)
	}
	for _, run := range runs {
		switch {
		case run == nil || !run.Holds(span.First):
		case run.First == span.First && run.End <= span.End:
			if within == nil || run.End > within.End {
				within = run
			}
		case holding == nil || run.Size() < holding.Size():
			holding = run
		}
	}
	return cmp.Or(within, holding)
}

// merge makes a run. A file gets its name only once it is whole and on the disk.
func (a *Archive) merge(span index.Span, parts []index.Part) (*index.Run, *os.File, error) {
	size := sizeOf(parts)
	for i, part := range parts {
		parts[i].Pairs = sortPairs(part.Pairs)
	}
	if size < maxPairsInMemory {
		run, err := index.NewRun(a.mergeUntil, span, parts)
		return run, nil, err
	}
	draft, err := os.CreateTemp(a.folder, draftPrefix)
	if err != nil {
		return nil, nil, err
	}
	defer os.Remove(draft.Name())
	err = index.WriteRun(a.mergeUntil, &pacedFile{File: draft}, span, parts)
	if err == nil {
		err = draft.Sync()
	}
	if err := errors.Join(err, draft.Close()); err != nil {
		return nil, nil, fmt.Errorf("merging a run of the index: %w", err)
	}
	if err := os.Rename(draft.Name(), a.runPath(span)); err != nil {
		return nil, nil, err
	}
	return openRun(a.runPath(span), span)
}

// pacedFile syncs as it is written. One sync of a whole run would hold up the log's own for seconds.
type pacedFile struct {
	*os.File
	unsynced int
}

func (f *pacedFile) WriteAt(p []byte, offset int64) (int, error) {
	n, err := f.File.WriteAt(p, offset)
	f.unsynced += n
	if err != nil || f.unsynced < 8<<20 {
		return n, err
	}
	f.unsynced = 0
	return n, f.Sync()
}

func openRun(path string, span index.Span) (*index.Run, *os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	var run *index.Run
	info, err := file.Stat()
	if err == nil {
		run, err = index.OpenRun(file, info.Size())
	}
	if err == nil && run.Span != span {
		err = index.ErrDamaged
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return run, file, nil
}

// storedSpans returns the spans of a folder's runs.
func storedSpans(folder string) (spans []index.Span, drafts []string, _ error) {
	listing, err := os.ReadDir(folder)
	for _, file := range listing {
		var span index.Span
		if _, err := fmt.Sscanf(file.Name(), runName, &span.First, &span.End); err == nil && file.Name() == nameOf(span) {
			spans = append(spans, span)
		} else if strings.HasPrefix(file.Name(), draftPrefix) {
			drafts = append(drafts, file.Name())
		}
	}
	return spans, drafts, err
}

// openRuns opens the runs within the saved size, and removes the others and what a kill has left.
func (a *Archive) openRuns(size uint64) error {
	spans, drafts, err := storedSpans(a.folder)
	for _, name := range drafts {
		err = errors.Join(err, os.Remove(a.path(name)))
	}
	if err != nil {
		return err
	}
	a.builds, a.current, a.covered, a.fresh = map[index.Span]*build{}, nil, 0, newFreshPairs()
	for _, span := range spans {
		run, file, err := openRun(a.runPath(span), span)
		if err == nil && span.End <= size {
			a.builds[span] = finished(run, file)
			continue
		}
		file.Close()
		if err != nil && !IsDamage(err) {
			return err
		}
		if err := removeIfThere(a.runPath(span)); err != nil {
			return err
		}
	}
	for {
		run := a.bestRun(index.Span{First: a.covered, End: size})
		if run == nil || run.First != a.covered {
			break
		}
		a.current, a.covered = append(a.current, run), run.End
	}
	a.size = a.covered
	return nil
}
