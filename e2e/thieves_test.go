package e2e

import (
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/server"
)

// These tests hold the claims of docs/threat-model.md on stolen keys, against a real log.

// bet is a careful player's one bet at an honest casino, under a seed that is not revealed yet.
type bet struct {
	t      *testing.T
	log    *logtest.Log
	casino *logtest.Operator
	rules  *client.Rules
	seed   string
	claim  client.Claim
}

func newBet(t *testing.T) *bet {
	t.Parallel()
	b := &bet{t: t, log: logtest.Start(t)}
	b.casino = b.log.Admit("casino")
	var err error
	b.rules, err = client.LoadRules("classic")
	logtest.Must(t, err)
	b.casino.Publish("classic")
	b.play(b.casino, 0)
	return b
}

// play moves on to a new seed, which that key commits and starts.
func (b *bet) play(key *logtest.Operator, seq uint64) {
	seed, hash := logtest.NewSeed()
	secret := b.claim.Secret
	if secret == nil {
		secret = client.NewSecret()
	}
	tag, clientSeed := secret.Tag("casino"), secret.ClientSeed("casino", hash, b.rules.ID())
	key.Send(key.Commit(hash, tag, seq, b.rules.ID()))
	b.seed, b.claim = seed, client.Claim{Hash: hash, Operator: "casino", Secret: secret}
	_, pin, err := b.log.Client.Pin(b.t.Context(), b.claim)
	logtest.Must(b.t, err)
	key.Send(api.Start(hash, 0, tag, clientSeed))
	game, err := b.rules.Game("")
	logtest.Must(b.t, err)
	roller, err := game.Roller(client.Inputs{ServerSeed: seed, ClientSeed: clientSeed})
	logtest.Must(b.t, err)
	outcome, err := roller.Roll(0)
	logtest.Must(b.t, err)
	b.claim.Pin, b.claim.ClientSeed = pin, &clientSeed
	b.claim.Nonces, b.claim.Expect = &client.Range{}, []string{outcome.String()}
}

func (b *bet) reveal() api.Statement { return api.Reveal(b.claim.Hash, b.seed, 1) }

func (b *bet) wrongReveal() api.Statement {
	other, _ := logtest.NewSeed()
	return api.Reveal(b.claim.Hash, other, 1)
}

func (b *bet) is(want client.Grade) {
	b.t.Helper()
	verdict, err := b.log.Client.Verify(b.t.Context(), b.claim)
	logtest.Must(b.t, err)
	if verdict.Grade != want {
		b.t.Errorf("the bet is %s, want %s: %s", verdict.Grade, want, verdict.Summary)
	}
}

func (b *bet) refuses(code api.Code, key *logtest.Operator, statement api.Statement) {
	b.t.Helper()
	if _, err := key.Try(statement); !api.HasCode(err, code) {
		b.t.Errorf("%s gives %v, want %s", statement.Kind, err, code)
	}
}

func (b *bet) asOwner(run func(*server.Admin) error) {
	b.t.Helper()
	logtest.Must(b.t, server.WithAdmin(b.t.Context(), b.log.Folder, b.log.URL, run))
}

func TestAnOperatorsThiefAccusesOnlyUntilTheDispute(t *testing.T) {
	b := newBet(t)
	theft := b.casino.Send(b.wrongReveal())
	b.is(client.GradeFailed)
	b.log.Register(api.Revoke(b.casino.Key, theft.Index))
	b.is(client.GradeUnproven)
}

func TestAnOperatorsThiefCannotKeepASeedShut(t *testing.T) {
	b := newBet(t)
	theft := b.casino.Send(b.wrongReveal(), b.wrongReveal(), b.wrongReveal(), api.Abandon(b.claim.Hash, api.Lost))
	b.log.Register(api.Revoke(b.casino.Key, theft.Index))
	b.casino.Send(b.reveal())
	seeds, err := b.log.Client.Seeds(t.Context(), "casino", b.claim.Hash)
	if err != nil || seeds[0].Phase != client.Revealed {
		t.Errorf("the seed is not revealed (%v)", err)
	}
}

