package recovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// source is a place from which a restore can take entries. Any part of it may be damaged.
type source struct {
	name       string
	read       reader
	checkpoint trust.Checkpoint // zero if it has none that verifies
	cosigned   []byte
	status     *log.Status // nil unless it is a database
	store      log.Store   // likewise
}

func storeSource(ctx context.Context, name string, store log.Store, key api.Key) (*source, error) {
	head, err := store.Head(ctx)
	if err != nil && !isDamage(err) && !errors.Is(err, log.ErrNoLog) {
		return nil, err
	}
	s := &source{name: name, read: readStore(store), cosigned: head.Cosigned, status: &head.Status, store: store}
	s.checkpoint, _ = log.OpenCheckpoint(key, head.Checkpoint)
	return s, nil
}

// ErrMirror says that a mirror cannot be read.
var ErrMirror = errors.New("cannot read the mirror")

// mirrorSource reads a folder or URL that has a checkpoint and tiles.
func mirrorSource(ctx context.Context, place string, policy *trust.Policy) (*source, error) {
	fetch := func(_ context.Context, path string) ([]byte, error) { return os.ReadFile(filepath.Join(place, path)) }
	if strings.Contains(place, "://") {
		mirror, err := remote.New(remote.Config{Policy: policy, URL: place, Transport: online.HTTP(nil)})
		if err != nil {
			return nil, err
		}
		fetch = func(ctx context.Context, path string) ([]byte, error) { return mirror.Fetch(ctx, path, nil) }
	}
	raw, err := fetch(ctx, "checkpoint")
	if err != nil {
		return nil, fmt.Errorf("%w: %w\na mirror is a folder or URL that has checkpoint and tile/", ErrMirror, err)
	}
	checkpoint, signedByLog := withoutCosignatures(policy.Logs[0].Key, raw)
	if !signedByLog {
		return nil, fmt.Errorf("the mirror's checkpoint is not signed by %s: is it a mirror of this log?", policy.Logs[0].Key)
	}
	mirror, err := tiles.NewReader(ctx, fetch, checkpoint.Size, checkpoint.Root)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrMirror, err)
	}
	read := func(ctx context.Context, first, count uint64) ([]log.Entry, error) {
		entries := make([]log.Entry, count)
		if first >= checkpoint.Size {
			return entries, nil
		}
		bundle, err := mirror.Entries(ctx, first/tiles.Width)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrMirror, err)
		}
		for i, entry := range bundle[first%tiles.Width : min(uint64(len(bundle)), first%tiles.Width+count)] {
			entries[i] = log.Entry{Hash: tiles.LeafHash(entry), Bytes: entry}
		}
		return entries, nil
	}
	return &source{name: "the mirror", read: read, checkpoint: checkpoint, cosigned: raw}, nil
}

// checkpointSource has no entries, but shows how far the log had grown.
func checkpointSource(path string, key api.Key) (*source, error) {
	raw, err := readHandedOver(path)
	if err != nil {
		return nil, err
	}
	checkpoint, signedByLog := withoutCosignatures(key, raw)
	if !signedByLog {
		return nil, fmt.Errorf("%s is not a checkpoint that %s has signed: give a copy of what the log served at /checkpoint", path, key)
	}
	read := func(context.Context, uint64, uint64) ([]log.Entry, error) { return nil, nil }
	return &source{name: "a checkpoint", read: read, checkpoint: checkpoint, cosigned: raw}, nil
}

// withoutCosignatures returns a checkpoint as the log first signed it.
func withoutCosignatures(key api.Key, raw []byte) (_ trust.Checkpoint, signedByLog bool) {
	text, signatures, _ := strings.Cut(string(raw), "\n\n")
	for line := range strings.Lines(signatures) {
		if checkpoint, err := log.OpenCheckpoint(key, []byte(text+"\n\n"+line)); err == nil {
			return checkpoint, true
		}
	}
	return trust.Checkpoint{}, false
}

// merger takes each entry from the first source that has it whole.
type merger struct {
	sources []*source
	taken   map[string]uint64 // entries, by the name of their source
	// doubted is the first note that no source had whole. It is tried all the same, as the damage
	// may be in the hash beside it. Any other such entry is a gap.
	doubted *uint64
}

func (m *merger) read(ctx context.Context, first, count uint64) ([]log.Entry, error) {
	merged, whole, lacking := make([]log.Entry, count), make([]bool, count), count
	var failure error
	for _, s := range m.sources {
		entries, err := s.read(ctx, first, count)
		failure = cmp.Or(failure, err)
		for i, entry := range entries {
			switch {
			case whole[i]:
			case entry.Intact():
				merged[i], whole[i] = entry, true
				m.taken[s.name]++
				lacking--
			case merged[i].Bytes == nil && isNote(entry.Bytes):
				merged[i] = log.Entry{Hash: tiles.LeafHash(entry.Bytes), Bytes: entry.Bytes}
			}
		}
		if lacking == 0 {
			return merged, nil
		}
	}
	for i, index := range log.Range(first, count) {
		if !whole[i] && merged[i].Bytes != nil {
			m.doubted = cmp.Or(m.doubted, &index)
		}
	}
	return merged, failure
}

func isNote(leaf []byte) bool {
	entry, err := api.ParseEntry(leaf)
	return err == nil && entry.Manifest == nil
}
