package remote

import (
	"context"
	"net/url"
	"strconv"
	"time"

	"github.com/seedlog/seedlog/internal/verify/trust"
)

const (
	// recentAge is how old an answer may be, by the reader's clock, and still show what is absent now.
	recentAge = 5 * time.Minute
	// staleAge is the same for a seed that is over. It allows for a clock that is set to the wrong zone.
	staleAge = 24 * time.Hour
	// maxRounds bounds the requests for one answer. In each but the first, the log waits up to 2 s for its index.
	maxRounds = 3
)

// Thorough returns a view that asks for proof that each answer is complete, and waits a few seconds
// for the log's index where something rests on it. Verdicts need it, and an operator's own reads do not.
func (l *Log) Thorough() *Log {
	view := *l
	view.isThorough = true
	return &view
}

// inquiry is a look-up that is repeated while the log's index may yet make its answer complete.
type inquiry struct {
	log      *Log
	size     uint64 // of the log when it first answered
	latest   uint64 // and when it last did
	round    int
	covering uint64 // what this round asks the index to reach
	wanted   uint64 // what the next one will, or 0 if there is no need for one
}

func (q *inquiry) excerpt(ctx context.Context, path string, query url.Values, body []byte) (*trust.Excerpt, error) {
	if q.log.isThorough {
		query.Set("complete", "true")
	}
	if q.covering > 0 {
		query.Set("covering", strconv.FormatUint(q.covering, 10))
	}
	x, err := q.log.excerpt(ctx, path, query, body)
	if err != nil {
		return nil, err
	}
	q.latest = x.Checkpoint.Size
	if q.size == 0 {
		q.size = q.latest
	}
	return x, nil
}

// again starts the next round, if an answer of this one needs it.
func (q *inquiry) again() bool {
	q.round++
	q.covering, q.wanted = q.wanted, 0
	return q.covering > 0
}

// weigh holds a part of the last answer against the reader's clock and the log's size, and sets its level.
// It is false if that part should be asked for again.
func (q *inquiry) weigh(c *trust.Completeness, restsOnAbsence bool) (isFinal bool) {
	if c.Level >= trust.Postdated {
		c.Level = levelOf(c.Entries+1 >= q.size, q.log.config.Now().Sub(c.AsOf), restsOnAbsence)
	}
	switch {
	case !q.log.isThorough || c.IsProven():
		return true
	case c.Level == trust.Lagging && q.round < maxRounds-1, c.Level == trust.NoProof && q.round == 0:
		q.wanted = max(q.wanted, q.latest)
	case c.Level == trust.Stale && q.round == 0: // a log that was idle stamps nothing while a new entry waits for witnesses
		q.wanted = q.latest + 1
	default:
		return true
	}
	return false
}

// levelOf is for a proof that reaches all that its answer shows, and maybe all that the log had.
func levelOf(reachesEnd bool, age time.Duration, restsOnAbsence bool) trust.Level {
	isRecent := age.Abs() <= recentAge
	switch {
	case age < -staleAge, age < -recentAge && restsOnAbsence:
		return trust.Postdated
	case reachesEnd && isRecent:
		return trust.Current
	case !reachesEnd && (restsOnAbsence || !isRecent):
		return trust.Lagging
	case restsOnAbsence || age > staleAge:
		return trust.Stale
	}
	return trust.Complete
}

// weighSeeds weighs each seed. What is said of an open one, or of a wrong reveal, rests on there being no right one.
func (q *inquiry) weighSeeds(seeds []*trust.Seed, restOnAbsence bool) (areFinal bool) {
	areFinal = true
	for _, seed := range seeds {
		isFinal := q.weigh(&seed.Complete, restOnAbsence || seed.Reveal == nil || len(seed.Mismatches) > 0)
		areFinal = areFinal && isFinal
	}
	return areFinal
}

func (q *inquiry) weighFound(found *trust.Found) (isFinal bool) {
	isFinal = q.weigh(&found.Complete, len(found.Seeds) == 0)
	return q.weighSeeds(found.Seeds, false) && isFinal
}

// inquire makes a look-up, and hands each round's answer to a function that reads and weighs it.
func (l *Log) inquire(ctx context.Context, path string, query url.Values, read func(*inquiry, *trust.Excerpt) error) error {
	for q := (&inquiry{log: l}); ; {
		x, err := q.excerpt(ctx, path, query, nil)
		if err == nil {
			err = read(q, x)
		}
		if err != nil || !q.again() {
			return err
		}
	}
}
