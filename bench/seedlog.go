package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/server"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// seedlog is logd with its default durability, limits and checks.
type seedlog struct {
	*process
	dir      string
	launch   func() *process
	batches  *workload // what it is filled with
	revealed []api.Hash
	logged   int // statements
}

func (b *bench) newSeedlog() *seedlog {
	return b.newSeedlogOf(casinos, newWorkload(batchClients, api.MaxStatements))
}

func (b *bench) newSeedlogOf(casinos []operator, batches *workload) *seedlog {
	s := &seedlog{dir: must(os.MkdirTemp(b.scratch, "seedlog-")), batches: batches}
	address := freeAddress()
	flags := append([]string{"serve", "--data", s.dir, "--listen", address, "--origin", origin}, strings.Fields(b.logdFlags)...)
	s.launch = func() *process { return b.start(address, "/readyz", filepath.Join(b.bin, "logd"), flags...) }
	s.process = s.launch()
	ctx := context.Background()
	check(server.WithAdmin(ctx, datadir.Options{Dir: s.dir}, s.url, func(admin *server.Admin) error {
		for _, casino := range casinos {
			_, admitErr := admin.Register(ctx, api.Admit(must(api.ParseKey(casino.vkey))))
			_, rulesErr := admin.Send(ctx, casino, api.Rules(rules.Document()))
			check(errors.Join(admitErr, rulesErr))
		}
		return nil
	}))
	return s
}

func (s *seedlog) discard() {
	s.stop()
	check(os.RemoveAll(s.dir))
}

func (s *seedlog) bundle(path string) *api.Bundle {
	var answer bytes.Buffer
	check(exchange(http.DefaultTransport, s.url+path, nil, &answer))
	return must(api.ParseBundle(answer.Bytes()))
}

func sizeOf(bundle *api.Bundle) uint64 { return must(trust.ParseCheckpoint(bundle.Checkpoint)).Size }

const untilSent = time.Hour

// write sends a workload's prepared requests, and checks that the log took every statement as new.
func (s *seedlog) write(w *workload, duration time.Duration, rate float64) outcome {
	before, writes := sizeOf(s.bundle("/v1/head")), w.to(s.url+"/v1/entries", duration)
	writes.rate = rate
	allNew := fmt.Appendf(nil, `"logged":%d}`, w.size)
	writes.answered = func(_ time.Time, body []byte) {
		if !bytes.Contains(body[max(0, len(body)-32):], allNew) {
			check(fmt.Errorf("not every statement was new: %s", body[max(0, len(body)-300):]))
		}
	}
	if duration == untilSent {
		writes.warmUp = 0
	}
	result := writes.run()
	if grown := sizeOf(s.bundle("/v1/head")) - before; grown < uint64(result.requests) { // manifests are entries too
		check(fmt.Errorf("%d requests added %d entries", result.requests, grown))
	}
	s.logged += result.requests * w.size
	return result
}

// fill writes until the log holds that many statements, and returns the rate.
func (s *seedlog) fill(statements int) float64 {
	var busy time.Duration
	before := s.logged
	for s.logged < statements {
		s.batches.prepare(min(1_000_000, statements-s.logged))
		busy += s.write(s.batches, untilSent, 0).elapsed
	}
	for rest := s.batches.unsent(); len(rest.clients) > 0; rest = rest.unsent() { // the first client to finish ends a load
		busy += s.write(rest, untilSent, 0).elapsed
	}
	s.revealed = s.batches.revealed()
	return float64(s.logged-before) / busy.Seconds()
}
