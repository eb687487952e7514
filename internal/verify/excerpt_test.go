package verify_test

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// randomStatement draws from so few seeds and places that repeats, slips and copies are common.
func randomStatement(random *rand.Rand, operator string, pairs, chains api.Statement) api.Statement {
	seedOf := func(n int) string { return fmt.Sprintf("%064x", n) }
	link := func(chain int, position int64) api.Hash {
		return derive.Text.Walk(api.Hash{byte(chain)}, uint64(12-position))
	}
	n, position := random.IntN(14), 1+random.Int64N(12)
	hash, rules := api.Hash(sha256.Sum256([]byte(seedOf(n)))), pairs
	if n < 2 {
		hash, rules = link(n, 0), chains
	}
	switch kind := random.IntN(12); {
	case kind < 7:
		return commitAs(operator, fmt.Sprint(random.IntN(2)), hash, random.Uint64N(7), rules)
	case kind == 7 && random.IntN(3) == 0:
		return api.Abandon(hash, api.Unused)
	case kind == 7 || (kind == 8 && n < 2):
		return api.StartSalted(hash, random.Uint64N(3), "salt")
	case n < 2:
		return api.Reveal(hash, link(n, position).String(), []int64{position, 12}[random.IntN(2)])
	case kind == 8:
		return api.Reveal(hash, seedOf(n), random.Int64N(2))
	case kind == 9:
		return api.Reveal(hash, seedOf(random.IntN(40)), 1)
	}
	return commitAs(operator, "0", hash, random.Uint64N(7), rules)
}

// What a verifier makes of a look-up's few entries must be what the log makes of all of them.
func TestALookUpGivesTheHistoryThatTheWholeLogDoes(t *testing.T) {
	pairs, chains := builtin("classic"), builtin("stake-crash")
	phases := map[ledger.Phase]int{}
	for seed := range uint64(6) {
		random, f, whole := rand.New(rand.NewPCG(seed, 1)), newForger(t), ledger.New(origin, ledger.Salt{}, ledger.NewMemory())
		var ids []ledger.SeedID
		var entries []*api.Entry
		offer := func() { // keeps the last entry only if a log would
			entry, err := api.ParseEntry(f.entries[len(entries)])
			logtest.Must(t, err)
			if result, err := whole.ApplyWalking(whole.Prepare(entry.Note), uint64(len(entries)), derive.Encoding.Distance); err == nil && result.Logged > 0 {
				entries = append(entries, entry)
				for i, line := range result.Lines {
					if line.New && entry.Statements[i].Kind == api.KindCommit {
						ids = append(ids, line.Seed)
					}
				}
			}
			f.entries = f.entries[:len(entries)]
		}
		offer()
		for _, operator := range []testenv.Party{f.casino, f.rival} {
			f.add(operator, pairs, chains)
			offer()
		}
		for turn := range 900 {
			operator := []testenv.Party{f.casino, f.casino, f.casino, f.rival}[random.IntN(4)]
			statements := list{randomStatement(random, operator.Name(), pairs, chains)}
			if old := entries[random.IntN(len(entries))]; old.Signer == operator.Name() { // a regrouped retry
				statements = append(statements, old.Statements[random.IntN(len(old.Statements))])
			}
			f.add(operator, statements...)
			if offer(); turn%150 != 149 {
				continue
			}
			bundle := f.bare()
			whole.Settle()
			whole := whole.View(ledger.Everything)
			for _, id := range ids {
				view, _ := whole.Seed(id)
				want := whole.History(view, func(index uint64) *api.Entry { return entries[index] })
				var indexes []uint64
				for _, holder := range whole.Find(want.Hash) {
					indexes = whole.AppendProofEntries(indexes, holder)
				}
				part := *bundle
				part.Entries = slices.DeleteFunc(slices.Clone(bundle.Entries), func(e api.Inclusion) bool { return !slices.Contains(indexes, e.Index) })
				got, err := f.seeds(&part, want.Hash)
				if err != nil || len(got) != len(whole.Find(want.Hash)) {
					t.Fatalf("seed %d: %d seeds, %v", seed, len(got), err)
				}
				if got := got[slices.Index(whole.Find(want.Hash), id)].History; !reflect.DeepEqual(got, want) {
					t.Fatalf("seed %d: a look-up gives %s (skipped: %v) from %v\nand the log %s (%v) from %v", seed, got.Phase, got.Skipped, got.Statements(), want.Phase, want.Skipped, want.Statements())
				}
				phases[want.Phase]++
			}
		}
	}
	if len(phases) != 5 {
		t.Errorf("not every phase came up: %v", phases)
	}
}
