package limit

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seedlog/seedlog/api"
)

// These tests run on synctest's clock, so their times are exact.

const stranger = "192.0.2.1:1"

func wantCode(t *testing.T, err error, code api.Code) time.Duration {
	t.Helper()
	refusal, _ := errors.AsType[*api.Error](err)
	if !api.HasCode(err, code) || (refusal.Temporary() && refusal.RetryAfter <= 0) {
		t.Fatalf("got %#v, want %s", err, code)
	}
	return refusal.RetryAfter
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

func TestReadRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(Config{LookupRate: 10, SpareLoopback: true})
		sender := g.Sender(from(stranger))
		for range 10 * burstSeconds {
			must(t, sender.AdmitRead(t.Context()))
		}
		wantCode(t, sender.AdmitRead(gone()), api.CodeRateLimited)
		time.Sleep(time.Second)
		must(t, sender.AdmitRead(t.Context()))

		sender.ChargeAnswer(58 * readUnit)
		if wait := wantCode(t, sender.AdmitRead(t.Context()), api.CodeRateLimited); wait != 5*time.Second {
			t.Errorf("a large answer costs a wait of %v", wait)
		}
		must(t, g.Sender(from("192.0.2.2:1")).AdmitRead(t.Context()))
		for range 1000 {
			must(t, g.Sender(from("127.0.0.1:1")).AdmitRead(t.Context()))
		}
	})
}

func TestZeroIsOff(t *testing.T) {
	g := New(Config{})
	sender, operator := g.Sender(from(stranger)), g.Operator("casino")
	sender.ChargeAnswer(1 << 40)
	operator.Charge(1 << 30)
	g.sending.Add(1 << 40)
	must(t, errors.Join(sender.AdmitRead(t.Context()), operator.Admit(), sender.Read(t.Context(), reading(1<<30, nil))))
}

// gone returns the context of a client that has hung up.
func gone() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// reading returns a read whose answer has that size. If there is a channel, its client reads only once that is closed.
func reading(size int, read <-chan struct{}) Reading {
	return Reading{
		URI:   fmt.Sprint("/", size),
		Build: func(ctx context.Context) (int, error) { return size, BeforeRead(ctx, size/(16<<10)) },
		Send: func() error {
			if read != nil {
				<-read
			}
			return nil
		},
	}
}

// submit sends a small note, for which log stands.
func submit(ctx context.Context, sender *Sender, log func(context.Context) (logged int, err error)) error {
	return sender.Submit(ctx, Submission{
		Read: func() ([]byte, error) { return make([]byte, 300), nil },
		Log: func(ctx context.Context, _ []byte) ([]byte, int, error) {
			logged, err := log(ctx)
			return nil, logged, err
		},
		Send: func([]byte) error { return nil },
	})
}

func logsOne(context.Context) (int, error) { return 1, nil }

func wantIdle(t *testing.T, g *Guard) {
	t.Helper()
	for i, l := range []*lane{g.writes, g.indebted, g.repeats, g.light, g.reads, g.long} {
		if l.used != 0 || l.waitingBytes != 0 || len(l.lines) != 0 || l.rota.Len() != 0 {
			t.Errorf("lane %d still has %d used, and %d bytes of %d addresses waiting", i, l.used, l.waitingBytes, len(l.lines))
		}
	}
	if g.Sending() != 0 {
		t.Errorf("%d bytes are still held", g.Sending())
	}
}

func TestSlowReadersHoldBoundedMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, read := New(Config{AnswerMemory: 16}), make(chan struct{})
		results := make(chan error, 100)
		ask := func(remote string, size, times int) {
			for range times {
				go func() { results <- g.Sender(from(remote)).Read(t.Context(), reading(size, read)) }()
				synctest.Wait()
			}
		}
		ask(stranger, 1<<20, 9)
		wantCode(t, <-results, api.CodeRateLimited)
		ask("192.0.2.2:1", 1<<20, 5)
		wantCode(t, <-results, api.CodeUnavailable)
		if g.Sending() != 12<<20 {
			t.Errorf("large answers hold %d bytes", g.Sending())
		}
		ask("192.0.2.3:1", smallAnswer, 17)
		wantCode(t, <-results, api.CodeUnavailable)
		neighbour := g.Sender(from("192.0.2.4:1"))
		must(t, errors.Join(neighbour.Read(t.Context(), reading(tinyAnswer, nil)), submit(t.Context(), neighbour, logsOne)))

		ask("192.0.2.4:1", 64<<20, 1) // it waits for memory
		close(read)
		for range 12 + 16 + 1 {
			must(t, <-results)
		}
		wantIdle(t, g)
	})
}

func TestLongReadsWaitApartAndAreRemembered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(Config{AnswerMemory: 64})
		sender, entries := g.Sender(from(stranger)), fewEntries+1
		var tries atomic.Int32
		var proceed chan struct{}
		work := Reading{URI: "/long", Send: func() error { return nil }, Build: func(ctx context.Context) (int, error) {
			tries.Add(1)
			if err := BeforeRead(ctx, entries); err != nil {
				return 0, err
			}
			<-proceed
			return 0, nil
		}}
		proceed = make(chan struct{})
		var all sync.WaitGroup
		for range 100 {
			all.Go(func() { must(t, sender.Read(t.Context(), work)) })
			synctest.Wait()
		}
		if tries.Load() != 2 {
			t.Errorf("while the first is built, there have been %d tries", tries.Load())
		}
		must(t, errors.Join(sender.Read(t.Context(), reading(40<<10, nil)), sender.Pass(t.Context()), submit(t.Context(), sender, logsOne)))
		close(proceed)
		all.Wait()

		entries = 1
		must(t, sender.Read(t.Context(), work))
		if g.knownLong.Len() != 0 {
			t.Error("a read that has become short still counts as long")
		}
		wantIdle(t, g)
	})
}

func TestNotesAreShedBeforeTheyCostAnything(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size, sent = 63 << 10, 500
		g, proceed := New(Config{}), make(chan struct{})
		ctx, hangUp := context.WithCancel(t.Context())
		var read, logged, answered atomic.Int32
		work := Submission{
			Read: func() ([]byte, error) { read.Add(1); return make([]byte, size), nil },
			Log: func(ctx context.Context, _ []byte) ([]byte, int, error) {
				logged.Add(1)
				<-proceed
				return nil, 1, ctx.Err()
			},
			Send: func([]byte) error { answered.Add(1); return nil },
		}
		var all sync.WaitGroup
		for range sent {
			all.Go(func() { _ = g.Sender(from(stranger)).Submit(ctx, work) })
			synctest.Wait()
		}
		const underWay, waiting = writeLaneBytes / (size + writeOverhead), maxWaitingBytes/size + 1
		if read.Load() != underWay+waiting {
			t.Errorf("%d notes were read, want %d", read.Load(), underWay+waiting)
		}
		all.Go(func() { must(t, submit(t.Context(), g.Sender(from("192.0.2.2:1")), logsOne)) })
		hangUp()
		close(proceed)
		all.Wait()
		if logged.Load() != underWay || answered.Load() != underWay {
			t.Errorf("%d notes were begun and %d finished, want the %d that had their turn", logged.Load(), answered.Load(), underWay)
		}
		wantIdle(t, g)
	})
}

func TestOldReceiptsAreReadFewAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, proceed := New(Config{}), make(chan struct{})
		var reading atomic.Int32
		var all sync.WaitGroup
		for range 1000 {
			all.Go(func() {
				must(t, submit(t.Context(), g.Sender(from(stranger)), func(ctx context.Context) (int, error) {
					err := BeforeRead(ctx, api.MaxStatements)
					reading.Add(1)
					<-proceed
					return 0, err
				}))
			})
		}
		synctest.Wait()
		if int(reading.Load()) != g.repeats.capacity || g.writes.used != 0 {
			t.Errorf("%d read at once, and take %d bytes from new notes", reading.Load(), g.writes.used)
		}
		close(proceed)
		all.Wait()
		wantIdle(t, g)
	})
}

