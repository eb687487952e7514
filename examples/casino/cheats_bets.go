package main

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
)

// Cheats with the formula, the nonces and the bets themselves.

// changeFormula rigs the second seed and all after it, in rules that still call themselves classic.
func (c *crook) changeFormula() error { return c.rigRules("classic", 1) }

func (c *crook) rigOwnRules() error { return c.rigRules("house-dice", 0) }

// rigRules never rolls under 20, from a sequence number on.
func (c *crook) rigRules(name string, from uint64) error {
	rig := strings.NewReplacer(`"of":10000`, `"first":2000,"of":8000`, `"classic"`, strconv.Quote(name))
	rigged, err := client.ParseRules([]byte(rig.Replace(string(c.game.rules.Document()))))
	rulesAt := func(seq uint64) *client.Rules {
		if seq < from {
			return c.game.rules
		}
		return rigged
	}
	c.commit = func(ctx context.Context, commitment client.Commitment) (*api.Receipt, error) {
		commitment.Rules = rulesAt(*commitment.Seq)
		return c.recorder.Commit(ctx, commitment)
	}
	c.alterRotations(func(r *client.Rotation) { r.Rules = rigged })
	c.game.roll = func(p *player, b bet) (hundredths, error) {
		return rollDice(rulesAt(p.Active), p.active().Secret, b.ClientSeed, b.Nonce)
	}
	return err
}

func (c *crook) reportFalsely() error {
	c.game.roll = func(p *player, b bet) (hundredths, error) {
		roll, err := rollDice(c.game.rules, p.active().Secret, b.ClientSeed, b.Nonce)
		if roll < b.Under {
			roll = b.Under + roll%(10000-b.Under)
		}
		return roll, err
	}
	return nil
}

// blankSeeds keeps the seed of a player's first bet, so that an audit has something to pass.
func (c *crook) blankSeeds() error {
	fair := c.game.roll
	err := c.reportFalsely()
	rigged := c.game.roll
	c.game.roll = func(p *player, b bet) (hundredths, error) {
		if len(p.Bets) == 0 {
			return fair(p, b)
		}
		return rigged(p, b)
	}
	c.game.paid = func(p *player, b *bet) {
		if len(p.Bets) > 0 {
			b.Hash = api.Hash{}
		}
	}
	return err
}

func (c *crook) payNoWins() error {
	c.game.paid = func(_ *player, b *bet) { b.Payout = 0 }
	return nil
}

// nextLoss returns the first nonce from a given one on at which a bet loses.
func (c *crook) nextLoss(s *seed, b bet, from uint64) uint64 {
	const furthest = 10_000
	nonce := from
	for nonce < from+furthest && c.peek(s.Secret, b.ClientSeed, nonce) < b.Under {
		nonce++
	}
	return nonce
}

func (c *crook) skipNonces() error {
	c.game.nonce = func(p *player, b bet) uint64 {
		s := p.active()
		s.Nonce = c.nextLoss(s, b, s.Nonce)
		return s.Nonce
	}
	return nil
}

func (c *crook) reuseNonce() error {
	c.game.nonce = func(p *player, b bet) uint64 { return c.nextLoss(p.active(), b, 0) }
	return nil
}

// pickFirstNonce looks for a run of rolls of 50 or more, and logs the seed's start there.
func (c *crook) pickFirstNonce() error {
	const run = 10
	c.start = func(ctx context.Context, play client.Play) (*api.Receipt, error) {
		if *play.Nonce == 0 {
			return nil, nil
		}
		return c.recorder.Start(ctx, play)
	}
	c.alterRotations(func(r *client.Rotation) { r.ClientSeed = nil })
	c.game.started = func(ctx context.Context, p *player) error {
		s := p.active()
		s.Nonce = 1
		for nonce := s.Nonce; nonce < s.Nonce+run && nonce < 1_000_000; nonce++ {
			if c.peek(s.Secret, s.ClientSeed, nonce) < 5000 {
				s.Nonce = nonce + 1
			}
		}
		_, err := c.Start(ctx, client.Play{Hash: s.Hash, Tag: p.Tag, ClientSeed: s.ClientSeed, Nonce: new(s.Nonce)})
		return err
	}
	return nil
}

// reorderNonces deals each dozen of a seed's nonces in the order that suits it, and uses each once.
func (c *crook) reorderNonces() error {
	const dozen = 12
	c.game.nonce = func(p *player, b bet) uint64 {
		s := p.active()
		var unused []uint64
		for nonce := s.Nonce - s.Nonce%dozen; nonce < s.Nonce-s.Nonce%dozen+dozen; nonce++ {
			if !slices.ContainsFunc(p.Bets, func(old bet) bool { return old.Hash == s.Hash && old.Nonce == nonce }) {
				unused = append(unused, nonce)
			}
		}
		byRoll := func(x, y uint64) int {
			return cmp.Compare(c.peek(s.Secret, b.ClientSeed, x), c.peek(s.Secret, b.ClientSeed, y))
		}
		if b.Stake > usualStake {
			return slices.MaxFunc(unused, byRoll)
		}
		return slices.MinFunc(unused, byRoll)
	}
	return nil
}
