package operator

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/logtest"
)

// post demands a 200, and repeats a call that was only stored.
func post(url, body string) error {
	for {
		status, err := requestInto(io.Discard, url, body)
		if err == nil && status != http.StatusOK && status != http.StatusAccepted {
			err = fmt.Errorf("%s: status %d", url, status)
		}
		if err != nil || status == http.StatusOK {
			return err
		}
	}
}

// A caller makes one request, and returns how many statements it has logged.
type caller func() (statements int, err error)

func throughAgent(b *testing.B, agent *server) caller {
	l := &line{tag: rand.Text(), numbered: true}
	call := func() (int, error) {
		route, body := l.next()
		return 3, post(agent.url+route, body)
	}
	for range 2 { // the two commits ahead of the first rotation
		_, err := call()
		must(b, err)
	}
	return call
}

// direct returns a maker of callers that sign a note for each rotation. They check no receipt,
// which the agent does.
func (w *world) direct() func() caller {
	log, key := w.client(), w.key("casino.key", casinoName)
	rules, err := client.LoadRules("classic")
	must(w, err)
	_, err = client.NewOperator(log, key).Publish(w.Context(), rules)
	must(w, err)
	return func() caller {
		tag, seq := rand.Text(), uint64(0)
		channel := api.Channel(casinoName, tag)
		var seeds [2]string
		var hashes [2]api.Hash
		return func() (int, error) {
			var statements []api.Statement
			if seq >= 2 {
				statements = append(statements, api.Reveal(hashes[seq%2], seeds[seq%2], 7), api.Start(hashes[(seq+1)%2], 0, tag, "lucky"))
			}
			seeds[seq%2], hashes[seq%2] = logtest.NewSeed()
			statements = append(statements, api.Commit(hashes[seq%2], channel, seq, rules.ID(), time.Time{}))
			seq++
			signed, err := api.Sign(key, log.Origin(), statements...)
			if err == nil {
				err = post(w.log.url+"/v1/entries", string(signed))
			}
			return len(statements), err
		}
	}
}

// BenchmarkRotation times one caller's rotations through the agent, up to the receipt.
func BenchmarkRotation(b *testing.B) {
	rotate := throughAgent(b, newWorld(b).serve("logcli", "agent"))
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		_, err := rotate()
		must(b, err)
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
}

// BenchmarkCallers lets 256 callers rotate, by turns: through the agent, and straight to the log with
// a note for each rotation.
func BenchmarkCallers(b *testing.B) {
	const callers, turns, turn = 256, 3, time.Second
	w := newWorld(b, "--operator-rate", "0")
	agent := w.serve("logcli", "agent")
	makers := []func() caller{func() caller { return throughAgent(b, agent) }, w.direct()}
	var crowds [2][callers]caller
	for way, newCaller := range makers {
		for i := range callers {
			crowds[way][i] = newCaller()
		}
	}
	var statements, seconds [2]float64
	for b.Loop() {
		for i := range turns * len(crowds) {
			way, start := i%len(crowds), time.Now()
			var calling errgroup.Group
			var counts [callers]int
			for i, call := range crowds[way] {
				calling.Go(func() (err error) {
					for count := 0; err == nil && time.Since(start) < turn; counts[i] += count {
						count, err = call()
					}
					return err
				})
			}
			must(b, calling.Wait())
			seconds[way] += time.Since(start).Seconds()
			for _, count := range counts {
				statements[way] += float64(count)
			}
		}
	}
	rate := func(way int) float64 { return statements[way] / seconds[way] }
	b.ReportMetric(rate(0), "agent-statements/s")
	b.ReportMetric(rate(1), "direct-statements/s")
	b.ReportMetric(rate(0)/rate(1), "agent/direct")
}

// BenchmarkImport brings in a million seeds, or $SEEDLOG_BENCH_SEEDS, under the log's default
// limits. All are in play, so each takes a commit and a start.
func BenchmarkImport(b *testing.B) {
	count, err := strconv.Atoi(cmp.Or(os.Getenv("SEEDLOG_BENCH_SEEDS"), "1000000"))
	must(b, err)
	for b.Loop() {
		b.StopTimer()
		w := newWorld(b)
		file, err := os.Create(w.path("seeds.csv"))
		must(b, err)
		rows := bufio.NewWriter(file)
		fmt.Fprintln(rows, "tag,hash,client_seed,nonce")
		for i := range count {
			seed, hash := logtest.NewSeed()
			fmt.Fprintf(rows, "%s,%s,%s,%d\n", seed[:32], hash, seed[48:], i%5000)
		}
		must(b, rows.Flush())
		must(b, file.Close())
		importer := w.command("logcli", "import", "seeds.csv", "--rules", "classic")
		b.StartTimer()
		output, err := importer.CombinedOutput()
		b.StopTimer()
		if want := fmt.Sprintf("%d of %[1]d seeds are logged", count); err != nil || !strings.HasPrefix(string(output), want) {
			b.Fatalf("%v: %s", err, output)
		}
		w.log.stop(syscall.SIGTERM)
		for unit, state := range map[string]*os.ProcessState{"logcli-cpu-s": importer.ProcessState, "logd-cpu-s": w.log.process.ProcessState} {
			b.ReportMetric((state.UserTime() + state.SystemTime()).Seconds(), unit)
		}
		b.StartTimer()
	}
}
