package monitor_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/platform/cli"
)

// fill logs rotations in full notes, signed beforehand, and returns how many statements the log
// took and how long it needed.
func fill(b *testing.B, log *logtest.Log, notesEach int) (statements int, took time.Duration) {
	const senders, channels = 16, api.MaxStatements / 3
	operator := log.Admit("casino.example")
	rules := operator.Publish("classic")
	var notes [senders][][]byte
	for sender := range notes {
		var seeds [channels][]seed
		for seq := range notesEach {
			var batch []api.Statement
			for channel := range seeds {
				seeds[channel] = append(seeds[channel], newSeed())
				played := seeds[channel]
				if seq > 1 {
					batch = append(batch, played[seq-2].reveal())
				}
				if seq > 0 {
					batch = append(batch, played[seq-1].start())
				}
				batch = append(batch, operator.Commit(played[seq].hash, fmt.Sprint(sender, " ", channel), uint64(seq), rules))
			}
			signed, err := api.Sign(operator, log.Origin, batch...)
			logtest.Must(b, err)
			notes[sender], statements = append(notes[sender], signed), statements+len(batch)
		}
	}
	began := time.Now()
	var group errgroup.Group
	for _, own := range notes {
		group.Go(func() (err error) {
			for i := 0; i < len(own) && err == nil; i++ {
				_, err = log.Remote.Fetch(b.Context(), "v1/entries", own[i])
			}
			return err
		})
	}
	logtest.Must(b, group.Wait())
	return statements, time.Since(began)
}

// BenchmarkReplay replays half a million statements from a real log in the same process.
func BenchmarkReplay(b *testing.B) {
	cli.PaceGC()
	log := logtest.Start(b)
	statements, intake := fill(b, log, 500)
	for b.Loop() {
		watchReal(b, log).expect()
	}
	replay := b.Elapsed() / time.Duration(b.N)
	b.ReportMetric(float64(statements)/replay.Seconds(), "statements/s")
	b.ReportMetric(float64(statements)/intake.Seconds(), "intake-statements/s")
	b.ReportMetric(intake.Seconds()/replay.Seconds(), "x-intake")
}

// BenchmarkMismatchAlert times a following monitor from a wrong reveal's receipt to its finding.
func BenchmarkMismatchAlert(b *testing.B) {
	log := logtest.Start(b)
	fill(b, log, 47)
	cheat := log.Admit("cheat.example")
	rules, events := cheat.Publish("classic"), make(chan bool, 1)
	w := watchReal(b, log)
	w.expect()
	w.restart(func(c *monitor.Config) { c.OnEvents = func() { events <- true } })
	ctx, stop := context.WithCancel(b.Context())
	var following errgroup.Group
	following.Go(func() error { return w.Follow(ctx, monitor.DefaultInterval) })

	var slowest time.Duration
	for b.Loop() {
		b.StopTimer()
		time.Sleep(rand.N(monitor.DefaultInterval))
		s := newSeed()
		cheat.Send(cheat.Commit(s.hash, s.text, 0, rules), s.wrongReveal())
		b.StartTimer()
		began := time.Now()
		<-events
		slowest = max(slowest, time.Since(began))
	}
	stop()
	logtest.Must(b, following.Wait())
	equal(b, "the open findings", w.Status().OpenFindings(), b.N)
	b.ReportMetric(slowest.Seconds(), "slowest-s")
}
