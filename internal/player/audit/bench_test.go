//go:build linux

package audit_test

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/present/words"
)

// BenchmarkAudit runs the built logcli against a real log, in turn with bench/baseline/audit.py,
// which checks no proof. Each seed is logged by a rotation of its own, as a casino would.
//
//	go test -run '^$' -bench Audit -benchtime 3x ./internal/player/audit
func BenchmarkAudit(b *testing.B) {
	logcli, python := testenv.Build(b, "./cmd/logcli"), testenv.Program(b, "python3")
	baseline := filepath.Join(testenv.Root(b), "bench", "baseline", "audit.py")
	for _, size := range []struct{ bets, seeds int }{{100_000, 100}, {1_000_000, 1000}, {5000, 5000}} {
		b.Run(fmt.Sprintf("bets=%d/seeds=%d", size.bets, size.seeds), func(b *testing.B) {
			c := newCasino(b)
			bets, seeds := c.writeHistory(size.seeds, size.bets/size.seeds)
			b.Setenv("SEEDLOG_HOME", b.TempDir())
			trust := exec.Command(logcli, "trust", "-")
			trust.Stdin = bytes.NewReader(c.log.PolicyText)
			logtest.Must(b, trust.Run())

			var ours, theirs cost
			for b.Loop() {
				ours.run(b, "Verdict: matches. "+words.Grouped(size.bets)+" of "+words.Plural(size.bets, "bet")+" agree", logcli, "audit", bets, "--tag", tag)
				theirs.run(b, fmt.Sprintf("%d verified, 0 mismatched", size.bets), python, baseline, bets, seeds)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours.median().Seconds(), "audit-s")
			b.ReportMetric(theirs.median().Seconds(), "python-s")
			b.ReportMetric(theirs.median().Seconds()/ours.median().Seconds(), "x-python")
			b.ReportMetric(theirs.cpu.Seconds()/ours.cpu.Seconds(), "x-python-cpu")
			b.ReportMetric(float64(ours.peak)/1e6, "peak-MB")
		})
	}
}

type cost struct {
	walls []time.Duration
	cpu   time.Duration
	peak  int64 // bytes; an upper bound, as Linux counts in what this process held at the fork
}

func (c *cost) run(b *testing.B, want, program string, args ...string) {
	cmd, start := exec.Command(program, args...), time.Now()
	out, err := cmd.CombinedOutput()
	c.walls = append(c.walls, time.Since(start))
	if err != nil || !strings.Contains(string(out), want) {
		b.Fatalf("%s: %v\n%s", program, err, out)
	}
	c.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	c.peak = max(c.peak, 1024*cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
}

func (c *cost) median() time.Duration { return slices.Sorted(slices.Values(c.walls))[len(c.walls)/2] }

// writeHistory plays dice and limbo on one channel, and returns the files of the bets and the seeds.
func (c *casino) writeHistory(seeds, betsEach int) (betsPath, seedsPath string) {
	dir := c.t.TempDir()
	betsPath, seedsPath = filepath.Join(dir, "bets.csv"), filepath.Join(dir, "seeds.txt")
	file, err := os.Create(betsPath)
	logtest.Must(c.t, err)
	defer file.Close()
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, "bet_id,game,server_seed_hash,client_seed,nonce,result,target,condition,amount,payout")

	var revealed []byte
	current := c.commit()
	c.Send(api.Start(current.hash, 0, tag, "client-0"))
	next := c.commit()
	for n := range seeds {
		client := fmt.Sprint("client-", n)
		dice, limbo, hash := current.roller("dice", client, nil), current.roller("limbo", client, nil), current.hash.String()
		for nonce := range uint64(betsEach) {
			game, roller, target := "dice", dice, 50.5
			if nonce/50%4 == 3 {
				game, roller, target = "limbo", limbo, 1.995
			}
			outcome, err := roller.Roll(nonce)
			logtest.Must(c.t, err)
			result, _ := outcome.Number()
			stake, payout := 0.25*float64(1+nonce%8), 0.0
			if result > target {
				payout = 2 * stake
			}
			fmt.Fprintf(out, "%d,%s,%s,%s,%d,%.2f,%.2f,above,%.2f,%.2f\n", 900_000_000_000+n*betsEach+int(nonce), game, hash, client, nonce, result, target, stake, payout)
		}
		after, commit := c.draw()
		c.Send(api.Reveal(current.hash, current.text, int64(betsEach)), api.Start(next.hash, 0, tag, fmt.Sprint("client-", n+1)), commit)
		revealed = fmt.Appendln(revealed, current.text)
		current, next = next, after
	}
	logtest.Must(c.t, out.Flush())
	logtest.Must(c.t, os.WriteFile(seedsPath, revealed, 0o600))
	return betsPath, seedsPath
}
