package verify

import (
	"context"
	"time"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// An older log can always take more seeds, and so change a channel's line. This file goes only by how the channel
// begins in each log by itself, which nothing that is logged later changes.

// tenure is the span of Unix seconds in which a table's bets go to the seeds that one log was the first to take.
type tenure struct{ from, until int64 }

// beginning is how a channel begins in one log.
type beginning struct {
	isKnown       bool
	isBeaconChain bool
	takesOver     time.Time // at its first commit, or the last draw of the queue that it carries. It is zero with no seed.
}

type beginningKey struct {
	origin string
	spanKey
}

// readBeginnings finds the tenure of the seed's first log, and any chain that opens the channel there or earlier.
func (c *Case) readBeginnings(ctx context.Context) error {
	t, logs := &c.table, c.judge.Logs().Each()
	t.tenure.until = never.Unix()
	if len(logs) == 1 && c.seed.Seq == 0 {
		return nil
	}
	isLater, hasMoved := false, false
	for _, log := range logs {
		b, err := c.judge.beginnings.get(beginningKey{log.Origin(), c.spanAt(0)}, func() (beginning, error) { return c.beginningIn(ctx, log) })
		if err != nil {
			return err
		}
		isOwn := log.Origin() == c.seed.Checkpoint.Origin
		t.isKnown = t.isKnown && b.isKnown
		t.isBehindChain = t.isBehindChain || (b.isBeaconChain && !isLater)
		switch {
		case b.takesOver.IsZero():
		case isLater:
			t.tenure.until = min(t.tenure.until, b.takesOver.Unix())
		case !isOwn:
			hasMoved = true
		case hasMoved:
			t.tenure.from = b.takesOver.Unix()
		}
		isLater = isLater || isOwn
	}
	return nil
}

func (c *Case) beginningIn(ctx context.Context, log *remote.Log) (b beginning, _ error) {
	for from, count := uint64(0), 1; ; from, count = from+uint64(count), turnsAtOnce {
		seeds, isWhole, err := remote.Together(log).Span(ctx, c.seed.Operator, c.seed.Commit.Channel, from, count)
		if err != nil {
			return b, err
		}
		for _, seed := range seeds {
			rules := c.judge.formulaOf(seed, Subject{}).rules
			isChain := seed.Envelope.Kind == derive.Chain
			if rules == nil && (isChain || isCarriedDraw(seed)) {
				return b, nil
			}
			if seed.Commit.Seq == 0 {
				b.takesOver, b.isBeaconChain = seed.Commit.Time, isChain && rules.NamesBeacon()
			}
			if !isCarriedDraw(seed) {
				b.isKnown = seed.Complete.IsDated()
				return b, nil
			}
			if chain, ok := rules.Beacon(); ok {
				b.takesOver = Latest(b.takesOver, chain.Due(seed.Rounds[0].Round))
			}
		}
		if len(seeds) < count {
			b.isKnown = isWhole
			return b, nil
		}
	}
}

// isCarriedDraw reports whether a seed came into its log with a round from an earlier one.
func isCarriedDraw(seed *trust.Seed) bool {
	return len(seed.Rounds) > 0 && seed.Rounds[0].Carried && seed.Rounds[0].Entry == seed.Commit.Entry
}
