package client

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Channels that the own log has nothing of are carried together: their seeds share look-ups and notes. Any other
// is left to carryChannel, as is a queue, and each channel of a note that is refused.
//
// Readers infer two things from a shared entry, and both are about one seed. Its carried round and salt must be in the entry
// of its commit, so a channel is never split. Its reveal must not be, so these notes hold none.

// tailPage is how many seeds of a channel are asked for on a guess at where it ends.
const tailPage = 4

// tail is the seeds that may be in play where a channel ends in the frozen logs.
type tail struct {
	channel api.Hash
	from    uint64 // a guess at the number of the first, until it is listed
	hashes  []api.Hash
	seeds   []*trust.Seed // nil unless the channel can be carried with others
}

// convoy is the channels that share one note.
type convoy struct {
	tails  []*tail
	live   []*trust.Seed
	copies []api.Statement
}

// carryChannels gives each channel in question its numbering.
func (a *lookups) carryChannels(ctx context.Context) error {
	var tails []*tail
	for channel, from := range a.channels {
		tails = append(tails, &tail{channel: channel, from: from})
	}
	if err := sideBySide(ctx, tails, a.listTail); err != nil {
		return err
	}
	if err := a.lookUpTails(ctx, tails); err != nil {
		return err
	}
	if err := sideBySide(ctx, a.convoysOf(tails), a.carryConvoy); err != nil {
		return err
	}
	return sideBySide(ctx, tails, func(ctx context.Context, t *tail) error {
		_, err := a.numberingOf(ctx, t.channel)
		return err
	})
}

func sideBySide[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(lookupsInFlight)
	for _, item := range items {
		group.Go(func() error { return do(ctx, item) })
	}
	return group.Wait()
}

// listTail finds a tail's hashes, unless its channel has to be carried by itself.
func (a *lookups) listTail(ctx context.Context, t *tail) error {
	if next, err := a.log.NextSeq(ctx, a.Name(), t.channel); next > 0 || err != nil {
		return err
	}
	listed, _, err := a.frozen.Span(ctx, a.Name(), t.channel, t.from, tailPage)
	if err != nil {
		return err
	}
	end := t.from + uint64(len(listed))
	if len(listed) == tailPage || t.from > firstInPlay(end) { // the guess was wrong
		if _, end, _, err = a.frozen.Numbering(ctx, a.Name(), t.channel); err != nil {
			return err
		}
		t.from = firstInPlay(end)
		if listed, _, err = a.frozen.Span(ctx, a.Name(), t.channel, t.from, tailPage); err != nil {
			return err
		}
	}
	if len(listed) == 0 || t.from+uint64(len(listed)) != end || listed[len(listed)-1].Commit.Ahead {
		return nil
	}
	for _, seed := range listed[firstInPlay(end)-t.from:] {
		t.hashes = append(t.hashes, seed.Hash)
	}
	t.from = firstInPlay(end)
	return nil
}

// lookUpTails finds the seeds of the tails that the frozen logs show whole, and the own log not at all.
func (a *lookups) lookUpTails(ctx context.Context, tails []*tail) error {
	var hashes []api.Hash
	for _, t := range tails {
		hashes = append(hashes, t.hashes...)
	}
	found := map[api.Hash]*trust.Seed{}
	err := a.all().EachSeed(ctx, a.Name(), hashes, func(hash api.Hash, seeds []*trust.Seed) error {
		if len(seeds) > 0 && seeds[0].In(a.log.Origin()) == nil {
			found[hash] = seeds[0]
		}
		return nil
	})
	if err != nil {
		return err
	}
	return sideBySide(ctx, tails, func(ctx context.Context, t *tail) error {
		if slices.ContainsFunc(t.hashes, func(hash api.Hash) bool { return found[hash] == nil || found[hash].Commit.Channel != t.channel }) {
			return nil
		}
		for _, hash := range t.hashes {
			placed, err := a.frozen.Place(ctx, found[hash])
			if err != nil {
				return err
			}
			t.seeds = append(t.seeds, placed)
		}
		return nil
	})
}

func (a *lookups) convoysOf(tails []*tail) (convoys []*convoy) {
	for _, t := range tails {
		if t.seeds == nil {
			continue
		}
		live := a.uncarried(t.seeds)
		copies := a.copiesOf(live, 0)
		if convoys == nil || len(convoys[len(convoys)-1].copies)+len(copies) > api.MaxStatements {
			convoys = append(convoys, &convoy{})
		}
		last := convoys[len(convoys)-1]
		last.tails = append(last.tails, t)
		last.live = append(last.live, live...)
		last.copies = append(last.copies, copies...)
	}
	return convoys
}

func (a *lookups) carryConvoy(ctx context.Context, c *convoy) error {
	err := a.submitCopies(ctx, c.copies, c.live)
	if api.HasCode(err, api.CodeRefused) {
		return nil
	}
	for i := 0; i < len(c.tails) && err == nil; i++ {
		err = a.learnTail(ctx, c.tails[i])
	}
	return err
}

// learnTail takes in a tail that has been carried, so that the calls on its channel have nothing more to ask.
func (a *lookups) learnTail(ctx context.Context, t *tail) error {
	for _, seed := range t.seeds {
		if err := a.learn(ctx, seed, false); err != nil {
			return err
		}
	}
	defer locked(&a.mu)()
	for i := 1; i < len(t.hashes); i++ {
		a.known.follow(t.hashes[i-1], t.hashes[i])
	}
	first, copies := t.from+uint64(len(t.seeds)), uint64(len(a.uncarried(t.seeds)))
	a.known.numberings.put(t.channel, numbering{first, first - copies})
	delete(a.tips, t.channel) // its last seed has told that
	return nil
}
