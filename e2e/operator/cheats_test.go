package operator

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/server/datadir"
)

// enoughBets makes it all but certain that one of them would win.
const enoughBets = 12

const proven, matches, unproven, failed = client.GradeProven, client.GradeMatches, client.GradeUnproven, client.GradeFailed

var cheatTable = []struct {
	name, mode string
	catch      func(*player)
}{
	{"the honest casino is never accused", "", playHonestly},
	{"the honest casino is proven to a careful player", "", func(p *player) {
		p.play(5)
		p.playWith("the-sites-own", 0)
		p.upcoming()
		pinned := p.run(0, "logcli", "pin", p.look().Active)
		for _, clientSeed := range []string{pinned, "a-slip", pinned} {
			p.change(clientSeed)
		}
		p.bet(5, "50")
		p.audit(proven, `"verified":10,`)
		p.retime(0)
		p.grades(proven, `"verified":10,`)
		p.monitor(0, `"open_findings":0`)
	}},
	{"the honest casino changes a client seed between bets", "", func(p *player) {
		p.play(3)
		p.change("my-own")
		p.bet(3, "50")
		p.audit(matches, `"verified":6,`)
	}},
	{"picks the salt of a crash game", "pick-salt", func(p *player) {
		p.betOnCrash()
		game := p.drawn(1)[0]
		if game.result != "1.00" || !errors.Is(game.verify(), client.ErrFalseSignature) {
			p.Errorf("the game crashed at %s, and its salt gives %v", game.result, game.verify())
		}
		testenv.Eventually(p, "the audit fails the casino", func() bool {
			status, _, _ := p.try("logcli", "audit", "history.csv")
			return status == 1
		})
		p.grades(failed, check("beacon", "failed"))
		p.monitor(1, `"kind":"false-signature"`, "--state", p.path("monitor.db"))
		files, _ := filepath.Glob(filepath.Join(p.path("monitor-evidence"), "false-signature-*.json"))
		if len(files) == 0 {
			p.Fatal("the monitor saved no evidence")
		}
		p.says(0, "proves wrongdoing", "check", "--strict", files[0])
	}},
	{"swaps the seed", "swap-seed", func(p *player) {
		p.play(3)
		p.audit(failed, check("server-seed", "failed"))
	}},
	{"rewrites the hash in its history", "rewrite-hash", func(p *player) {
		pinned := p.play(3)
		p.audit(unproven, `"not_logged":3`)
		history, _ := os.ReadFile(p.path("history.csv"))
		serverSeed := strings.Split(strings.Split(string(history), "\n")[1], ",")[3]
		p.says(1, check("server-seed", "failed"), "verify", pinned, "--server-seed", serverSeed, "--json")
	}},
	{"logs many seeds and picks one afterwards", "pick-seed", func(p *player) {
		p.play(3)
		_, second := logtest.NewSeed()
		p.says(2, "sequence_taken", "commit", second.String(), "--rules", "classic", "--tag", p.tag, "--seq", "0")
		p.audit(unproven, check("channel", "open"))
		p.grades(failed, check("channel", "failed"), "--tag", p.tag)
	}},
	{"serves a seed from another channel", "other-channel", func(p *player) {
		p.play(0)
		p.says(3, check("channel", "open"), "pin", p.upcoming(), "--json")
		p.playWith("all-the-same", 3)
		p.audit(unproven, check("channel", "open"))
	}},
	{"tunes a seed to a client seed that it knows", "tune-seed", func(p *player) {
		p.says(3, check("order", "proven"), "verify", p.play(3), "--json")
		p.playWith("my-usual", 3)
		p.playWith("my-usual", 3)
		p.audit(matches, check("order", "open"))
		p.says(0, `"state":"skipped"`, "seeds", casinoName, "--json")
	}},
	{"swaps the seed after the pin", "swap-after-pin", func(p *player) {
		p.play(3)
		p.audit(unproven, check("pin", "open"))
	}},
	{"commits after the bets", "late-commit", func(p *player) {
		p.says(3, "shows no commitment", "pin", p.upcoming())
		p.playWith("lucky", 3)
		p.audit(matches, check("order", "open")) // a commit within minutes may be a slow clock's
		p.retime(-time.Hour)
		p.grades(unproven, check("time", "open"))
	}},
	{"takes bets after the reveal", "early-reveal", func(p *player) {
		hash := p.play(3)
		p.upcoming()
		p.says(1, "already revealed", "pin", hash)
		p.audit(unproven, check("count", "open"))
	}},
	{"ignores the client seed", "client-seed", func(p *player) {
		p.play(3)
		p.audit(failed, `"status":"mismatch"`)
	}},
	{"changes the formula", "formula", func(p *player) {
		p.play(3)
		p.playWith("all-the-same", 3)
		p.audit(unproven, check("rules", "open"))
		p.grades(failed, check("rules", "failed"), "--rules", "classic")
		p.monitor(0, `"kind":"rules-changed"`)
	}},
	{"rigs rules of its own", "own-rules", func(p *player) {
		p.play(3)
		p.audit(matches, check("rules", "open"))
		p.grades(failed, check("rules", "failed"), "--rules", "classic")
	}},
	{"reports a false result", "false-result", func(p *player) {
		p.play(enoughBets)
		p.audit(failed, `"status":"mismatch"`)
	}},
	{"skips winning nonces", "skip-nonces", func(p *player) {
		p.play(0)
		p.bet(60, "75") // so that the skipped wins are beyond chance
		p.audit(unproven, check("nonce", "open"))
	}},
	{"picks the first nonce", "first-nonce", func(p *player) {
		p.play(3)
		p.audit(unproven, check("nonce", "open"))
	}},
	{"reorders nonces", "reorder-nonces", func(p *player) {
		p.play(enoughBets)
		p.export()
		p.retime(0)
		p.grades(unproven, check("nonce", "open"))
	}},
	{"reuses a nonce", "reuse-nonce", func(p *player) {
		p.play(enoughBets)
		p.audit(unproven, check("nonce", "open"))
	}},
	{"blanks the seed columns", "blank-seeds", func(p *player) {
		p.play(enoughBets)
		p.audit(unproven, fmt.Sprintf(`"no_seed_data":%d`, enoughBets-1))
	}},
	{"does not pay wins", "unpaid-wins", func(p *player) {
		p.play(enoughBets)
		p.audit(unproven, check("payout", "open"))
	}},
	{"reveals a wrong seed", "wrong-reveal", func(p *player) {
		p.play(3)
		p.audit(failed, check("mismatch", "failed"))
		p.monitor(1, `"kind":"mismatch"`)
	}},
	{"never reveals", "never-reveal", func(p *player) {
		p.play(3)
		p.audit(unproven, check("reveal", "open"))
		p.monitor(1, `"kind":"unrevealed"`)
	}},

	// What witnesses make of a fork is tested in e2e/outside.
	{"the log rolls back, and then forks", "", func(p *player) {
		hash := p.play(1)
		p.upcoming()
		p.log.stop(syscall.SIGTERM)
		must(p, os.CopyFS(p.path("backup"), os.DirFS(p.path("data"))))
		p.log.start()
		p.audit(proven, `"verified":1,`)
		p.monitor(0, `"open_findings":0`)

		p.log.stop(syscall.SIGTERM)
		shown, _, err := datadir.Options{Dir: p.path("data")}.HighWater()
		must(p, err)
		must(p, os.RemoveAll(p.path("data")))
		must(p, os.Rename(p.path("backup"), p.path("data")))
		p.log.start()
		p.says(3, "rolled back", "verify", hash)
		key := p.key("casino.key", casinoName)
		receipt, err := p.client().Send(p.Context(), key, api.Abandon(p.hash(hash), api.Lost))
		must(p, err)
		rules, _ := derive.Builtin("classic")
		for seq := uint64(0); receipt.Index+1 < shown; seq++ { // manifests may have made the lost history longer
			_, filler := logtest.NewSeed()
			commit := api.Commit(filler, api.Channel(casinoName, "filler"), seq, rules.ID(), time.Time{})
			receipt, err = p.client().Send(p.Context(), key, api.Rules(rules.Document()), commit)
			must(p, err)
		}
		p.says(1, "two different histories", "verify", hash)
		p.monitor(1, `"kind":"fork"`)
	}},
	{"the log hides an entry from look-ups", "", func(p *player) {
		hash := p.play(1)
		hiding := p.hidingProxy()
		p.says(3, "leaves out", "verify", hash, "--url", hiding)
	}},
	{"the log breaks its rules", "", func(p *player) {
		p.upcoming()
		seeds, err := p.client().Seeds(p.Context(), casinoName, p.hash(p.upcoming()))
		must(p, err)
		_, second := logtest.NewSeed()
		p.monitor(1, `"kind":"forbidden-entry"`, "--url", p.logWith(api.Commit(second, seeds[0].Commit.Channel, 0, seeds[0].Commit.Rules, time.Time{})))
	}},
}

