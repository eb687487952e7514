package client

import (
	"context"
	"fmt"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// An operator's look-ups of its own seeds are for a page that has to be quick and current. So they wait neither
// for witnesses nor for the log's index: what they show is proven, and that it is all is the log's word.

// MaxListedSeeds is the most seeds that Operator.Seeds returns at a time.
const MaxListedSeeds = 100

// Seed returns one of the operator's seeds as the log has it now. It gives ErrPending while the seed's commit
// waits to be logged, and ErrSwapped for a live seed in place of its hash, which the log is not shown.
func (o *Operator) Seed(ctx context.Context, hash api.Hash) (*Seed, error) {
	o.mu.Lock()
	facts, committer := o.expected(hash)
	isKnown, isLive := facts.rules != nil || committer != nil, o.isLiveSeed(hash)
	o.mu.Unlock()
	switch {
	case committer != nil:
		return nil, fmt.Errorf("%w: the seed's commit waits for the log", ErrPending)
	case isLive && !isKnown:
		return nil, ErrSwapped
	}
	logs := o.client.log.Unwitnessed().All()
	if !isKnown {
		if err := o.demandNoSeed(ctx, logs, hash); err != nil {
			return nil, err
		}
	}
	found, err := logs.Seeds(ctx, o.Name(), hash)
	if err != nil {
		return nil, err
	}
	seed, err := logs.Place(ctx, found[0])
	return seedOf(seed), err
}

// demandNoSeed asks about the commitments that a supposed hash would open, which gives nothing away.
func (o *Operator) demandNoSeed(ctx context.Context, logs *remote.Logs, hash api.Hash) error {
	opened := openedBy(hash)
	return logs.EachSeed(ctx, o.Name(), opened[:], func(_ api.Hash, seeds []*trust.Seed) error {
		if len(seeds) > 0 {
			return ErrSwapped
		}
		return nil
	})
}

// Seeds returns up to count seeds of a tag's channel, in their order: from a sequence number on, or else the
// newest. Next is the number that the channel's next commit gets.
func (o *Operator) Seeds(ctx context.Context, tag string, from *uint64, count int) (seeds []*Seed, next uint64, _ error) {
	if count < 1 || count > MaxListedSeeds || (from != nil && *from > api.MaxNumber) {
		return nil, 0, badRequest(fmt.Sprintf("ask for 1 to %d seeds, from a sequence number below 2^53", MaxListedSeeds))
	}
	logs, channel := o.client.log.Unwitnessed().All(), api.Channel(o.Name(), tag)
	_, next, _, err := logs.Numbering(ctx, o.Name(), channel)
	if err != nil {
		return nil, 0, err
	}
	first := next - min(next, uint64(count))
	if from != nil {
		first = *from
	}
	if first >= next {
		return nil, next, nil
	}
	found, _, err := logs.Span(ctx, o.Name(), channel, first, int(min(uint64(count), next-first)))
	for _, seed := range found {
		seeds = append(seeds, seedOf(seed))
	}
	return seeds, next, err
}

// Receipt returns the receipt of an entry as the policy asks for it. Unlike those of an Operator's calls, it is
// cosigned if the policy has witnesses. Until they have seen the entry it gives ErrUnwitnessed, without waiting.
// The origin names one of the policy's logs, or is "" for the client's.
func (c *Client) Receipt(ctx context.Context, origin string, index uint64) (*api.Receipt, error) {
	log := c.log
	if origin != "" {
		logs := c.log.All().Each()
		at := slices.IndexFunc(logs, func(l *remote.Log) bool { return l.Origin() == origin })
		if at < 0 {
			return nil, badRequest("the policy lists no log of that name with a URL")
		}
		log = logs[at]
	}
	return log.Receipt(ctx, index)
}
