package client_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/api/client/outbox"
	"github.com/seedlog/seedlog/internal/logtest"
)

// bench is an outbox with a log of its own.
type bench struct {
	*outbox.Outbox
	wire  *wire
	rules *client.Rules
}

func newBench(b *testing.B) bench {
	log, w := logtest.Start(b), &wire{}
	connected, err := client.New(log.PolicyText, client.Options{Transport: w})
	must(b, err)
	box, err := outbox.Open(b.Context(), filepath.Join(b.TempDir(), "outbox.db"), connected, log.Admit("casino"), client.DurableOptions{Logger: patient.Logger})
	must(b, err)
	b.Cleanup(func() { box.Close() })
	rules, err := client.LoadRules("classic")
	must(b, err)
	return bench{box, w, rules}
}

func (b bench) commitment(tag string, seq uint64) (client.Commitment, client.Opening) {
	secret, hash := client.NewSeed(b.rules)
	return client.Commitment{Hash: hash, Rules: b.rules, Tag: tag, Seq: &seq}, client.Opening{Hash: hash, Seed: secret}
}

func newTag() string { return client.NewSecret().Tag("casino") }

// BenchmarkDrain sends a backlog of rotations on one channel, after an outage.
func BenchmarkDrain(b *testing.B) {
	for _, backlog := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(backlog), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				box, tag := newBench(b), newTag()
				var calls []client.Call
				var openings []client.Opening
				for seq := range backlog {
					commitment, opening := box.commitment(tag, uint64(seq))
					calls, openings = append(calls, commitment), append(openings, opening)
					if seq >= 2 {
						calls[seq] = client.Rotation{Reveal: openings[seq-2], Next: commitment.Hash, Tag: tag, ClientSeed: new("lucky")}
					}
				}
				box.wire.set(down)
				box.Do(b.Context(), calls...)
				box.wire.set(nil)
				b.StartTimer()
				for box.Do(b.Context(), calls[backlog-1])[0].Err != nil { // a repeat joins the last call
					if parked := box.Status().Parked; len(parked) > 0 {
						b.Fatal(parked[0].Reason)
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*backlog), "µs/call")
		})
	}
}

// BenchmarkMove makes the first rotation of many channels in a successor log. The logs' work counts too.
func BenchmarkMove(b *testing.B) {
	for _, channels := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(channels), func(b *testing.B) {
			var requests, notes int
			for b.Loop() {
				b.StopTimer()
				m := newCrowd(b, channels)
				b.StartTimer()
				for _, result := range client.NewOperator(m.moved, m.key).Do(b.Context(), m.rotations...) {
					must(b, result.Err)
				}
				requests, notes = m.wire.count("/v1/"), m.wire.count("/v1/entries")
			}
			b.ReportMetric(float64(requests)/float64(channels), "requests/channel")
			b.ReportMetric(float64(notes)/float64(channels), "notes/channel")
		})
	}
}
