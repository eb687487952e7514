package operator

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// enoughBets makes it all but certain that one of them would win.
const enoughBets = 12

// player visits the example casino with a browser's cookies, and checks it with logcli.
type player struct {
	*world
	casino  *server
	browser *http.Client
	tag     string
}

func newPlayer(t *testing.T, cheat string) *player {
	w := newWorld(t)
	jar, err := cookiejar.New(nil)
	must(t, err)
	p := &player{w, w.serve("casino", "--cheat", cheat), &http.Client{Jar: jar}, w.run(0, "logcli", "tag", casinoName)}
	p.post("/join", "tag", p.tag)
	return p
}

func (p *player) visit(method, path, accept string, form url.Values) (int, string) {
	p.Helper()
	r, err := http.NewRequest(method, p.casino.url+path, strings.NewReader(form.Encode()))
	must(p, err)
	r.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Accept": {accept}}
	response, err := p.browser.Do(r)
	must(p, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(p, err)
	return response.StatusCode, string(page)
}

func (p *player) post(path, name, value string) {
	p.Helper()
	if status, page := p.visit(http.MethodPost, path, "text/html", url.Values{name: {value}}); status != http.StatusOK || !strings.Contains(page, "</html>") {
		p.Fatalf("%s: status %d\n%s", path, status, page)
	}
}

type shown struct {
	Active, Next, Table string
	ClientSeed          string `json:"client_seed"`
}

func (p *player) look() (s shown) {
	_, page := p.visit(http.MethodGet, "/fairness", "application/json", nil)
	must(p, json.Unmarshal([]byte(page), &s))
	return s
}

// upcoming returns the hash that the next client seed will be played with.
func (p *player) upcoming() (hash string) {
	testenv.Eventually(p, "a hash is shown", func() bool {
		s := p.look()
		if hash = s.Next; s.ClientSeed == "" {
			hash = s.Active
		}
		return hash != ""
	})
	return hash
}

func (p *player) playWith(clientSeed string, bets int) {
	p.Helper()
	p.upcoming()
	p.post("/client-seed", "client_seed", clientSeed)
	for range bets {
		p.post("/bet", "under", "90")
	}
}

// play pins a seed and bets on it. It returns the pinned hash.
func (p *player) play(bets int) string {
	p.Helper()
	hash := p.upcoming()
	p.playWith(p.run(0, "logcli", "pin", hash), bets)
	return hash
}

// audit rotates, waits for the log to hear of that, and checks the casino's own export.
func (p *player) audit(status int, text string, flags ...string) {
	p.Helper()
	p.playWith("the-last", 0)
	p.upcoming()
	_, history := p.visit(http.MethodGet, "/history.csv", "", nil)
	must(p, os.WriteFile(p.path("history.csv"), []byte(history), 0o600))
	p.says(status, text, append([]string{"audit", "history.csv", "--json"}, flags...)...)
}

func (p *player) monitor(status int, kind string, flags ...string) {
	p.Helper()
	p.says(status, kind, append([]string{"monitor", "--once", "--grace", "0", "--json"}, flags...)...)
}

func check(id, state string) string { return fmt.Sprintf(`"id":%q,"state":%q`, id, state) }

var cheatTable = []struct {
	name, mode string
	catch      func(*player)
}{
	{"the honest casino is never accused", "", playHonestly},
	{"swaps the seed", "swap-seed", func(p *player) {
		p.play(3)
		p.audit(1, check("server-seed", "failed"))
	}},
	{"rewrites the hash in its history", "rewrite-hash", func(p *player) {
		pinned := p.play(3)
		p.audit(3, `"not_logged":3`)
		history, _ := os.ReadFile(p.path("history.csv"))
		serverSeed := strings.Split(strings.Split(string(history), "\n")[1], ",")[3]
		p.says(1, check("server-seed", "failed"), "verify", pinned, "--server-seed", serverSeed, "--json")
	}},
	{"logs many seeds and picks one afterwards", "pick-seed", func(p *player) {
		p.play(3)
		_, second := logtest.NewSeed()
		p.says(2, "sequence_taken", "commit", second.String(), "--rules", "classic", "--tag", p.tag, "--seq", "0")
		p.audit(1, check("channel", "failed"), "--tag", p.tag)
	}},
	{"tunes a seed to a client seed that it knows", "tune-seed", func(p *player) {
		p.says(3, check("order", "proven"), "verify", p.play(3), "--json")
		p.playWith("my-usual", 3)
		p.playWith("my-usual", 3)
		p.upcoming()
		p.says(3, check("order", "open"), "verify", p.look().Active, "--client-seed", "my-usual", "--json")
		p.says(0, `"state":"skipped"`, "seeds", casinoName, "--json")
	}},
	{"commits after the bet", "late-commit", func(p *player) {
		p.says(3, "shows no commitment", "pin", p.upcoming())
		p.playWith("lucky", 3)
		p.audit(0, check("order", "open"))
	}},
	{"takes bets after the reveal", "early-reveal", func(p *player) {
		hash := p.play(3)
		p.upcoming()
		p.says(1, "already revealed", "pin", hash)
		p.audit(3, check("count", "open"), "--strict")
	}},
	{"ignores the client seed", "client-seed", func(p *player) {
		p.play(3)
		p.audit(1, check("client-seed", "failed"))
	}},
	{"changes the formula", "formula", func(p *player) {
		p.play(3)
		p.play(3)
		p.audit(0, check("rules", "open"))
		p.audit(1, check("rules", "failed"), "--rules", "classic")
		p.monitor(0, `"kind":"rules-changed"`)
	}},
	{"reports a false result", "false-result", func(p *player) {
		p.play(enoughBets)
		p.audit(1, `"status":"mismatch"`)
	}},
	{"skips nonces", "skip-nonces", func(p *player) {
		p.play(enoughBets)
		p.audit(0, fmt.Sprintf(`"verified":%d,`, enoughBets))
		if report := p.run(3, "logcli", "audit", "history.csv", "--json", "--strict"); !strings.Contains(report, `"missing_nonces":`) || strings.Contains(report, `"missing_nonces":0`) {
			p.Errorf("no gap is listed: %s", report)
		}
	}},
	{"reveals a wrong seed", "wrong-reveal", func(p *player) {
		p.play(3)
		p.audit(1, check("mismatch", "failed"))
		p.monitor(1, `"kind":"mismatch"`)
	}},
	{"never reveals", "never-reveal", func(p *player) {
		p.play(3)
		p.audit(3, check("reveal", "open"))
		p.monitor(1, `"kind":"unrevealed"`)
	}},

	// What witnesses make of a fork is tested in e2e/outside.
	{"the log rolls back, and then forks", "", func(p *player) {
		hash := p.play(1)
		p.upcoming()
		p.log.stop(syscall.SIGTERM)
		must(p, os.CopyFS(p.path("backup"), os.DirFS(p.path("data"))))
		p.log.start()
		p.audit(0, `"verified":1,`)
		p.monitor(0, `"open_findings":0`)

		p.log.stop(syscall.SIGTERM)
		must(p, os.RemoveAll(p.path("data")))
		must(p, os.Rename(p.path("backup"), p.path("data")))
		p.log.start()
		p.says(3, "rolled back", "verify", hash)
		_, err := p.client().Send(p.Context(), p.key("casino.key", casinoName), api.Abandon(p.hash(hash), api.Lost))
		must(p, err)
		p.says(1, "two different histories", "verify", hash)
		p.monitor(1, `"kind":"fork"`)
	}},
	{"the log hides an entry from look-ups", "", func(p *player) {
		hash := p.play(1)
		hiding := p.hidingProxy()
		p.says(3, "the log is hiding an entry", "verify", hash, "--url", hiding)
		p.monitor(1, `"kind":"hidden-entry"`, "--url", hiding)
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
	modes, _, _ = strings.Cut(modes, "\n  -data")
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
			row.catch(newPlayer(t, row.mode))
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
	p.audit(0, `"verified":16,"mismatch":0,`)
	p.says(0, `"finding_count":0,`, "audit", "history.csv", "--json")
	p.casino.stop(syscall.SIGTERM) // which ends the game that the outage left open
	p.monitor(0, `"commitments":7,"revealed":5,`)
}
