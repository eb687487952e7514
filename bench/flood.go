package main

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"sync"
	"time"
)

const (
	floodConnections = 1000
	// manyConnections is more than logd keeps open.
	manyConnections = 5000
	floodWarmUp     = time.Second
	// modestRate is the writes a second of each writer beside a flood.
	modestRate = 100
)

// flood is connections that each send one request after another, and heed no refusal. It runs as a
// process of its own, so that the writer beside it does not wait in the same Go scheduler.
type flood struct {
	Name        string
	Requests    [][]byte // it picks at random
	Connections int
	Stalls      bool // it sends nothing more, and connects again when the log hangs up
	IsDeaf      bool // it reads nothing

	Address string
	Lasts   time.Duration
}

// runFlood is the process.
func runFlood(description io.Reader) {
	var f flood
	check(gob.NewDecoder(description).Decode(&f))
	end := time.Now().Add(f.Lasts)
	var all sync.WaitGroup
	for number := range f.Connections {
		all.Go(func() {
			by := &caller{address: f.Address, number: number}
			for time.Now().Before(end) {
				request := f.Requests[rand.IntN(len(f.Requests))]
				if f.Stalls || f.IsDeaf {
					f.stall(number, request, end)
				} else if status := by.call(request, end); status >= http.StatusInternalServerError && !isShed(status) {
					check(fmt.Errorf("status %d for %.100q", status, request))
				}
			}
		})
	}
	all.Wait()
}

func (f *flood) stall(number int, request []byte, end time.Time) {
	conn, err := dialFrom(number, f.Address, end)
	if err != nil {
		return
	}
	defer conn.Close()
	check(conn.SetDeadline(end))
	_, _ = conn.Write(request) // the log may hang up first
	if f.IsDeaf {
		time.Sleep(time.Until(end))
	}
	_, _ = io.Copy(io.Discard, conn) // until either hangs up
}

func (b *bench) floods() {
	b.onOwnCore(func(s *seedlog) {
		s.fillWithReveals()
		for _, f := range s.costlyRequests() {
			if b.floodNames.MatchString(f.Name) {
				b.writeBeside(s, f)
			}
		}
	})
}

// writeBeside measures writes on connections that are older than the flood, and on a new one each.
func (b *bench) writeBeside(s *seedlog, f flood) {
	f.Address, f.Lasts = s.address(), floodWarmUp+b.duration
	var description bytes.Buffer
	check(gob.NewEncoder(&description).Encode(f))
	flooding := exec.Command(must(os.Executable()), "flood")
	flooding.Stdin, flooding.Stderr = &description, os.Stderr

	writer := func(reconnects bool) load {
		w := newWorkload(4, rotationSize)
		w.prepare(int(rotationSize * modestRate * (warmUp + f.Lasts).Seconds()))
		writes := w.to(s.url+"/v1/entries", b.duration)
		writes.rate, writes.warmUp, writes.reconnects = modestRate, warmUp+floodWarmUp, reconnects
		return writes
	}
	regular, newcomer := writer(false), writer(true)
	var latencies, newcomers []time.Duration
	var all sync.WaitGroup
	s.forgetPeak()
	all.Go(func() { latencies = regular.run().latencies })
	all.Go(func() { newcomers = newcomer.run().latencies })
	time.Sleep(warmUp)
	check(flooding.Run())
	all.Wait()

	tail, newcomersTail, megabytes := milliseconds(latencies, 0.99), milliseconds(newcomers, 0.99), s.peakMegabytes()
	b.record("flood of "+f.Name+": median of a write (ms)", milliseconds(latencies, 0.5))
	b.record("flood of "+f.Name+": 99th percentile of a write (ms)", tail)
	b.record("flood of "+f.Name+": the same on a new connection (ms)", newcomersTail)
	b.record("flood of "+f.Name+": peak memory (MB)", megabytes)
	b.samples[floodTail] = append(b.samples[floodTail], tail, newcomersTail)
	b.samples[floodMemory] = append(b.samples[floodMemory], megabytes)
	s.awaitQuiet()
}
