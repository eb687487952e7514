package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/seedlog/seedlog/internal/server/datadir"
)

const (
	batchClients  = 64
	singleClients = 512
	lookupClients = 32
	rotationSize  = 3 // statements
	// A measurement ends early if a system is faster than these, and its rate is still right.
	mostStatementsPerSecond = 500_000
	mostRequestsPerSecond   = 35_000
)

// A peer's best is its highest median among these counts of clients.
var (
	tesseraClients = []int{512, 2048}
	rekorClients   = []int{2048, 4096}
)

func (b *bench) run() {
	if b.wants("restart") || b.wants("tools") {
		b.largeLog()
	}
	for round := 1; round <= b.rounds; round++ {
		b.scenarios(fmt.Sprintf("round %d", round), []scenario{
			{"batches-empty", b.batchesOnEmpty}, {"batches-large", b.batchesOnLarge}, {"tessera-rate", b.tesseraRate},
			{"rotations", b.rotations}, {"rekor", b.rekorRate}, {"singles", b.singles},
			{"tessera-latency", b.tesseraLatency}, {"seedlog-latency", b.latency},
			{"verified", b.verifiedLookups}, {"tails", b.tails},
		})
	}
	b.scenarios("once", []scenario{
		{"rotations-sustained", b.rotationsSustained}, {"batches-sustained", b.batchesSustained},
		{"proofs", b.proofSizes}, {"games", b.oneSeedAGame},
		{"overload-writes", b.overloadWrites}, {"overload-reads", b.overloadReads}, {"floods", b.floods},
	})
}

func (b *bench) wants(scenario string) bool {
	return b.only.MatchString(scenario) && !b.skip.MatchString(scenario)
}

type scenario struct {
	name string
	run  func()
}

func (b *bench) scenarios(when string, all []scenario) {
	for _, s := range all {
		if b.wants(s.name) {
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
		if b.wants("tools") {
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

// rate sends a workload as fast as the log takes it, and records statements a second and their CPU time.
func (b *bench) rate(measure string, s *seedlog, w *workload) {
	before := cpuTime(s.pid)
	result := s.write(w, b.duration, 0)
	b.record(measure, result.perSecond()*float64(w.size))
	b.recordCPU(measure, "server", cpuTime(s.pid)-before, result.requests*w.size)
}

func (b *bench) recordCPU(measure, side string, used time.Duration, count int) {
	name, _, _ := strings.Cut(measure, " (")
	b.record(name+": the "+side+"'s CPU time for each (µs)", float64(used.Microseconds())/float64(count))
}

func (b *bench) burst(measure string, s *seedlog) {
	s.batches.prepare(b.enoughFor(float64(min(mostStatementsPerSecond, s.batches.size*mostRequestsPerSecond))))
	b.rate(measure, s, s.batches)
}

// sustain writes without a pause, so no merge can wait for one. The bursts tell how much to sign beforehand.
func (b *bench) sustain(measure string, s *seedlog, bursts []float64) {
	const margin = 1.25
	for expected := slices.Max(bursts); ; {
		s.batches.prepare(int(margin * expected * (warmUp + b.sustained).Seconds()))
		result := s.write(s.batches, b.sustained, 0)
		rate := result.perSecond() * float64(s.batches.size)
		if len(s.batches.unsent().clients) == len(s.batches.clients) {
			b.record(measure, rate)
			return
		}
		log.Printf("  the signed requests ran out after %s, at %s a second: once more", result.elapsed, figure(rate))
		expected = max(rate, margin*expected)
	}
}

// taken returns a measure's samples, and takes one if there is none.
func (b *bench) taken(measure string, take func()) []float64 {
	if b.samples[measure] == nil {
		take()
	}
	return b.samples[measure]
}

func (b *bench) batchesOnEmpty() {
	s := b.newSeedlog()
	defer s.discard()
	b.burst(batchesEmpty, s)
}

func (b *bench) batchesOnLarge() { b.burst(batchesLarge, b.largeLog()) }

func (b *bench) batchesSustained() {
	b.sustain(batchesLong, b.largeLog(), b.taken(batchesLarge, b.batchesOnLarge))
	b.record(residentEnd, b.large.peakMegabytes())
}

// rotatedLog returns the log of many operators whose entries are one rotation each. It is filled once,
// with four entries a channel, so that nearly all later notes reveal a seed.
func (b *bench) rotatedLog() *seedlog {
	if b.rotated == nil {
		entries := min(b.statements/10, 4*channels)
		b.rotated = b.newSeedlogOf(manyCasinos, newWorkloadOf(manyCasinos, entries/4, manyOperators, rotationSize))
		b.rotated.fill(entries * rotationSize)
	}
	return b.rotated
}

func (b *bench) rotations() { b.burst(rotationsRate, b.rotatedLog()) }

func (b *bench) rotationsSustained() {
	b.sustain(rotationsLong, b.rotatedLog(), b.taken(rotationsRate, b.rotations))
	b.record(residentRotated, b.rotated.peakMegabytes())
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
		b.record(withClients(tesseraRate, clients), result.perSecond())
		b.recordCPU(withClients(tesseraRate, clients), "server", cpuTime(p.pid), result.requests)
		p.stop()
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
	b.rate(singlesRate, s, b.singleStatements(singleClients, mostRequestsPerSecond))
}

func (b *bench) tesseraLatency() {
	p, dir := b.startTessera(1)
	b.record(proofTessera, milliseconds(untilProvable(p, b.singleStatements(1, 2000).to(p.url+"/add", b.duration)), 0.5))
	p.stop()
	check(os.RemoveAll(dir))
}

func (b *bench) latency() {
	s := b.newSeedlog()
	defer s.discard()
	b.record(proofOurs, milliseconds(s.write(b.singleStatements(1, 3000), b.duration, 0).latencies, 0.5))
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
