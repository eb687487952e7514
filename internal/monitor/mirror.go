package monitor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/internal/platform/files"
	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify/evidence"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// cosignedFile holds a mirror's newest checkpoint with a quorum. Its "checkpoint" is the newest of
// all, so that it keeps entries which dead witnesses never saw.
const cosignedFile = "checkpoint.cosigned"

// mirror is a copy of the log as C2SP tlog-tiles in a folder. Its checkpoint is written last, so
// that the folder is whole at any moment.
type mirror struct {
	dir        string
	lock       *flock.Flock
	checkpoint trust.Checkpoint // without Raw in a new folder
	cosigned   []byte
	inspected  time.Time // when it was last found whole
	ahead      sync.Map  // the ids of the files that were written since that checkpoint

	lostCheckpoint bool // its file was damaged, and no notice has said so
}

// mirrorRetry is how long a mirror that cannot be written is left alone.
const mirrorRetry = 10 * time.Second

// mirrorError means that the mirror's disk is full or fails. The monitor goes on without it.
type mirrorError struct{ error }

// openMirror does nothing if there is to be none.
func (m *Monitor) openMirror() error {
	dir := m.config.Mirror
	if dir == "" {
		return nil
	}
	c := &mirror{dir: dir, lock: flock.New(filepath.Join(dir, ".lock"))}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return mirrorError{err}
	}
	if locked, err := c.lock.TryLock(); err != nil {
		return mirrorError{err}
	} else if !locked {
		return fmt.Errorf("another monitor is writing the mirror in %s", dir)
	}
	raw, err := os.ReadFile(c.path("checkpoint"))
	switch _, malformed := trust.ParseCheckpoint(raw); {
	case err != nil && !errors.Is(err, os.ErrNotExist):
		c.lock.Close()
		return mirrorError{err}
	case malformed != nil && exists(c.path("tile")):
		c.lostCheckpoint = err == nil // a first copy that was cut short has none either
	case err == nil:
		if c.checkpoint, err = m.openCheckpoint(raw); err != nil {
			c.lock.Close()
			return fmt.Errorf("%s is not a mirror of this log, so choose another folder: %s", dir, err.Error())
		}
	}
	m.mirror = c
	return nil
}

func (m *Monitor) isMirrorResting() bool {
	return m.health.mirrorProblem != nil && m.since(m.health.mirrorFailedAt) < mirrorRetry
}

// retryMirror comes before a round, which then holds the mirror's checkpoint against the log's.
func (m *Monitor) retryMirror() {
	if m.mirror == nil && !m.isMirrorResting() {
		m.noteMirror(m.openMirror())
	}
}

// tendMirror keeps the troubles of the mirror's disk from the round.
func (m *Monitor) tendMirror(ctx context.Context) error {
	if m.mirror == nil || m.isMirrorResting() {
		return nil
	}
	if m.mirror.lostCheckpoint {
		m.mirror.lostCheckpoint = false
		m.noticeHoles("checkpoint", 1)
	}
	err := m.updateMirror(ctx)
	if err == nil {
		err = m.mendMirror(ctx)
	}
	if err == nil || errors.As(err, new(mirrorError)) {
		m.noteMirror(err)
		return nil
	}
	return err
}

// noteMirror gives one notice a day while the mirror cannot be written.
func (m *Monitor) noteMirror(failure error) {
	if failure == nil {
		m.health.mirrorProblem = nil
		return
	}
	isNew := m.health.mirrorProblem == nil
	m.health.mirrorProblem, m.health.mirrorFailedAt = fmt.Errorf("the mirror cannot be written: %w", failure), m.now()
	if isNew {
		m.warn(m.health.mirrorProblem)
	}
	m.notify(MirrorFailing, evidence.Claim{Entry: m.latest.Size}, fmt.Sprint(MirrorFailing, " ", m.now().Format(time.DateOnly)),
		"The mirror cannot be written, so it falls behind the log. Free or mend its disk, and it catches up. The log is still being checked.")
}

func (c *mirror) path(name string) string { return filepath.Join(c.dir, filepath.FromSlash(name)) }

func (c *mirror) put(name string, content []byte) error {
	if err := files.Write(c.path(name), content, files.Public); err != nil {
		return mirrorError{err}
	}
	return nil
}

// putBundle may be called from any goroutine. It leaves alone what the mirror's checkpoint covers,
// and leaves to updateMirror what it cannot write.
func (c *mirror) putBundle(id tiles.ID, entries [][]byte) {
	if c.checkpoint.Size < id.Index*tiles.Width+uint64(id.Width) && c.put(id.Path(), tiles.MarshalEntries(entries)) == nil {
		c.ahead.Store(id, true)
	}
}

// newTiles lists the tiles and bundles of a tree that a smaller one lacks.
func newTiles(from, to uint64) (ids []tiles.ID) {
	for level := tiles.EntriesLevel; level < tiles.Levels(to); level++ {
		for index := from >> (tiles.Height * (max(level, 0) + 1)); tiles.At(level, index, to).Width > 0; index++ {
			if id := tiles.At(level, index, to); id != tiles.At(level, index, from) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// updateMirror brings the mirror up to the latest checkpoint, which accept has found to extend its own.
func (m *Monitor) updateMirror(ctx context.Context) error {
	c := m.mirror
	if c.checkpoint.Size > m.latest.Size {
		return trust.ErrStale.Errorf("the source shows %d entries, and the mirror holds %d, which are kept",
			m.latest.Size, c.checkpoint.Size)
	}
	ids := newTiles(c.checkpoint.Size, m.latest.Size)
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(bundlesAhead)
	for _, id := range ids {
		if _, written := c.ahead.Load(id); !written && groupCtx.Err() == nil {
			group.Go(func() error { return m.mirrorTile(groupCtx, id) })
			m.publish() // a sign of life during a long copy
		}
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return err
	}
	if !bytes.Equal(c.checkpoint.Raw, m.latest.Raw) {
		if err := c.put("checkpoint", m.latest.Raw); err != nil {
			return err
		}
		c.checkpoint = m.latest
		c.ahead.Clear()
	}
	if cosigned := m.view.cosigned.Raw; m.config.Policy.NeedsWitnesses() && cosigned != nil && !bytes.Equal(cosigned, c.cosigned) {
		if err := c.put(cosignedFile, cosigned); err != nil {
			return err
		}
		c.cosigned = cosigned
	}
	for _, id := range ids {
		if id.Width == tiles.Width { // readers of a partial tile fall back to the full one
			if err := os.RemoveAll(c.path(id.Path() + ".p")); err != nil {
				return mirrorError{err}
			}
		}
	}
	return nil
}

func (m *Monitor) mirrorTile(ctx context.Context, id tiles.ID) error {
	content, err := m.tileContent(ctx, id)
	if err != nil {
		return err
	}
	if err := m.mirror.put(id.Path(), content); err != nil {
		return err
	}
	m.mirror.ahead.Store(id, true)
	return nil
}

// tileContent returns a tile of the latest tree from the monitor's state, or a verified bundle from the source.
func (m *Monitor) tileContent(ctx context.Context, id tiles.ID) ([]byte, error) {
	if id.Level != tiles.EntriesLevel {
		return m.Store.tile(ctx, id)
	}
	entries, err := m.reader.Entries(ctx, id.Index)
	return tiles.MarshalEntries(entries), err
}
