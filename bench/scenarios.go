package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log/postgres/pgtest"
	"github.com/seedlog/seedlog/internal/server/datadir"
)

const (
	batchClients  = 64
	singleClients = 512
	lookupClients = 32
	// A measurement ends early if a system is faster than these, and its rate is still right.
	mostStatementsPerSecond = 400_000
	mostRequestsPerSecond   = 30_000
)

// A peer's best is its highest median among these counts of clients.
var (
	tesseraClients = []int{512, 2048}
	rekorClients   = []int{2048, 4096}
)

func (b *bench) run() {
	if b.only.MatchString("restart") || b.only.MatchString("tools") {
		b.largeLog()
	}
	for round := 1; round <= b.rounds; round++ {
		b.scenarios(fmt.Sprintf("round %d", round), []scenario{
			{"batches-empty", b.batchesOnEmpty}, {"tessera-rate", b.tesseraRate}, {"batches-large", b.batchesOnLarge},
			{"postgres", b.postgres}, {"rekor", b.rekorRate}, {"singles", b.singles},
			{"tessera-latency", b.tesseraLatency}, {"latency", b.latency}, {"half-load", b.halfLoad},
			{"lookups", b.lookups}, {"proofs", b.proofSizes}, {"cold", b.coldReads}, {"verify", b.verifyCommand},
		})
	}
	b.scenarios("once", []scenario{{"pages", b.pages}, {"games", b.oneSeedAGame}})
}

type scenario struct {
	name string
	run  func()
}

func (b *bench) scenarios(when string, all []scenario) {
	for _, s := range all {
		if b.only.MatchString(s.name) {
			log.Printf("%s: %s", when, s.name)
			syscall.Sync() // so that no system pays for another's writes
			s.run()
		}
	}
}

func (b *bench) enoughFor(perSecond float64) int {
	return int(perSecond * (warmUp + b.duration).Seconds())
}

// largeLog returns the log that is filled once and kept running. Measurements make it grow, so
// it is never smaller than stated.
func (b *bench) largeLog() *seedlog {
	if b.large == nil {
		b.large = b.newSeedlog()
		b.large.fill(b.statements / 10)
		b.record(residentTenth, b.large.peakMegabytes())
		if b.only.MatchString("tools") {
			_, megabytes := b.logcli(b.large)("monitor", "--once")
			b.record(monitorResidentTenth, megabytes)
		}
		stopWatching := b.large.watchCoverage()
		b.record(fillRate, b.large.fill(b.statements))
		b.record(coverTime, milliseconds(stopWatching(), 1)/1000)
		b.record(residentLarge, b.large.peakMegabytes())
		b.record(diskOurs, diskBytes(b.large.dir)/float64(b.large.logged))
		b.record(diskIndex, diskBytes(filepath.Join(b.large.dir, datadir.IndexFolder))/float64(b.large.logged))
		b.scenarios("at its stated size", []scenario{{"restart", b.restart}, {"tools", b.tools}})
	}
	return b.large
}

func (b *bench) batchRate(s *seedlog) float64 {
	s.batches.prepare(b.enoughFor(mostStatementsPerSecond))
	return s.write(s.batches, b.duration, 0).perSecond() * api.MaxStatements
}

func (b *bench) batchesOnEmpty() {
	s := b.newSeedlog()
	defer s.discard()
	b.record(batchesEmpty, b.batchRate(s))
}

func (b *bench) batchesOnLarge() { b.record(batchesLarge, b.batchRate(b.largeLog())) }

func (b *bench) postgres() {
	cluster, err := pgtest.New()
	if err != nil {
		log.Printf("  left out, as PostgreSQL does not start: %v", err)
		return
	}
	stop := sync.OnceFunc(cluster.Close)
	atExit(stop)
	defer stop()
	s := b.newSeedlog("--database", must(cluster.NewDatabase()))
	defer s.discard()
	b.record(batchesPostgres, b.batchRate(s))
}

func (b *bench) singleStatements(clients int, perSecond float64) *workload {
	w := newWorkload(clients, 1)
	w.prepare(b.enoughFor(perSecond))
	return w
}

func (b *bench) tesseraRate() {
	for _, clients := range tesseraClients {
		w := b.singleStatements(clients, mostRequestsPerSecond)
		p, dir := b.startTessera(clients)
		result := w.to(p.url+"/add", b.duration).run()
		p.stop()
		b.record(withClients(tesseraRate, clients), result.perSecond())
		b.record(withClients(diskTessera, clients), diskBytes(dir)/float64(result.requests))
		check(os.RemoveAll(dir))
	}
}

func (b *bench) rekorRate() {
	for _, clients := range rekorClients {
		w := newWorkload(clients, 1)
		w.seal = sealForRekor()
		w.prepare(max(b.enoughFor(float64(2*clients)), 6*clients))
		p, dir := b.startRekor(clients)
		// Rekor answers once a second, so a shorter run would be unfair to it.
		b.record(withClients(rekorRate, clients), w.to(p.url+"/api/v2/log/entries", max(b.duration, 3*time.Second)).run().perSecond())
		p.stop()
		check(os.RemoveAll(dir))
	}
}

func (b *bench) singles() {
	s := b.newSeedlog()
	defer s.discard()
	b.record(singlesRate, s.write(b.singleStatements(singleClients, mostRequestsPerSecond), b.duration, 0).perSecond())
}

func (b *bench) tesseraLatency() {
	for _, clients := range []int{1, 64} {
		w := b.singleStatements(clients, min(2000*float64(clients), mostRequestsPerSecond))
		p, dir := b.startTessera(clients)
		b.record(withClients(proofTessera, clients), milliseconds(untilProvable(p, w.to(p.url+"/add", b.duration)), 0.5))
		p.stop()
		check(os.RemoveAll(dir))
	}
}

