package verify

import (
	"cmp"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/remote"
)

// Queued is a seed's place on its channel, with the span of the player's bets on it. A channel's seeds must be
// played in order, or the casino has two for one bet. Only players see the order of play.
type Queued struct {
	operator    string
	channel     api.Hash
	log         int    // the rank of its first log, from the oldest
	seq         uint64 // in that log
	isPicked    bool   // the player pinned its game before the draw, and so may have chosen to bet ahead
	first, last Moment
	bets        int // that have a time
	top, bottom Row // of all its bets
}

// Row is where a bet stands in the player's files. Its number counts from 1, through all of them.
type Row struct{ File, Number int }

// Queued returns nil for a seed that no log shows.
func (c *Case) Queued() *Queued {
	seed := c.seed
	if seed == nil || c.judge.Log == nil {
		return nil
	}
	return &Queued{
		operator: strings.Clone(seed.Operator), channel: seed.Commit.Channel, seq: seed.Commit.Seq,
		log:      slices.IndexFunc(c.judge.Logs().Each(), func(log *remote.Log) bool { return log.Origin() == seed.Checkpoint.Origin }),
		isPicked: c.isPinnedBeforeDraw(),
	}
}

// Add takes one more bet. A vague time does not hide an exact one.
func (q *Queued) Add(at Moment, row Row) {
	if q.top.Number == 0 || row.Number < q.top.Number {
		q.top = row
	}
	if row.Number > q.bottom.Number {
		q.bottom = row
	}
	if at.Unix == 0 {
		return
	}
	if q.bets == 0 || at.latest() < q.first.latest() {
		q.first = at
	}
	if q.bets == 0 || at.earliest() > q.last.earliest() {
		q.last = at
	}
	q.bets++
}

// AddQueues holds the order of each channel's seeds against the times of their bets. It sorts the seeds.
func (t *Tally) AddQueues(seeds []*Queued) {
	slices.SortFunc(seeds, func(a, b *Queued) int {
		return cmp.Or(strings.Compare(a.operator, b.operator), slices.Compare(a.channel[:], b.channel[:]),
			cmp.Compare(a.log, b.log), cmp.Compare(a.seq, b.seq))
	})
	const outOfStep = "The order of the seeds is out of step with the times of your bets, so the casino may have chosen which bet got which seed."
	var checks Checks
	if bets := betsOutOfStep(slices.DeleteFunc(slices.Clone(seeds), func(q *Queued) bool { return q.isPicked })); bets > 0 {
		checks.Doubtf(CheckPassedOver, outOfStep).Next = mayBeClock
		t.Add(checks, bets)
	} else if bets := betsOutOfStep(seeds); bets > 0 {
		checks.Openf(CheckPassedOver, outOfStep).Next = "If you did not bet ahead on a game that you had pinned, ask the casino why."
		t.Add(checks, bets)
	} else if areShuffled(seeds) {
		checks.Openf(CheckPassedOver, "Your record goes back and forth between seeds, and no times give the order, "+
			"so the casino may have chosen which bet got which seed.").Next = "Audit an export that has the time of each bet."
		t.Add(checks, 0)
	}
}

func (q *Queued) sharesChannelWith(other *Queued) bool {
	return q.operator == other.operator && q.channel == other.channel
}

// areShuffled reports whether one file mixes the rows of two sorted seeds, whose times leave their order open.
func areShuffled(seeds []*Queued) bool {
	for i := 1; i < len(seeds); i++ {
		a, b := seeds[i-1], seeds[i]
		isOneFile := min(a.top.File, b.top.File) == max(a.bottom.File, b.bottom.File)
		areMixed := a.top.Number < b.bottom.Number && b.top.Number < a.bottom.Number
		if a.sharesChannelWith(b) && isOneFile && areMixed && a.last.LeavesOrderOpen(b.first) {
			return true
		}
	}
	return false
}

// betsOutOfStep counts the bets of the sorted seeds that have one from before a bet on an earlier seed of their channel.
func betsOutOfStep(seeds []*Queued) (bets int) {
	var times sequence
	for i, seed := range seeds {
		if i > 0 && !seed.sharesChannelWith(seeds[i-1]) {
			times = sequence{}
		}
		if seed.bets > 0 && !seed.first.mayFollowClockChange() { // a channel may outlast many summers
			times.wentBack = false
		}
		isEarly := times.isOutOfStep(seed.first)
		if times.isOutOfStep(seed.last) || isEarly {
			bets += seed.bets
		}
	}
	return bets
}