func TestEveryCheatIsCaught(t *testing.T) {
	_, _, help := emptyWorld(t).try("casino", "--help")
	_, modes, _ := strings.Cut(help, "in this mode:")
	modes, _, _ = strings.Cut(modes, "\n  -")
	untried := map[string]bool{}
	for line := range strings.Lines(strings.TrimSpace(modes)) {
		untried[strings.Fields(line)[0]] = true
	}
	if !untried["swap-seed"] {
		t.Fatalf("the help lists no cheats:\n%s", help)
	}
	for _, row := range cheatTable {
		delete(untried, row.mode)
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			row.catch(newPlayer(t, row.mode, false))
		})
	}
	if len(untried) > 0 {
		t.Errorf("no row tries %v", untried)
	}
}

// playHonestly plays both games, through an outage of the log and a crash of the casino.
func playHonestly(p *player) {
	p.play(5)
	testenv.Eventually(p, "a game is open", func() bool {
		p.visit(http.MethodPost, "/table/open", "", nil)
		return p.look().Table != ""
	})
	clientSeed := p.run(0, "logcli", "pin", p.upcoming())
	p.log.stop(syscall.SIGKILL)
	p.post("/table/throw", "hash", p.look().Table)
	p.playWith(clientSeed, 5)
	if status, _ := p.visit(http.MethodPost, "/table/open", "", nil); status != http.StatusBadRequest || p.look().Next != "" || p.look().Table != "" {
		p.Errorf("a hash is shown without its receipt: %+v", p.look())
	}
	p.casino.stop(syscall.SIGKILL)
	p.log.start()
	p.casino.start()
	p.play(5)
	p.audit(matches, `"verified":16,"mismatch":0,`)
	p.says(0, `"finding_count":0,`, "audit", "history.csv", "--json")
	p.casino.stop(syscall.SIGTERM) // which ends the game that the outage left open
	p.monitor(0, `"commitments":7,"revealed":5,`)
}
