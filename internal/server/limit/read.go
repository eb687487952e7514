package limit

import (
	"context"
	"errors"
	"hash/maphash"
	"time"
)

const (
	// readUnit is the size of answer that counts as one more read.
	readUnit = 64 << 10
	// remoteStoreFactor is how many more reads are under way when the store is across a network.
	remoteStoreFactor = 8
	// briefReads is how many brief reads share a turn. On a cold file cache they mostly wait for the disk.
	briefReads = 8
	// longTurnMiB is the memory for answers that it takes to build one more long one at a time.
	longTurnMiB = 64
	// maxKnownLong is how many long reads are remembered, so that their next refusal costs no look-up.
	maxKnownLong = 4096
)

// AdmitRead charges one read, or refuses it.
func (s *Sender) AdmitRead(ctx context.Context) error {
	if s.reads.bucket == nil || s.reads.bucket.Allow() {
		return nil
	}
	return refuseSlowly(ctx, tooMany(max(s.reads.debt(), time.Second),
		"your address makes more than %d look-ups a second: wait, or look up many hashes at once", s.guard.config.LookupRate))
}

// ChargeAnswer charges for the size of an answer.
func (s *Sender) ChargeAnswer(size int64) { s.reads.charge(int(size / readUnit)) }

// Pass paces a request whose answer is ready in memory. No flood of other reads holds it up.
func (s *Sender) Pass(ctx context.Context) error {
	t := turn{sender: s}
	defer t.giveBack()
	return t.take(ctx, s.guard.light, 1)
}

// Reading is the steps of a read, for Read to call.
type Reading struct {
	URI     string
	Body    func() (size int, err error) // nil if it has none; waits for the client
	Build   func(context.Context) (size int, err error)
	Send    func() error // waits for the client
	IsLight bool         // see Pass
	IsBrief bool         // unless it says that it is long, it takes a fraction of a millisecond of CPU time
}

// Read builds an answer in its turn, and sends it within the memory for answers. The body is not
// read if too many wait already, and nothing is built for a client that goes while it waits.
func (s *Sender) Read(ctx context.Context, work Reading) (err error) {
	g, t := s.guard, &turn{sender: s}
	defer t.end()
	if work.Body != nil {
		if g.reads.isFullFor(s) || g.long.isFullFor(s) {
			return refuseSlowly(ctx, busy())
		}
		t.requestSize, err = work.Body()
		if err != nil {
			return err
		}
	}
	in, key := g.reads, maphash.String(g.hashSeed, work.URI)
	if work.IsLight {
		in = g.light
	} else if work.Body == nil && g.knownLong.Contains(key) {
		in = g.long
	}
	err = t.build(ctx, in, work)
	if errors.Is(err, errLong) {
		if work.Body == nil {
			g.knownLong.Add(key, struct{}{})
		}
		err = t.build(ctx, g.long, work)
	}
	if err != nil {
		return err
	}
	if in == g.long && !t.isLong { // a cache has made it short
		g.knownLong.Remove(key)
	}
	return work.Send()
}

func (t *turn) build(ctx context.Context, in *lane, work Reading) error {
	isLong := in == t.sender.guard.long
	if isLong && t.sender.holdsItsShare() {
		return refuseSlowly(ctx, tooMany(time.Second, "your address has too many large answers under way: read those first"))
	}
	weight := 1
	if in == t.sender.guard.reads && !work.IsBrief {
		weight = briefReads
	}
	if err := t.take(ctx, in, weight); err != nil {
		return err
	}
	size, err := work.Build(withTurn(ctx, t))
	switch {
	case err != nil:
	case isLong: // its lane is open only while there is memory, so no long work is wasted
		t.hold(size)
	default:
		err = t.holdIfRoom(size)
	}
	t.giveBack()
	return err
}

// holdsItsShare reports whether the address has half of the memory for answers.
func (s *Sender) holdsItsShare() bool {
	share := int64(s.guard.config.AnswerMemory) << 20 / 2
	return share > 0 && !s.isSpared && s.sending.Load() >= share
}
