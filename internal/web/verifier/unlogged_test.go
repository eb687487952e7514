package verifier_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/web/verifier"
)

// stakeCrashGame is the hash of Stake's crash game 250,000.
const stakeCrashGame = "4094188f873f57bafd079960b6737b38a543470697631bedef0dd6f1d64cdf5c"

var exampleBets = fmt.Sprintf("hash,client seed,nonce,result\n%[1]s,%[2]s,0,75.65\n%[1]s,%[2]s,1,73.05\n", exampleHash, exampleClient)

func TestAHistoryThatTheLogLacksIsCheckedWithoutIt(t *testing.T) {
	l := logtest.Start(t)
	l.Admit("casino.example")
	p := newPlayer(t, l.PolicyText, memory{})
	answer := p.gets(file(exampleBets, "seeds", exampleSeed), verifier.OK, "2 of 2 bets", "does not show this hash", "ask it why")
	if answer.Grade != verify.GradeMatches {
		t.Errorf("an unlogged seed has the grade %s", answer.Grade)
	}
	// A player who takes the casino to be in the log must hear that its seed is not.
	for field, value := range map[string]string{"operator": "casino.example", "tag": "tag", "accept": "classic"} {
		p.gets(file(exampleBets, "seeds", exampleSeed, field, value), verifier.Unchecked, "shows no commitment")
	}
	l.Stop()
	p.gets(file(exampleBets, "seeds", exampleSeed), verifier.Unchecked, "Check without the log")
	p.gets(file(exampleBets, "seeds", exampleSeed, "offline", "on"), verifier.OK, "No log was asked")
}

func TestOneLoggedSeedKeepsTheAuditWithTheLog(t *testing.T) {
	_, _, p := playExample(t)
	seed, hash := logtest.NewSeed()
	rows := exampleBets + fmt.Sprintf("%s,%s,0,50.00\n", hash, exampleClient)
	p.gets(file(rows, "seeds", seed, "rules", "stake"), verifier.Unchecked, "checked against the log", "not logged", "Check without the log")
}

func TestASeedInPlaceOfAPinnedOneKeepsTheAuditWithTheLog(t *testing.T) {
	l := logtest.Start(t)
	casino, p := l.Admit("casino.example"), newPlayer(t, l.PolicyText, memory{})
	tag := p.gets(form("tag", "operator", "casino.example"), verifier.Note).Values[0].Text
	_, promised := logtest.NewSeed()
	casino.Send(casino.Commit(promised, tag, 0, casino.Publish("classic")))
	clientSeed := p.gets(form("pin", "hash", promised.String()), verifier.OK).Values[0].Text
	roll := p.gets(form("roll", "rules", "classic", "server_seed", exampleSeed, "client_seed", clientSeed, "nonce", "0"), verifier.Note).Rolls[0].Text
	rows := fmt.Sprintf("hash,client seed,nonce,result\n%s,%s,0,%s\n", exampleHash, clientSeed, roll)
	p.gets(file(rows, "seeds", exampleSeed), verifier.Unchecked, "checked against the log", promised.Short())
}

func TestALaterGameCountsPastedOrDropped(t *testing.T) {
	p := newPlayer(t, nil, memory{})
	later := api.Hash{1}
	rows := "game number,crash point\n"
	for back := range uint64(3) {
		link := api.Hash(derive.Text.Walk(later, 10+back))
		roll := p.gets(form("roll", "rules", "bustabit-v2", "server_seed", link.String(), "salt", "pepper"), verifier.Note).Rolls[0]
		rows += fmt.Sprintf("%d,%s\n", 90-back, roll.Text)
	}
	profile := fmt.Sprintf(`{"version": 1, "name": "mine", "eras": [{"rules": "bustabit-v2", "salt": "pepper", "first": 1, "hash": "%s"}]}`,
		api.Hash(derive.Text.Walk(later, 100)))
	venue := []string{"rules", "profile", "profile", profile}
	p.gets(file(rows, venue...), verifier.Unchecked, "any later game", "under “Revealed server seeds”")
	for _, line := range []string{"100 %s", "Game #100: %s\r\n", "game 100, hash %s\n", "game,hash\n100,%s\n"} {
		line = fmt.Sprintf(line, later)
		p.gets(file(rows, append(venue, "seeds", line)...), verifier.OK, "3 of 3 bets")
		dropped := file(rows, venue...)
		dropped.Files = append(dropped.Files, verifier.File{Name: "later", Content: io.NewSectionReader(strings.NewReader(line), 0, int64(len(line)))})
		p.gets(dropped, verifier.OK, "3 of 3 bets")
	}
	p.gets(file(rows, "rules", "profile", "profile", "{}"), verifier.BadInput, "profile cannot be used")
}

func TestOneRollWithoutRules(t *testing.T) {
	p := newPlayer(t, nil, memory{})
	alone := []string{"server_seed", exampleSeed, "hash", exampleHash}
	p.gets(form("roll", alone...), verifier.OK, "matches the hash", "no result was checked", "“Casino or rules”")
	p.gets(form("roll", append(alone, "secret_salt", "x", "server_seed", "other")...), verifier.Unchecked, "in any usual way")
	p.gets(form("roll", append(alone, "expect", "97.86")...), verifier.BadInput, "“Casino or rules”")

	salted, _ := derive.Builtin("skinclub")
	hash, _ := salted.Envelope().Commitment(exampleSeed, "pepper")
	p.gets(form("roll", "rules", "casino:skinclub", "server_seed", exampleSeed, "secret_salt", "pepper", "hash", api.Hash(hash).String(),
		"client_seed", "mine", "nonce", "1"), verifier.OK, "matches")

	crash := []string{"rules", "casino:stake", "game", "crash", "server_seed", stakeCrashGame}
	if games := p.gets(form("roll", append(crash, "previous", "2")...), verifier.OK).Previous; len(games) != 3 || games[2].Name != "game 249998" {
		t.Errorf("the earlier games: %v", games)
	}
	p.gets(form("roll", append(crash, "previous", "1001")...), verifier.BadInput, "up to 1,000")
	p.gets(form("pin", "rules", "casino:stake", "hash", exampleHash), verifier.OK, "Pinned, without a log", "Client seed")
}

func TestOdds(t *testing.T) {
	p := newPlayer(t, nil, nil)
	p.gets(form("odds", "rules", "casino:stake", "game", "roulette", "param.chips", "red"), verifier.Note, "pays back 97.2973%")
	p.gets(form("odds", "rules", "casino:stake", "game", "limbo"), verifier.BadInput, "target")
	p.gets(form("odds", "rules", "casino:stake"), verifier.BadInput, "Which game")
	for _, name := range derive.BuiltinNames() {
		for _, game := range p.gets(form("games", "rules", name), verifier.Note).Games {
			for _, param := range game.Wager {
				if param.Name == "" {
					t.Errorf("the odds of %s %s take something that the form cannot ask for", name, game.Name)
				}
			}
		}
	}
}
