package monitor_test

import (
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
)

func (w *watcher) indexFolder() string { return strings.TrimSuffix(w.config.State, ".db") + "-index" }

// restartAfter closes the monitor, lets something happen to its files, and opens it again.
func (w *watcher) restartAfter(happen func() error) {
	w.t.Helper()
	logtest.Must(w.t, w.Close())
	logtest.Must(w.t, happen())
	w.Monitor = nil
	w.restart()
}

// kill goes on from the files as they are, without what Close would save.
func (w *watcher) kill() {
	w.t.Helper()
	dir := w.t.TempDir()
	logtest.Must(w.t, os.CopyFS(dir, os.DirFS(filepath.Dir(w.config.State))))
	w.restart(func(c *monitor.Config) { c.State = filepath.Join(dir, "state.db") })
}

func (s signer) sendAll(statements []api.Statement) {
	for batch := range slices.Chunk(statements, api.MaxStatements) {
		s.send(batch...)
	}
}

// many logs a statement or two about each of so many new seeds.
func (s signer) many(count int, say func(fresh seed, commit api.Statement) []api.Statement) {
	var statements []api.Statement
	for range count {
		fresh := newSeed()
		statements = append(statements, say(fresh, s.commitment(fresh, rand.Text(), 0))...)
	}
	s.sendAll(statements)
}

func abandoned(fresh seed, commit api.Statement) []api.Statement {
	return []api.Statement{commit, api.Abandon(fresh.hash, api.Lost)}
}

