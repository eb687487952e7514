package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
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
		view.config.Policy, view.isThorough, view.onUnsaved = l.config.Policy, l.isThorough, l.onUnsaved
		each[i] = &view
	}
	return Together(each...)
}

// Each returns the logs, the oldest first.
func (a *Logs) Each() []*Log { return a.each }

// LacksEarlier reports whether the policy lists a log before these that is not asked. Any seed may then be a copy of an older one.
func (a *Logs) LacksEarlier() bool {
	return a.each[0].Policy().OldestFirst()[0].Key.Name != a.each[0].Origin()
}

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

// askEach asks the logs side by side.
func (a *Logs) askEach(ctx context.Context, ask func(ctx context.Context, rank int, l *Log) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for rank, l := range a.each {
		group.Go(func() error {
			err := ask(ctx, rank, l)
			if errors.Is(err, trust.ErrUnreachable) && rank < len(a.each)-1 {
				return fmt.Errorf("%w\nseeds may have begun in that log: try again, or if it is gone for good, remove its URL from your policy", err)
			}
			return err
		})
	}
	return group.Wait()
}

// Find returns what the logs answer about a hash of an operator, or of anyone's if that is "".
func (a *Logs) Find(ctx context.Context, operator string, hash api.Hash) (trust.Found, error) {
	each := make([]trust.Found, len(a.each))
	err := a.askEach(ctx, func(ctx context.Context, rank int, l *Log) (err error) {
		each[rank], err = l.find(ctx, operator, hash)
		return err
	})
	if err != nil {
		return trust.Found{}, err
	}
	return trust.JoinFound(each...), nil
}

// Seeds is Log.Seeds, with each seed joined from all the logs.
func (a *Logs) Seeds(ctx context.Context, operator string, hash api.Hash) ([]*trust.Seed, error) {
	found, err := a.Find(ctx, operator, hash)
	if err == nil && len(found.Seeds) == 0 {
		return nil, a.NoCommitment(operator, hash, found.Complete)
	}
	return found.Seeds, err
}

// NoCommitment returns the ErrNotLogged for a hash that the logs do not show.
func (a *Logs) NoCommitment(operator string, hash api.Hash, complete trust.Completeness) error {
	what := hash.Short()
	if operator != "" {
		what += " by " + operator
	}
	return trust.ErrNotLogged.Absentf(complete, "the log %s shows no commitment to %s%s", a.Name(), what, complete.OfNone())
}

// EachSeed is Log.EachSeed, with each seed joined from all the logs.
func (a *Logs) EachSeed(ctx context.Context, operator string, hashes []api.Hash, visit func(api.Hash, []*trust.Seed) error) error {
	return a.FindEach(ctx, operator, hashes, func(hash api.Hash, found trust.Found) error { return visit(hash, found.Seeds) })
}

// FindEach is EachSeed with answers as Find gives them.
func (a *Logs) FindEach(ctx context.Context, operator string, hashes []api.Hash, visit func(api.Hash, trust.Found) error) error {
	if len(a.each) == 1 {
		return a.each[0].findEach(ctx, operator, hashes, visit)
	}
	for batch := range slices.Chunk(hashes, batchesInFlight*api.MaxLookupHashes) {
		byHash := make([]map[api.Hash]trust.Found, len(a.each))
		err := a.askEach(ctx, func(ctx context.Context, rank int, l *Log) error {
			byHash[rank] = make(map[api.Hash]trust.Found, len(batch))
			return l.findEach(ctx, operator, batch, func(hash api.Hash, found trust.Found) error {
				byHash[rank][hash] = found
				return nil
			})
		})
		if err != nil {
			return err
		}
		each := make([]trust.Found, len(a.each))
		for _, hash := range batch {
			for rank := range each {
				each[rank] = byHash[rank][hash]
			}
			if err := visit(hash, trust.JoinFound(each...)); err != nil {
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

// CheckOperator gives ErrNotLogged unless some log has admitted the name. That is the answer which proves the least.
func (a *Logs) CheckOperator(ctx context.Context, name string) (absent error) {
	for _, l := range slices.Backward(a.each) {
		_, err := l.Operator(ctx, name)
		if !errors.Is(err, trust.ErrNotLogged) {
			return err
		}
		if absent == nil || trust.CompletenessOf(err).Level < trust.CompletenessOf(absent).Level {
			absent = err
		}
	}
	return absent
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

// SpeaksFor reports whether a seed that a player never played may accuse the casino of those that they did, or date its channel.
func (a *Logs) SpeaksFor(seed *trust.Seed, played ...*trust.Seed) bool {
	return !slices.ContainsFunc(played, func(other *trust.Seed) bool {
		isOlder := a.rankOf(seed.Checkpoint.Origin) < a.rankOf(other.Checkpoint.Origin)
		return !seed.SpeaksFor(other) && (!isOlder || !seed.HandsOnTo(other))
	})
}

// SeenBy is Seed.SeenBy for a statement that no look-up dates. As in Date, only a fork is an error.
func (a *Logs) SeenBy(ctx context.Context, seed *trust.Seed, l *ledger.Logged) (time.Time, error) {
	seen := seed.SeenBy(l)
	if seen.IsZero() {
		return seen, nil
	}
	part, index := seed.Locate(l)
	sightings, err := a.each[a.rankOf(part.Checkpoint.Origin)].Sightings(ctx, part.Checkpoint, index)
	if errors.Is(err, trust.ErrFork) || ctx.Err() != nil {
		return seen, cmp.Or(ctx.Err(), err)
	}
	for _, sighting := range sightings {
		if index < sighting.Size && sighting.Time.Before(seen) {
			seen = sighting.Time
		}
	}
	return seen, nil
}
