package main

import (
	"context"
	"fmt"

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
	{"swap-after-pin", "skip to a seed that suits the client seed, whatever was pinned", (*crook).swapAfterPin},
	{"other-channel", "serve seeds from another channel than the player's", (*crook).useOtherChannel},
	{"late-commit", "log a hash only after its bets", (*crook).commitLate},
	{"early-reveal", "take bets after the reveal", (*crook).revealEarly},
	{"client-seed", "ignore the player's client seed", (*crook).ignoreClientSeed},
	{"formula", "change the formula from the second seed on", (*crook).changeFormula},
	{"own-rules", "play by rigged rules of its own, and log them", (*crook).rigOwnRules},
	{"false-result", "report a losing roll in place of a winning one", (*crook).reportFalsely},
	{"skip-nonces", "pass over the nonces that would win", (*crook).skipNonces},
	{"first-nonce", "begin a seed at a nonce where it loses", (*crook).pickFirstNonce},
	{"reorder-nonces", "give large bets the losing nonces, and small bets the rest", (*crook).reorderNonces},
	{"reuse-nonce", "serve one losing nonce again and again", (*crook).reuseNonce},
	{"blank-seeds", "rig the rolls, and leave their seeds out of the history", (*crook).blankSeeds},
	{"unpaid-wins", "roll fairly, and pay no win", (*crook).payNoWins},
	{"wrong-reveal", "reveal a seed that does not match", (*crook).revealWrongly},
	{"never-reveal", "move on without revealing", (*crook).neverReveal},
	{"pick-salt", "at crash, log a salt of its own in place of the beacon's", (*crook).pickSalt},
}

func describeCheats() (text string) {
	for _, cheat := range cheats {
		text += fmt.Sprintf("\n  %-15s %s", cheat.mode, cheat.about)
	}
	return text
}

// crook stands between the game and its honest recorder. A cheat replaces some of its calls.
type crook struct {
	recorder
	game   *pairs
	crash  *crash
	commit func(context.Context, client.Commitment) (*api.Receipt, error)
	start  func(context.Context, client.Play) (*api.Receipt, error)
	reveal func(context.Context, client.Opening) (*api.Receipt, error)
	rotate func(context.Context, client.Rotation) (*api.Receipt, error)
}

func (c *crook) Commit(ctx context.Context, commitment client.Commitment) (*api.Receipt, error) {
	return c.commit(ctx, commitment)
}

func (c *crook) Start(ctx context.Context, play client.Play) (*api.Receipt, error) {
	return c.start(ctx, play)
}

func (c *crook) Reveal(ctx context.Context, opening client.Opening) (*api.Receipt, error) {
	return c.reveal(ctx, opening)
}

func (c *crook) Rotate(ctx context.Context, rotation client.Rotation) (*api.Receipt, error) {
	return c.rotate(ctx, rotation)
}

func (s *site) cheatBy(mode string) error {
	g := s.pairs
	for _, cheat := range cheats {
		if cheat.mode == mode {
			c := &crook{g.log, g, s.crash, g.log.Commit, g.log.Start, g.log.Reveal, g.log.Rotate}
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

// peek returns a roll ahead of its bet.
func (c *crook) peek(secret, clientSeed string, nonce uint64) hundredths {
	roll, _ := rollDice(c.game.rules, secret, clientSeed, nonce) // a failure shows in the bet itself
	return roll
}
