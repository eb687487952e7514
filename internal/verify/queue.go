package verify

import (
	"cmp"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/remote"
)

// Queued is a seed's place on its channel, with the span of the player's bets on it. A channel's seeds must be
// played in order, or the casino has two for one bet. Only players see the order of play.
type Queued struct {
	operator string
	channel  api.Hash
	log      int             // the rank of its first log, from the oldest
	seq      uint64          // in that log
	commit   ledger.Position // likewise
	turn     *Turn           // nil unless the seed is the player's alone
	isPicked bool            // the player pinned its game before the draw, and so may have chosen to bet ahead
	bets     int
	files    []testimony
}

// Queued returns nil for a seed that no log shows.
func (c *Case) Queued() *Queued {
	seed := c.seed
	if seed == nil || c.judge.Log == nil {
		return nil
	}
	q := &Queued{
		operator: strings.Clone(seed.Operator), channel: seed.Commit.Channel, seq: seed.Commit.Seq, commit: seed.Commit.Position,
		log:      slices.IndexFunc(c.judge.Logs().Each(), func(log *remote.Log) bool { return log.Origin() == seed.Checkpoint.Origin }),
		isPicked: c.isPinnedBeforeDraw(),
	}
	if c.judge.TakesClientSeed(seed) {
		q.turn = c.Turn()
	}
	return q
}

// Take notes what the player's files say of the seed's bets: those of a numbering, and those that have no place in it.
func (q *Queued) Take(bets int, numbered *Numbering, unnumbered *Order) {
	unnumbered.EndStep()
	q.bets, q.files = bets, append(numbered.order.testimonies(), unnumbered.testimonies()...)
	if !numbered.needsOrder || numbered.order.isOpen() { // its own rows then say nothing of the way in which a file runs
		for i := range q.files {
			q.files[i].rows, q.files[i].needsRows = 0, false
		}
	}
}

// AddQueues holds the order of each channel's seeds against the times of their bets, and that of a player's
// own seeds across their channels. It sorts the seeds.
func (t *Tally) AddQueues(seeds []*Queued) {
	slices.SortFunc(seeds, func(a, b *Queued) int {
		return cmp.Or(strings.Compare(a.operator, b.operator), compareHashes(a.channel, b.channel),
			cmp.Compare(a.log, b.log), cmp.Compare(a.seq, b.seq))
	})
	channels := splitByChannel(seeds)
	atOneCasino, underTwoNames := rivalQueues(channels)
	unpicked := splitByChannel(slices.DeleteFunc(slices.Clone(seeds), func(q *Queued) bool { return q.isPicked }))
	const outOfStep = "The order of the seeds is out of step with the times of your bets, so the casino may have chosen which bet got which seed."
	var checks Checks
	var bets int
	if bets = betsOutOfStep(unpicked); bets > 0 {
		checks.Doubtf(CheckPassedOver, outOfStep).Next = mayBeClock
	} else if bets = betsOutOfStep(atOneCasino); bets > 0 {
		checks.Doubtf(CheckPassedOver, "Your bets go back to an earlier seed under another of your tags, so the casino may have chosen which bet got which seed.").
			Next = "If you did not play under both tags at once, ask the casino why."
	} else if bets = betsOutOfStep(channels); bets > 0 {
		checks.Openf(CheckPassedOver, outOfStep).Next = "If you did not bet ahead on a game that you had pinned, ask the casino why."
	} else if bets = betsOutOfStep(underTwoNames); bets > 0 || slices.ContainsFunc(underTwoNames, areShuffled) {
		checks.Openf(CheckPassedOver, "Your bets go back and forth between the seeds of two operators. "+
			"If those are one casino, it may have chosen which bet got which seed.").
			Next = "If you know them to be two, audit each one's bets alone."
	} else if slices.ContainsFunc(slices.Concat(channels, atOneCasino), areShuffled) {
		checks.Openf(CheckPassedOver, "Your record goes back and forth between seeds, and its times do not give the order, "+
			"so the casino may have chosen which bet got which seed.").Next = askForTimes
	}
	t.Add(checks, bets)
}

func compareHashes(a, b api.Hash) int { return slices.Compare(a[:], b[:]) }

// queue is some seeds in the order in which they must be played.
type queue []*Queued

// splitByChannel takes sorted seeds.
func splitByChannel(seeds []*Queued) (channels []queue) {
	from := 0
	for i, seed := range seeds {
		if i+1 == len(seeds) || seed.operator != seeds[i+1].operator || seed.channel != seeds[i+1].channel {
			channels = append(channels, seeds[from:i+1])
			from = i + 1
		}
	}
	return channels
}

// rivalQueues makes one queue of each two of the player's own channels that are, or may be, at one casino.
func rivalQueues(channels []queue) (atOneCasino, underTwoNames []queue) {
	var own []queue
	for _, channel := range channels {
		if seeds := slices.DeleteFunc(slices.Clone(channel), func(q *Queued) bool { return q.turn == nil }); len(seeds) > 0 {
			own = append(own, seeds)
		}
	}
	for i, a := range own {
		for _, b := range own[:i] {
			if a[0].operator == b[0].operator {
				atOneCasino = append(atOneCasino, mergeByCommit(a, b))
			} else if !a[0].turn.isApartFrom(b[0].turn) {
				underTwoNames = append(underTwoNames, mergeByCommit(a, b))
			}
		}
	}
	return atOneCasino, underTwoNames
}

// mergeByCommit keeps each channel's order. That of the commits was fixed before the casino knew any pinned client seed.
func mergeByCommit(a, b queue) (merged queue) {
	for len(a) > 0 && len(b) > 0 {
		if b[0].log < a[0].log || (b[0].log == a[0].log && b[0].commit.Before(a[0].commit)) {
			a, b = b, a
		}
		merged = append(merged, a[0])
		a = a[1:]
	}
	return slices.Concat(merged, a, b)
}

// follow takes a queue through an Order, and calls outOfStep for the seeds that have a bet from before one on an earlier seed.
func (seeds queue) follow(outOfStep func(*Queued)) *Order {
	order := new(Order)
	for _, seed := range seeds {
		for _, file := range seed.files {
			order.add(file)
		}
		if len(order.EndStep()) > 0 {
			outOfStep(seed)
		}
	}
	return order
}

func areShuffled(seeds queue) bool { return seeds.follow(func(*Queued) {}).isOpen() }

// betsOutOfStep counts the bets of the seeds that are out of step in some queue.
func betsOutOfStep(queues []queue) (bets int) {
	counted := map[*Queued]bool{} // a seed may be in several
	for _, seeds := range queues {
		seeds.follow(func(seed *Queued) {
			if !counted[seed] {
				counted[seed] = true
				bets += seed.bets
			}
		})
	}
	return bets
}
