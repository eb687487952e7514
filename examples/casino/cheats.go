package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
)

var cheats = []struct {
	mode, about string
	rig         func(*crook) error
}{
	{"swap-seed", "play with another seed than the committed one", (*crook).swapSeed},
	{"rewrite-hash", "swap the seed, and rewrite its hash in the history", (*crook).rewriteHash},
	{"pick-seed", "log many seeds, and pick one once the client seed is known", (*crook).pickSeed},
	{"tune-seed", "skip to a seed that suits a client seed which was used before", (*crook).tuneSeed},
	{"late-commit", "log a hash only after its bets", (*crook).commitLate},
	{"early-reveal", "take bets after the reveal", (*crook).revealEarly},
	{"client-seed", "ignore the player's client seed", (*crook).ignoreClientSeed},
	{"formula", "change the formula from the second seed on", (*crook).changeFormula},
	{"false-result", "report a losing roll in place of a winning one", (*crook).reportFalsely},
	{"skip-nonces", "pass over the nonces that would win", (*crook).skipNonces},
	{"wrong-reveal", "reveal a seed that does not match", (*crook).revealWrongly},
	{"never-reveal", "move on without revealing", (*crook).neverReveal},
}

func describeCheats() (text string) {
	for _, cheat := range cheats {
		text += fmt.Sprintf("\n  %-13s %s", cheat.mode, cheat.about)
	}
	return text
}

// crook stands between the game and its honest recorder. A cheat replaces some of its calls.
type crook struct {
	recorder
	game   *pairs
	commit func(context.Context, client.Commitment) (*api.Receipt, error)
	start  func(context.Context, client.Play) (*api.Receipt, error)
	rotate func(context.Context, client.Rotation) (*api.Receipt, error)
}

func (c *crook) Commit(ctx context.Context, commitment client.Commitment) (*api.Receipt, error) {
	return c.commit(ctx, commitment)
}

func (c *crook) Start(ctx context.Context, play client.Play) (*api.Receipt, error) {
	return c.start(ctx, play)
}

func (c *crook) Rotate(ctx context.Context, rotation client.Rotation) (*api.Receipt, error) {
	return c.rotate(ctx, rotation)
}

func (g *pairs) cheatBy(mode string) error {
	for _, cheat := range cheats {
		if cheat.mode == mode {
			c := &crook{g.log, g, g.log.Commit, g.log.Start, g.log.Rotate}
			g.log = c
			return cheat.rig(c)
		}
	}
	if mode != "" {
		return fmt.Errorf("there is no cheat %q; the modes are:%s", mode, describeCheats())
	}
	return nil
}

// alterRotations changes each rotation on its way to the log.
func (c *crook) alterRotations(alter func(*client.Rotation)) {
	c.rotate = func(ctx context.Context, r client.Rotation) (*api.Receipt, error) {
		alter(&r)
		return c.recorder.Rotate(ctx, r)
	}
}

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
			roll, _ := rollDice(c.game.rules, seed{Secret: s.Secret, ClientSeed: clientSeed, Nonce: nonce}) // any seed will do
			sum += roll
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
	c.alterRotations(func(r *client.Rotation) {
		if original, found := committed.Load(r.Reveal.Hash); found {
			r.Reveal.Hash, r.Reveal.Seed = original.(seed).Hash, original.(seed).Secret
		} else {
			r.Reveal.Force = true // forgotten in a restart
		}
	})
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
	c.game.started = func(ctx context.Context, p *player) (err error) {
		clientSeed := p.active().ClientSeed
		if p.Active == 0 || p.Seeds[p.Active-1].ClientSeed != clientSeed {
			return nil
		}
		note := func(_ *api.Receipt, failed error) { err = errors.Join(err, failed) }
		for _, s := range []*seed{c.worst(c.candidates(), clientSeed), newSeed(c.game.rules)} {
			note(c.Reveal(ctx, client.Opening{Hash: p.active().Hash, Seed: p.active().Secret, Counted: true}))
			note(c.Commit(ctx, client.Commitment{Hash: s.Hash, Rules: c.game.rules, Tag: p.Tag, Seq: new(p.Active + 2)}))
			p.Seeds, p.Active, s.Logged = append(p.Seeds, s), p.Active+1, true
		}
		p.active().ClientSeed = clientSeed
		note(c.Start(ctx, client.Play{Hash: p.active().Hash, Tag: p.Tag, ClientSeed: clientSeed}))
		return err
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
	c.game.roll = func(p *player, _ hundredths) (hundredths, error) {
		s := *p.active()
		s.ClientSeed = houseSeed
		return rollDice(c.game.rules, s)
	}
	return nil
}

// changeFormula never rolls under 10, in rules that still call themselves classic.
func (c *crook) changeFormula() error {
	rigged, err := client.ParseRules([]byte(strings.Replace(string(c.game.rules.Document()), `"of":10000`, `"first":1000,"of":9000`, 1)))
	rulesAt := func(seq uint64) *client.Rules {
		if seq == 0 {
			return c.game.rules
		}
		return rigged
	}
	c.commit = func(ctx context.Context, commitment client.Commitment) (*api.Receipt, error) {
		commitment.Rules = rulesAt(*commitment.Seq)
		return c.recorder.Commit(ctx, commitment)
	}
	c.alterRotations(func(r *client.Rotation) { r.Rules = rigged })
	c.game.roll = func(p *player, _ hundredths) (hundredths, error) { return rollDice(rulesAt(p.Active), *p.active()) }
	return err
}

func (c *crook) reportFalsely() error {
	c.game.roll = func(p *player, under hundredths) (hundredths, error) {
		roll, err := rollDice(c.game.rules, *p.active())
		if roll < under {
			roll = under + roll%(10000-under)
		}
		return roll, err
	}
	return nil
}

func (c *crook) skipNonces() error {
	c.game.roll = func(p *player, under hundredths) (hundredths, error) {
		for s := p.active(); ; s.Nonce++ {
			if roll, err := rollDice(c.game.rules, *s); err != nil || roll >= under {
				return roll, err
			}
		}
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
