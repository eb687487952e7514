package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
)

// recorder is the part of a client.Operator that the seed-pair game uses.
type recorder interface {
	Commit(context.Context, client.Commitment) (*api.Receipt, error)
	Start(context.Context, client.Play) (*api.Receipt, error)
	Reveal(context.Context, client.Opening) (*api.Receipt, error)
	Rotate(context.Context, client.Rotation) (*api.Receipt, error)
}

// pairs is the seed-pair game: roll under a target, with a server seed, a client seed and a nonce.
type pairs struct {
	folder folder
	rules  *client.Rules
	log    recorder
	locks  [256]sync.Mutex // a player's requests take turns

	// Where the cheats get in.
	started func(context.Context, *player) error
	nonce   func(*player, bet) uint64
	roll    func(*player, bet) (hundredths, error)
	paid    func(*player, *bet)
}

func newPairs(f folder, log recorder) (*pairs, error) {
	rules, err := client.LoadRules("classic")
	return &pairs{
		folder: f, rules: rules, log: log,
		started: func(context.Context, *player) error { return nil },
		nonce:   func(p *player, _ bet) uint64 { return p.active().Nonce },
		roll: func(p *player, b bet) (hundredths, error) {
			return rollDice(rules, p.active().Secret, b.ClientSeed, b.Nonce)
		},
		paid: func(*player, *bet) {},
	}, err
}

func derive(rules *client.Rules, secret, clientSeed string, nonce uint64) (client.Outcome, error) {
	return roll(rules, "dice", client.Inputs{ServerSeed: secret, ClientSeed: clientSeed}, nonce)
}

func roll(rules *client.Rules, name string, inputs client.Inputs, nonce uint64) (client.Outcome, error) {
	game, err := rules.Game(name)
	if err != nil {
		return client.Outcome{}, err
	}
	roller, err := game.Roller(inputs)
	if err != nil {
		return client.Outcome{}, err
	}
	return roller.Roll(nonce)
}

func rollDice(rules *client.Rules, secret, clientSeed string, nonce uint64) (hundredths, error) {
	outcome, err := derive(rules, secret, clientSeed, nonce)
	if err != nil {
		return 0, err
	}
	return hundredths(outcome.Values()[0]), nil
}

func newSeed(rules *client.Rules) *seed {
	secret, hash := client.NewSeed(rules)
	return &seed{Secret: secret, Hash: hash}
}

func playerFile(tag string) string {
	return filepath.Join("players", fmt.Sprintf("%x.json", sha256.Sum256([]byte(tag))))
}

// with runs an action on a player, who gets two seeds on a first visit: one to play, and the next.
func (g *pairs) with(tag string, action func(*player) error) error {
	lock := &g.locks[sha256.Sum256([]byte(tag))[0]]
	lock.Lock()
	defer lock.Unlock()
	p := &player{Tag: tag}
	if err := g.folder.load(playerFile(tag), p); err != nil {
		return err
	}
	if p.Seeds == nil {
		p.Seeds, p.Owed = []*seed{newSeed(g.rules), newSeed(g.rules)}, owesCommits
		if err := g.save(p); err != nil {
			return err
		}
	}
	return action(p)
}

func (g *pairs) save(p *player) error { return g.folder.save(playerFile(p.Tag), p) }

// settle tells the log what it is owed. Every call may be repeated, so this may run any number of
// times. While the log is down the outbox keeps the call, and only a new hash has to wait.
func (g *pairs) settle(ctx context.Context, p *player) (err error) {
	active := p.active()
	switch p.Owed {
	case owesNothing:
		return nil
	case owesReveals:
		return g.revealLeft(ctx, p)
	case owesCommits:
		for seq := p.Active; seq < p.Active+2 && err == nil; seq++ {
			_, err = g.log.Commit(ctx, client.Commitment{Hash: p.Seeds[seq].Hash, Rules: g.rules, Tag: p.Tag, Seq: &seq})
		}
	case owesStart, owesChange:
		_, err = g.log.Start(ctx, client.Play{Hash: active.Hash, Tag: p.Tag, ClientSeed: active.ClientSeed, Nonce: new(active.Since)})
		if errors.Is(err, client.ErrPending) {
			err = nil
		}
	case owesRotation:
		old := p.Seeds[p.Active-1]
		_, err = g.log.Rotate(ctx, client.Rotation{
			Reveal: client.Opening{Hash: old.Hash, Seed: old.Secret, Bets: int64(old.Nonce), Counted: true},
			Tag:    p.Tag, ClientSeed: &active.ClientSeed, Next: p.next().Hash, Seq: new(p.Active + 1), Rules: g.rules,
		})
	}
	if errors.Is(err, client.ErrPending) {
		return nil
	} else if err != nil {
		return err
	}
	begins := p.Owed == owesStart || p.Owed == owesRotation
	active.Logged, p.next().Logged, p.Owed = true, true, owesNothing
	if begins && active.Nonce == 0 {
		err = g.started(ctx, p)
	}
	return errors.Join(err, g.save(p))
}

