package limit

import (
	"context"
	"errors"
	"runtime"
)

const (
	// fewEntries is the most that a read may take in its ordinary turn: 2 MiB of the largest.
	fewEntries = 32
	// smallAnswer is the largest answer that may use the last quarter of the memory.
	smallAnswer = 256 << 10
	// tinyAnswer is the largest that is sent whatever the memory: the limit on connections bounds those.
	tinyAnswer = 16 << 10
)

// turn is what one request holds: a place in a lane while it works, and then memory for its answer.
// It is for one goroutine.
type turn struct {
	sender      *Sender
	isWrite     bool
	requestSize int

	lane    *lane // the last that it has asked
	weight  int   // 0 unless it has a place there
	entries int   // that it has read
	isLong  bool  // it has said so
	memory  int64
}

type turnKey struct{}

func withTurn(ctx context.Context, t *turn) context.Context {
	return context.WithValue(ctx, turnKey{}, t)
}

// turnOf returns nil for work that no request has caused.
func turnOf(ctx context.Context) *turn {
	t, _ := ctx.Value(turnKey{}).(*turn)
	return t
}

func (t *turn) take(ctx context.Context, in *lane, weight int) error {
	t.giveBack()
	t.lane = in
	if err := in.enter(ctx, t.sender, weight, t.requestSize); err != nil {
		return err
	}
	t.weight = weight
	if g := t.sender.guard; in == g.writes {
		g.way.claim()
		return nil
	}
	t.giveWay(ctx)
	// Much of a read's work is net/http's, outside its turn. Waiting here for all that can run
	// makes a flood queue in its lane, and not in Go's scheduler, where writes would stand behind it.
	runtime.Gosched()
	return nil
}

// giveWay lets writes go first, if the request is part of a flood.
func (t *turn) giveWay(ctx context.Context) {
	if g := t.sender.guard; t.lane != g.writes && t.lane.isCrowded() {
		g.way.standAside(ctx)
	}
}

func (t *turn) giveBack() {
	if t.weight == 0 {
		return
	}
	if g := t.sender.guard; t.lane == g.writes {
		g.way.release()
	}
	t.lane.leave(t.weight)
	t.weight = 0
}

func (t *turn) end() {
	t.giveBack()
	t.hold(0)
}

// hold sets how much of the memory for answers is the request's.
func (t *turn) hold(size int) {
	change := int64(size) - t.memory
	t.memory = int64(size)
	t.sender.sending.Add(change)
	t.sender.guard.sending.Add(change)
	if change < 0 {
		t.sender.guard.long.wake()
	}
}

func (t *turn) holdIfRoom(size int) error {
	t.hold(0)
	if size <= tinyAnswer {
		return nil
	}
	if !t.sender.guard.hasMemoryFor(size) {
		return busy()
	}
	t.hold(size)
	return nil
}

// hasMemoryFor reports whether an answer of that size may be held. The last one may overdraw its share.
func (g *Guard) hasMemoryFor(size int) bool {
	ceiling := int64(g.config.AnswerMemory) << 20
	if size > smallAnswer {
		ceiling -= ceiling / 4
	}
	return ceiling == 0 || g.sending.Load() < ceiling
}

// Sending returns the bytes that answers hold while clients read them.
func (g *Guard) Sending() int64 { return g.sending.Load() }

var errLong = errors.New("the read must start again in the lane for long ones")

// BeforeLongWork is for a read to call before it takes megabytes, or more than milliseconds. It must
// return the error, and is then run again when such work has its turn. So it holds nothing meanwhile.
func BeforeLongWork(ctx context.Context) error {
	t := turnOf(ctx)
	if t == nil {
		return nil
	}
	t.isLong = true
	if t.lane == t.sender.guard.reads {
		return errLong
	}
	return nil
}

// BeforeRead is for a request to call before it reads entries. It must return the error.
func BeforeRead(ctx context.Context, entries int) error {
	t := turnOf(ctx)
	if t == nil {
		return nil
	}
	t.giveWay(ctx)
	t.entries += entries
	switch repeats := t.sender.guard.repeats; {
	case t.isWrite && t.entries > 1 && t.lane != repeats: // a short note can ask for megabytes of old receipts
		return t.take(ctx, repeats, 1)
	case t.entries > fewEntries:
		return BeforeLongWork(ctx)
	}
	return nil
}