func TestTheIndexFolderIsMadeAgain(t *testing.T) {
	spoil := func(name string, change func([]byte) []byte) func(*watcher) {
		return func(w *watcher) {
			w.restartAfter(func() error {
				path := filepath.Join(w.indexFolder(), name)
				content, err := os.ReadFile(path)
				logtest.Must(t, err)
				return os.WriteFile(path, change(content), 0o600)
			})
		}
	}
	cut := func(content []byte) []byte { return content[:len(content)/2] }
	for name, befall := range map[string]func(*watcher){
		"a kill before it was saved": (*watcher).kill,
		"lost":                       func(w *watcher) { w.restartAfter(func() error { return os.RemoveAll(w.indexFolder()) }) },
		"a cut head":                 spoil("head", cut),
		"a cut journal":              spoil("journal", cut),
		"damage while it runs": func(w *watcher) {
			warned := false
			w.restart(func(c *monitor.Config) { c.Warn = func(error) { warned = true } })
			logtest.Must(t, os.Truncate(filepath.Join(w.indexFolder(), "journal"), 0))
			w.t.Cleanup(func() { equal(w.t, "that it warned", warned, true) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			log := newFakeLog(t).indexed()
			casino, w := log.admit("casino"), log.watch()
			late := casino.retire("late")
			w.expect()
			w.restart()
			casino.send(casino.commit("wrong", 0).wrongReveal())
			log.wait(90 * time.Minute)
			casino.retire("pending")
			w.expect("mismatch", "unrevealed")

			befall(w)
			casino.send(late.reveal())
			log.manifest()
			log.wait(30 * time.Minute)
			w.expect("closed unrevealed")
			equal(t, "the repeated notices", len(w.notices), 0)
			log.wait(30 * time.Minute)
			w.demandProof(w.expect("unrevealed")[0])
			f := w.Census()[0]
			equal(t, "the figures", [3]uint64{f.Commitments, f.Revealed, f.Overdue}, [3]uint64{5, 1, 1})
		})
	}
}

func TestCompactionKeepsWhatMatters(t *testing.T) {
	log := newFakeLog(t)
	casino, other, w := log.admit("casino"), log.admit("other"), log.watch()
	accused, named, copied := casino.retire("accused"), casino.retire("named"), casino.commit("copied", 0)
	other.send(other.commitment(copied, "copy", 0))
	log.append([]byte("unreadable " + named.hash.String()))
	log.wait(90 * time.Minute)
	pending := casino.retire("pending")
	w.expect("unreadable-entry", "unrevealed")

	const each = 4000
	for most := 0; w.StoredSuspects() >= most; {
		most = w.StoredSuspects()
		var reveals []api.Statement
		casino.many(each, func(fresh seed, commit api.Statement) []api.Statement {
			commit.RevealBy, reveals = log.now.Unix(), append(reveals, fresh.reveal())
			return []api.Statement{commit}
		})
		w.expect()
		casino.sendAll(reveals)
		w.expect()
		if most > 10*each {
			t.Fatalf("the state has %d suspects, and has not been compacted", most)
		}
	}

	w.restart()
	w.expect()
	casino.send(accused.reveal(), copied.reveal(), api.Abandon(named.hash, api.Lost))
	log.wait(time.Hour)
	equal(t, "the seed that was pending", w.expect("closed unrevealed", "reused", "unrevealed")[2].Hash, pending.hash)
}

func TestClosedSeedsLeaveMemory(t *testing.T) {
	const each = 300 // more than a page of the docket
	log := newFakeLog(t)
	casino, other := log.admit("casino"), log.admit("other")
	w := log.watch(func(c *monitor.Config) { c.MaxOpen = 1 })
	var reveals, copies []api.Statement
	casino.many(40, func(fresh seed, commit api.Statement) []api.Statement {
		commit.RevealBy = log.now.Unix()
		copies, reveals = append(copies, other.commitment(fresh, fresh.text, 0)), append(reveals, fresh.reveal())
		return []api.Statement{commit, fresh.salted(0, "salt"), fresh.salted(1, "salt")}
	})
	other.sendAll(copies)
	w.expect()
	casino.sendAll(reveals)
	other.sendAll(reveals)
	casino.many(each, func(fresh seed, commit api.Statement) []api.Statement { return []api.Statement{commit, fresh.reveal()} })
	log.wait(2 * time.Hour)
	w.expect("never-sealed")
	w.restart()
	w.expect()
	equal(t, "what is in memory", w.Held(), 0)

	w.restart(func(c *monitor.Config) { c.MaxOpen = each })
	logtest.Must(t, w.Sync(t.Context()))
	equal(t, "the findings that had waited", w.Status().OpenFindings(), each)
}

// reads counts the process's calls of read and its like.
func reads(t *testing.T) int {
	counts, err := os.ReadFile("/proc/self/io")
	found := regexp.MustCompile(`syscr: (\d+)`).FindSubmatch(counts)
	if err != nil || found == nil {
		t.Skip("this system does not count reads")
	}
	count, _ := strconv.Atoi(string(found[1]))
	return count
}

func TestARoundDoesNotReadEachWaitingSuspect(t *testing.T) {
	const waiting = 3000
	log := newFakeLog(t)
	casino := log.admit("casino")
	casino.many(waiting, abandoned)
	log.wait(2 * time.Hour)
	w := log.watch(func(c *monitor.Config) { c.MaxOpen = 1 })
	w.expect("unrevealed")
	w.restart() // which puts the journal on the disk
	w.expect()

	casino.pad(1)
	before := reads(t)
	w.expect()
	equal(t, "the overdue seeds", w.Census()[0].Overdue, waiting)
	if count := reads(t) - before; count > waiting/4 {
		t.Errorf("a round over %d suspects made %d reads", waiting, count)
	}
}

func TestTalliesAgreeWithAPlainCount(t *testing.T) {
	for round := range uint64(3) {
		random, log := mathrand.New(mathrand.NewPCG(round, 16)), newFakeLog(t)
		casino, w := log.admit("casino"), log.watch(func(c *monitor.Config) { c.Grace = 1e6 * time.Hour })
		open := map[seed]time.Time{}
		var order []seed
		var toReveal []int64
		var commitments, skipped uint64
		for range 250 {
			log.wait(time.Duration(1<<random.IntN(12+2*int(round))) * time.Second)
			switch n := random.IntN(40); {
			case n == 0:
				w.restart()
			case n == 1:
				w.kill()
			case n == 2:
				w.restartAfter(func() error { return os.RemoveAll(w.indexFolder()) })
			case n < 8:
				w.expect()
			case n < 26 || len(order) == 0:
				s := casino.commit(rand.Text(), 0)
				open[s], order, commitments = log.now, append(order, s), commitments+1
			default:
				i, bets := random.IntN(len(order)), random.Int64N(3)
				s := order[i]
				casino.send(classic, api.Reveal(s.hash, s.text, bets))
				order, toReveal = slices.Delete(order, i, i+1), append(toReveal, int64(log.now.Sub(open[s]).Seconds()))
				delete(open, s)
				if bets == 0 {
					skipped++
				}
			}
		}
		w.expect()

		f := w.Census()[0]
		equal(t, "the counts", fmt.Sprint(f.Commitments, f.Revealed, f.Open, f.Unplayed), fmt.Sprint(commitments, len(toReveal), len(open), skipped))
		var ages []int64
		for _, committed := range open {
			ages = append(ages, int64(log.now.Sub(committed).Seconds()))
		}
		slices.Sort(ages)
		slices.Sort(toReveal)
		for name, pair := range map[string][2]int64{
			"time to reveal": {f.MedianTimeToReveal, toReveal[(len(toReveal)-1)/2]},
			"median age":     {f.MedianOpenAge, ages[(len(ages)-1)/2]},
			"oldest age":     {f.OldestOpenAge, ages[len(ages)-1]},
		} {
			if got, want := pair[0], pair[1]; got > want || got < want*9/10 {
				t.Errorf("the %s is %d, want %d or up to a tenth less", name, got, want)
			}
		}
		var sum monitor.Period
		for _, period := range f.History.Periods {
			sum.Committed, sum.Revealed = sum.Committed+period.Committed, sum.Revealed+period.Revealed
		}
		equal(t, "the history", sum, monitor.Period{Committed: f.Commitments, Revealed: f.Revealed})
	}
}