// revealLeft reveals the seeds that a player has left behind. The two after them are logged only if the tag comes back.
func (g *pairs) revealLeft(ctx context.Context, p *player) error {
	for _, s := range p.Seeds[p.Active-2 : p.Active] {
		_, err := g.log.Reveal(ctx, client.Opening{Hash: s.Hash, Seed: s.Secret, Bets: int64(s.Nonce), Counted: true})
		if err != nil && !errors.Is(err, client.ErrPending) {
			return err
		}
	}
	p.Owed = owesCommits
	return g.save(p)
}

// move takes a player to another tag. It leaves no seed sealed under the old one, so every bet there can be checked.
func (g *pairs) move(ctx context.Context, from, to string) error {
	err := g.with(from, func(p *player) error {
		if err := g.demandSettled(ctx, p); err != nil {
			return err
		}
		p.Seeds, p.Active, p.Owed = append(p.Seeds, newSeed(g.rules), newSeed(g.rules)), p.Active+2, owesReveals
		if err := g.save(p); err != nil {
			return err
		}
		return g.settle(ctx, p)
	})
	if err != nil {
		return err
	}
	return g.with(to, func(p *player) error {
		p.FormerTag = from
		return g.save(p)
	})
}

func (g *pairs) demandSettled(ctx context.Context, p *player) error {
	err := g.settle(ctx, p)
	if err == nil && p.Owed != owesNothing {
		return refusal("Your next seed is not in the log yet. Try again shortly.")
	}
	return err
}

// recover settles what a crash has left owing. Commits wait for the player's next visit.
func (g *pairs) recover(ctx context.Context) {
	files, err := os.ReadDir(filepath.Join(string(g.folder), "players"))
	for _, file := range files {
		var stored player
		err = errors.Join(err, g.folder.load(filepath.Join("players", file.Name()), &stored))
		if stored.Owed != owesNothing && stored.Owed != owesCommits {
			err = errors.Join(err, g.with(stored.Tag, func(p *player) error { return g.settle(ctx, p) }))
		}
	}
	if err != nil {
		slog.Error("settling with the log", "error", err)
	}
}

// useClientSeed starts the player's first seed, or else rotates to the next, unless they keep the one in play.
func (g *pairs) useClientSeed(ctx context.Context, p *player, clientSeed string, keep bool) error {
	if err := g.demandSettled(ctx, p); err != nil {
		return err
	}
	switch {
	case p.active().ClientSeed == "":
		p.Owed = owesStart
	case keep:
		p.active().Since, p.Owed = p.active().Nonce, owesChange
	default:
		p.Seeds, p.Active, p.Owed = append(p.Seeds, newSeed(g.rules)), p.Active+1, owesRotation
	}
	p.active().ClientSeed = clientSeed
	if err := g.save(p); err != nil {
		return err
	}
	return g.settle(ctx, p)
}

// bet never waits for the log.
func (g *pairs) bet(p *player, stake, under hundredths) error {
	s := p.active()
	if s.ClientSeed == "" {
		return refusal("Choose a client seed first.")
	}
	b := bet{Time: time.Now(), Hash: s.Hash, ClientSeed: s.ClientSeed, Stake: stake, Under: under}
	b.Nonce = g.nonce(p, b)
	roll, err := g.roll(p, b)
	if err != nil {
		return err
	}
	b.Result = roll.String()
	if roll < under {
		b.Payout = stake * 9900 / under // a house edge of 1%
	}
	g.paid(p, &b)
	p.Bets = append(p.Bets, b)
	s.Nonce++
	return g.save(p)
}
