package verify_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func (m *move) check(policy *trust.Policy, file []byte) *verify.Report {
	m.t.Helper()
	report, err := m.judge().CheckFile(policy, file, nil)
	logtest.Must(m.t, err)
	return report
}

// The planter commits first here, which gives the same dates as backdating does.
func TestAnEarlyDateDoesNotMakeAPlantedSeedTheCasinos(t *testing.T) {
	newMove := moves(t)
	wrong := api.Reveal(seedHash, strings.Repeat("0", 32), 3)
	claimOf := func(m *move) verify.Claim {
		return honestClaim(func(c *verify.Claim) { c.Operator, c.Tag = m.old.Name(), m.tag })
	}

	t.Run("under a key that replaced the casino's", func(t *testing.T) {
		m := newMove(t)
		m.oldLog.Register(api.Revoke(m.old.Key, api.MaxNumber))
		m.oldLog.Admit(m.old.Name()).Send(m.commit(seedHash, 0), wrong)
		seed, err := m.judge().Find(t.Context(), claimOf(m))
		logtest.Must(t, err)
		if report := m.check(m.policy, seed.Proof()); !report.Wrongdoing {
			t.Errorf("with the proof that the successor lacks the seed: %s", report.Line())
		}
		if report := m.check(m.policy, seed.Bundle().Marshal()); report.Grade != unproven {
			t.Errorf("the old log's bundle alone: %s", report.Line())
		}
		m.next.Send(m.commit(seedHash, 0))
		verdict, err := m.judge().Verify(t.Context(), claimOf(m))
		expect(t, verdict, err, unproven, "mismatch:")
	})

	t.Run("under a name that is new to the old log", func(t *testing.T) {
		m := newMove(t)
		m.old, m.next, m.tag = m.oldLog.Admit("newcomer"), m.newLog.Admit("newcomer"), m.secret.Tag("newcomer")
		m.old.Send(builtin("classic"), m.commit(seedHash, 0), wrong)
		m.next.Send(builtin("classic"), m.commit(seedHash, 0))
		both := m.policy
		m.policy = m.newLog.Policy
		_, pin, err := m.judge().BeforePlay(t.Context(), verify.Claim{Hash: seedHash, Operator: "newcomer"})
		logtest.Must(t, err)
		m.policy, m.pins = both, []*verify.Pin{pin}
		verdict, err := m.judge().Verify(t.Context(), claimOf(m))
		expect(t, verdict, err, unproven, "mismatch:")
	})

	t.Run("the casino's own wrong reveal stays its own", func(t *testing.T) {
		m := newMove(t)
		m.old = m.oldLog.Admit("mover")
		m.tag = m.secret.Tag("mover")
		m.old.Send(builtin("classic"), m.commit(seedHash, 0), wrong)
		m.newLog.Admit("mover").Send(builtin("classic"), m.commit(seedHash, 0))
		verdict, err := m.judge().Verify(t.Context(), claimOf(m))
		expect(t, verdict, err, failed, "mismatch:failed")
		seed, err := m.judge().Find(t.Context(), claimOf(m))
		logtest.Must(t, err)
		if report := m.check(m.policy, seed.Bundle().Marshal()); !report.Wrongdoing {
			t.Errorf("the old log's bundle alone: %s", report.Line())
		}
	})
}

func TestAProofThatSpansAMoveNeedsBothLogsInThePolicy(t *testing.T) {
	m := moves(t)(t)
	claim := m.begin()
	m.next.Send(m.commit(seedHash, 0), api.Reveal(seedHash, serverSeed, 3))
	seed, err := m.judge().Find(t.Context(), claim)
	logtest.Must(t, err)
	for _, policy := range []*trust.Policy{m.oldLog.Policy, m.newLog.Policy} {
		if report := m.check(policy, seed.Proof()); report.Grade != unproven || !strings.Contains(report.Line(), "lists both logs") {
			t.Error(report.Line())
		}
		altered := bytes.ReplaceAll(seed.Proof(), []byte(seedHash.String()), []byte(api.Hash{1}.String()))
		if report := m.check(policy, altered); report.Grade != failed {
			t.Errorf("an altered file: %s", report.Line())
		}
	}
	if report := m.check(logtest.Start(t).Policy, seed.Proof()); report.Grade != failed {
		t.Errorf("a file of no trusted log: %s", report.Line())
	}
}

func TestAnAnswerFromTheFutureProvesNoAbsence(t *testing.T) {
	m := moves(t)(t)
	m.old.Send(m.commit(seedHash, 0), api.Reveal(seedHash, serverSeed, 3))
	behind := func(by time.Duration) *verify.Judge {
		now := func() time.Time { return time.Now().Add(-by) }
		log, err := remote.New(remote.Config{Policy: m.oldLog.Policy, Transport: online.HTTP(nil), Now: now})
		logtest.Must(t, err)
		return &verify.Judge{Log: log}
	}
	for by, want := range map[time.Duration]struct {
		provesAbsence bool
		revealed      trust.Level
	}{time.Minute: {true, trust.Current}, 8 * time.Hour: {false, trust.Complete}, 48 * time.Hour: {false, trust.Postdated}} {
		if _, _, err := behind(by).ProveAbsent(t.Context(), "", api.Hash{1}); (err == nil) != want.provesAbsence {
			t.Errorf("%s ahead, the absence gives %v", by, err)
		}
		seed, err := behind(by).Find(t.Context(), verify.Claim{Hash: seedHash})
		if logtest.Must(t, err); seed.Complete.Level != want.revealed {
			t.Errorf("%s ahead, a revealed seed has the level %d", by, seed.Complete.Level)
		}
	}
}
