package remote_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/logtest"
)

// BenchmarkLopsidedLog reads, through the Go client, a log with one channel of 100,000 seeds and
// 5,000 operators.
func BenchmarkLopsidedLog(b *testing.B) {
	const seeds, operators = 100_000, 5_000
	log := logtest.Start(b)
	casino := log.Admit("casino")
	rules := casino.Publish("classic")
	var admissions, plays []api.Statement
	for i := range operators {
		_, public := logtest.NewSeed()
		admissions = append(admissions, api.Admit(api.Key{Name: fmt.Sprint("casino-", i), Public: public}))
	}
	for seq := range uint64(seeds) {
		seed, hash := logtest.NewSeed()
		plays = append(plays, casino.Commit(hash, "table", seq, rules), api.Reveal(hash, seed, 1))
	}
	for batch := range slices.Chunk(admissions, 8) {
		log.Register(batch...)
	}
	for batch := range slices.Chunk(plays, api.MaxStatements) {
		casino.Send(batch...)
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
