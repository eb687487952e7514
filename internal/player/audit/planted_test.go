package audit_test

import (
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/server"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// move is a log and its successor, and a player's bets in them.
type move struct {
	t         *testing.T
	old, next *logtest.Log
	seeds     uint64
	rows      string
}

func (m *move) commit(signer *logtest.Operator, tag string, seq uint64) serverSeed {
	m.seeds++
	s := newSeed(m.t, m.seeds)
	signer.Send(signer.Commit(s.hash, tag, seq, signer.Publish("stake")))
	return s
}

func (m *move) play(signer *logtest.Operator, tag string, seq uint64) {
	s := m.commit(signer, tag, seq)
	signer.Send(api.Start(s.hash, 0, tag, "me"))
	signer.Send(api.Reveal(s.hash, s.text, 1))
	m.rows += s.hash.Short() + s.rows("me", 0)
}

func (m *move) revealWrongly(signer *logtest.Operator, seq uint64) {
	signer.Send(api.Reveal(m.commit(signer, tag, seq).hash, newSeed(m.t, 99).text, 1))
}

func (m *move) freezeAndThaw() {
	m.old.Freeze(m.next)
	logtest.Must(m.t, server.WithAdmin(m.t.Context(), m.old.Folder, m.old.URL, func(admin *server.Admin) error { return admin.Thaw(m.t.Context()) }))
}

func (m *move) rotate(casino *logtest.Operator) *logtest.Operator {
	heir := m.old.Admit(operator)
	casino.Send(api.Vouch(heir.Key))
	m.old.Register(api.Revoke(casino.Key, api.MaxNumber))
	return heir
}

func TestAnUnplayedSeedAccusesOnlyUnderTheCasinosKey(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		story   func(*move)
		accuses bool
	}{
		"a latecomer begins the channel in the old log": {func(m *move) {
			m.freezeAndThaw()
			m.revealWrongly(m.old.Admit(operator), 0)
			m.play(m.next.Admit(operator), "earlier", 0)
		}, false},
		"the old log replaces the casino's key": {func(m *move) {
			casino := m.old.Admit(operator)
			m.play(casino, tag, 0)
			m.freezeAndThaw()
			m.old.Register(api.Revoke(casino.Key, api.MaxNumber))
			m.revealWrongly(m.old.Admit(operator), 1)
			m.play(m.next.Readmit(casino), tag, 0)
		}, false},
		"the successor takes the name first": {func(m *move) {
			casino, planter := m.old.Admit(operator), m.next.Admit(operator)
			m.play(casino, tag, 0)
			m.revealWrongly(planter, 0)
			moved := m.next.Readmit(casino)
			planter.Send(api.Vouch(casino.Key))
			m.play(moved, tag, 1)
		}, false},
		"the casino's key, after the move": {func(m *move) {
			casino := m.old.Admit(operator)
			m.play(casino, tag, 0)
			moved := m.next.Readmit(casino)
			m.revealWrongly(moved, 0)
			m.play(moved, tag, 1)
		}, true},
		"the casino's key, before a rotation and the move": {func(m *move) {
			casino := m.old.Admit(operator)
			m.play(casino, tag, 0)
			m.revealWrongly(casino, 1)
			m.play(m.next.Readmit(m.rotate(casino)), tag, 0)
		}, true},
		"the casino's earlier key begins the channel": {func(m *move) {
			casino := m.old.Admit(operator)
			m.revealWrongly(casino, 0)
			m.play(m.rotate(casino), "pool", 0)
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			m := &move{t: t, old: logtest.Start(t), next: logtest.Start(t)}
			m.old.Admit("other") // an empty log can neither freeze nor prove anything
			m.next.Admit("other")
			test.story(m)
			policy, err := trust.ParsePolicy(logtest.PolicyOf(m.next, m.old))
			logtest.Must(t, err)
			log, err := remote.New(remote.Config{Policy: policy, Transport: online.HTTP(nil)})
			logtest.Must(t, err)
			want := map[bool]verify.Status{true: verify.StatusFailed, false: verify.StatusUnchecked}[test.accuses]
			if report := runAudit(t, audit.Options{Log: log, Operator: operator, Tag: tag}, "", header+m.rows); report.Grade.Status() != want {
				t.Errorf("the audit is %v: %+v", report.Grade, report.Concerns)
			}
			channel, err := audit.ListChannel(t.Context(), &verify.Judge{Log: log}, operator, tag)
			if err != nil || channel.Status() != want {
				t.Errorf("the list is %v, %v", channel, err)
			}
		})
	}
}
