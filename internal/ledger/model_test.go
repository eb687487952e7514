package ledger

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/tree/index"
)

// model is the life cycle of seed pairs on one operator's channels, as plainly as it can be put.
type model struct {
	logged   []api.Statement // under the live key
	salvaged []api.Statement // under the revoked one
}

func (m *model) where(match func(api.Statement) bool) []api.Statement {
	return slices.DeleteFunc(slices.Clone(m.logged), func(s api.Statement) bool { return !match(s) })
}

// after returns the model with a note applied, or nil if the note is refused.
func (m *model) after(statements list, revoked bool) *model {
	next := &model{slices.Clone(m.logged), slices.Clone(m.salvaged)}
	for _, s := range statements {
		switch {
		case revoked && s.Kind != api.KindReveal:
			return nil
		case slices.Contains(next.logged, s), revoked && slices.Contains(next.salvaged, s):
		case !next.allows(s), revoked && (!opens(s, s.Hash) || next.isSalvaged(s.Hash)):
			return nil
		case revoked:
			next.salvaged = append(next.salvaged, s)
		default:
			next.logged = append(next.logged, s)
		}
	}
	if added := next.count() - m.count(); revoked && added > 0 && added < len(statements) {
		return nil
	}
	return next
}

func (m *model) count() int { return len(m.logged) + len(m.salvaged) }

func (m *model) isSalvaged(hash api.Hash) bool {
	return slices.ContainsFunc(m.salvaged, func(s api.Statement) bool { return s.Hash == hash })
}

func opens(s api.Statement, hash api.Hash) bool {
	sum, _ := encodings[0].Hash(s.Seed)
	return s.Kind == api.KindReveal && sum == hash
}

func (m *model) allows(s api.Statement) bool {
	on := func(kind api.Kind) []api.Statement {
		return m.where(func(o api.Statement) bool { return o.Kind == kind && o.Hash == s.Hash })
	}
	good := len(m.where(func(o api.Statement) bool { return o.Hash == s.Hash && opens(o, s.Hash) }))
	switch {
	case s.Kind == api.KindCommit:
		channel := m.where(func(o api.Statement) bool { return o.Kind == api.KindCommit && o.Channel == s.Channel })
		hasQueue := len(channel) > 2 && !m.isRetired(channel[len(channel)-3]) && !m.isSalvaged(channel[len(channel)-1].Hash)
		return len(on(api.KindCommit)) == 0 && int(s.Seq) == len(channel) && (s.Ahead || !hasQueue)
	case len(on(api.KindCommit)) == 0:
		return false
	case s.Kind == api.KindStart:
		return true
	case s.Kind == api.KindRound:
		return len(on(api.KindRound)) == 0 || (s.Instead && len(on(api.KindRound)) < MaxRounds)
	case s.Kind == api.KindAbandon:
		return good == 0 && !m.isSalvaged(s.Hash) && len(on(api.KindAbandon)) == 0
	case opens(s, s.Hash):
		return good == 0
	}
	return len(on(api.KindReveal))-good < MaxMismatches && len(m.where(func(o api.Statement) bool { return o.Kind == api.KindCommit && opens(s, o.Hash) })) == 0
}

func (m *model) isRetired(commit api.Statement) bool {
	return slices.ContainsFunc(m.logged, func(later api.Statement) bool {
		played := func(o api.Statement) bool {
			return o.Hash == later.Hash && (o.Kind == api.KindStart || opens(o, o.Hash))
		}
		return later.Kind == api.KindCommit && later.Channel == commit.Channel && later.Seq > commit.Seq &&
			((later.Seq > commit.Seq+1 && !later.Ahead) || slices.ContainsFunc(m.logged, played))
	})
}

// randomStatement commits ahead in some quarters of the cases.
func randomStatement(random *rand.Rand, quartersAhead int) api.Statement {
	n := random.IntN(10)
	switch random.IntN(10) {
	case 0, 1, 2, 3:
		commit := commitOn(byte(random.IntN(2)), random.Uint64N(4), hashOf(n), pairRules)
		if commit.Ahead = random.IntN(4) < quartersAhead; quartersAhead > 2 { // one long channel
			commit.Channel, commit.Seq = api.Hash{}, uint64(n)
		}
		return commit
	case 8:
		return api.Statement{Kind: api.KindRound, Hash: hashOf(n), Round: 1 + random.Uint64N(5), Instead: random.IntN(2) == 0}
	case 4, 5:
		return start(n, random.Uint64N(3)<<(32*random.IntN(2)))
	case 6:
		return api.Reveal(hashOf(n), seedOf(n), random.Int64N(2))
	case 7:
		return api.Reveal(hashOf(n), seedOf(random.IntN(20)), 1)
	}
	return api.Abandon(hashOf(n), []api.Reason{api.Lost, api.Unused}[random.IntN(2)])
}

