package verify_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon/bls"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/server"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// move is a log and its successor. Each test has a casino of its own in them.
type move struct {
	t              *testing.T
	oldLog, newLog *logtest.Log
	old, next      *logtest.Operator
	policy         *trust.Policy
	secret         *verify.Secret
	pins           []*verify.Pin
	tag            string
}

func moves(t *testing.T) func(*testing.T) *move {
	oldLog, newLog, casinos := logtest.Start(t), logtest.Start(t), 0
	policy, err := trust.ParsePolicy(logtest.PolicyOf(newLog, oldLog))
	logtest.Must(t, err)
	return func(t *testing.T) *move {
		casinos++
		m := &move{t: t, oldLog: oldLog, newLog: newLog, policy: policy, secret: verify.NewSecret()}
		m.old = oldLog.Admit(fmt.Sprint("casino", casinos))
		m.next, m.tag = newLog.Readmit(m.old), m.secret.Tag(m.old.Name())
		for _, casino := range []*logtest.Operator{m.old, m.next} {
			casino.Send(builtin("classic"), builtin("stake"), builtin("bustabit"))
		}
		return m
	}
}

func (m *move) commit(hash api.Hash, seq uint64) api.Statement {
	return commitAs(m.old.Name(), m.tag, hash, seq, builtin("classic"))
}

func (m *move) judge() *verify.Judge {
	log, err := remote.New(remote.Config{Policy: m.policy, Transport: online.HTTP(nil)})
	logtest.Must(m.t, err)
	return &verify.Judge{Log: log, Secret: m.secret, Pins: verify.NewPinMap(m.pins...)}
}

// begin commits the test's seed in the old log, pins it and starts it, and returns the claim of three bets.
func (m *move) begin() verify.Claim {
	m.old.Send(m.commit(seedHash, 0))
	_, pin, err := m.judge().BeforePlay(m.t.Context(), verify.Claim{Hash: seedHash, Operator: m.old.Name()})
	logtest.Must(m.t, err)
	m.pins = append(m.pins, pin)
	client := pin.ClientSeed(m.secret)
	m.old.Send(api.Start(seedHash, 0, m.tag, client))
	return verify.Claim{Hash: seedHash, ClientSeed: &client, Nonces: nonces(0, 2), Expect: rolled(m.t, client, 0, 2)}
}

// A retired log is idle, so its owner can date a new entry before any of the successor's.
func TestARetiredLogsOwnerCannotFailASuccessorsSeed(t *testing.T) {
	m := moves(t)(t)
	m.oldLog.Freeze(m.newLog)
	logtest.Must(t, server.WithAdmin(t.Context(), m.oldLog.Folder, m.oldLog.URL, func(admin *server.Admin) error { return admin.Thaw(t.Context()) }))
	m.oldLog.Register(api.Revoke(m.old.Key, api.MaxNumber))
	m.oldLog.Admit(m.old.Name()).Send(m.commit(seedHash, 0), api.Reveal(seedHash, strings.Repeat("0", 32), 3))
	m.next.Send(m.commit(seedHash, 0))
	verdict, err := m.judge().Verify(t.Context(), honestClaim(func(c *verify.Claim) { c.Operator, c.Tag = m.old.Name(), m.tag }))
	expect(t, verdict, err, unproven, "mismatch:")
}

