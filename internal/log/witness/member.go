package witness

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/platform/pause"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// A witness that asks for fewer requests, and names no time, gets twice the last pause.
const (
	maxGuessedPause = 5 * time.Minute
	maxPause        = time.Hour // whatever it names
)

// member is what the collector knows of one witness.
type member struct {
	trust.Witness

	size     uint64      // what it is thought to hold
	signed   cosignature // its newest, whichever replica got it
	signedAt time.Time   // when this process learnt of that
	heardAt  time.Time   // when it last cosigned for this process, by the log's clock

	toldTime time.Time // the date on the last fresh cosignature that it gave this process
	toldAt   time.Time // when that came
	passedOn bool      // the clock has been given that date

	asking   bool
	askedAt  time.Time
	slow     bool          // its last exchange failed, or outlasted a round's patience
	pause    time.Duration // the last that it has asked for
	failure  string        // the last that was reported
	claim    *log.Refusal  // which it is being asked to confirm
	withdrew bool          // it has withdrawn one, so the next does not hold the log meanwhile
}

func (m *member) slot() string { return "witness " + m.VKey }

// heard reports whether the witness has cosigned for this process.
func (m *member) heard() bool { return !m.heardAt.IsZero() }

// answer is the outcome of asking a witness.
type answer struct {
	*member
	round     *round
	signature cosignature
	size      uint64
	pause     time.Duration
	err       error
}

// errNotItsTurn says that a witness was not asked, as it was too soon.
var errNotItsTurn = errors.New("it was asked a moment ago")

// ask starts an exchange, whose answer comes on c.answers.
func (c *Collector) ask(ctx context.Context, m *member, r *round) {
	m.asking = true
	m.askedAt = time.Now()
	before := *m // the goroutine must not read what Run goes on writing
	c.asking.Go(func() {
		got := c.exchange(ctx, before, r.checkpoint)
		got.member, got.round = m, r
		c.answers <- got
	})
}

func (c *Collector) exchange(ctx context.Context, m member, checkpoint trust.Checkpoint) answer {
	paidFor := 0        // requests that a slot has been taken for
	if m.claim == nil { // a claim holds up the log, so it is confirmed at once
		if !c.awaitSlot(ctx, m.slot()) {
			return answer{err: errNotItsTurn}
		}
		paidFor = 1
	}
	e := &exchange{Config: &c.config, witness: m.Witness, size: m.size}
	signature, err := e.run(ctx, checkpoint)
	got := answer{signature: signature, size: e.size, err: err}
	if busy, ok := errors.AsType[busyError](err); ok {
		got.pause = min(busy.wait, maxPause)
		if busy.wait == 0 {
			got.pause = min(2*max(m.pause, c.config.Interval), maxGuessedPause)
		}
	}
	// Further requests have gone out at once, and are paid for now.
	owed := time.Duration(e.requests-paidFor) * c.config.Interval
	if owed > 0 || got.pause > 0 {
		c.pace.extend(ctx, m.slot(), max(c.pace.left(m.slot())+owed, got.pause))
	}
	return got
}

// awaitSlot takes a witness's slot, unless that is a long way off.
func (c *Collector) awaitSlot(ctx context.Context, slot string) bool {
	for {
		wait := c.pace.reserve(ctx, slot, c.config.Interval)
		if wait == 0 || wait > c.slack() {
			return wait == 0
		}
		if !pause.For(ctx, wait) {
			return false
		}
	}
}

// slack is how long a round waits for a witness's slot.
func (c *Collector) slack() time.Duration { return min(c.config.Interval/2, patience/4) }

// take learns from an answer.
func (c *Collector) take(ctx context.Context, got answer) {
	m := got.member
	m.asking = false
	if errors.Is(got.err, errNotItsTurn) || ctx.Err() != nil {
		return
	}
	m.size = got.size
	m.pause = got.pause
	m.slow = got.err != nil || time.Since(m.askedAt) > patience
	if got.err == nil {
		m.heardAt = c.config.Clock.Now()
		m.cosigned(got.signature)
		got.round.gather(c.members)
	}
	c.report(m, got.err)
	c.weigh(ctx, got)
}

func (m *member) cosigned(signature cosignature) {
	m.signedAt = time.Now()
	if signature.line != m.signed.line { // one that is served again from a cache says nothing of the time
		m.toldTime = signature.time
		m.toldAt = time.Now()
		m.passedOn = false
	}
	m.signed = signature
}

// report logs each new kind of failure once.
func (c *Collector) report(m *member, err error) {
	failure := ""
	if err != nil {
		failure = fmt.Sprintf("%T", err)
	}
	switch {
	case failure == m.failure:
	case err != nil:
		c.config.Logger.Warn("a witness does not cosign", "witness", m.Name, "error", err)
	default:
		c.config.Logger.Info("a witness cosigns again", "witness", m.Name)
	}
	m.failure = failure
}
