package verify

import (
	"context"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// turnsAtOnce is how many neighbours are fetched together, as a history has many in a row. It is a power of two.
const turnsAtOnce = 32

// turn is what is kept of another seed of the table.
type turn struct {
	seq       uint64
	rules     api.Hash
	committed int64 // like the next two, in Unix seconds
	named     int64 // when any key first named a round, or 0
	over      int64 // from when it could take no more bets
	endedBy   logEntry
	round     uint64
	end       drawEnd // unless it is open and retired
	isOpen    bool    // it has a round, and is neither revealed nor abandoned
	retires   uint64  // the seeds below that number
	isAtOdds  bool    // its logs disagree, so one may have undone its ending in another
}

// logEntry is where a statement is, in one of several logs.
type logEntry struct {
	origin string
	index  uint64
}

func entryOf(seed *trust.Seed, l *ledger.Logged) logEntry {
	part, index := seed.Locate(l)
	return logEntry{part.Checkpoint.Origin, index}
}

func (e logEntry) isNoLaterThan(other logEntry) bool {
	return e.origin == other.origin && e.index <= other.index
}

// drawEnd is what became of a seed's draw, from the best to the worst.
type drawEnd uint8

const (
	drawKept      drawEnd = iota // or still to come
	drawNone                     // no round was named in time, or it was called off in time
	drawLeft                     // it came out, and was unplayed or not revealed
	drawDiscarded                // it came out, and was abandoned
)

func (j *Judge) turnOf(seed *trust.Seed) turn {
	d := drawOf(seed, j.formulaOf(seed, Subject{}))
	ending := endingOf(seed, d)
	t := turn{seq: seed.Seq, rules: seed.Commit.Rules, committed: seed.Commit.Time.Unix(), over: ending.at.Unix(), end: drawNone}
	t.isAtOdds, t.retires = seed.Conflict != "", seed.RetiresBelow(seed.Seq)
	if ending.by != nil {
		t.endedBy = entryOf(ending.part, ending.by)
	}
	if d == nil {
		return t
	}
	t.named, t.end = seed.Rounds[0].Time.Unix(), d.end()
	t.isOpen = seed.Reveal == nil && seed.Abandon == nil
	if d.named.Speaks() {
		t.round = d.named.Round
	}
	return t
}

func (d *draw) end() drawEnd {
	isSilent := func(l *ledger.Logged) bool { return !l.Speaks() }
	seed, givenUp := d.seed, givingUp(d.seed)
	switch {
	case disputing(seed.History, isSilent).IsDrawDiscarded(d.chain.Due) && (seed.Envelope.Kind != derive.Chain || seed.Reveal == nil):
		return drawDiscarded
	case givenUp != nil && (!givenUp.Time.Before(d.due) || !seed.HasOneRound()):
		return drawLeft
	case givenUp != nil, seed.IsRoundLate(d.chain.Due):
		return drawNone
	}
	return drawKept
}

// givingUp returns the statement that closed a seed unplayed, or nil. Any key's counts, as the casino decides which are its own.
func givingUp(seed *trust.Seed) *ledger.Logged {
	switch {
	case seed.Reveal == nil:
		return seed.Abandon
	case seed.Skipped:
		return seed.Reveal
	}
	return nil
}

// ending is when a seed's turn ends by the logs' clocks, and the statement that says so. Until there is one, it is never.
type ending struct {
	at   time.Time
	part *trust.Seed // the seed in that statement's log
	by   *ledger.Logged
}

// endingOf finds a seed's draw, or when it was closed without a round. That is never before the statement that
// says so. The earliest of any log counts, so that no later statement gives a seed its turn back.
func endingOf(seed *trust.Seed, d *draw) ending {
	first := ending{at: never}
	for _, part := range seed.Parts() {
		consider := func(by *ledger.Logged, at time.Time) {
			if at.Before(first.at) {
				first = ending{at, part, by}
			}
		}
		isNamed := d != nil && len(part.Rounds) > 0
		if isNamed {
			naming := &part.Rounds[0]
			consider(naming, Latest(naming.Time, d.chain.Due(naming.Round)))
		}
		for _, closing := range []*ledger.Logged{part.FirstLink, part.Reveal, part.Abandon} {
			if closing != nil && (!isNamed || closing.Before(part.Rounds[0].Position)) {
				consider(closing, closing.Time)
			}
		}
	}
	return first
}

type spanKey struct {
	operator string
	channel  api.Hash
	from     uint64
	count    int
}

type span struct {
	turns   []turn
	isWhole bool
}

func (c *Case) spanAt(seq uint64) spanKey {
	return spanKey{c.seed.Operator, c.seed.Commit.Channel, seq, 1}
}

// turnAt returns nil if the channel ends before that number. IsWhole is false if the logs may be hiding something.
func (c *Case) turnAt(ctx context.Context, seq uint64, isOneOfMany bool) (_ *turn, isWhole bool, _ error) {
	j, key := c.judge, c.spanAt(seq)
	isOneOfMany = isOneOfMany || (j.hasHistory() && seq/turnsAtOnce == c.seed.Seq/turnsAtOnce)
	if isOneOfMany && !c.IsChain() {
		key.from, key.count = seq-seq%turnsAtOnce, turnsAtOnce
	}
	found, err := j.spans.get(key, func() (span, error) {
		seeds, isWhole, err := j.Logs().Span(ctx, key.operator, key.channel, key.from, key.count)
		turns := make([]turn, len(seeds))
		for i, seed := range seeds {
			turns[i] = j.turnOf(seed)
		}
		return span{turns, isWhole}, err
	})
	if at := seq - key.from; at < uint64(len(found.turns)) {
		return &found.turns[at], found.isWhole, err
	}
	return nil, found.isWhole, err
}

// endSeenBy returns when witnesses had seen the statement that ends another seed's turn.
func (c *Case) endSeenBy(ctx context.Context, other *turn) (time.Time, error) {
	j, key := c.judge, c.spanAt(other.seq)
	return j.endsSeen.get(key, func() (time.Time, error) {
		seed, err := j.Logs().SeedAt(ctx, key.operator, key.channel, key.from)
		if err != nil {
			return never, err
		}
		ending := endingOf(seed, drawOf(seed, j.formulaOf(seed, Subject{})))
		if ending.by == nil || entryOf(ending.part, ending.by) != other.endedBy { // the log has answered otherwise this time
			return never, nil
		}
		return j.Logs().SeenBy(ctx, ending.part, ending.by)
	})
}
