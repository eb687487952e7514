package monitor_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

func TestReusedFallsOnWhoeverCannotReveal(t *testing.T) {
	for _, order := range []string{"copycat first", "casino first"} {
		for name, c := range map[string]struct {
			play          func(casino, copycat signer, s seed)
			atOnce, later []string
		}{
			"nobody reveals":     {func(signer, signer, seed) {}, nil, nil},
			"the casino reveals": {func(casino, _ signer, s seed) { casino.send(s.reveal()) }, nil, []string{"reused"}},
			"a wrong reveal, and a repeat of the right one": {func(casino, copycat signer, s seed) {
				copycat.send(s.wrongReveal())
				casino.send(s.reveal())
				copycat.send(s.reveal())
			}, []string{"mismatch", "reused"}, nil},
			"a late repeat": {func(casino, copycat signer, s seed) {
				casino.send(s.reveal())
				casino.log.wait(time.Hour + time.Second)
				copycat.send(s.reveal())
			}, []string{"reused"}, nil},
			"the copycat is shown the seed, and beats the casino to the log": {func(casino, copycat signer, s seed) {
				copycat.send(s.reveal())
				casino.log.wait(time.Minute)
				casino.send(s.reveal())
			}, nil, nil},
		} {
			t.Run(order+", "+name, func(t *testing.T) {
				log, s := newFakeLog(t), newSeed()
				casino, copycat, w := log.admit("casino"), log.admit("copycat"), log.watch()
				first, second := casino, copycat
				if order == "copycat first" {
					first, second = copycat, casino
				}
				first.send(first.commitment(s, "table", 0))
				second.send(second.commitment(s, "table", 0))
				w.expect()
				equal(t, "that there is a notice", slices.Contains(w.noticeKinds(), monitor.HashShared), true)
				w.restart()
				c.play(casino, copycat, s)
				findings := w.expect(c.atOnce...)
				log.wait(time.Hour)
				for _, finding := range append(findings, w.expect(c.later...)...) {
					equal(t, "the accused", finding.Operator, "copycat")
				}
				log.watch().expect(append(c.atOnce, c.later...)...)
			})
		}
	}
}

func TestARepeatedRevealDoesNotCloseReused(t *testing.T) {
	log := newFakeLog(t)
	casino, copycat := log.admit("casino"), log.admit("copycat")
	s := casino.commit("table", 0)
	copycat.send(copycat.commitment(s, "table", 0))
	casino.send(s.reveal())
	log.wait(2 * time.Hour)
	w := log.watch()
	w.expect("reused")
	copycat.send(s.reveal())
	w.expect()
}

// Version 1.0 held a shared hash against whoever committed it second.
func TestAReusedFindingOfVersion1IsWithdrawnFromTheCasino(t *testing.T) {
	log, s := newFakeLog(t), newSeed()
	casino, copycat := log.admit("casino"), log.admit("copycat")
	copycat.send(copycat.commitment(s, "table", 0))
	second := casino.send(casino.commitment(s, "table", 0))
	casino.send(s.reveal())
	w := log.watch()
	w.expect()
	logtest.Must(t, w.Close())

	claim := evidence.Claim{Kind: evidence.Reused, Log: origin, Operator: "casino", Hash: s.hash, Entry: second}
	finding, err := json.Marshal(monitor.Finding{ID: claim.ID(), Claim: claim, Opened: log.now})
	logtest.Must(t, err)
	db, err := sql.Open("sqlite", w.config.State)
	logtest.Must(t, err)
	_, err = db.ExecContext(t.Context(), "INSERT INTO findings (id, open, json, cause) VALUES (?, 1, ?, json_object('Kind', 3, 'Entry', ?, 'Seed', 2))",
		claim.ID(), string(finding), second)
	logtest.Must(t, err)
	_, err = db.ExecContext(t.Context(), `
		DROP TABLE days; DROP TABLE topics; DROP INDEX findings_open; ALTER TABLE findings DROP COLUMN ack;
		DROP TABLE suspects; DROP TABLE tallies; DROP TABLE docket; CREATE TABLE journals (serial INTEGER PRIMARY KEY); PRAGMA user_version = 1;
		UPDATE cursor SET json = json_remove(json, '$.Taken', '$.Weighed', '$.Swept')`)
	logtest.Must(t, errors.Join(err, db.Close(), os.RemoveAll(strings.TrimSuffix(w.config.State, ".db")+"-index")))

	w.Monitor = nil
	w.restart()
	logtest.Must(t, w.Sync(t.Context()))
	stored, err := w.Store.Finding(t.Context(), claim.ID())
	logtest.Must(t, err)
	equal(t, "that it is withdrawn", strings.HasPrefix(stored.Resolution, "Withdrawn"), true)
	log.wait(time.Hour)
	logtest.Must(t, w.Sync(t.Context()))
	open, err := w.Store.Findings(t.Context(), nil, false)
	logtest.Must(t, err)
	if len(open) != 1 || open[0].Operator != "copycat" {
		t.Errorf("these are open: %+v", open)
	}
}

func TestAPublicLinkDoesNotMakeAChainTheCopycats(t *testing.T) {
	log, chain, rules := newFakeLog(t), newChain(3), builtin("bustabit")
	casino, copycat, hash := log.admit("casino"), log.admit("copycat"), chain[0].hash
	for _, operator := range []signer{copycat, casino} {
		operator.send(rules, api.Commit(hash, api.Channel(operator.Name(), "crash"), 0, rules.Rules, time.Time{}), api.StartSalted(hash, 1, "salt"))
	}
	copycat.send(api.Reveal(hash, chain[1].text, 1))
	log.wait(48 * time.Hour)
	log.watch().expect()
}
