package monitor

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

const (
	inspectEvery = time.Hour
	// readBack is about how many of a mirror's files an inspection reads through. It looks at the size of all.
	readBack = 64
)

// mendMirror inspects the mirror at the start and now and then, and replaces what is missing or damaged.
// Until it has, every round ends in a problem.
func (m *Monitor) mendMirror(ctx context.Context) error {
	c := m.mirror
	if !bytes.Equal(c.checkpoint.Raw, m.latest.Raw) || m.view.asked.Sub(c.inspected).Abs() < inspectEvery {
		return nil
	}
	holes, err := m.findHoles(ctx)
	if err != nil {
		return err
	}
	if len(holes) > 0 {
		m.noticeHoles(holes[0].Path(), len(holes))
	}
	for _, id := range holes {
		content, err := m.tileContent(ctx, id)
		if err != nil {
			return fmt.Errorf("the mirror lacks a sound %s, which cannot be replaced yet: %w", id.Path(), err)
		}
		if err := c.put(id.Path(), content); err != nil {
			return err
		}
		m.publish() // a sign of life during a long repair
	}
	for name, want := range map[string][]byte{"checkpoint": c.checkpoint.Raw, cosignedFile: c.cosigned} {
		if held, _ := os.ReadFile(c.path(name)); want != nil && !bytes.Equal(held, want) {
			if err := c.put(name, want); err != nil {
				return err
			}
		}
	}
	c.inspected = m.view.asked
	return nil
}

// noticeHoles gives one notice a day for the same damage, however often the repair has to be tried.
func (m *Monitor) noticeHoles(first string, count int) {
	once := fmt.Sprint(MirrorDamaged, " ", first, " ", m.now().Format(time.DateOnly))
	m.notify(MirrorDamaged, evidence.Claim{Entry: m.latest.Size, Path: first}, once,
		"The mirror has %s missing or damaged, the first being %s. The monitor writes them anew. Check the disk.",
		words.Plural(count, "file"), first)
}

func (m *Monitor) findHoles(ctx context.Context) (holes []tiles.ID, err error) {
	all := newTiles(0, m.latest.Size)
	for _, id := range all {
		sound := m.mirror.hasRightSize(id)
		if sound && rand.N(len(all)) < readBack {
			sound, err = m.mirrorMatchesTree(ctx, id)
			if err != nil {
				return nil, err
			}
		}
		if !sound {
			holes = append(holes, id)
		}
	}
	return holes, nil
}

func (c *mirror) hasRightSize(id tiles.ID) bool {
	info, err := os.Stat(c.path(id.Path()))
	if err != nil {
		return false
	}
	if id.Level == tiles.EntriesLevel {
		return info.Size() > 0
	}
	return info.Size() == int64(id.Width*len(tiles.Hash{}))
}

// mirrorMatchesTree compares a file of the mirror with the monitor's own hashes.
func (m *Monitor) mirrorMatchesTree(ctx context.Context, id tiles.ID) (bool, error) {
	hashes, err := m.Store.tile(ctx, tiles.ID{Level: max(id.Level, 0), Index: id.Index, Width: id.Width})
	return err == nil && bytes.Equal(m.mirror.hashesIn(id), hashes), err
}

// hashesIn returns the hashes in a tile, or those of the entries in a bundle. It is nil if the file cannot be read.
func (c *mirror) hashesIn(id tiles.ID) (hashes []byte) {
	content, _ := os.ReadFile(c.path(id.Path()))
	if id.Level != tiles.EntriesLevel {
		return content
	}
	entries, err := tiles.ParseEntries(content, id.Width)
	if err != nil {
		return nil
	}
	for _, entry := range entries {
		hash := tiles.LeafHash(entry)
		hashes = append(hashes, hash[:]...)
	}
	return hashes
}
