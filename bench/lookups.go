package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func (s *seedlog) randomHash() string { return s.revealed[rand.IntN(len(s.revealed))].String() }

// reads returns the load that asks a server for random seeds of the large log.
func (b *bench) reads(prefix, query string, clients int) load {
	s := b.largeLog()
	next := func(int) (string, []byte) { return prefix + s.randomHash() + query, nil }
	return load{clients: clients, warmUp: warmUp, duration: b.duration, next: next}
}

// tails times look-ups beside writes, at a quarter of the peak of each, which together is half of the machine.
func (b *bench) tails() {
	s := b.largeLog()
	reads := b.reads(s.url+"/v1/seeds/", "?complete=true", lookupClients)
	reads.answered = func(_ time.Time, body []byte) {
		if len(body) < 20_000 { // a seed's bundle holds at least two full batches
			check(fmt.Errorf("a look-up found nothing:\n%s", body))
		}
	}
	writes := median(b.taken(batchesLarge, b.batchesOnLarge)) / 4
	s.enterFileCache()
	b.record(lookupRate, reads.run().perSecond())
	reads.rate = median(b.samples[lookupRate]) / 4
	duringWrites := func() float64 {
		var writing sync.WaitGroup
		defer writing.Wait()
		writing.Go(func() { s.write(s.batches, b.duration, writes/api.MaxStatements) })
		return milliseconds(reads.run().latencies, 0.99)
	}
	s.batches.prepare(2 * b.enoughFor(writes))
	b.record(tailLookups, duringWrites())

	s.leaveFileCache()
	reads.warmUp = 0 // the first look-ups are the coldest
	b.record(tailCold, duringWrites())
	s.enterFileCache()
}

// verifiedLookups has a new client of each system verify look-ups of the same seeds, none of them twice.
func (b *bench) verifiedLookups() {
	s := b.rotatedLog()
	s.bundle(fmt.Sprint("/v1/head?covering=", api.MaxNumber))
	if b.sumdb == nil {
		b.sumdb = b.startSumdb(s)
	}
	rand.Shuffle(len(s.revealed), func(i, j int) { s.revealed[i], s.revealed[j] = s.revealed[j], s.revealed[i] })
	measure := func(name string, server *process, ask func(hash string) error) {
		var asked atomic.Int64
		next := func(int) (string, []byte) {
			if i := int(asked.Add(1)); i < len(s.revealed) {
				return s.revealed[i].String(), nil
			}
			return "", nil
		}
		before, ownBefore := cpuTime(server.pid), cpuTime(os.Getpid())
		result := load{clients: lookupClients, warmUp: warmUp, duration: b.duration, next: next, ask: ask}.run()
		b.record(name, result.perSecond())
		b.recordCPU(name, "server", cpuTime(server.pid)-before, result.requests)
		b.recordCPU(name, "client", cpuTime(os.Getpid())-ownBefore, result.requests)
	}
	measure(verifiedOurs, s.process, s.newClient())
	measure(verifiedSumdb, b.sumdb.process, b.sumdb.newClient(api.KindReveal))
	measure(verifiedSumdbSeed, b.sumdb.process, b.sumdb.newClient(api.KindCommit, api.KindStart, api.KindReveal))
}

// newClient returns the look-up on which a verdict rests.
func (s *seedlog) newClient() func(hash string) error {
	policy := must(trust.ParsePolicy(must(os.ReadFile(filepath.Join(s.dir, datadir.PolicyFile)))))
	client := must(remote.New(remote.Config{Policy: policy, URL: s.url, Transport: online.HTTP(nil)})).Thorough()
	return func(hash string) error {
		seeds, err := client.Seeds(context.Background(), "", must(api.ParseHash(hash)))
		if err == nil && (seeds[0].Reveal == nil || seeds[0].Complete.Level != trust.Current) {
			return fmt.Errorf("the seed %s is not revealed, or its history is not proven complete", hash)
		}
		return err
	}
}
