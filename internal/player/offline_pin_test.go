package player_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/player"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/player/home"
	"github.com/seedlog/seedlog/internal/verify"
)

const cameFirst = "shows you that the seed came first and was not swapped"

// device is where a player keeps their things.
type device struct {
	player.Keeper
	t *testing.T
}

func newDevice(t *testing.T) device { return device{home.Dir(t.TempDir()).Keeper(), t} }

func (d device) judge() *verify.Judge {
	judge := new(verify.Judge)
	logtest.Must(d.t, d.Brief(judge))
	return judge
}

func builtin(name string) *derive.Rules {
	rules, _ := derive.Builtin(name)
	return rules
}

func (d device) pin(hash api.Hash, rules string) player.Pinned {
	d.t.Helper()
	pinned, err := d.PinOffline(d.t.Context(), d.judge(), verify.Claim{Hash: hash, Rules: builtin(rules)})
	logtest.Must(d.t, err)
	return pinned
}

// bet is the first roll of classic dice under a seed. Its hash is zero if the record has none.
type bet struct {
	hash         api.Hash
	seed, client string
}

func (b bet) result(t *testing.T) string {
	game, _ := builtin("classic").Game("dice")
	roller, err := game.Roller(derive.Inputs{ServerSeed: b.seed, ClientSeed: b.client})
	logtest.Must(t, err)
	outcome, err := roller.Roll(0)
	logtest.Must(t, err)
	return outcome.String()
}

func (b bet) claim(t *testing.T) verify.Claim {
	return verify.Claim{
		Hash: b.hash, Rules: builtin("classic"), ServerSeed: b.seed, ClientSeed: &b.client, Nonces: &derive.Range{}, Expect: []string{b.result(t)},
	}
}

func (d device) audit(bets ...bet) verify.Ruling {
	judge := d.judge()
	history := audit.New(audit.Options{Rules: builtin("classic"), Secret: judge.Secret, OfflinePins: judge.OfflinePins})
	csv := "hash,server seed,client seed,nonce,roll\n"
	for _, b := range bets {
		csv += fmt.Sprintf("%s,%s,%s,0,%s\n", strings.TrimPrefix(b.hash.String(), api.Hash{}.String()), b.seed, b.client, b.result(d.t))
	}
	history.Read("bets.csv", strings.NewReader(csv))
	report, err := history.Run(d.t.Context())
	logtest.Must(d.t, err)
	return report.Ruling
}

func demand(t *testing.T, got verify.Ruling, grade verify.Grade, text string) {
	t.Helper()
	claimsTooMuch := strings.Contains(got.Summary, cameFirst) && !strings.Contains(text, cameFirst)
	if got.Grade != grade || !strings.Contains(got.Summary, text) || claimsTooMuch || strings.Contains(got.Summary, "verified") {
		t.Errorf("want %s and %q, got: %s", grade, text, got.Line())
	}
}

func TestWhatAPinWithoutALogShows(t *testing.T) {
	seed, hash := logtest.NewSeed()
	otherSeed, otherHash := logtest.NewSeed()
	here, elsewhere, stranger, otherRules := newDevice(t), newDevice(t), newDevice(t), newDevice(t)
	pinned := here.pin(hash, "classic")
	logtest.Must(t, elsewhere.ImportSecret(pinned.NewSecret))
	logtest.Must(t, otherRules.ImportSecret(pinned.NewSecret))
	otherRules.pin(hash, "stake")
	stranger.pin(api.Hash(sha256.Sum256([]byte("unrelated"))), "classic")
	client, none := pinned.ClientSeed, api.Hash{}
	const shown = cameFirst + ". With no log, that convinces nobody else"

	for name, c := range map[string]struct {
		device
		bet
		grade verify.Grade
		text  string
	}{
		"pinned":                       {here, bet{hash, seed, client}, verify.GradeMatches, shown},
		"in digits":                    {here, bet{hash, seed, pinned.Digits}, verify.GradeMatches, shown},
		"no hash in the record":        {here, bet{none, seed, client}, verify.GradeMatches, shown},
		"only the secret":              {elsewhere, bet{hash, seed, client}, verify.GradeMatches, shown},
		"only the secret, and no hash": {elsewhere, bet{none, seed, client}, verify.GradeMatches, shown},
		"another secret":               {stranger, bet{hash, seed, client}, verify.GradeMatches, "before you played. Next time, pin the hash"},
		"another secret, and no hash":  {stranger, bet{none, seed, client}, verify.GradeUnproven, "no hash"},
		"another client seed":          {here, bet{none, seed, "mine"}, verify.GradeMatches, "did not use the client seed"},
		"a client seed that was cut":   {here, bet{hash, seed, client[:15]}, verify.GradeMatches, "did not use the client seed"},
		"swapped with its hash":        {here, bet{otherHash, otherSeed, client}, verify.GradeUnproven, "may have swapped the seed"},
		"swapped, with no hash":        {here, bet{none, otherSeed, pinned.Digits}, verify.GradeUnproven, "may have swapped the seed"},
		"swapped, only the secret":     {elsewhere, bet{otherHash, otherSeed, client}, verify.GradeMatches, "No log was asked"},
		"swapped under its hash":       {here, bet{hash, otherSeed, client}, verify.GradeFailed, "not the one behind the hash"},
		"other rules": {otherRules, bet{hash, seed, client}, verify.GradeMatches,
			"under the rules stake, and these are other rules: classic. If the casino has changed its formula since, ask it why. " +
				"For 1 of 1 bet, your pinned client seed " + cameFirst},
	} {
		t.Run(name, func(t *testing.T) {
			demand(t, c.audit(c.bet), c.grade, c.text)
			rolled, err := c.judge().Unlogged(t.Context(), c.claim(t))
			logtest.Must(t, err)
			demand(t, rolled.Ruling, c.grade, c.text)
			if c.hash != none {
				verified, err := c.judge().Verify(t.Context(), c.claim(t))
				logtest.Must(t, err)
				demand(t, verified.Ruling, c.grade, c.text)
			}
		})
	}

	const half = "For 1 of 2 bets, your pinned client seed " + cameFirst
	demand(t, here.audit(bet{hash, seed, client}, bet{otherHash, otherSeed, "mine"}), verify.GradeMatches, half)
	carriedOver := here.audit(bet{hash, seed, client}, bet{otherHash, otherSeed, client})
	demand(t, carriedOver, verify.GradeMatches, "After every rotation, pin the new hash. "+half)
}

