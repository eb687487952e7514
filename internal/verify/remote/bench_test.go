package remote_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// BenchmarkLopsidedLog reads, through the Go client, a log with one channel of 100,000 seeds and
// 5,000 operators.
func BenchmarkLopsidedLog(b *testing.B) {
	const seeds, operators = 100_000, 5_000
	log := logtest.Start(b)
	casino := log.Admit("casino")
	rules := casino.Publish("classic")
	var admissions, plays, reveals []api.Statement
	for i := range operators {
		admissions = append(admissions, api.Admit(testenv.Signer(b, fmt.Sprint("casino-", i)).Key))
	}
	for seq := range uint64(seeds) {
		seed, hash := logtest.NewSeed()
		plays = append(plays, casino.Commit(hash, "table", seq, rules))
		reveals = append(reveals, api.Reveal(hash, seed, 1))
	}
	for batch := range slices.Chunk(admissions, 8) {
		log.Register(batch...)
	}
	for _, statements := range [][]api.Statement{plays, reveals} {
		for batch := range slices.Chunk(statements, api.MaxStatements) {
			casino.Send(batch...)
		}
	}

	b.Run("verify", func(b *testing.B) {
		for i := 0; b.Loop(); i += 7919 {
			verdict, err := log.Client.Verify(b.Context(), client.Claim{Hash: plays[i%len(plays)].Hash})
			if err != nil || verdict.Grade.Status() != client.StatusOK {
				b.Fatal(verdict, err)
			}
		}
	})
	b.Run("channel", func(b *testing.B) {
		for b.Loop() {
			listed := 0
			for _, err := range log.Remote.Channel(b.Context(), "casino", api.Channel("casino", "table"), 0) {
				logtest.Must(b, err)
				listed++
			}
			if listed != seeds {
				b.Fatal(listed)
			}
		}
	})
	b.Run("operators", func(b *testing.B) {
		for b.Loop() {
			if listed, err := log.Remote.Operators(b.Context()); err != nil || len(listed) != operators+2 {
				b.Fatal(len(listed), err)
			}
		}
	})
}

// BenchmarkRotations looks up seeds whose statements lie in three entries of one rotation each, with
// the proof that they are complete. The log's own work is in the figure.
func BenchmarkRotations(b *testing.B) {
	const channels, turns = 100, 40
	log := logtest.Start(b)
	casino := log.Admit("casino")
	rules := casino.Publish("stake")
	revealed := make([][]api.Hash, channels)
	var playing sync.WaitGroup
	for channel := range channels {
		playing.Go(func() {
			tag := fmt.Sprint("table-", channel)
			seeds, hashes := make([]string, turns+1), make([]api.Hash, turns+1)
			for i := range seeds {
				seeds[i], hashes[i] = logtest.NewSeed()
			}
			first := casino.Commit(hashes[0], tag, 0, rules)
			for i := range turns {
				casino.Send(first, api.Start(hashes[i], 0, tag, "lucky"), casino.Commit(hashes[i+1], tag, uint64(i+1), rules))
				first = api.Reveal(hashes[i], seeds[i], 1)
			}
			revealed[channel] = hashes[:turns-1]
		})
	}
	playing.Wait()
	hashes, reader := slices.Concat(revealed...), log.Remote.Thorough()
	rand.Shuffle(len(hashes), func(i, j int) { hashes[i], hashes[j] = hashes[j], hashes[i] })
	isWhole := func(hash api.Hash, seeds []*trust.Seed) error {
		if len(seeds) != 1 || seeds[0].Reveal == nil || !seeds[0].Complete.IsProven() {
			return fmt.Errorf("the history of %s is not whole", hash)
		}
		return nil
	}

	b.Run("one", func(b *testing.B) {
		b.ReportAllocs()
		for i := 0; b.Loop(); i++ {
			hash := hashes[i%len(hashes)]
			seeds, err := reader.Seeds(b.Context(), "", hash)
			logtest.Must(b, cmp.Or(err, isWhole(hash, seeds)))
		}
	})
	b.Run("500", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			logtest.Must(b, reader.EachSeed(b.Context(), "", hashes[:500], isWhole))
		}
	})
}
