//go:build unix

package postgres_test

import (
	"fmt"
	"testing"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/postgres/pgtest"
	"github.com/seedlog/seedlog/internal/log/storetest"
)

// BenchmarkRound commits rounds of one small entry, where the cost of a round shows most. Two
// writers take turns, so each round starts from the other's head.
func BenchmarkRound(b *testing.B) {
	alone, pair := storetest.Cluster(b), pgtest.StartPair(b)
	for _, setup := range []struct {
		name    string
		url     func(testing.TB) string
		writers int
	}{
		{"alone", alone.Database, 1},
		{"pooled", func(b testing.TB) string { return alone.Pooled(b, alone.Database(b)) }, 1},
		{"standby", pair.Database, 1},
		{"standby-two-writers", pair.Database, 2},
	} {
		b.Run(setup.name, func(b *testing.B) {
			place := storetest.Place{Database: setup.url(b)}
			stores := []log.Store{place.Open(b), place.Open(b)}
			must(b, stores[0].Create(b.Context(), log.Head{Checkpoint: []byte("empty")}))
			entries := []log.Entry{{Bytes: make([]byte, 400)}}
			for i := 0; b.Loop(); i++ {
				round := &log.Round{First: uint64(i), Entries: entries, Checkpoint: fmt.Appendf(nil, "%200d", i)}
				must(b, stores[i%setup.writers].Append(b.Context(), func(log.Head) (*log.Round, error) { return round, nil }))
			}
		})
	}
}
