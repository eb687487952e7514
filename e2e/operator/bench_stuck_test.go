package operator

import (
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/logtest"
)

// cpuSecondsOf returns the CPU time that a running process has used.
func cpuSecondsOf(b testing.TB, pid int) (seconds float64) {
	const ticksPerSecond, userField, systemField = 100, 13, 14
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	must(b, err)
	for _, field := range []int{userField, systemField} {
		ticks, err := strconv.ParseFloat(strings.Fields(string(stat))[field], 64)
		must(b, err)
		seconds += ticks / ticksPerSecond
	}
	return seconds
}

func (s *server) cpuSeconds() float64 { return cpuSecondsOf(s, s.process.Process.Pid) }

func commitBody(tag string, seq int) string {
	_, hash := logtest.NewSeed()
	return fmt.Sprintf(`{"hash":"%s","rules":"classic","tag":"%s","seq":%d}`, hash, tag, seq)
}

func newTag() string { return client.NewSecret().Tag(casinoName) }

// jam leaves calls stuck in an agent. Half reveal seeds that were never committed, a quarter commit after a gap,
// and a quarter wait behind a parked call.
func jam(agent *server, calls int) {
	const atATime = 500
	tag := newTag()
	agent.logs("/v1/commit", commitBody(tag, 0))
	agent.log.stop(syscall.SIGTERM)
	for done := 0; done < calls; done += 2 * atATime {
		var commits []string
		for i := range atATime / 2 {
			commits = append(commits, `{"commit":`+commitBody(tag, done/4+i)+`}`, `{"commit":`+commitBody(newTag(), 1)+`}`)
		}
		agent.answers(http.StatusOK, "/v1/calls", "["+strings.Join(commits, ",")+"]")
		agent.answers(http.StatusOK, "/v1/calls", strayReveals(atATime))
	}
	agent.log.start()
	time.Sleep(20 * time.Second) // each is first tried 8 times at short intervals
}

// BenchmarkStuck lets 8 callers commit by turns through two agents, each with a log of its own. In one, 20,000 calls are
// stuck. An agent is paused outside its turns, so it pays in them for the retries of twice as long a time.
func BenchmarkStuck(b *testing.B) {
	const stuck, callers, turns, turn = 20_000, 8, 30, 500 * time.Millisecond
	agents := []*server{newWorld(b).serve("logcli", "agent"), newWorld(b).serve("logcli", "agent")}
	jam(agents[1], stuck)
	var commits [2]atomic.Int64
	var seconds, cpu [2]float64
	for b.Loop() {
		for i := range 2 * turns {
			agent, start := agents[i%2], time.Now()
			must(b, agents[1-i%2].process.Process.Signal(syscall.SIGSTOP))
			before := agent.cpuSeconds() + agent.log.cpuSeconds()
			must(b, agent.process.Process.Signal(syscall.SIGCONT))
			var calling errgroup.Group
			for range callers {
				calling.Go(func() (err error) {
					for ; err == nil && time.Since(start) < turn; commits[i%2].Add(1) {
						err = post(agent.url+"/v1/commit", commitBody(newTag(), 0))
					}
					return err
				})
			}
			must(b, calling.Wait())
			seconds[i%2] += time.Since(start).Seconds()
			cpu[i%2] += agent.cpuSeconds() + agent.log.cpuSeconds() - before
		}
	}
	if pending := agents[1].status().Pending; pending != stuck {
		b.Fatalf("%d calls are stuck", pending)
	}
	free, jammed := float64(commits[0].Load()), float64(commits[1].Load())
	b.ReportMetric(free/seconds[0], "free-commits/s")
	b.ReportMetric(jammed/seconds[1]/(free/seconds[0]), "stuck/free")
	b.ReportMetric(jammed/cpu[1]/(free/cpu[0]), "by-cpu")
}
