package main

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/seedlog/seedlog/api"
)

const (
	// overloadWarmUp lets the first clients give up, which is how a log learns that this is no burst.
	overloadWarmUp = 3 * clientDeadline
	// The log that is overloaded with reads, or flooded, has this many statements.
	overloadStatements = 200_000
)

var overloadKinds = []string{"writes", "look-ups", "pages"}

// overload is requests at some times a log's capacity, over at most so many connections.
type overload struct {
	name    string
	factor  float64
	callers int
}

var overloads = []overload{
	{"10 times capacity over 1,000 connections", 10, pooledCallers},
	{"3 times capacity over any number", 3, maxCallers},
	{"10 times capacity over any number", 10, maxCallers},
}

func (o overload) measure(kind, what string) string { return kind + " at " + o.name + ": " + what }

const (
	goodputShare = "goodput, to the peak"
	floodTail    = "floods, 99th percentile of another operator's write (ms)"
	floodMemory  = "floods and overload, peak memory (MB)"
)

func (b *bench) overloadGoals() (goals []goal) {
	for _, o := range overloads {
		for _, kind := range overloadKinds {
			measure := o.measure(kind, goodputShare)
			goals = append(goals, goal{name: "Overload, " + measure, value: median(b.samples[measure]), atLeast: 0.8})
		}
	}
	return append(goals,
		goal{name: "99th percentile of another operator's write, in the worst flood (ms)", value: b.highest(floodTail), below: 50},
		goal{name: "Memory in the worst flood or overload (MB)", value: b.highest(floodMemory), below: 512})
}

// pin moves all threads of a process to those cores.
func pin(pid int, cores string) {
	check(exec.Command("taskset", "--all-tasks", "--pid", "--cpu-list", cores, fmt.Sprint(pid)).Run())
}

// onOwnCore runs a measure on a log that has the first core, while this process has the others.
func (b *bench) onOwnCore(measure func(*seedlog)) {
	last := runtime.NumCPU() - 1
	pin(os.Getpid(), "0") // the log inherits this
	s := b.newSeedlog()
	defer s.discard()
	pin(os.Getpid(), fmt.Sprint(min(1, last), "-", last))
	defer pin(os.Getpid(), fmt.Sprint("0-", last))
	measure(s)
}

// throttle lets a process run for a share of each 20 ms, until the function that it returns is called.
func (p *process) throttle(share float64) (release func()) {
	const period = 20 * time.Millisecond
	running := time.Duration(share * float64(period))
	var released atomic.Bool
	var cycle sync.WaitGroup
	cycle.Go(func() {
		for running < period && !released.Load() {
			check(syscall.Kill(p.pid, syscall.SIGSTOP))
			time.Sleep(period - running)
			check(syscall.Kill(p.pid, syscall.SIGCONT))
			time.Sleep(running)
		}
	})
	return func() {
		released.Store(true)
		cycle.Wait()
	}
}

func (b *bench) measureOverload(o overload, kind string, by *crowd, peak tally) {
	by.log.forgetPeak()
	got := by.atRate(o.factor*peak.good, o.callers)
	megabytes := by.log.peakMegabytes()
	b.record(o.measure(kind, goodputShare), got.good/peak.good)
	b.record(o.measure(kind, "the same for each second of logd's CPU"), got.goodPerCPU/peak.goodPerCPU)
	b.record(o.measure(kind, "requests that had a connection to try, to the peak"), got.sent/peak.good)
	b.record(o.measure(kind, "peak memory (MB)"), megabytes)
	b.samples[floodMemory] = append(b.samples[floodMemory], megabytes)
}

// looseCommits returns statements that depend on no others, so that any note may be lost.
func looseCommits(count int) (statements []api.Statement) {
	for range count {
		hash := freshSeed().hash()
		statements = append(statements, api.Commit(hash, hash, 0, rules.ID(), time.Time{}))
	}
	return statements
}

// overloadWrites gives the peak and each overload a new log, and equal time, as a log's state grows.
func (b *bench) overloadWrites() {
	notes := make([][]byte, maxCallers+int(mostStatementsPerSecond/api.MaxStatements*(overloadWarmUp+b.duration).Seconds()))
	for i := range notes {
		by := casinos[i%operators]
		notes[i] = post("/v1/entries", must(api.Sign(by, origin, looseCommits(api.MaxStatements)...)))
	}
	writers := func(s *seedlog) *crowd {
		unsent := make(chan []byte, len(notes))
		for _, note := range notes {
			unsent <- note
		}
		next := func() []byte {
			if len(unsent) == 0 {
				check(errors.New("the notes have run out"))
			}
			return <-unsent
		}
		return &crowd{
			log: s.process, warmUp: overloadWarmUp, duration: b.duration, next: next,
			mark: fmt.Appendf(nil, `"logged":%d}`, api.MaxStatements), refused: func(note []byte) { unsent <- note },
		}
	}
	var peak tally
	b.onOwnCore(func(s *seedlog) {
		defer s.throttle(b.coreShare)()
		peak = writers(s).inTurn(batchClients)
	})
	b.record("writes on one core, peak (requests/s)", peak.good)
	for _, o := range overloads {
		b.onOwnCore(func(s *seedlog) {
			defer s.throttle(b.coreShare)()
			b.measureOverload(o, "writes", writers(s), peak)
		})
	}
}

func (b *bench) overloadReads() {
	b.onOwnCore(func(s *seedlog) {
		s.fillWithReveals()
		defer s.throttle(b.coreShare)()
		for _, read := range []struct{ kind, path string }{{"look-ups", "/v1/seeds/%s?complete=true"}, {"pages", "/seed/%s"}} {
			next := func() []byte { return get(fmt.Sprintf(read.path, s.randomHash())) }
			peak := (&crowd{log: s.process, warmUp: warmUp, duration: b.duration, next: next}).inTurn(lookupClients)
			b.record(read.kind+" on one core, peak (requests/s)", peak.good)
			for _, o := range overloads {
				b.measureOverload(o, read.kind, &crowd{log: s.process, warmUp: overloadWarmUp, duration: b.duration, next: next}, peak)
				s.awaitQuiet()
			}
		}
	})
}

// fillWithReveals fills a small log, over so few channels that most of its seeds are revealed.
func (s *seedlog) fillWithReveals() {
	for _, client := range s.batches.clients {
		client.channels = client.channels[:128]
	}
	s.fill(overloadStatements)
}

// awaitQuiet returns when the log has seen off the connections of the last load.
func (s *seedlog) awaitQuiet() {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if s.metric("seedlog_http_connections") < 10 {
			return
		}
	}
	check(errors.New("the log has not recovered within a minute"))
}

func (s *seedlog) metric(name string) float64 {
	var answer bytes.Buffer
	check(exchange(http.DefaultTransport, s.url+"/metrics", nil, &answer))
	_, rest, _ := strings.Cut(answer.String(), "\n"+name+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return must(strconv.ParseFloat(value, 64))
}
