package limit

import (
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
			must(t, sender.AdmitRead())
		}
		time.Sleep(wantCode(t, sender.AdmitRead(), api.CodeRateLimited))
		must(t, sender.AdmitRead())

		sender.ChargeAnswer(58 * readUnit)
		if wait := wantCode(t, sender.AdmitRead(), api.CodeRateLimited); wait != 5*time.Second {
			t.Errorf("a large answer costs a wait of %v", wait)
		}
		must(t, g.Sender(from("192.0.2.2:1")).AdmitRead())
		for range 1000 {
			must(t, g.Sender(from("127.0.0.1:1")).AdmitRead())
		}
	})
}

func TestZeroIsOff(t *testing.T) {
	g := New(Config{})
	sender, operator := g.Sender(from(stranger)), g.Operator("casino")
	sender.ChargeAnswer(1 << 40)
	operator.Charge(1 << 30)
	g.sending.Add(1 << 40)
	must(t, errors.Join(sender.AdmitRead(), operator.Admit(), g.Send(Answer{1 << 30, func() error { return nil }})))
}

func TestSlowReadersHoldBoundedMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, read := New(Config{AnswerMemory: 16}), make(chan struct{})
		var built atomic.Int32
		slow := func() (Answer, error) { //nolint:unparam // the type that Large takes
			built.Add(1)
			return Answer{1 << 20, func() error { <-read; return nil }}, nil
		}
		results := make(chan error, 100)
		ask := func(remote string, times int) {
			for range times {
				go func() { results <- g.Sender(from(remote)).Large(t.Context(), slow) }()
			}
			synctest.Wait()
		}
		ask(stranger, 9)
		if built.Load() != 8 {
			t.Errorf("one address has had %d answers built", built.Load())
		}
		wantCode(t, <-results, api.CodeRateLimited)

		ask("192.0.2.2:1", 5)
		wantCode(t, <-results, api.CodeUnavailable)
		if g.Sending() != 12<<20 {
			t.Errorf("large answers hold %d bytes", g.Sending())
		}
		must(t, g.Small(t.Context(), func() (Answer, error) { return Answer{40 << 10, func() error { return nil }}, nil }))

		close(read)
		for range 12 {
			must(t, <-results)
		}
		must(t, g.Send(Answer{64 << 20, func() error { return nil }}))
		if g.Sending() != 0 {
			t.Errorf("%d bytes are still held", g.Sending())
		}
	})
}

func TestFloodIsPacedAndItsNeighbourIsNot(t *testing.T) {
	const rate, seconds, work = 100, 30, time.Millisecond
	for name, outcome := range map[string]func() (*api.Submitted, error){
		"bad signatures": func() (*api.Submitted, error) { return nil, api.Errorf(api.CodeBadSignature, "no") },
		"replays":        func() (*api.Submitted, error) { return &api.Submitted{}, nil },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				sender, end := New(Config{RefusalRate: rate}).Sender(from(stranger)), time.Now().Add(seconds*time.Second)
				var heard atomic.Int32
				var flood sync.WaitGroup
				for range 64 {
					flood.Go(func() {
						for time.Now().Before(end) {
							_, err := sender.Submit(t.Context(), 300, func() (*api.Submitted, error) {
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
					_, err := sender.Submit(t.Context(), 300, func() (*api.Submitted, error) { return &api.Submitted{Logged: 1}, nil })
					must(t, err)
					if time.Since(start) > 64/slowLaneWidth*work {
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
		_, err := sender.Submit(t.Context(), 300, func() (*api.Submitted, error) { return nil, busy() })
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
	build := func() (Answer, error) { return Answer{40 << 10, func() error { return nil }}, nil }
	for b.Loop() {
		sender := g.Sender(request)
		if err := errors.Join(sender.AdmitRead(), g.Small(b.Context(), build)); err != nil {
			b.Fatal(err)
		}
		sender.ChargeAnswer(40 << 10)
	}
}

func BenchmarkSubmit(b *testing.B) {
	g, request, answer := New(Config{OperatorRate: 1 << 27, RefusalRate: 1000}), from(stranger), &api.Submitted{Logged: 1}
	for b.Loop() {
		_, err := g.Sender(request).Submit(b.Context(), 300, func() (*api.Submitted, error) {
			operator := g.Operator("casino")
			defer operator.Charge(1)
			return answer, operator.Admit()
		})
		if err != nil {
			b.Fatal(err)
		}
	}
}
