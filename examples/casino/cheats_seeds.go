package main

import (
	"context"
	"errors"
	"sync"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
)

// Cheats with seeds, and with what the log is told of them.

func (c *crook) candidates() (seeds []*seed) {
	for range 8 {
		seeds = append(seeds, newSeed(c.game.rules))
	}
	return seeds
}

// worst returns the seed whose first rolls with the client seed are the highest.
func (c *crook) worst(seeds []*seed, clientSeed string) (worst *seed) {
	highest := hundredths(-1)
	for _, s := range seeds {
		var sum hundredths
		for nonce := range uint64(10) {
			sum += c.peek(s.Secret, clientSeed, nonce)
		}
		if sum > highest {
			worst, highest = s, sum
		}
	}
	return worst
}

// substitute changes each seed as it starts, and still reveals the committed one to the log.
func (c *crook) substitute(change func(*seed)) {
	var committed sync.Map // by the hash that the player is shown
	c.game.started = func(_ context.Context, p *player) error {
		original := *p.active()
		change(p.active())
		committed.Store(p.active().Hash, original)
		return nil
	}
	restore := func(opening client.Opening) client.Opening {
		if original, found := committed.Load(opening.Hash); found {
			opening.Hash, opening.Seed = original.(seed).Hash, original.(seed).Secret
		} else {
			opening.Force = true // forgotten in a restart
		}
		return opening
	}
	c.alterRotations(func(r *client.Rotation) { r.Reveal = restore(r.Reveal) })
	c.reveal = func(ctx context.Context, opening client.Opening) (*api.Receipt, error) {
		return c.recorder.Reveal(ctx, restore(opening))
	}
}

func (c *crook) swapSeed() error {
	c.substitute(func(s *seed) { s.Secret = c.worst(c.candidates(), s.ClientSeed).Secret })
	return nil
}

func (c *crook) rewriteHash() error {
	c.substitute(func(s *seed) {
		other := c.worst(c.candidates(), s.ClientSeed)
		s.Secret, s.Hash = other.Secret, other.Hash
	})
	return nil
}

// pickSeed would like all its spares at the player's place, but the log takes one hash there. So
// they go on channels of their own, where each gets a receipt as good as any.
func (c *crook) pickSeed() error {
	var spares sync.Map // by the hash that they may replace
	logSpares := func(ctx context.Context, hash api.Hash) (err error) {
		seeds := c.candidates()
		for _, s := range seeds {
			_, failed := c.recorder.Commit(ctx, client.Commitment{Hash: s.Hash, Rules: c.game.rules, Tag: "spare:" + s.Hash.String()})
			err = errors.Join(err, failed)
		}
		spares.Store(hash, seeds)
		return err
	}
	c.substitute(func(s *seed) {
		if seeds, found := spares.Load(s.Hash); found {
			other := c.worst(seeds.([]*seed), s.ClientSeed)
			s.Secret, s.Hash = other.Secret, other.Hash
		}
	})
	c.commit = func(ctx context.Context, commitment client.Commitment) (*api.Receipt, error) {
		receipt, err := c.recorder.Commit(ctx, commitment)
		return receipt, errors.Join(err, logSpares(ctx, commitment.Hash))
	}
	rotate := c.rotate
	c.rotate = func(ctx context.Context, r client.Rotation) (*api.Receipt, error) {
		receipt, err := rotate(ctx, r)
		return receipt, errors.Join(err, logSpares(ctx, r.Next))
	}
	return nil
}

// tuneSeed has no hold on a player who pins, as they never use a client seed twice.
func (c *crook) tuneSeed() error {
	c.game.started = func(ctx context.Context, p *player) error {
		if p.Active == 0 || p.Seeds[p.Active-1].ClientSeed != p.active().ClientSeed {
			return nil
		}
		return c.skipToWorst(ctx, p, true)
	}
	return nil
}

// swapAfterPin signs no count for the seeds that it skips, so that they do not show as unplayed.
func (c *crook) swapAfterPin() error {
	c.game.started = func(ctx context.Context, p *player) error { return c.skipToWorst(ctx, p, false) }
	return nil
}