func TestAnOperatorsThiefReachesNoOtherKey(t *testing.T) {
	b := newBet(t)
	rival, spare := b.log.Admit("rival"), b.log.Admit("casino")
	b.casino.Send(api.Vouch(spare.Key))
	own := b.log.NewKey("casino")
	b.casino.Send(api.Vouch(own.Key))
	b.refuses(api.CodeUnknownKey, own, b.wrongReveal())
	b.refuses(api.CodeWrongSigner, b.casino, api.Admit(own.Key))
	b.refuses(api.CodeWrongSigner, b.casino, api.Revoke(spare.Key, 0))
	b.refuses(api.CodeClosed, b.casino, api.Disown(spare.Key))
	b.refuses(api.CodeWrongSigner, b.casino, api.Disown(rival.Key))
	b.refuses(api.CodeUnknownSeed, rival, b.wrongReveal())
}

func TestARotationKeepsABetProven(t *testing.T) {
	for name, vouches := range map[string]bool{"with a vouch": true, "as under 1.0": false} {
		t.Run(name, func(t *testing.T) {
			b := newBet(t)
			next := b.log.Admit("casino")
			if vouches {
				b.casino.Send(api.Vouch(next.Key))
			}
			b.log.Register(api.Revoke(b.casino.Key, api.MaxNumber))
			next.Send(b.reveal())
			b.is(client.GradeProven)
			b.play(next, 1)
			next.Send(b.reveal())
			b.is(client.GradeProven)
		})
	}
}

func TestARegistrarsThiefCannotFailACasinosSeed(t *testing.T) {
	b := newBet(t)
	stranger := b.log.Admit("casino")
	stranger.Send(b.wrongReveal())
	b.is(client.GradeUnproven)
	b.log.Register(api.Revoke(b.casino.Key, api.MaxNumber))
	b.is(client.GradeUnproven)
	b.log.Register(api.Revoke(b.casino.Key, 0))
	stranger.Send(api.Affirm(b.claim.Hash, b.claim.Pin.Receipt.Index, 0), b.wrongReveal())
	b.is(client.GradeUnproven)
}

func TestAStrangersOwnSeedsCountOnlyOnceTheCasinoIsShutOut(t *testing.T) {
	b := newBet(t)
	b.casino.Send(b.reveal())
	stranger := b.log.Admit("casino")
	b.play(stranger, 1)
	stranger.Send(b.reveal())
	b.is(client.GradeUnproven)
	b.log.Register(api.Revoke(b.casino.Key, api.MaxNumber))
	b.play(stranger, 2)
	stranger.Send(b.wrongReveal())
	b.is(client.GradeFailed)
}

func TestARegistrarsThiefSpoilsVerdictsUntilItIsUndone(t *testing.T) {
	b := newBet(t)
	b.casino.Send(b.reveal())
	b.is(client.GradeProven)
	theft := b.log.Admit(api.Registrar).Send(api.Revoke(b.casino.Key, 0))
	b.is(client.GradeUnproven)
	b.asOwner(func(admin *server.Admin) error {
		logtest.Must(t, admin.ReplaceRegistrar(t.Context(), b.log.NewKey(api.Registrar).Key, theft.Index-1))
		acts, err := admin.DisputedActs(t.Context())
		logtest.Must(t, err)
		return admin.Undo(t.Context(), acts)
	})
	b.is(client.GradeProven)
}

func TestALogsThiefTakesTheRegistrarAndFreezesButFailsNoSeed(t *testing.T) {
	b := newBet(t)
	registrar, stranger := b.log.NewKey(api.Registrar), b.log.NewKey("casino")
	b.asOwner(func(admin *server.Admin) error {
		return admin.ReplaceRegistrar(t.Context(), registrar.Key, api.MaxNumber)
	})
	registrar.Send(api.Admit(stranger.Key))
	stranger.Send(b.wrongReveal())

	// The successor that it names has a wrong reveal too, and no client follows it there.
	successor := logtest.Start(t)
	impostor := successor.Admit("casino")
	impostor.Send(impostor.Commit(b.claim.Hash, b.claim.Secret.Tag("casino"), 0, impostor.Publish("classic")), b.wrongReveal())
	b.asOwner(func(admin *server.Admin) error {
		return admin.Freeze(t.Context(), &api.Successor{Key: successor.Policy.Logs[0].Key, URL: successor.URL})
	})
	b.refuses(api.CodeFrozen, b.casino, b.reveal())
	b.is(client.GradeUnproven)
	if seeds, err := b.log.Client.Seeds(t.Context(), "casino", b.claim.Hash); err != nil || len(seeds[0].Mismatches) != 1 {
		t.Errorf("the client has read the successor (%v)", err)
	}
}
