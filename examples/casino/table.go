package main

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
)

const (
	// tableTag is public, and no player can have it: theirs hold no colon.
	tableTag  = "table:d6"
	tableFile = "table.json"
	// A game that nobody plays ends after gameLength, well within the promised time.
	gameLength   = 5 * time.Minute
	revealWithin = 15 * time.Minute
)

// table is the per-game scheme: each throw of two dice has a seed of its own, which is committed
// with a deadline before the bet and revealed right after it.
type table struct {
	folder folder
	rules  *client.Rules
	log    recorder

	mu    sync.Mutex
	state tableState
}

type tableState struct {
	Game     *seed // nil between games; its Nonce is 1 once it is thrown
	Seq      uint64
	OpenedAt time.Time
}

func newTable(f folder, log recorder) (*table, error) {
	rules, err := client.LoadRules("d6")
	t := &table{folder: f, rules: rules, log: log}
	return t, errors.Join(err, f.load(tableFile, &t.state))
}

func (t *table) set(state tableState) error {
	if err := t.folder.save(tableFile, state); err != nil {
		return err
	}
	t.state = state
	return nil
}

// openHash returns the hash of the game that takes bets, or nil.
func (t *table) openHash() *api.Hash {
	t.mu.Lock()
	defer t.mu.Unlock()
	if game := t.state.Game; game != nil && game.Logged && game.Nonce == 0 {
		return new(game.Hash)
	}
	return nil
}

func (t *table) open(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.state.Game != nil && t.state.Game.Nonce > 0 {
		if err := t.reveal(ctx); err != nil {
			return err
		}
	}
	if t.state.Game == nil {
		if err := t.set(tableState{newSeed(t.rules), t.state.Seq, time.Now()}); err != nil {
			return err
		}
	}
	if err := t.commit(ctx); errors.Is(err, client.ErrPending) {
		return refusal("The game's seed is not in the log yet. Try again shortly.")
	} else if err != nil {
		return err
	}
	t.state.Game.Logged = true
	return t.set(t.state)
}

func (t *table) commit(ctx context.Context) error {
	_, err := t.log.Commit(ctx, client.Commitment{
		Hash: t.state.Game.Hash, Rules: t.rules, Tag: tableTag, Seq: &t.state.Seq, RevealWithin: revealWithin,
	})
	return err
}

// throw settles a bet on a total above seven, in the game that the player saw.
func (t *table) throw(ctx context.Context, hash string) (bet, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	game := t.state.Game
	if game == nil || !game.Logged || game.Nonce > 0 || game.Hash.String() != hash {
		return bet{}, refusal("That game is over. Open the next one.")
	}
	dice, err := derive(t.rules, game.Secret, "", 0)
	if err != nil {
		return bet{}, err
	}
	b := bet{Time: time.Now(), Hash: game.Hash, Result: dice.String(), Stake: usualStake, Secret: game.Secret}
	if faces := dice.Values(); faces[0]+faces[1] > 7 {
		b.Payout = usualStake * 235 / 100
	}
	game.Nonce++
	if err := t.set(t.state); err != nil {
		return bet{}, err
	}
	return b, t.reveal(ctx)
}

func (t *table) reveal(ctx context.Context) error {
	game := t.state.Game
	_, err := t.log.Reveal(ctx, client.Opening{Hash: game.Hash, Seed: game.Secret, Bets: int64(game.Nonce), Counted: true})
	if err != nil && !errors.Is(err, client.ErrPending) {
		return err
	}
	return t.set(tableState{Seq: t.state.Seq + 1})
}

// closeOlderThan keeps the promise to reveal a game's seed, whether or not anyone has played.
func (t *table) closeOlderThan(ctx context.Context, age time.Duration) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.state.Game == nil || time.Since(t.state.OpenedAt) < age {
		return nil
	}
	t.state.Game.Logged = false // it takes no more bets
	if err := t.set(t.state); err != nil {
		return err
	}
	if err := t.commit(ctx); err != nil && !errors.Is(err, client.ErrPending) {
		return err
	}
	return t.reveal(ctx)
}