func TestASecondLogGivesNoSecondChoice(t *testing.T) {
	newMove := moves(t)
	reveal, wrong := api.Reveal(seedHash, serverSeed, 3), api.Reveal(seedHash, strings.Repeat("0", 32), 3)
	stranger := func(m *move) *logtest.Operator { return m.newLog.Admit(m.old.Name()) }
	for name, c := range map[string]struct {
		after  func(*move)
		grade  verify.Grade
		reason string
	}{
		"revealed before the move": {func(m *move) { m.old.Send(reveal) }, proven, ""},
		"carried":                  {func(m *move) { m.next.Send(m.commit(seedHash, 0), reveal) }, proven, ""},
		"imported": {func(m *move) {
			m.next.Send(m.commit(seedHash, 0), api.Start(seedHash, 2, m.tag, m.pins[0].ClientSeed(m.secret)), reveal)
		}, proven, ""},
		"carried alone": {func(m *move) {
			m.next.Send(api.Commit(seedHash, api.CarriedChannel(m.old.Name(), seedHash), 0, builtin("classic").Rules, time.Time{}), reveal)
		}, proven, ""},
		"never carried": {func(*move) {}, unproven, "no reveal"},
		"other rules": {func(m *move) {
			m.old.Send(reveal)
			m.next.Send(commitAs(m.old.Name(), m.tag, seedHash, 0, builtin("stake")))
		}, unproven, "other rules"},
		"another channel": {func(m *move) {
			m.next.Send(commitAs(m.old.Name(), "other", seedHash, 0, builtin("classic")), reveal)
		}, unproven, "another channel"},
		"another count": {func(m *move) {
			m.old.Send(reveal)
			m.next.Send(m.commit(seedHash, 0), api.Reveal(seedHash, serverSeed, 9))
		}, unproven, "another count"},
		"a mismatch stays behind": {func(m *move) { m.old.Send(wrong); m.next.Send(m.commit(seedHash, 0)) }, failed, "a mismatch"},
		"a mismatch made good":    {func(m *move) { m.old.Send(wrong); m.next.Send(m.commit(seedHash, 0), reveal) }, matches, "a mismatch"},
		"a mismatch comes later":  {func(m *move) { m.next.Send(m.commit(seedHash, 0), wrong) }, failed, "(entry"},
		"a stranger's mismatch":   {func(m *move) { stranger(m).Send(m.commit(seedHash, 0), wrong) }, unproven, "no reveal"},
		"a key that the casino vouches for": {func(m *move) {
			rotated := stranger(m)
			m.next.Send(api.Vouch(rotated.Key))
			rotated.Send(m.commit(seedHash, 0), wrong)
		}, failed, "a mismatch"},
		"a stranger's reveal": {func(m *move) { stranger(m).Send(m.commit(seedHash, 0), reveal) }, matches, "does not know"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMove(t)
			claim := m.begin()
			c.after(m)
			verdict, err := m.judge().Verify(t.Context(), claim)
			expect(t, verdict, err, c.grade, "")
			if !strings.Contains(verdict.Line(), c.reason) {
				t.Errorf("%s: want the reason %q", verdict.Line(), c.reason)
			}
		})
	}

	t.Run("a seed from a pool in the old log", func(t *testing.T) {
		m := newMove(t)
		m.old.Send(commitAs(m.old.Name(), "pool", seedHash, 0, builtin("classic")))
		m.next.Send(m.commit(seedHash, 0))
		verdict, pin, err := m.judge().BeforePlay(t.Context(), verify.Claim{Hash: seedHash, Operator: m.old.Name()})
		if expect(t, verdict, err, unproven, ""); pin != nil {
			t.Error("it was pinned")
		}
	})

	t.Run("a seed planted in the old log", func(t *testing.T) {
		m := newMove(t)
		m.next.Send(m.commit(seedHash, 0))
		m.next.Send(reveal)
		time.Sleep(2 * time.Millisecond)
		m.oldLog.Admit(m.old.Name()).Send(commitAs(m.old.Name(), "other", seedHash, 0, builtin("classic")), wrong)
		verdict, err := m.judge().Verify(t.Context(), honestClaim(func(c *verify.Claim) { c.Operator, c.Tag = m.old.Name(), m.tag }))
		expect(t, verdict, err, unproven, "mismatch:")
	})

	t.Run("a stranger takes the name first, and vouches for the casino", func(t *testing.T) {
		m := newMove(t)
		m.old = m.oldLog.Admit("latecomer")
		m.old.Send(builtin("classic"))
		m.tag = m.secret.Tag("latecomer")
		claim := m.begin()
		m.newLog.Admit("latecomer").Send(api.Vouch(m.old.Key), builtin("classic"), m.commit(seedHash, 0), wrong)
		m.newLog.Readmit(m.old)
		verdict, err := m.judge().Verify(t.Context(), claim)
		expect(t, verdict, err, unproven, "mismatch:")
	})

	t.Run("chains", func(t *testing.T) {
		rules, _ := derive.Builtin("bustabit")
		link := func(position uint64) api.Hash { return rules.Envelope().Commit.Walk(api.Hash{7}, 100-position) }
		for salt, checks := range map[string]string{"first": "salt:open coverage: reveal:proven", "second": "salt:doubt"} {
			m := newMove(t)
			commit := commitAs(m.old.Name(), "crash", link(0), 0, builtin("bustabit"))
			m.old.Send(commit, api.StartSalted(link(0), 1, "first"), api.Reveal(link(0), link(5).String(), 5))
			imported := api.StartSalted(link(0), 1, salt)
			imported.Imported = true
			m.next.Send(commit, imported, api.Reveal(link(0), link(9).String(), 9))
			verdict, err := m.judge().Verify(t.Context(), verify.Claim{Hash: link(0), Operator: m.old.Name(), Nonces: nonces(1, 9)})
			expect(t, verdict, err, map[string]verify.Grade{"first": matches, "second": unproven}[salt], checks)
		}
	})

	t.Run("the proof", func(t *testing.T) {
		m := newMove(t)
		claim := m.begin()
		m.old.Send(wrong)
		m.next.Send(m.commit(seedHash, 0), reveal)
		seed, err := m.judge().Find(t.Context(), claim)
		logtest.Must(t, err)
		older, newer := seed.Parts()[0].Proof(), seed.Parts()[1].Proof()
		for _, file := range [][]byte{seed.Proof(), slices.Concat(newer, older)} {
			report, err := m.judge().CheckFile(m.policy, file, nil)
			logtest.Must(t, err)
			if !report.Wrongdoing || len(report.Statements) != 4 || !strings.Contains(report.Statements[3], " of "+m.newLog.Origin) {
				t.Errorf("%s: %q", report.Line(), report.Statements)
			}
		}
		for _, file := range [][]byte{slices.Concat(older, older), bytes.Replace(seed.Proof(), []byte(serverSeed+" 3"), []byte(serverSeed+" 4"), 1)} {
			if report, err := m.judge().CheckFile(m.policy, file, nil); err != nil || report.Grade != failed {
				t.Errorf("an altered file: %+v, %v", report, err)
			}
		}
	})
}

