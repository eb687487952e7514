package remote

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// line is how a channel runs through the logs: a stretch in each, the oldest first. A successor numbers
// its seeds from 0 again, and may begin with copies of those that were still in play. The line counts
// each seed once, so a casino that starts a channel afresh has passed over the seeds that it left.
type line []stretch

// stretch is the seeds that one log adds to a channel.
type stretch struct {
	log    *Log
	copies uint64 // how many of the log's first seeds are copies
	first  uint64 // the line's number for the seed after those
	end    uint64 // and for the seed after its last

	// began is when the log took its first seed of the channel. It is zero unless an older log has some too.
	began    time.Time
	complete trust.Completeness // of all of the above
}

// completeness is that of the line's numbers, and of its end.
func (l line) completeness() trust.Completeness {
	complete := l[0].complete
	for _, s := range l[1:] {
		complete = complete.And(s.complete)
	}
	return complete
}

// goesOn returns the stretch that began first of those after one, or nil.
func (l line) goesOn(rank int) (first *stretch) {
	for i := rank + 1; i < len(l); i++ {
		if s := &l[i]; !s.began.IsZero() && (first == nil || s.began.Before(first.began)) {
			first = s
		}
	}
	return first
}

// restOn notes that a seed's place or phase rests on a further answer. That cannot be of an older tree than
// the seed's own, so its age takes nothing away.
func restOn(seed *trust.Seed, answer trust.Completeness) {
	if !answer.IsDated() {
		seed.Complete = seed.Complete.And(answer)
	}
}

func (s *stretch) inLog(seq uint64) uint64 { return seq - s.first + s.copies }

type channelKey struct {
	operator string
	channel  api.Hash
}

func (a *Logs) lineOf(ctx context.Context, operator string, channel api.Hash) (line, error) {
	trace := sync.OnceValues(func() (line, error) { return a.trace(ctx, operator, channel) })
	known, _ := a.channels.LoadOrStore(channelKey{operator, channel}, trace)
	return known.(func() (line, error))()
}

func (a *Logs) trace(ctx context.Context, operator string, channel api.Hash) (line, error) {
	counts, ends := make([]uint64, len(a.each)), make([]trust.Completeness, len(a.each))
	err := a.askEach(ctx, func(ctx context.Context, rank int, l *Log) (err error) {
		counts[rank], ends[rank], err = l.channelEnd(ctx, operator, channel)
		return err
	})
	if err != nil {
		return nil, err
	}
	traced, next := make(line, len(a.each)), uint64(0)
	for rank, l := range a.each {
		s := stretch{log: l, first: next, complete: ends[rank]}
		if next > 0 && counts[rank] > 0 {
			if err := s.readStart(ctx, Together(a.each[:rank]...), operator, channel); err != nil {
				return nil, err
			}
		}
		s.end = next + max(counts[rank], s.copies) - s.copies
		traced[rank], next = s, s.end
	}
	return traced, nil
}

// readStart counts the log's first seeds that the earlier logs have on that channel, and dates its very first. It must have some.
func (s *stretch) readStart(ctx context.Context, earlier *Logs, operator string, channel api.Hash) error {
	for limit := 3; ; limit = api.MaxPageSize { // only a queue has more than two
		page, err := s.log.Unwitnessed().channelPage(ctx, operator, channel, s.copies, limit)
		if err != nil {
			return err
		}
		if len(page.seeds) == 0 {
			return s.leftOut(s.copies)
		}
		if s.copies == 0 {
			s.began = page.seeds[0].Commit.Time
		}
		s.complete = s.complete.And(page.complete)
		answers, err := earlier.findAgain(ctx, operator, page.seeds)
		if err != nil {
			return err
		}
		for _, found := range answers {
			s.complete = s.complete.And(found.Complete)
			if len(found.Seeds) == 0 || found.Seeds[0].Commit.Channel != channel {
				return nil
			}
			s.copies++
		}
		if page.more == 0 {
			return nil
		}
	}
}

// leftOut is for a log that does not list a seed which it has counted. The number is the log's own.
func (s *stretch) leftOut(seq uint64) error {
	return trust.ErrBadAnswer.Errorf("the log %s leaves seed %d out of its list of the channel", s.log.Origin(), seq)
}

// findAgain looks up an operator's seeds by their hashes, and answers in their order.
func (a *Logs) findAgain(ctx context.Context, operator string, seeds []*trust.Seed) ([]trust.Found, error) {
	hashes, answers := make([]api.Hash, len(seeds)), make([]trust.Found, len(seeds))
	for i, seed := range seeds {
		hashes[i] = seed.Hash
	}
	return answers, a.FindEach(ctx, operator, hashes, func(hash api.Hash, found trust.Found) error {
		answers[slices.Index(hashes, hash)] = found
		return nil
	})
}

// Numbering returns the number of the first seed that the newest log adds to a channel, and that of the
// channel's next. Shift is how much higher those are than the newest log's own numbers.
func (a *Logs) Numbering(ctx context.Context, operator string, channel api.Hash) (first, next, shift uint64, err error) {
	traced, err := a.lineOf(ctx, operator, channel)
	if err != nil {
		return 0, 0, 0, err
	}
	last := traced[len(traced)-1]
	return last.first, last.end, last.first - last.copies, nil
}

