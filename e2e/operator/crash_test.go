package operator

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/e2e/logdtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// A call that has had a 200 or a 202 is never sent again, so only the agents can get it logged.
func TestKillsLoseNothingAndRepeatNothing(t *testing.T) {
	const players = 24
	kills := logdtest.Count(t, "SEEDLOG_KILLS", 20)
	w := newWorld(t)
	agents := []*server{w.serve("logcli", "agent", "--outbox", "a.db"), w.serve("logcli", "agent", "--outbox", "b.db")}
	var over atomic.Bool
	var stored atomic.Int64
	var playing sync.WaitGroup
	lines := make([]*line, players)
	for i := range lines {
		// A channel without sequence numbers stays with one agent. The others go to either.
		l, random := &line{tag: fmt.Sprint("player-", i), numbered: i%3 > 0}, rand.New(rand.NewPCG(1, uint64(i)))
		lines[i] = l
		playing.Go(func() {
			for agent := i % 2; !over.Load(); {
				route, body := l.next()
				for accepted := false; !accepted && t.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
					if l.numbered {
						agent = random.IntN(2)
					}
					status, answer, err := request(agents[agent].url+route, body)
					accepted = err == nil
					if accepted && status == http.StatusAccepted {
						stored.Add(1)
					} else if accepted && status != http.StatusOK {
						t.Errorf("%s %s: status %d: %s", route, body, status, answer)
						return
					}
				}
			}
		})
	}
	t.Cleanup(func() { over.Store(true); playing.Wait() })

	random, all := rand.New(rand.NewPCG(2, 0)), append([]*server{w.log}, agents...)
	pause := func() { time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond) }
	for range kills / 2 {
		victims := random.Perm(len(all))[:2]
		for _, i := range victims {
			pause()
			all[i].stop(syscall.SIGKILL)
		}
		for _, i := range random.Perm(2) {
			pause()
			all[victims[i]].start()
		}
	}
	over.Store(true)
	playing.Wait()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the outboxes hold:\n%+v\n%+v", agents[0].status(), agents[1].status())
		}
	})
	testenv.Eventually(w, "both outboxes are empty", func() bool { return agents[0].status().Pending+agents[1].status().Pending == 0 })

	log, calls := w.client(), 0
	for _, l := range lines {
		seq := 0
		for seed, err := range log.Channel(t.Context(), casinoName, api.Channel(casinoName, l.tag), 0) {
			must(t, err)
			want := 1
			if seq > 0 && seq < len(l.seeds)-1 {
				want++ // its start
			}
			if seq < len(l.seeds)-2 {
				want++ // its reveal
			}
			if seq >= len(l.seeds) || seed.Hash != l.hashes[seq] || len(seed.Statements()) != want || len(seed.Mismatches) > 0 {
				t.Fatalf("seed %d of %s has the statements %v", seq, l.tag, seed.Statements())
			}
			seq++
		}
		calls += len(l.seeds)
		if seq != len(l.seeds) {
			t.Errorf("%s has %d seeds in the log, and %d were accepted", l.tag, seq, len(l.seeds))
		}
	}
	w.says(0, fmt.Sprintf(`"commitments":%d,`, calls), "monitor", "--once", "--grace", "0", "--json")
	t.Logf("%d calls, of which %d were answered with 202", calls, stored.Load())
	if stored.Load() == 0 {
		t.Error("no call went through an outbox")
	}
}