func (b *bench) latency() {
	s := b.newSeedlog()
	defer s.discard()
	for _, clients := range []int{1, 64} {
		w := b.singleStatements(clients, min(3000*float64(clients), mostRequestsPerSecond))
		b.record(withClients(proofOurs, clients), milliseconds(s.write(w, b.duration, 0).latencies, 0.5))
	}
}

// halfOf returns half of a measure's median so far, taking the measure if need be.
func (b *bench) halfOf(measure string, take func()) float64 {
	if b.samples[measure] == nil {
		take()
	}
	return median(b.samples[measure]) / 2
}

func (b *bench) halfLoad() {
	singles, batches := b.halfOf(singlesRate, b.singles), b.halfOf(batchesEmpty, b.batchesOnEmpty)
	s := b.newSeedlog()
	defer s.discard()
	b.record(tailSingles, milliseconds(s.write(b.singleStatements(batchClients, singles), b.duration, singles).latencies, 0.99))
	s.batches.prepare(b.enoughFor(batches))
	b.record(tailBatches, milliseconds(s.write(s.batches, b.duration, batches/api.MaxStatements).latencies, 0.99))
}

func (s *seedlog) randomHash() string { return s.revealed[rand.IntN(len(s.revealed))].String() }

// reads returns the load that asks a server for random seeds of the large log.
func (b *bench) reads(prefix, query string, clients int) load {
	s := b.largeLog()
	next := func(int) (string, []byte) { return prefix + s.randomHash() + query, nil }
	return load{clients: clients, warmUp: warmUp, duration: b.duration, next: next}
}

func (b *bench) lookups() {
	s := b.largeLog()
	var received atomic.Int64
	reads := b.reads(s.url+"/v1/seeds/", "", lookupClients)
	reads.answered = func(_ time.Time, body []byte) {
		received.Add(int64(len(body)))
		if len(body) < 10_000 { // a seed's bundle holds at least one full batch
			check(fmt.Errorf("a look-up found nothing:\n%s", body))
		}
	}
	result := reads.run()
	size := int(received.Load()) / result.requests
	b.record(lookupRate, result.perSecond())
	b.record(lookupSize, float64(size))
	b.record(completeRate, b.reads(s.url+"/v1/seeds/", "?complete=true", lookupClients).run().perSecond())

	echo := b.startEcho(size)
	b.record(emptyHandler, b.reads(echo.url+"/v1/seeds/", "", lookupClients).run().perSecond())
	b.record(fixedHandler, b.reads(echo.url+"/fixed/", "", lookupClients).run().perSecond())
	echo.stop()

	// A quarter of the peak of each, which together is half of the machine.
	reads.rate = b.halfOf(lookupRate, nil) / 2
	writes := b.halfOf(batchesLarge, b.batchesOnLarge) / 2
	s.batches.prepare(b.enoughFor(writes))
	var writing sync.WaitGroup
	writing.Go(func() { s.write(s.batches, b.duration, writes/api.MaxStatements) })
	b.record(tailLookups, milliseconds(reads.run().latencies, 0.99))
	writing.Wait()
}

// logcli returns the function that times logcli for a new user who trusts the log.
func (b *bench) logcli(s *seedlog) func(args ...string) (time.Duration, float64) {
	env := []string{"SEEDLOG_HOME=" + must(os.MkdirTemp(b.scratch, "home-"))}
	run := func(args ...string) (time.Duration, float64) {
		return timeCommand(env, filepath.Join(b.bin, "logcli"), args...)
	}
	run("trust", filepath.Join(s.dir, datadir.PolicyFile))
	return run
}

func (b *bench) verifyCommand() {
	logcli := b.logcli(b.largeLog())
	var times []time.Duration
	for range 21 {
		elapsed, _ := logcli("verify", b.large.randomHash(), "--game", "dice", "--client-seed", clientSeed, "--nonce", "0")
		times = append(times, elapsed)
	}
	b.record(verifyTime, milliseconds(times, 0.5))
}

// restart kills the log in the moment after a burst of writes, which leaves it the most to do.
func (b *bench) restart() {
	for range b.rounds {
		b.large.fill(b.large.logged + 500_000)
		check(syscall.Kill(b.large.pid, syscall.SIGKILL))
		b.large.stop()
		start := time.Now()
		b.large.process = b.large.launch()
		b.record(restartTime, time.Since(start).Seconds())
	}
}

func (b *bench) tools() {
	logcli := b.logcli(b.large)
	elapsed, megabytes := logcli("monitor", "--once")
	b.record(monitorRate, float64(b.large.logged)/elapsed.Seconds())
	b.record(monitorResident, megabytes)
	elapsed, _ = logcli("monitor", "--once")
	b.record(monitorRestart, elapsed.Seconds())
	elapsed, _ = timeCommand(nil, filepath.Join(b.bin, "logd"), "fsck", "--data", b.large.dir)
	b.record(fsckRate, float64(b.large.logged)/elapsed.Seconds())
}

func (b *bench) pages() {
	s, slowest := b.largeLog(), 0.0
	for _, path := range []func() string{
		func() string { return "/" },
		func() string { return "/seed/" + s.randomHash() },
		func() string { return "/operator/" + casinos[rand.IntN(operators)].Name() },
		func() string { return fmt.Sprint("/entry/", rand.IntN(s.logged/api.MaxStatements)) },
	} {
		result := load{clients: 1, duration: b.duration / 4, next: func(int) (string, []byte) { return s.url + path(), nil }}.run()
		slowest = max(slowest, milliseconds(result.latencies, 0.5))
	}
	b.record(pageTime, slowest)
}
