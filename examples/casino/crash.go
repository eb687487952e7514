package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
)

const (
	crashTag  = "table:crash"
	crashFile = "crash.json"
	// gamesAhead is how many games can go on while the log is away.
	gamesAhead = 20
	// betsCloseBefore allows for a clock that is a little behind the beacon's.
	betsCloseBefore = time.Second
	crashTick       = 200 * time.Millisecond
)

// crash is a shared game. Each has a seed of its own, which is queued in the log well ahead, along with
// the round of the beacon that will be its salt. So nobody knows the result until the bets are closed.
type crash struct {
	folder folder
	rules  *client.Rules
	beacon client.Beacon
	relay  relay
	every  time.Duration
	log    *client.Operator

	// Where the cheat gets in.
	start func(crashGame, string) client.Play

	mu    sync.Mutex // only run changes the queue; bets change no more than HasBets
	state crashState
}

type crashState struct {
	Queue   []crashGame // in the order of play
	NextSeq uint64
}

type crashGame struct {
	Secret    string
	Hash      api.Hash
	Seq       uint64
	Round     uint64 // 0 until its receipt is in hand, and so long the game is not shown
	Due       time.Time
	HasBets   bool
	CalledOff bool // it is to be revealed unplayed
	Salt      string
	Point     hundredths // the multiplier at which it crashed
}

func newCrash(f folder, log *client.Operator, c config) (*crash, error) {
	rules, err := client.LoadRules(c.crashRules)
	if err != nil {
		return nil, err
	}
	beacon, hasBeacon := rules.Beacon()
	switch _, err := rules.Game("crash"); {
	case err != nil || !hasBeacon || rules.IsChain():
		return nil, errors.New(`--crash-rules needs a beacon, one seed a game, and a game called "crash", as crash-beacon has`)
	case c.crashEvery < 2*betsCloseBefore:
		return nil, fmt.Errorf("--crash-every is at least %s", 2*betsCloseBefore)
	}
	g := &crash{folder: f, rules: rules, beacon: beacon, relay: relay(c.beacon), every: c.crashEvery, log: log}
	g.start = func(game crashGame, signature string) client.Play {
		return client.Play{Hash: game.Hash, Salt: signature}
	}
	return g, errors.Join(os.MkdirAll(filepath.Join(string(f), "crash"), 0o700), f.load(crashFile, &g.state))
}

func (g *crash) queue() []crashGame {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.state.Queue)
}

// update changes the state, or else nothing.
func (g *crash) update(change func(*crashState) error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	state := crashState{slices.Clone(g.state.Queue), g.state.NextSeq}
	if err := change(&state); err != nil {
		return err
	}
	if err := g.folder.save(crashFile, state); err != nil {
		return err
	}
	g.state = state
	return nil
}

func (game crashGame) takesBets() bool {
	return game.Round != 0 && !game.CalledOff && time.Until(game.Due) > betsCloseBefore
}

// open returns the next game that takes bets, or nil.
func (g *crash) open() *crashGame {
	queue := g.queue()
	if at := slices.IndexFunc(queue, crashGame.takesBets); at >= 0 {
		return &queue[at]
	}
	return nil
}

// admit lets a bet into the game that the player saw.
func (g *crash) admit(hash string) (admitted api.Hash, _ error) {
	err := g.update(func(state *crashState) error {
		at := slices.IndexFunc(state.Queue, crashGame.takesBets)
		if at < 0 || state.Queue[at].Hash.String() != hash {
			return refusal("The bets on that game are closed. Try the next one.")
		}
		state.Queue[at].HasBets, admitted = true, state.Queue[at].Hash
		return nil
	})
	return admitted, err
}

// run plays games until the context ends. Every step may be repeated, so a kill does no harm.
func (g *crash) run(ctx context.Context) {
	for pause := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		pause = crashTick
		if err := errors.Join(g.revealCalledOff(ctx), g.playDue(ctx), g.queueAnother(ctx)); err != nil && ctx.Err() == nil {
			slog.Error("the crash game is held up", "error", err)
			pause = time.Second
		}
	}
}

// unlessPending passes over a call that the outbox has stored.
func unlessPending(err error) error {
	if errors.Is(err, client.ErrPending) {
		return nil
	}
	return err
}

