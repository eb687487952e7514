package recovery

import (
	"context"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/tree/tiles"
)

// eachEarly checks a store's early checkpoints above a size against the walk's tree, whose tiles another
// store holds. It gives the sound ones to keep, some at a time, and each piece of damage to onDamage, which
// ends the work by returning an error.
func (w *walk) eachEarly(
	ctx context.Context, from, tilesOf log.Store, above uint64, keep func([]log.Early) error, onDamage func(error) error,
) error {
	const atOnce = 1024
	rootAt := w.roots(ctx, tilesOf)
	for ctx.Err() == nil {
		stored, err := from.Early(ctx, above, w.Tree().Size(), atOnce)
		if isDamage(err) {
			return onDamage(err)
		} else if err != nil || len(stored) == 0 {
			return err
		}
		var sound []log.Early
		for _, early := range stored {
			_, err := early.Open(w.key, rootAt)
			if err == nil {
				sound = append(sound, early)
			} else if isDamage(err) {
				err = onDamage(err)
			}
			if err != nil {
				return err
			}
		}
		if err := keep(sound); err != nil {
			return err
		}
		above = stored[len(stored)-1].Size
	}
	return ctx.Err()
}

// roots returns a function for the roots of the walk's earlier trees, which is quick for rising sizes.
func (w *walk) roots(ctx context.Context, tilesOf log.Store) func(size uint64) (api.Hash, error) {
	last := map[int]tiles.Full{}
	source := func(level int, index uint64) (*tiles.Tile, error) {
		if full, found := last[level]; found && full.Index == index {
			return full.Tile, nil
		}
		hashes, err := tilesOf.Tile(ctx, level, index)
		if err != nil {
			return nil, err
		}
		tile, err := tiles.ParseTile(hashes, tiles.Width)
		if err == nil {
			last[level] = tiles.Full{ID: tiles.ID{Level: level, Index: index}, Tile: tile}
		}
		return tile, err
	}
	return func(size uint64) (api.Hash, error) { return w.Tree().RootAt(size, source) }
}

// fillEarly copies the early checkpoints of a store above a size, once the target has all of a walk's entries.
func (t *target) fillEarly(ctx context.Context, filled *walk, from log.Store, above uint64, onDamage func(error) error) error {
	return filled.eachEarly(ctx, from, t.store, above, func(sound []log.Early) error { return t.store.KeepEarly(ctx, sound) }, onDamage)
}

// keepIfEarly keeps a cosigned checkpoint that is beyond every early one, as that of a mirror or of an earlier release is.
func (t *target) keepIfEarly(ctx context.Context, cosigned log.Early) error {
	if cosigned.Size == 0 {
		return nil
	}
	if kept, err := t.store.Early(ctx, cosigned.Size-1, api.MaxNumber, 1); err != nil || len(kept) > 0 {
		return err
	}
	return t.store.KeepEarly(ctx, []log.Early{cosigned})
}

func stopAtDamage(damage error) error { return damage }

func passOverDamage(error) error { return nil }
