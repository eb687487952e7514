package verify

import (
	"cmp"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/api"
)

// Queued is a seed that was logged ahead, with the span of the player's bets on it. Only players see the order of play.
type Queued struct {
	operator    string
	channel     api.Hash
	seq         uint64
	first, last Moment
	bets        int
}

// Queued returns nil for a seed that is in no queue, or whose game the player picked by a pin before its draw.
func (c *Case) Queued() *Queued {
	seed := c.seed
	if seed == nil || !seed.Commit.Ahead || (c.draw != nil && c.draw.isPinnedInTime(c.pin, &seed.Commit)) {
		return nil
	}
	return &Queued{operator: strings.Clone(seed.Operator), channel: seed.Commit.Channel, seq: seed.Seq}
}

// Add takes the time of one more bet.
func (q *Queued) Add(at Moment) {
	if at.Unix == 0 {
		return
	}
	if q.bets == 0 || at.Unix < q.first.Unix {
		q.first = at
	}
	if q.bets == 0 || at.Unix > q.last.Unix {
		q.last = at
	}
	q.bets++
}

// AddQueues holds the order of each channel's seeds against the times of their bets. It sorts the seeds.
func (t *Tally) AddQueues(seeds []*Queued) {
	slices.SortFunc(seeds, func(a, b *Queued) int {
		return cmp.Or(strings.Compare(a.operator, b.operator), slices.Compare(a.channel[:], b.channel[:]), cmp.Compare(a.seq, b.seq))
	})
	var times sequence
	outOfStep := 0
	for i, seed := range seeds {
		if i > 0 && (seed.operator != seeds[i-1].operator || seed.channel != seeds[i-1].channel) {
			times = sequence{}
		}
		isEarly := times.isOutOfStep(seed.first)
		if times.isOutOfStep(seed.last) || isEarly {
			outOfStep += seed.bets
		}
	}
	if outOfStep > 0 {
		var checks Checks
		checks.Doubtf(CheckPassedOver,
			"The table's seeds are out of step with the times of your bets, so the casino may have chosen which bet got which game.").
			Next = mayBeClock
		t.Add(checks, outOfStep)
	}
}
