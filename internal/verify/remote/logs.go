package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Logs reads several logs as one, so that a seed or a channel is followed from a log into its successors.
// It answers only if every one of them does: the rest could tell half of a story. With one log it
// makes just the requests that the Log would.
//
// It remembers how channels run through the logs, so make one for each task. It is safe for concurrent use.
type Logs struct {
	each     []*Log   // the oldest first
	channels sync.Map // of func() (line, error), by channelKey
}

// Together reads some logs as one. The oldest comes first.
func Together(logs ...*Log) *Logs { return &Logs{each: logs} }

// All reads this log together with every other of the policy that has a URL.
func (l *Log) All() *Logs {
	each := make([]*Log, len(l.followed))
	for i, other := range l.followed {
		view := *other
		view.config.Policy = l.config.Policy
		each[i] = &view
	}
	return Together(each...)
}

// Each returns the logs, the oldest first.
func (a *Logs) Each() []*Log { return a.each }

// Newest returns the last of them.
func (a *Logs) Newest() *Log { return a.each[len(a.each)-1] }

func (a *Logs) rankOf(origin string) int {
	return slices.IndexFunc(a.each, func(l *Log) bool { return l.Origin() == origin })
}

// Name names the logs after the words "the log": "a.example", or "b.example (with a.example)".
func (a *Logs) Name() string {
	var origins []string
	for _, l := range slices.Backward(a.each) {
		origins = append(origins, l.Origin())
	}
	if len(origins) == 1 {
		return origins[0]
	}
	return fmt.Sprintf("%s (with %s)", origins[0], strings.Join(origins[1:], ", "))
}

// askEach asks the logs side by side. That one shows nothing is no error.
func (a *Logs) askEach(ctx context.Context, ask func(ctx context.Context, rank int, l *Log) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for rank, l := range a.each {
		group.Go(func() error {
			switch err := ask(ctx, rank, l); {
			case errors.Is(err, trust.ErrNotLogged):
				return nil
			case errors.Is(err, trust.ErrUnreachable) && rank < len(a.each)-1:
				return fmt.Errorf("%w\nseeds may have begun in that log: try again, or if it is gone for good, remove its URL from your policy", err)
			default:
				return err
			}
		})
	}
	return group.Wait()
}

// Seeds is Log.Seeds, with each seed joined from all the logs.
func (a *Logs) Seeds(ctx context.Context, operator string, hash api.Hash) ([]*trust.Seed, error) {
	if len(a.each) == 1 {
		return a.each[0].Seeds(ctx, operator, hash)
	}
	shown := make([][]*trust.Seed, len(a.each))
	err := a.askEach(ctx, func(ctx context.Context, rank int, l *Log) (err error) {
		shown[rank], err = l.Seeds(ctx, operator, hash)
		return err
	})
	if err != nil {
		return nil, err
	}
	if seeds := trust.JoinAll(shown...); len(seeds) > 0 {
		return seeds, nil
	}
	return nil, noCommitment(a.Name(), operator, hash)
}

// EachSeed is Log.EachSeed, with each seed joined from all the logs.
func (a *Logs) EachSeed(ctx context.Context, operator string, hashes []api.Hash, visit func(api.Hash, []*trust.Seed) error) error {
	if len(a.each) == 1 {
		return a.each[0].EachSeed(ctx, operator, hashes, visit)
	}
	for batch := range slices.Chunk(hashes, batchesInFlight*api.MaxLookupHashes) {
		found := make([]map[api.Hash][]*trust.Seed, len(a.each))
		err := a.askEach(ctx, func(ctx context.Context, rank int, l *Log) error {
			found[rank] = make(map[api.Hash][]*trust.Seed, len(batch))
			return l.EachSeed(ctx, operator, batch, func(hash api.Hash, seeds []*trust.Seed) error {
				found[rank][hash] = seeds
				return nil
			})
		})
		if err != nil {
			return err
		}
		shown := make([][]*trust.Seed, len(a.each))
		for _, hash := range batch {
			for rank := range shown {
				shown[rank] = found[rank][hash]
			}
			if err := visit(hash, trust.JoinAll(shown...)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Rules returns the rules document with that id, from the newest log that has it.
func (a *Logs) Rules(ctx context.Context, id api.Hash) (document string, err error) {
	for _, l := range slices.Backward(a.each) {
		if document, err = l.Rules(ctx, id); !errors.Is(err, trust.ErrNotLogged) {
			break
		}
	}
	return document, err
}

// CheckOperator gives ErrNotLogged unless some log has admitted the name.
func (a *Logs) CheckOperator(ctx context.Context, name string) (err error) {
	for _, l := range slices.Backward(a.each) {
		if _, err = l.Operator(ctx, name); !errors.Is(err, trust.ErrNotLogged) {
			break
		}
	}
	return err
}

// IsCommittedBefore reports whether one seed's commit came before another's. Between two logs either
// their order or their clocks may say so: a slow clock must not make the other seed look earlier.
func (a *Logs) IsCommittedBefore(seed, other *trust.Seed) bool {
	rank, otherRank := a.rankOf(seed.Checkpoint.Origin), a.rankOf(other.Checkpoint.Origin)
	if rank == otherRank {
		return seed.Commit.Before(other.Commit.Position)
	}
	return rank < otherRank || seed.Commit.Time.Before(other.Commit.Time)
}