func TestRandomHistoriesAgreeWithModelArchiveAndRollback(t *testing.T) {
	accepted, salvaged, queued := 0, 0, 0
	for seed := range uint64(25) {
		random, w, m := rand.New(rand.NewPCG(seed, 0)), newWorld(t), &model{}
		old := w.secondKey()
		w.must(w.casino, api.Vouch(old.Key))
		w.must(w.registrar, api.Revoke(old.Key, api.MaxNumber))
		reported := map[SeedID]bool{}
		for range 300 {
			w.Settle()
			before := dump(w.State)
			signer, revoked := w.casino, random.IntN(4) == 0
			if revoked {
				signer = old
			}
			var statements list
			for range 1 + random.IntN(2) {
				statements = append(statements, randomStatement(random, int(seed%5)))
			}
			next := m.after(statements, revoked)
			allowed := next != nil
			if random.IntN(3) == 0 {
				forget(w.State)
			}
			size := w.size
			result, err := w.try(signer, statements...)
			if allowed != (err == nil) || (allowed && result.Logged != next.count()-m.count()) {
				t.Fatalf("seed %d: the model says %v to %v, and the ledger %d new, %v", seed, allowed, statements, result.Logged, err)
			}
			if !allowed || random.IntN(5) == 0 {
				w.Rollback()
				w.size = size
				if dump(w.State) != before {
					t.Fatalf("seed %d: %v has left a trace", seed, statements)
				}
				continue
			}
			m, accepted = next, accepted+result.Logged
			for _, id := range result.Retired {
				if reported[id] {
					t.Fatalf("seed %d: %v retires a seed again", seed, statements)
				}
				reported[id] = true
			}
			view := w.now()
			queued += int(bit(view.channel(index.Channel("casino", api.Hash{})).unretired > 2))
			for _, commit := range m.where(func(s api.Statement) bool { return s.Kind == api.KindCommit }) {
				id := view.FindOwn("casino", commit.Hash)
				if found := view.Retirement(id, nil) != nil; found != m.isRetired(commit) {
					t.Fatalf("seed %d: %v has a retirement: %v", seed, commit, found)
				}
				if found, _ := view.Seed(id); found.Reveal == nil && (reported[id] != m.isRetired(commit) || found.Abandon == nil && reported[id] != (found.Phase == Retired)) {
					t.Fatalf("seed %d: %v is reported retired: %v", seed, commit, reported[id])
				}
			}
		}
		w.demandArchiveRestores()
		salvaged += len(m.salvaged)
	}
	if accepted < 500 || salvaged < 5 || queued < 50 {
		t.Errorf("only %d statements were accepted, %d under the revoked key and %d beside a queue, which tests too little", accepted, salvaged, queued)
	}
}

func TestRollbackOfKeysRulesAndChains(t *testing.T) {
	w := newWorld(t)
	w.must(w.casino, commitOn(0, 0, link(0), chainRules), api.StartSalted(link(0), 1, "salt"), revealLink(5, 5))
	w.Settle()
	before, size, newcomer := dump(w.State), w.size, testenv.Signer(t, "newcomer")
	for range 2 {
		w.must(w.registrar, api.Admit(newcomer.Key), api.Revoke(w.rival.Key, 0))
		w.must(newcomer, api.Rules([]byte(`{"seed":{"alphabet":"alnum","commit":"text","kind":"pair","max":9,"min":1}}`)), pairRules)
		for n := range 1100 {
			w.must(newcomer, commit(n))
		}
		old := w.secondKey()
		w.must(w.registrar, api.Revoke(old.Key, 0))
		w.must(old, revealLink(7, 7))
		w.must(w.casino, revealLink(9, 9))
		w.Rollback()
		w.size = size
		if dump(w.State) != before {
			t.Fatalf("got\n%s\nwant\n%s", dump(w.State), before)
		}
	}
}
