package remote

import (
	"context"
	"errors"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Span returns so many seeds of a channel from a number on, or fewer where the channel ends. IsWhole
// reports whether the logs prove that nothing is left out: no statement on those, and no seed.
func (a *Logs) Span(ctx context.Context, operator string, channel api.Hash, from uint64, count int) (seeds []*trust.Seed, isWhole bool, _ error) {
	for len(seeds) < count {
		page, end, err := a.pageOrEnd(ctx, operator, channel, from+uint64(len(seeds)), count-len(seeds))
		if err != nil {
			return nil, false, err
		}
		seeds = append(seeds, page[:min(len(page), count-len(seeds))]...)
		if end != nil {
			if !end.IsDated() {
				return seeds, false, nil
			}
			break
		}
	}
	for _, seed := range seeds {
		if !seed.Complete.IsDated() {
			return seeds, false, nil
		}
	}
	return seeds, true, nil
}

// pageOrEnd returns some seeds, or how far it is proven that the channel has no more, or both.
func (a *Logs) pageOrEnd(ctx context.Context, operator string, channel api.Hash, from uint64, limit int) ([]*trust.Seed, *trust.Completeness, error) {
	if len(a.each) == 1 {
		page, err := a.each[0].channelPage(ctx, operator, channel, from, limit)
		if page.more == 0 {
			return page.seeds, &page.complete, err
		}
		return page.seeds, nil, err
	}
	seeds, err := a.page(ctx, operator, channel, from, limit)
	switch {
	case errors.Is(err, trust.ErrUnwitnessed): // as within one log, only what is cosigned counts
		return nil, new(trust.CompletenessOf(err)), nil
	case err != nil || len(seeds) > 0:
		return seeds, nil, err
	}
	traced, err := a.lineOf(ctx, operator, channel)
	return nil, new(traced.completeness()), err
}
