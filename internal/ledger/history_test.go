package ledger

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

func TestStartsStandInTheLogsOrder(t *testing.T) {
	w := newWorld(t)
	again := start(0, 5)
	again.Again = 1
	other := api.Start(hashOf(0), 5, "tag", "other")
	starts := list{start(0, 1<<40), start(0, 5), other, again, start(0, 0)}
	w.must(w.casino, commit(0), starts[0], starts[1])
	w.must(w.casino, reveal(0))
	w.must(w.casino, starts...)
	var got list
	for _, logged := range w.history(hashOf(0)).Starts {
		got = append(got, logged.Statement)
	}
	if fmt.Sprint(got) != fmt.Sprint(starts) {
		t.Errorf("got %v", got)
	}
	w.demandArchiveRestores()
}

func TestASeedOfTheWrongShapeThatOpensItsHashIsRevealed(t *testing.T) {
	w := newWorld(t)
	for n, seed := range []string{"123e4567-e89b-12d3-a456-426614174000", "ABCDEF", strings.Repeat("a", 256)} {
		hash := sha256.Sum256([]byte(seed))
		w.must(w.casino, commitOn(byte(n), 0, hash, pairRules))
		w.refuses(api.CodeSeedShape, w.casino, api.Reveal(hash, "X"+seed[1:], 1))
		w.must(w.casino, api.Reveal(hash, seed, 1))
		if history := w.history(hash); history.Phase != Revealed || history.Reveal.Seed != seed {
			t.Errorf("%s leaves the seed %s", seed, history.Phase)
		}
	}
}

// logged builds a seed's statements, each in an entry of its own.
func logged(statements ...api.Statement) (all []Logged) {
	for i, s := range statements {
		all = append(all, Logged{Statement: s, Position: Position{Entry: uint64(10 * (i + 1))}})
	}
	return all
}

func TestSalts(t *testing.T) {
	salt := func(nonce uint64, salt string) api.Statement { return api.StartSalted(hashOf(0), nonce, salt) }
	for name, c := range map[string]struct {
		starts     list
		disputed   int // how many of the first starts
		revealedAt uint64
		want       string // the salt's entry, the count of changes, and whether it is late
	}{
		"one":               {list{start(0, 0), salt(0, "a")}, 0, 25, "20 0 false"},
		"restated":          {list{salt(0, "a"), salt(7, "a")}, 0, 15, "10 0 false"},
		"changed and back":  {list{salt(5, "a"), salt(0, "b"), salt(1, "a")}, 0, 45, "10 1 false"},
		"late":              {list{salt(0, "a")}, 0, 5, "10 0 true"},
		"after a thief's":   {list{salt(0, "a"), salt(0, "b")}, 1, 15, "20 0 true"},
		"disputed, in time": {list{salt(0, "a"), salt(1, "a")}, 1, 15, "20 0 false"},
		"all disputed":      {list{salt(0, "a"), salt(0, "b")}, 2, 25, "10 0 false"},
	} {
		h := &History{Starts: logged(c.starts...), Reveal: &Logged{Position: Position{Entry: c.revealedAt}}}
		for i := range c.disputed {
			h.Starts[i].Disputed = true
		}
		if got := fmt.Sprint(h.Salt().Entry, len(h.ChangedSalts()), h.IsSaltLate()); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
	if h := (&History{Starts: logged(start(0, 0)), Reveal: &Logged{}}); h.Salt() != nil || h.ChangedSalts() != nil || h.IsSaltLate() {
		t.Error("a client seed is taken for a salt")
	}
}

func TestLoggedFrom(t *testing.T) {
	plain := api.StartSalted(link(0), 100, "salt")
	imported := plain
	imported.Imported = true
	from := func(game uint64) api.Statement {
		s := plain
		s.LoggedFrom = game
		return s
	}
	for name, c := range map[string]struct {
		starts          list
		disputed, links int
		want            uint64
	}{
		"new":                    {list{plain}, 0, 1, 0},
		"from":                   {list{from(150)}, 0, 1, 150},
		"the last from":          {list{from(150), from(140), imported, plain}, 0, 1, 140},
		"imported":               {list{plain, imported}, 0, 1, 130},
		"imported, with no link": {list{imported}, 0, 0, api.MaxNumber},
		"a thief's from":         {list{from(900), plain}, 1, 1, 0},
		"only a disputed from":   {list{from(101)}, 1, 1, 130},
	} {
		h := &History{Envelope: derive.Envelope{Kind: derive.Chain}, Starts: logged(c.starts...)}
		for i := range c.disputed {
			h.Starts[i].Disputed = true
		}
		if c.links > 0 {
			h.FirstLink = &Logged{Statement: revealLink(30, 30)}
		}
		if got := h.LoggedFrom(); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
	for own, want := range map[*api.Statement]uint64{&plain: 0, new(from(150)): 150} {
		h := &History{Starts: logged(*own, from(101))}
		h.Starts[1].Intrudes = true
		if got := h.LoggedFrom(); got != want {
			t.Errorf("after an intruder's from: got %d, want %d", got, want)
		}
	}
}
