package web_test

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
)

// statementsVariable sets the size of the benchmark's log.
const statementsVariable = "SEEDLOG_BENCH_STATEMENTS"

const (
	benchOperators = 8
	// Each entry is full: it commits, starts and reveals this many seeds.
	seedsPerEntry = api.MaxStatements / 3
	// Seeds are spread over this many channels for each place in an entry, so that channels grow long.
	channelsPerPlace = 16
)

func benchSeed(number uint64) (string, api.Hash) {
	seed := fmt.Sprintf("%064x", number)
	return seed, sha256.Sum256([]byte(seed))
}

// fill logs at least that many statements over HTTP, and returns the numbers of seeds and entries.
func fill(b *testing.B, l *logtest.Log, statements uint64) (seeds, entries uint64) {
	rounds := statements/(3*seedsPerEntry*benchOperators*channelsPerPlace) + 1
	var senders errgroup.Group
	for o := range uint64(benchOperators) {
		operator := l.Admit(fmt.Sprint("casino-", o))
		rules := operator.Publish("stake")
		for lane := range uint64(channelsPerPlace) {
			senders.Go(func() (err error) {
				for round := uint64(0); round < rounds && err == nil; round++ {
					var batch []api.Statement
					for place := range uint64(seedsPerEntry) {
						tag := fmt.Sprint(lane, "-", place)
						seed, hash := benchSeed(((round*benchOperators+o)*channelsPerPlace+lane)*seedsPerEntry + place)
						batch = append(batch, operator.Commit(hash, tag, round, rules), api.Start(hash, 0, tag, "client"), api.Reveal(hash, seed, 100))
					}
					_, err = operator.Try(batch...)
				}
				return err
			})
		}
	}
	logtest.Must(b, senders.Wait())
	entries = rounds * benchOperators * channelsPerPlace
	return entries * seedsPerEntry, entries
}

// BenchmarkExplorer fetches pages over loopback HTTP, each about something chosen at random, so
// that in a large log most of them miss the caches.
func BenchmarkExplorer(b *testing.B) {
	statements, err := strconv.ParseUint(cmp.Or(os.Getenv(statementsVariable), "200000"), 10, 64)
	logtest.Must(b, err)
	l := logtest.Start(b)
	seeds, entries := fill(b, l, statements)
	b.Logf("%d statements in %d entries", 3*seeds, entries)
	random := rand.New(rand.NewPCG(1, 2))
	anyHash := func() string { _, hash := benchSeed(random.Uint64N(seeds)); return hash.String() }
	for _, page := range []struct {
		name string
		path func() string
	}{
		{"home", func() string { return "/" }},
		{"seed", func() string { return "/seed/" + anyHash() }},
		{"search", func() string { return "/search?q=" + anyHash() }},
		{"entry", func() string { return fmt.Sprint("/entry/", random.Uint64N(entries)) }},
		{"entries", func() string { return fmt.Sprint("/entries?before=", random.Uint64N(entries)) }},
		{"operators", func() string { return "/operators" }},
		{"operator", func() string {
			return fmt.Sprint("/operator/casino-", random.IntN(benchOperators), "?before=", random.Uint64N(entries))
		}},
	} {
		b.Run(page.name, func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				began := time.Now()
				get(b, l.URL+page.path(), nil).has(200)
				times = append(times, time.Since(began))
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
		})
	}
}
