package remote_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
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