// queueAnother logs the seed and the round of one more game, if there is room.
func (g *crash) queueAnother(ctx context.Context) error {
	switch queue := g.queue(); {
	case len(queue) > 0 && queue[0].CalledOff:
		return nil
	case len(queue) > 0 && queue[len(queue)-1].Round == 0: // the last has yet to be logged
	case len(queue) >= gamesAhead:
		return nil
	default:
		if err := g.update(g.addGame); err != nil {
			return err
		}
	}
	queue := g.queue()
	last := len(queue) - 1
	if err := g.commit(ctx, queue[last]); err != nil {
		return unlessPending(err)
	}
	draw, err := g.log.NameRound(ctx, client.Naming{Hash: queue[last].Hash, NotBefore: queue[last].Due, Margin: min(g.every, client.DefaultMargin)})
	isLate := errors.Is(err, client.ErrTooLate) // a slow log took the round late, and to play it would be a finding
	if err != nil && !isLate {
		return unlessPending(err)
	}
	return g.update(func(state *crashState) error {
		game := &state.Queue[last]
		game.CalledOff = isLate // nobody has bet on it
		if !isLate {
			game.Round, game.Due = draw.Round, draw.Due
		}
		return nil
	})
}

func (g *crash) addGame(state *crashState) error {
	game := crashGame{Seq: state.NextSeq}
	game.Secret, game.Hash = client.NewSeed(g.rules)
	if len(state.Queue) > 0 {
		game.Due = state.Queue[len(state.Queue)-1].Due.Add(g.every - time.Second) // its round is the first after this
	}
	state.Queue, state.NextSeq = append(state.Queue, game), state.NextSeq+1
	return nil
}

func (g *crash) commit(ctx context.Context, game crashGame) error {
	_, err := g.log.Commit(ctx, client.Commitment{Hash: game.Hash, Rules: g.rules, Tag: crashTag, Seq: &game.Seq, Ahead: true})
	return err
}

// playDue plays every game whose round is out, with bets or without: no draw is thrown away.
func (g *crash) playDue(ctx context.Context) error {
	for _, game := range g.queue() {
		if game.Round == 0 || game.CalledOff || time.Now().Before(game.Due) {
			break
		}
		if err := g.play(ctx, game); err != nil {
			return err
		}
	}
	return nil
}

func (g *crash) play(ctx context.Context, game crashGame) error {
	signature, err := g.relay.signature(ctx, game.Round)
	if err != nil {
		return err
	}
	if err := g.beacon.Verify(game.Round, signature); err != nil {
		return err
	}
	start := g.start(game, signature)
	game.Salt = start.Salt
	game.Point, err = g.crashPoint(game.Secret, game.Salt)
	if err != nil {
		return err
	}
	if _, err := g.log.Start(ctx, start); unlessPending(err) != nil {
		return err
	}
	if err := g.folder.save(resultFile(game.Hash), game); err != nil {
		return err
	}
	return g.revealFirst(ctx, game, 1)
}

func (g *crash) crashPoint(secret, salt string) (hundredths, error) {
	outcome, err := roll(g.rules, "crash", client.Inputs{ServerSeed: secret, Salt: salt}, g.rules.FirstNonce())
	if err != nil {
		return 0, err
	}
	return hundredths(outcome.Values()[0]), nil
}

// revealFirst takes the first game off the queue. A game counts as one bet, however many players share it.
func (g *crash) revealFirst(ctx context.Context, game crashGame, bets int64) error {
	if _, err := g.log.Reveal(ctx, client.Opening{Hash: game.Hash, Seed: game.Secret, Bets: bets, Counted: true}); unlessPending(err) != nil {
		return err
	}
	return g.update(func(state *crashState) error {
		state.Queue = state.Queue[1:]
		return nil
	})
}

// close calls off the queue, since its rounds would fall due while the casino is shut. Call it once run and the bets have ended.
func (g *crash) close(ctx context.Context) error {
	isUnderWay := func(game crashGame) bool { return game.HasBets || (game.Round != 0 && time.Now().After(game.Due)) }
	if slices.ContainsFunc(g.queue(), isUnderWay) {
		slog.Warn("a crash game is under way, so its queue stays open: start the casino again before monitors miss the reveals")
		return nil
	}
	err := g.update(func(state *crashState) error {
		for i := range state.Queue {
			state.Queue[i].CalledOff = true
		}
		return nil
	})
	if err != nil {
		return err
	}
	return g.revealCalledOff(ctx)
}

func (g *crash) revealCalledOff(ctx context.Context) error {
	for _, game := range g.queue() {
		if !game.CalledOff {
			break
		}
		if game.Round == 0 { // its commit may not have gone out
			if err := unlessPending(g.commit(ctx, game)); err != nil {
				return err
			}
		}
		if err := g.revealFirst(ctx, game, 0); err != nil {
			return err
		}
	}
	return nil
}

func resultFile(hash api.Hash) string { return filepath.Join("crash", hash.String()+".json") }