func TestFloodIsPacedAndItsNeighbourIsNot(t *testing.T) {
	const rate, seconds, work = 100, 30, time.Millisecond
	for name, outcome := range map[string]func() (int, error){
		"bad signatures": func() (int, error) { return 0, api.Errorf(api.CodeBadSignature, "no") },
		"replays":        func() (int, error) { return 0, nil },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				sender, end := New(Config{RefusalRate: rate}).Sender(from(stranger)), time.Now().Add(seconds*time.Second)
				var heard atomic.Int32
				var flood sync.WaitGroup
				for range 64 {
					flood.Go(func() {
						for time.Now().Before(end) {
							err := submit(t.Context(), sender, func(context.Context) (int, error) {
								heard.Add(1)
								time.Sleep(work)
								return outcome()
							})
							if _, want := outcome(); fmt.Sprint(err) != fmt.Sprint(want) {
								t.Errorf("the answer became %v", err)
							}
						}
					})
				}
				for time.Now().Before(end) {
					start := time.Now()
					must(t, submit(t.Context(), sender, logsOne))
					if time.Since(start) > 64/indebtedTurns*work {
						t.Errorf("an honest submission waited %v", time.Since(start))
					}
					time.Sleep(100 * time.Millisecond)
				}
				flood.Wait()
				if most := int32(rate * (seconds + burstSeconds + 3)); heard.Load() > most {
					t.Errorf("the flood was heard %d times, want at most %d", heard.Load(), most)
				}
			})
		})
	}
}

func TestOutageIsNotChargedToTheSender(t *testing.T) {
	sender := New(Config{RefusalRate: 1}).Sender(from(stranger))
	for range 100 {
		err := submit(t.Context(), sender, func(context.Context) (int, error) { return 0, busy() })
		wantCode(t, err, api.CodeUnavailable)
	}
	if debt := sender.refusals.debt(); debt > 0 {
		t.Errorf("the sender owes %v", debt)
	}
}

func TestWalksAreChargedBeforeTheNextStarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(Config{OperatorRate: 1000})
		var walks atomic.Int32
		var all sync.WaitGroup
		for range 50 {
			all.Go(func() {
				_ = g.Operator("greedy").Walk(t.Context(), func() uint64 {
					walks.Add(1)
					time.Sleep(time.Millisecond)
					return 6000 * linksPerStatement
				})
			})
		}
		all.Wait()
		if walks.Load() != 2 {
			t.Errorf("%d walks ran", walks.Load())
		}
		must(t, g.Operator("other").Admit())
		time.Sleep(wantCode(t, g.Operator("greedy").Admit(), api.CodeRateLimited) + time.Nanosecond)
		must(t, g.Operator("greedy").Admit())
	})
}

func BenchmarkRead(b *testing.B) {
	g, request := New(Config{LookupRate: 1 << 27, AnswerMemory: 256}), from(stranger)
	work := reading(40<<10, nil)
	for b.Loop() {
		sender := g.Sender(request)
		if err := errors.Join(sender.AdmitRead(b.Context()), sender.Read(b.Context(), work)); err != nil {
			b.Fatal(err)
		}
		sender.ChargeAnswer(40 << 10)
	}
}

func BenchmarkSubmit(b *testing.B) {
	g, request := New(Config{OperatorRate: 1 << 27, RefusalRate: 1000}), from(stranger)
	for b.Loop() {
		err := submit(b.Context(), g.Sender(request), func(context.Context) (int, error) {
			operator := g.Operator("casino")
			defer operator.Charge(1)
			return 1, operator.Admit()
		})
		if err != nil {
			b.Fatal(err)
		}
	}
}
