//go:build linux

package torture

import (
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/e2e/logdtest"
	"github.com/seedlog/seedlog/internal/log/postgres/pgtest"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/log/witness/witnesstest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// torture has two logs, one on each store, with three witnesses each. They live through all its rounds.
// A round is one ordeal, with lesser faults mixed in at random. After each, the log must sign again, all
// its witnesses must cosign its root, every receipt must stand, and every entry must be rightly dated.
type torture struct {
	*site  // of the present round
	random *rand.Rand
	pair   *pgtest.Pair
	tally  map[string]int // of what has really happened
}

var ordeals = []struct {
	name       string
	run        func(*torture)
	onPostgres bool
}{
	{"rollback of cosigned entries", (*torture).rollBackCosigned, false},
	{"rollback of cosigned entries", (*torture).rollBackCosigned, true},
	{"rollback that only a casino can show", (*torture).rollBackAndRestore, false},
	{"rollback that nobody shows", (*torture).rollBackUnseen, true},
	{"copy beside the live log", (*torture).runACopy, false},
	{"clock step", (*torture).stepUnderLoad, false},
	{"clock step", (*torture).stepUnderLoad, true},
	{"kills", (*torture).killUnderLoad, false},
	{"kills", (*torture).killUnderLoad, true},
	{"loss of the standby and then the primary", (*torture).loseBothServers, true},
}

// What every pass through the ordeals has to bring about, or it has tested nothing.
var mustHappen = []string{
	"starts held for want of witnesses", "refusals", "receipts restored", "receipts lost unseen", "forks by a copy",
	"clock steps refused", "kills", "failovers",
}

// SEEDLOG_TORTURE_ROUNDS sets the number of rounds, and SEEDLOG_TORTURE_SEED their order and their faults.
func TestTorture(t *testing.T) {
	seed := logdtest.Count(t, "SEEDLOG_TORTURE_SEED", 1)
	rounds := max(logdtest.Count(t, "SEEDLOG_TORTURE_ROUNDS", 0), len(ordeals))
	x := &torture{random: rand.New(rand.NewPCG(uint64(seed), 0)), pair: pgtest.StartPair(t), tally: map[string]int{}}
	began := time.Now()
	const often = "--witness-interval=50ms"
	sites := map[bool]*site{
		false: newSite(t, storetest.Place{Dir: t.TempDir()}, 3, often),
		true:  newSite(t, storetest.Place{Dir: t.TempDir(), Database: x.pair.Database(t)}, 3, often),
	}
	var deck []int
	for round := range rounds {
		if len(deck) == 0 {
			deck = x.random.Perm(len(ordeals))
		}
		ordeal := ordeals[deck[0]]
		deck = deck[1:]
		t.Logf("seed %d, round %d: %s, with PostgreSQL %v", seed, round, ordeal.name, ordeal.onPostgres)
		x.site = sites[ordeal.onPostgres]
		ordeal.run(x)
		x.audit(began)
	}
	for _, s := range sites {
		s.first().Audit(s.workload)
	}
	t.Log(x.tally)
	for _, event := range mustHappen {
		if x.tally[event] < rounds/len(ordeals) {
			t.Errorf("in %d rounds there were only %d %s", rounds, x.tally[event], event)
		}
	}
}

func (x *torture) audit(began time.Time) {
	behave(honest, x.witnesses...)
	x.awaitReady()
	x.write(2)
	x.awaitCosigned(x.witnesses...)
	testenv.Eventually(x.t, "that root is served", func() bool { return x.head(true).Size == x.head(false).Size })
	x.workload.Audit(x.t, x.first().Fetch)
	for _, receipt := range x.workload.ReceiptsFrom(0) {
		at, _, err := api.SplitEntry(receipt.Entry)
		if err != nil || at.Before(began.Add(-time.Minute)) || at.After(time.Now().Add(time.Minute)) {
			x.t.Fatalf("entry %d is dated %v (%v)", receipt.Index, at, err)
		}
	}
}

func pick[T any](x *torture, choices ...T) T { return choices[x.random.IntN(len(choices))] }

func (x *torture) stopSomehow() { x.stop(pick(x, os.Interrupt, os.Kill)) }

func (x *torture) wrongStep() time.Duration {
	return pick(x, 5*time.Minute, 3*time.Hour, year, -3*time.Hour)
}

// upsetOne has one witness misbehave in a way that the log must take in its stride.
func (x *torture) upsetOne() {
	pick(x, x.witnesses...).Behave(pick(x, witnesstest.Away, witnesstest.Away,
		witnesstest.Manner{Delay: 200 * time.Millisecond},
		witnesstest.Manner{Skew: year},
		witnesstest.Manner{Status: http.StatusTooManyRequests, RetryAfter: "1"},
		witnesstest.Manner{Status: http.StatusNotFound},
	))
}

// takeSnapshot restarts the log around a snapshot. It returns the snapshot's size too.
func (x *torture) takeSnapshot() (size uint64, putBack func()) {
	x.stopSomehow()
	putBack = x.snapshot()
	x.start()
	x.awaitReady()
	return x.head(false).Size, putBack // a start adds no manifest
}

// restore mends a stopped log with the casino's receipts. Only a witness can show a last manifest.
func (x *torture) restore(from uint64) {
	args := []string{"restore", "--receipts", x.workload.HandOver(x.t, from)}
	for _, witness := range x.witnesses {
		path, cosigned := filepath.Join(x.t.TempDir(), "checkpoint"), witness.Cosigned()
		must(x.t, os.WriteFile(path, cosigned[len(cosigned)-1].Raw, 0o600))
		args = append(args, "--checkpoint", path)
	}
	x.first().Run(0, args...)
	x.first().Run(0, "freeze", "--undo")
	x.tally["receipts restored"] += len(x.workload.ReceiptsFrom(from))
}

// rollBackCosigned starts the stale log under a supervisor, while the two witnesses that surely know better are away.
func (x *torture) rollBackCosigned() {
	size, putBack := x.takeSnapshot()
	i := x.random.IntN(len(x.witnesses))
	ignorant, knowing := x.witnesses[i], slices.Delete(slices.Clone(x.witnesses), i, i+1)
	ignorant.Behave(witnesstest.Away)
	x.write(1 + x.random.IntN(20))
	if pick(x, true, false) {
		x.first().AwaitManifest()
	}
	x.awaitCosigned(knowing...)
	x.stopSomehow()
	putCurrentBack := x.snapshot()
	putBack()

	behave(witnesstest.Away, knowing...)
	restart := func(manner witnesstest.Manner, step time.Duration) {
		x.stopSomehow()
		ignorant.Behave(manner)
		x.stepClock(step)
		x.start()
		x.wantHeld("rolled back")
		x.tally["starts held for want of witnesses"]++
	}
	restart(honest, 0) // a cosignature, and no wrong clock to hold the log in the witnesses' place
	if pick(x, true, false) {
		restart(pick(x, honest, witnesstest.Away), pick(x, 0, x.wrongStep()))
	}
	pick(x, knowing...).Behave(honest)
	for _, replica := range x.replicas {
		if signed := x.awaitRefusal(replica); signed > 0 {
			x.t.Fatalf("the rolled-back log has signed %d forks", signed)
		}
	}
	x.stepClock(0)
	x.wantStillRefused(pick(x, x.replicas...))
	x.tally["refusals"]++

	if x.first().Place.Database == "" && pick(x, true, true, false) {
		x.restore(size)
	} else {
		putCurrentBack()
	}
	behave(pick(x, honest, witnesstest.Away), x.witnesses...)
	x.start()
}

// rollBackUncosigned leaves the log stopped, and short of entries that no witness has seen.
func (x *torture) rollBackUncosigned() (size uint64) {
	size, putBack := x.takeSnapshot()
	behave(witnesstest.Away, x.witnesses...)
	x.write(1 + x.random.IntN(20))
	x.stopSomehow()
	putBack()
	for _, witness := range x.witnesses {
		if witness.Size() > size {
			x.t.Fatalf("%s has cosigned while it was away", witness.Name)
		}
	}
	return size
}

func (x *torture) rollBackAndRestore() {
	x.restore(x.rollBackUncosigned())
	x.start()
}

// rollBackUnseen is the one ordeal in which receipts may be lost.
func (x *torture) rollBackUnseen() {
	x.tally["receipts lost unseen"] += x.workload.Lose(x.rollBackUncosigned())
	x.start()
}

// runACopy serves a copied folder beside the log. Whichever the witnesses hear from first is the log from then on.
func (x *torture) runACopy() {
	x.stopSomehow()
	loser := x.newLogd(storetest.Place{Dir: x.copyFolder()}, x.first().Flags)
	if pick(x, true, false) {
		x.replicas[0], loser = loser, x.replicas[0]
	}
	x.start()
	loser.Start()
	x.awaitReady(loser)
	x.write(1 + x.random.IntN(5))
	x.awaitCosigned(x.witnesses...)

	behave(witnesstest.Away, x.witnesses...)
	for range 1 + x.random.IntN(8) { // so it ends up shorter, as long or longer
		if x.signs(loser) {
			x.tally["forks by a copy"]++
		}
	}
	pick(x, x.witnesses...).Behave(honest)
	testenv.Eventually(x.t, "the copy stops", func() bool { return loser.Status() != logdtest.Running })
	x.awaitRefusal(loser)
	x.wantStillRefused(loser)
	x.tally["refusals"]++
}

func (x *torture) stepUnderLoad() {
	finish := x.load()
	x.first().AwaitReceipts(logdtest.Senders)
	x.upsetOne()
	x.stepClock(x.wrongStep())
	x.wantHeld("after a step of its clock")
	if pick(x, true, true, false) {
		x.stopSomehow()
		x.start()
		x.wantHeld("after a step and a restart")
	}
	x.tally["clock steps refused"]++
	x.stepClock(0)
	finish()
}

func (x *torture) killUnderLoad() {
	finish := x.load()
	for range 2 {
		behave(honest, x.witnesses...)
		x.upsetOne()
		victim := pick(x, x.replicas...)
		victim.AwaitReceipts(1 + x.random.Int64N(2*logdtest.Senders))
		victim.Kill()
		if pick(x, true, false) { // once more, while it starts
			victim.Launch()
			time.Sleep(time.Duration(x.random.Int64N(int64(100 * time.Millisecond))))
			victim.Kill()
		}
		victim.Start()
		x.tally["kills"]++
	}
	finish()
}

// loseBothServers leaves a commit on the primary that the standby lacks, and then promotes the standby.
func (x *torture) loseBothServers() {
	failedRounds := func() (count int) {
		for _, replica := range x.replicas {
			count += strings.Count(replica.Said(), "a round failed")
		}
		return count
	}
	finish := x.load()
	x.upsetOne()
	x.first().AwaitReceipts(logdtest.Senders)
	must(x.t, x.pair.Standby.Crash())
	goal := failedRounds() + 3 // the senders repeat their notes, so later rounds meet that commit
	testenv.Eventually(x.t, "rounds fail", func() bool { return failedRounds() >= goal })
	victim := pick(x, nil, x.replicas[1])
	if victim != nil {
		victim.Kill()
	}
	must(x.t, x.pair.Failover())
	if victim != nil {
		victim.Start()
	}
	finish()
	must(x.t, x.pair.NewStandby())
	x.tally["failovers"]++
}
