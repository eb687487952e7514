package limit

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seedlog/seedlog/api"
)

// work takes a turn for that long.
func work(ctx context.Context, l *lane, sender *Sender, lasts time.Duration) error {
	if err := l.enter(ctx, sender, 1, 0); err != nil {
		return err
	}
	defer l.leave(1)
	time.Sleep(lasts)
	return nil
}

func TestOrderOfTurns(t *testing.T) {
	for want, overloaded := range map[string]bool{"aXbYc": false, "YcXba": true} {
		synctest.Test(t, func(t *testing.T) {
			l, senders := newLane(1), map[bool]*Sender{false: {}, true: {}}
			must(t, l.enter(t.Context(), senders[false], 1, 0))
			if overloaded {
				wantCode(t, l.enter(t.Context(), senders[false], 1, 0), api.CodeUnavailable)
			}
			var order string
			var all sync.WaitGroup
			for _, name := range "abcXY" {
				all.Go(func() {
					must(t, l.enter(t.Context(), senders[name < 'a'], 1, 0))
					order += string(name)
					l.leave(1)
				})
				synctest.Wait()
			}
			l.leave(1)
			all.Wait()
			if order != want {
				t.Errorf("the order is %s, want %s", order, want)
			}
		})
	}
}

func TestABurstIsNotRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, sender := newLane(1), new(Sender)
		var all sync.WaitGroup
		for range 4000 {
			all.Go(func() { must(t, work(t.Context(), l, sender, time.Millisecond)) })
		}
		synctest.Wait()
		wantCode(t, work(gone(), l, sender, time.Hour), api.CodeUnavailable) // which is no sign of overload
		all.Wait()
	})
}

func TestGoodputAtTenTimesCapacity(t *testing.T) {
	const cost, seconds = 10 * time.Millisecond, 20
	for _, c := range []struct {
		addresses int
		deadline  time.Duration
	}{{1, time.Second}, {200, time.Second}, {100_000, 300 * time.Millisecond}, {200, time.Minute}} {
		synctest.Test(t, func(t *testing.T) {
			l, senders, random := newLane(1), make([]Sender, c.addresses), rand.New(rand.NewPCG(1, 2))
			var inTime atomic.Int32
			var all sync.WaitGroup
			for end := time.Now().Add(seconds * time.Second); time.Now().Before(end); time.Sleep(cost / 10) {
				sender := &senders[random.IntN(len(senders))]
				all.Go(func() {
					ctx, cancel := context.WithTimeout(t.Context(), c.deadline)
					defer cancel()
					if work(ctx, l, sender, cost) == nil && ctx.Err() == nil {
						inTime.Add(1)
					}
				})
			}
			all.Wait()
			if peak := int32(seconds * time.Second / cost); inTime.Load() < peak*95/100 {
				t.Errorf("%+v: %d answers came in time, of %d that could", c, inTime.Load(), peak)
			}

			time.Sleep(overloadTime)
			if l.isOverloaded() || l.used != 0 || len(l.lines) != 0 {
				t.Errorf("%+v: the lane has not recovered", c)
			}
		})
	}
}
