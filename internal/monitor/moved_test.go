package monitor_test

import (
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify"
)

// move is a casino with a salted seed in play, and a next one, in a log that has just frozen.
type move struct {
	log, successor *fakeLog
	both           func(*monitor.Config)
	moved          signer // its key in the successor
	live, next     seed
}

func newMove(t *testing.T) (m move) {
	m.log = newFakeLog(t)
	m.successor, m.both = m.log.withOther(true)
	casino := m.log.admit("casino")
	m.moved = casino
	m.moved.log = m.successor
	m.successor.registrar.send(api.Admit(casino.key))
	m.moved.send(classic)
	m.live, m.next = casino.commit("a", 0), casino.commit("a", 1)
	casino.send(m.live.salted(0, "salt"))
	m.log.say(api.Freeze(0, &api.Successor{Key: m.successor.key.key, URL: otherURL}))
	m.wait(time.Minute)
	return m
}

func (m move) wait(d time.Duration) {
	m.log.wait(d)
	m.successor.now = m.log.now
}

func (m move) carryAlone(s seed) {
	m.moved.send(api.Commit(s.hash, api.CarriedChannel("casino", s.hash), 0, classic.Rules, time.Time{}))
}

func TestASeedThatIsLeftBehindAtAMoveIsOwed(t *testing.T) {
	m := newMove(t)
	w := m.log.watch(m.both)
	m.wait(48 * time.Hour)
	w.expect() // the player is away

	m.moved.send(m.moved.commitment(m.next, "a", 0), m.next.start())
	m.wait(time.Hour - time.Second)
	w.expect()
	m.wait(time.Second)
	w.restart()
	equal(t, "the hash", w.expect("unrevealed")[0].Hash, m.live.hash)
	m.carryAlone(m.live)
	w.restart()
	w.expect()
	m.log.watch(m.both).expect("unrevealed")

	m.moved.send(m.live.reveal())
	m.wait(time.Minute)
	w.expect("closed unrevealed")
	m.wait(2 * time.Hour)
	w.restart()
	w.expect()
}

func TestADisputeInTheSuccessorErasesNothing(t *testing.T) {
	m := newMove(t)
	m.carryAlone(m.live)
	first := m.moved.send(m.live.salted(0, "other"), m.moved.commitment(m.next, "a", 0), m.next.start())
	m.wait(2 * time.Hour)
	w := m.log.watch(m.both)
	w.expect("salt-changed", "unrevealed")
	m.successor.registrar.send(api.Revoke(m.moved.key, first))
	m.wait(time.Minute)
	w.expect("changed salt-changed?", "changed unrevealed?")
	m.log.watch(m.both).expect("salt-changed?", "unrevealed?")
}

func TestWhatAMoveOwes(t *testing.T) {
	for name, c := range map[string]struct {
		play func(move)
		want []string
	}{
		"both seeds are carried": {func(m move) {
			m.moved.send(m.moved.commitment(m.live, "a", 0), m.live.salted(0, "salt"), m.moved.commitment(m.next, "a", 1))
			m.moved.send(m.live.reveal(), m.next.start())
		}, nil},
		"only the seed in play is carried so far": {func(m move) {
			m.moved.send(m.moved.commitment(m.live, "a", 0), m.live.salted(0, "salt"))
		}, nil},
		"the channel begins afresh": {func(m move) { m.moved.send(m.moved.commit("a", 0).start()) }, []string{"unrevealed", "unrevealed"}},
		"the successor's owner plays under the casino's name": {func(m move) {
			owner := m.successor.newSigner("casino")
			m.successor.registrar.send(api.Admit(owner.key))
			owner.send(owner.commit("a", 0).start())
			owner.send(owner.commitment(m.live, "a", 1), m.live.salted(0, "other"))
		}, nil},
		"the salt changes": {func(m move) {
			m.moved.send(m.moved.commitment(m.live, "a", 0), m.live.salted(0, "other"))
			m.moved.send(m.live.reveal())
		}, []string{"salt-changed"}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMove(t)
			c.play(m)
			m.wait(2 * time.Hour)
			w := m.log.watch(m.both)
			for _, finding := range w.expect(c.want...) {
				equal(t, "that it names the successor", strings.Contains(finding.Summary, "other.example"), true)
				equal(t, "the check without a proof from the index", w.check(finding), verify.StatusUnchecked)
			}
			m.wait(time.Minute)
			w.restart()
			w.expect()
		})
	}
}
