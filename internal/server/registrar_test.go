package server_test

import (
	"slices"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/server"
)

func withAdmin(t *testing.T, log *logtest.Log, run func(*server.Admin) error) {
	t.Helper()
	logtest.Must(t, server.WithAdmin(t.Context(), log.Folder, log.URL, run))
}

func TestOnlyTheLogsKeySignsAsTheLog(t *testing.T) {
	log := logtest.Start(t)
	casino := log.Admit("casino")
	forged, err := api.SignAsLog(testenv.Signer(t, log.Origin), api.Freeze(0, nil))
	logtest.Must(t, err)
	if _, err := log.Remote.Submit(t.Context(), forged); !api.HasCode(err, api.CodeBadSignature) {
		t.Errorf("another key's freeze gives %v", err)
	}
	casino.Publish("classic")
}

func TestTheLogsKeyCannotSignForAnOperator(t *testing.T) {
	log := logtest.Start(t)
	casino := log.Admit("casino")
	key, err := log.Folder.Signer(t.Context(), log.Policy.Logs[0].Key)
	logtest.Must(t, err)
	for _, statement := range []api.Statement{api.Abandon(api.Hash{1}, api.Lost), api.Vouch(log.NewKey("casino").Key), api.Disown(casino.Key)} {
		signed, err := api.SignAsLog(key, statement)
		logtest.Must(t, err)
		if _, err := log.Remote.Submit(t.Context(), signed); !api.HasCode(err, api.CodeWrongSigner) {
			t.Errorf("%s gives %v", statement.Kind, err)
		}
	}
}

// The thief fills the registrar's name and the casino's, which takes more than one note to undo.
func TestARegistrarsThiefCannotLockTheOwnerOut(t *testing.T) {
	log := logtest.Start(t)
	casino, thief := log.Admit("casino"), log.Admit(api.Registrar)
	owners, err := log.Folder.Registrar(t.Context())
	logtest.Must(t, err)
	loot := []api.Statement{api.Revoke(owners.Key, 0), api.Revoke(casino.Key, 0)}
	for range ledger.MaxKeys - 2 {
		loot = append(loot, api.Admit(testenv.Signer(t, api.Registrar).Key), api.Admit(testenv.Signer(t, "casino").Key))
	}
	for part := range slices.Chunk(loot, api.MaxStatements) {
		thief.Send(part...)
	}
	fresh := log.NewKey(api.Registrar)
	withAdmin(t, log, func(admin *server.Admin) error {
		logtest.Must(t, admin.ReplaceRegistrar(t.Context(), fresh.Key, 3))
		logtest.Must(t, admin.ReplaceRegistrar(t.Context(), fresh.Key, 1)) // further back, below the thief's own dispute
		acts, err := admin.DisputedActs(t.Context())
		logtest.Must(t, err)
		return admin.Undo(t.Context(), acts)
	})
	if _, err := thief.Try(api.Revoke(fresh.Key, 0)); !api.HasCode(err, api.CodeRevokedKey) {
		t.Errorf("the thief's key gives %v", err)
	}
	fresh.Send(api.Admit(log.NewKey("casino").Key), api.Admit(log.NewKey("casino").Key))
	casino.Publish("classic")
	listed, err := log.Remote.Operator(t.Context(), "casino")
	logtest.Must(t, err)
	if live := slices.DeleteFunc(listed.Keys, func(k ledger.Key) bool { return !k.IsLive() }); len(live) != 3 || live[0].Key != casino.Key {
		t.Errorf("the casino has %d live keys", len(live))
	}
}

func TestAFrozenLogStillGivesOldReceipts(t *testing.T) {
	log := logtest.Start(t)
	casino := log.Admit("casino")
	rules := casino.Publish("classic")
	first, second := casino.Commit(api.Hash{1}, "t", 0, rules), casino.Commit(api.Hash{2}, "t", 1, rules)
	logged := casino.Send(first)
	withAdmin(t, log, func(admin *server.Admin) error { return admin.Freeze(t.Context(), nil) })
	if _, err := casino.Try(first, second); !api.HasCode(err, api.CodeFrozen) || casino.Send(first).Index != logged.Index {
		t.Errorf("a new commit gives %v", err)
	}
	if seeds, err := log.Remote.Seeds(t.Context(), "casino", api.Hash{1}); err != nil || seeds[0].Frozen.IsZero() {
		t.Errorf("a seed's look-up does not show the freeze (%v)", err)
	}
	withAdmin(t, log, func(admin *server.Admin) error { return admin.Thaw(t.Context()) })
	casino.Send(second)
}