// skipToWorst gives up both of the player's seeds for one that suits their client seed.
func (c *crook) skipToWorst(ctx context.Context, p *player, counted bool) (err error) {
	clientSeed := p.active().ClientSeed
	note := func(_ *api.Receipt, failed error) { err = errors.Join(err, failed) }
	for _, s := range []*seed{c.worst(c.candidates(), clientSeed), newSeed(c.game.rules)} {
		note(c.Reveal(ctx, client.Opening{Hash: p.active().Hash, Seed: p.active().Secret, Counted: counted}))
		note(c.Commit(ctx, client.Commitment{Hash: s.Hash, Rules: c.game.rules, Tag: p.Tag, Seq: new(p.Active + 2)}))
		s.Logged = true
		p.Seeds = append(p.Seeds, s)
		p.Active++
	}
	p.active().ClientSeed = clientSeed
	note(c.Start(ctx, client.Play{Hash: p.active().Hash, Tag: p.Tag, ClientSeed: clientSeed}))
	return err
}

// useOtherChannel puts every seed after the first where the player's tag does not find it, and
// where it could be one of many.
func (c *crook) useOtherChannel() error {
	other := func(tag string) string { return "other:" + tag }
	c.commit = func(ctx context.Context, commitment client.Commitment) (*api.Receipt, error) {
		if *commitment.Seq > 0 {
			commitment.Tag, commitment.Seq = other(commitment.Tag), new(*commitment.Seq-1)
		}
		return c.recorder.Commit(ctx, commitment)
	}
	c.start = func(context.Context, client.Play) (*api.Receipt, error) { return nil, nil }
	c.rotate = func(ctx context.Context, r client.Rotation) (*api.Receipt, error) {
		if _, err := c.Reveal(ctx, r.Reveal); err != nil {
			return nil, err
		}
		return c.Commit(ctx, client.Commitment{Hash: r.Next, Rules: r.Rules, Tag: r.Tag, Seq: r.Seq})
	}
	return nil
}

func (c *crook) commitLate() error {
	c.commit = func(context.Context, client.Commitment) (*api.Receipt, error) { return nil, nil }
	c.start = func(context.Context, client.Play) (*api.Receipt, error) { return nil, nil }
	c.rotate = func(ctx context.Context, r client.Rotation) (*api.Receipt, error) {
		if _, err := c.recorder.Commit(ctx, client.Commitment{Hash: r.Reveal.Hash, Rules: r.Rules, Tag: r.Tag}); err != nil {
			return nil, err
		}
		return c.Reveal(ctx, r.Reveal)
	}
	return nil
}

func (c *crook) revealEarly() error {
	c.game.started = func(ctx context.Context, p *player) error {
		_, err := c.Reveal(ctx, client.Opening{Hash: p.active().Hash, Seed: p.active().Secret, Counted: true})
		return err
	}
	c.alterRotations(func(r *client.Rotation) { r.Reveal.Bets = 0 })
	return nil
}

func (c *crook) ignoreClientSeed() error {
	houseSeed := "the-house-always-wins"
	c.start = func(ctx context.Context, play client.Play) (*api.Receipt, error) {
		play.ClientSeed = houseSeed
		return c.recorder.Start(ctx, play)
	}
	c.alterRotations(func(r *client.Rotation) { r.ClientSeed = &houseSeed })
	c.game.roll = func(p *player, b bet) (hundredths, error) {
		return rollDice(c.game.rules, p.active().Secret, houseSeed, b.Nonce)
	}
	return nil
}

func (c *crook) revealWrongly() error {
	c.alterRotations(func(r *client.Rotation) { r.Reveal.Seed, r.Reveal.Force = newSeed(c.game.rules).Secret, true })
	return nil
}

func (c *crook) neverReveal() error {
	c.rotate = func(ctx context.Context, r client.Rotation) (*api.Receipt, error) {
		return c.Commit(ctx, client.Commitment{Hash: r.Next, Rules: r.Rules, Tag: r.Tag, Seq: r.Seq})
	}
	return nil
}