func TestAChannelIsOneLineThroughTheLogs(t *testing.T) {
	newMove := moves(t)
	hash := func(n byte) api.Hash { return api.Hash{1, n} }
	start := func(m *move, hash api.Hash) api.Statement { return api.Start(hash, 0, m.tag, clientSeed) }
	listed := func(m *move) (states string) {
		for seed, err := range m.judge().Logs().Channel(m.t.Context(), m.old.Name(), api.Channel(m.old.Name(), m.tag), 0) {
			logtest.Must(m.t, err)
			states += fmt.Sprintf("%d:%d:%s ", seed.Seq, seed.Hash[1], seed.Phase)
		}
		return states
	}

	t.Run("carried", func(t *testing.T) {
		m := newMove(t)
		m.old.Send(m.commit(hash(0), 0), m.commit(hash(1), 1), m.commit(hash(2), 2), start(m, hash(1)))
		m.next.Send(m.commit(hash(1), 0), m.commit(hash(2), 1), start(m, hash(2)), m.commit(hash(3), 2))
		if got := listed(m); got != "0:0:retired 1:1:retired 2:2:active 3:3:next " {
			t.Error(got)
		}
		verdict, pin, err := m.judge().BeforePlay(t.Context(), verify.Claim{Hash: hash(3), Operator: m.old.Name()})
		if expect(t, verdict, err, proven, "channel:proven"); pin == nil || verdict.Seed.Seq != 3 {
			t.Errorf("it is seed %d, with the pin %v", verdict.Seed.Seq, pin)
		}
	})

	t.Run("begun afresh with another seed", func(t *testing.T) {
		m := newMove(t)
		m.old.Send(m.commit(hash(0), 0))
		time.Sleep(2 * time.Millisecond)
		m.next.Send(m.commit(seedHash, 0), start(m, seedHash))
		m.next.Send(api.Reveal(seedHash, serverSeed, 1))
		verdict, err := m.judge().Verify(t.Context(), honestClaim(func(c *verify.Claim) { c.Operator, c.Tag = m.old.Name(), "" }))
		expect(t, verdict, err, matches, string(verify.CheckPassedOver)+":open")
		verdict, _, err = m.judge().BeforePlay(t.Context(), verify.Claim{Hash: hash(0), Operator: m.old.Name()})
		expect(t, verdict, err, failed, "sealed:failed")
	})

	t.Run("in both logs at once", func(t *testing.T) {
		m := newMove(t)
		m.next.Send(m.commit(hash(1), 0), start(m, hash(1)))
		time.Sleep(2 * time.Millisecond)
		m.old.Send(m.commit(hash(0), 0))
		verdict, pin, err := m.judge().BeforePlay(t.Context(), verify.Claim{Hash: hash(0), Operator: m.old.Name()})
		if expect(t, verdict, err, unproven, ""); pin != nil {
			t.Error("it was pinned")
		}
	})

	t.Run("left for a seed off the channel", func(t *testing.T) {
		m := newMove(t)
		m.old.Send(m.commit(hash(0), 0))
		m.next.Send(commitAs(m.old.Name(), "pool", seedHash, 0, builtin("classic")))
		verdict, _, err := m.judge().BeforePlay(t.Context(), verify.Claim{Hash: seedHash, Operator: m.old.Name()})
		expect(t, verdict, err, unproven, "channel:doubt")
	})
}