func TestASaltedSeedIsJoinedToItsPin(t *testing.T) {
	d, rules := newDevice(t), builtin("skinclub")
	seed := strings.Repeat("5e", 32)[:rules.Envelope().Min]
	hash, _ := rules.Envelope().Commitment(seed, "pepper")
	client := d.pin(hash, "skinclub").ClientSeed
	claim := verify.Claim{Rules: rules, ServerSeed: seed, SecretSalt: "pepper", ClientSeed: &client, Nonces: &derive.Range{First: 1, Last: 1}}
	verdict, err := d.judge().Unlogged(t.Context(), claim)
	logtest.Must(t, err)
	if verdict.Grade != verify.GradeMatches || !verdict.Checks.Has(verify.CheckOfflinePin, verify.Open) {
		t.Error(verdict.Line())
	}
}

func TestTheFirstPinStays(t *testing.T) {
	d := newDevice(t)
	_, hash := logtest.NewSeed()
	first := d.pin(hash, "classic")
	path := d.Storage.Where(player.OfflinePin, hash.String())
	stored := fmt.Sprintf(`{"format":"seedlog-offline-pin/v1","hash":"%s","saved_at":"2020-02-03T04:05:06Z","rules":"%s","rules_name":"classic"}`,
		hash, first.OfflinePin.Rules)
	logtest.Must(t, os.WriteFile(path, []byte(stored), 0o600))
	again := d.pin(hash, "stake")
	if again.ClientSeed != first.ClientSeed || again.OfflinePin.SavedAt.Year() != 2020 || again.OfflinePin.RulesName != "classic" {
		t.Errorf("%+v", again)
	}

	logtest.Must(t, os.WriteFile(path, []byte(strings.Replace(stored, "/v1", "/v2", 1)), 0o600))
	if _, err := d.OfflinePins(); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("a later version gives: %v", err)
	}
}

func TestUselessPins(t *testing.T) {
	d := newDevice(t)
	for _, rules := range []string{"d6", "bustabit"} {
		_, hash := logtest.NewSeed()
		pinned := d.pin(hash, rules)
		demand(t, pinned.Verdict.Ruling, verify.GradeMatches, "take no client seed")
		if pinned.ClientSeed != "" || pinned.NewSecret != nil {
			t.Errorf("%s: %+v", rules, pinned)
		}
	}
	for _, placeholder := range []api.Hash{{1}, sha256.Sum256(nil)} {
		demand(t, d.pin(placeholder, "classic").Verdict.Ruling, verify.GradeMatches, "does not look like the hash")
	}
	_, seed := logtest.NewSeed() // any 64 hex digits
	d.pin(sha256.Sum256([]byte(seed.String())), "stake")
	_, err := d.PinOffline(t.Context(), d.judge(), verify.Claim{Hash: seed, Rules: builtin("stake")})
	if err == nil || !strings.Contains(err.Error(), "that is no hash") || strings.Contains(err.Error(), seed.Short()) {
		t.Errorf("a revealed seed gives: %v", err)
	}
}

func TestAnOfflinePinNeverPassesForALoggedOne(t *testing.T) {
	log, d := logtest.Start(t), newDevice(t)
	casino := log.Admit("casino.example")
	seed, hash := logtest.NewSeed()
	withLog := func() *verify.Judge {
		judge := d.judge()
		judge.Log = log.Remote
		return judge
	}
	check := func(client string) verify.Ruling {
		verdict, err := withLog().Verify(t.Context(), bet{hash, seed, client}.claim(t))
		logtest.Must(t, err)
		return verdict.Ruling
	}
	offline := d.pin(hash, "classic")
	demand(t, check(offline.ClientSeed), verify.GradeMatches, cameFirst)

	casino.Send(casino.Commit(hash, offline.NewSecret.Tag("casino.example"), 0, casino.Publish("classic")))
	logged, err := d.PinSeed(t.Context(), withLog(), verify.Claim{Hash: hash})
	logtest.Must(t, err)
	demand(t, d.pin(hash, "classic").Verdict.Ruling, verify.GradeMatches, "pinned this hash with a log")
	if kept, err := d.Pin(hash); err != nil || kept.Receipt == nil {
		t.Fatalf("the logged pin is now %+v: %v", kept, err)
	}
	casino.Send(api.Reveal(hash, seed, 1))
	demand(t, check(offline.ClientSeed), verify.GradeMatches, "may have chosen its rules afterwards")
	demand(t, check(logged.ClientSeed), verify.GradeProven, "no way to steer")
}