// page returns some joined seeds of a channel from a number on, and none at its end.
func (a *Logs) page(ctx context.Context, operator string, channel api.Hash, from uint64, limit int) ([]*trust.Seed, error) {
	traced, err := a.lineOf(ctx, operator, channel)
	at := slices.IndexFunc(traced, func(s stretch) bool { return from < s.end })
	if err != nil || at < 0 {
		return nil, err
	}
	s := traced[at]
	page, err := s.log.channelPage(ctx, operator, channel, s.inLog(from), limit)
	shown := page.seeds
	switch {
	case err != nil:
		return nil, err
	case len(shown) == 0 && page.isPending:
		return nil, unwitnessedAt(from, page.complete)
	case len(shown) == 0:
		return nil, s.leftOut(s.inLog(from))
	}
	answers, err := a.findAgain(ctx, operator, shown[:min(uint64(len(shown)), s.end-from)])
	if err != nil {
		return nil, err
	}
	seeds := make([]*trust.Seed, len(answers))
	for i, found := range answers {
		if len(found.Seeds) == 0 {
			return nil, trust.ErrBadAnswer.Errorf("the log %s lists %s on a channel, and does not show it", s.log.Origin(), shown[i].Hash.Short())
		}
		seeds[i] = found.Seeds[0].Placed(from + uint64(i))
		restOn(seeds[i], traced.completeness().And(page.complete))
	}
	return seeds, nil
}

// Channel is Log.Channel along the channel's line through all the logs.
func (a *Logs) Channel(ctx context.Context, operator string, channel api.Hash, from uint64) iter.Seq2[*trust.Seed, error] {
	if len(a.each) == 1 {
		return a.each[0].Channel(ctx, operator, channel, from)
	}
	return func(yield func(*trust.Seed, error) bool) {
		for next := from; ; {
			seeds, err := a.page(ctx, operator, channel, next, api.MaxPageSize)
			for i := 0; i < len(seeds) && err == nil; i++ {
				if err = a.retire(ctx, seeds[i], channel); err == nil && !yield(seeds[i], nil) {
					return
				}
			}
			if err != nil {
				yield(nil, err)
			}
			if err != nil || len(seeds) == 0 {
				return
			}
			next += uint64(len(seeds))
		}
	}
}

// SeedAt is Log.SeedAt along the channel's line through all the logs.
func (a *Logs) SeedAt(ctx context.Context, operator string, channel api.Hash, seq uint64) (*trust.Seed, error) {
	if len(a.each) == 1 {
		return a.each[0].SeedAt(ctx, operator, channel, seq)
	}
	seeds, err := a.page(ctx, operator, channel, seq, 1)
	if err != nil {
		return nil, err
	}
	if len(seeds) == 0 {
		traced, _ := a.lineOf(ctx, operator, channel) // the page has traced it
		return nil, nothingAt(a.Name(), operator, seq, traced.completeness())
	}
	return seeds[0], a.retire(ctx, seeds[0], channel)
}

// Place returns a seed from Seeds as Channel would list it: with its number on its channel's line, and retired
// if that has moved on in a later log.
func (a *Logs) Place(ctx context.Context, seed *trust.Seed) (*trust.Seed, error) {
	if len(a.each) == 1 {
		return seed, nil
	}
	traced, err := a.lineOf(ctx, seed.Operator, seed.Commit.Channel)
	if err != nil {
		return nil, err
	}
	s := traced[a.rankOf(seed.Checkpoint.Origin)]
	placed := seed.Placed(s.first + max(seed.Commit.Seq, s.copies) - s.copies)
	restOn(placed, traced.completeness())
	return placed, a.retire(ctx, placed, seed.Commit.Channel)
}

// retire applies the ledger's rule across the end of a stretch, where no single log can. It goes by the two seeds after that end.
func (a *Logs) retire(ctx context.Context, seed *trust.Seed, channel api.Hash) error {
	traced, err := a.lineOf(ctx, seed.Operator, channel)
	if err != nil {
		return err
	}
	rank := a.rankOf(seed.Checkpoint.Origin)
	if later := traced.goesOn(rank); later != nil && later.began.Before(seed.Commit.Time) {
		// The logs ran side by side, or the policy has them in the wrong order. Neither shows that its turn is over.
		seed.Conflict = cmp.Or(seed.Conflict, fmt.Sprintf("its channel had already gone on in the log %s", later.log.Origin()))
		return nil
	}
	end, ownEnd := traced[len(traced)-1].end, traced[rank].end
	if seed.IsClosed() || end == ownEnd || seed.Seq >= ownEnd {
		return nil
	}
	later, isWhole, err := a.Span(ctx, seed.Operator, channel, ownEnd, 2)
	if !isWhole {
		restOn(seed, trust.Completeness{})
	}
	for _, next := range later {
		seed.Precede(next)
	}
	return err
}
