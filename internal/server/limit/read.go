package limit

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// readUnit is the size of answer that counts as one more read.
	readUnit = 64 << 10

	// An answer's size is unknown until it is built, so only so many are built at once.
	maxSmallBuilds = 64
	minLargeBuilds = 4 // and on a larger machine one for each core
	// smallAnswer is the largest answer that may use the last quarter of the memory.
	smallAnswer = 256 << 10

	// One address has 8 large answers or 32 pages under way. Further ones wait, and cost no memory.
	turnsOfSender = 32
	turnsOfLarge  = 4
)

// AdmitRead charges one read, or refuses it.
func (s *Sender) AdmitRead() error {
	if s.reads.bucket == nil || s.reads.bucket.Allow() {
		return nil
	}
	return tooMany(max(s.reads.debt(), time.Second),
		"your address makes more than %d look-ups a second: wait, or look up many hashes at once", s.guard.config.LookupRate)
}

// ChargeAnswer charges for the size of an answer.
func (s *Sender) ChargeAnswer(size int64) { s.reads.charge(int(size / readUnit)) }

// Page runs a handler whose memory the guard cannot see.
func (s *Sender) Page(ctx context.Context, serve func() error) error { return s.inTurn(ctx, 1, serve) }

func (s *Sender) inTurn(ctx context.Context, weight int64, serve func() error) error {
	if !await(ctx, s.turns, weight) {
		return tooMany(time.Second, "your address has too many large answers under way: read those first")
	}
	defer s.turns.Release(weight)
	return serve()
}

// Answer is built in one step and sent in another, which lasts as long as the client likes.
type Answer struct {
	Size int // the bytes that sending holds on to
	Send func() error
}

// Small builds and sends an answer that is seldom large.
func (g *Guard) Small(ctx context.Context, build func() (Answer, error)) error {
	answer, err := buildInTurn(ctx, g.smallBuilds, build)
	if err != nil {
		return err
	}
	return g.Send(answer)
}

// Large builds and sends an answer that may take megabytes.
func (s *Sender) Large(ctx context.Context, build func() (Answer, error)) error {
	return s.inTurn(ctx, turnsOfLarge, func() error {
		answer, err := buildInTurn(ctx, s.guard.largeBuilds, build)
		if err != nil {
			return err
		}
		return s.guard.Send(answer)
	})
}

func buildInTurn(ctx context.Context, turns *semaphore.Weighted, build func() (Answer, error)) (Answer, error) {
	if !await(ctx, turns, 1) {
		return Answer{}, busy()
	}
	defer turns.Release(1)
	return build()
}

// Send sends an answer if there is memory for it. One answer alone always fits.
func (g *Guard) Send(answer Answer) error {
	size, ceiling := int64(answer.Size), int64(g.config.AnswerMemory)<<20
	if size > smallAnswer {
		ceiling -= ceiling / 4
	}
	held := g.sending.Add(size)
	defer g.sending.Add(-size)
	if ceiling > 0 && held > max(ceiling, size) {
		return busy()
	}
	return answer.Send()
}

// Sending returns the bytes that answers hold while clients read them.
func (g *Guard) Sending() int64 { return g.sending.Load() }