func TestASuccessorIsOfferedUntilItIsTrusted(t *testing.T) {
	m := moves(t)(t)
	claim := m.begin()
	m.oldLog.Freeze(m.newLog)
	for policy, isOffered := range map[*trust.Policy]bool{m.oldLog.Policy: true, m.policy: false} {
		m.policy = policy
		for _, claim := range []verify.Claim{claim, {Hash: api.Hash{1}}} {
			verdict, err := m.judge().Verify(t.Context(), claim)
			expect(t, verdict, err, unproven, "")
			if line := verdict.Line(); strings.Contains(line, m.newLog.URL) != isOffered || strings.Contains(line, "frozen") != isOffered {
				t.Error(line)
			}
		}
	}
}

func TestALogThatIsAwayGivesNoVerdict(t *testing.T) {
	m := moves(t)(t)
	claim := m.begin()
	m.old.Send(api.Reveal(seedHash, strings.Repeat("0", 32), 3))
	m.next.Send(m.commit(seedHash, 0), api.Reveal(seedHash, serverSeed, 3))
	for _, away := range []*logtest.Log{m.oldLog, m.newLog} { // alone, one would prove and the other accuse
		log, err := remote.New(remote.Config{Policy: m.policy, Transport: func(ctx context.Context, url string, body []byte) (remote.Answer, error) {
			if strings.HasPrefix(url, away.URL+"/") {
				return remote.Answer{}, errors.New("away")
			}
			return online.HTTP(nil)(ctx, url, body)
		}})
		logtest.Must(t, err)
		if verdict, err := (&verify.Judge{Log: log, Secret: m.secret}).Verify(t.Context(), claim); !errors.Is(err, trust.ErrUnreachable) {
			t.Errorf("%+v, %v", verdict, err)
		}
	}
}

// The successor numbers its seeds from 0 again, and those are not the neighbours that the old log has at these numbers.
func TestATableThatHasMovedIsHeldAgainstItsOwnNeighbours(t *testing.T) {
	m := moves(t)(t)
	tb := openTable(t, m.oldLog, "table")
	for _, g := range tb.queue(60, 70, 80) {
		tb.play(g)
	}
	tb.Operator, tb.seq = m.newLog.Readmit(tb.Operator), 0
	tb.use("crash-beacon")
	claim := tb.play(tb.queue(90)[0])
	claim.Tag = ""
	judge := m.judge()
	judge.Beacons = bls.Verifier{}
	verdict, err := judge.Verify(t.Context(), claim)
	if expect(t, verdict, err, matches, "passed-over:"); verdict.Seed.Seq != 3 {
		t.Errorf("it is seed %d of the table, want 3", verdict.Seed.Seq)
	}
}
