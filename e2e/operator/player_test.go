package operator

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// player visits the example casino with a browser's cookies, and checks it with logcli.
type player struct {
	*world
	casino  *server
	browser *http.Client
	tag     string
}

func newPlayer(t *testing.T, cheat string, withCrash bool) *player {
	w, flags := newWorld(t), []string{"--cheat", cheat}
	jar, err := cookiejar.New(nil)
	must(t, err)
	if withCrash || cheat == "pick-salt" {
		flags = append(flags, w.crashFlags()...)
	}
	p := &player{w, w.serve("casino", flags...), &http.Client{Jar: jar}, w.run(0, "logcli", "tag", casinoName)}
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

// post sends a form, given as names and values by turns.
func (p *player) post(path string, fields ...string) {
	p.Helper()
	form := url.Values{}
	for field := range slices.Chunk(fields, 2) {
		form.Set(field[0], field[1])
	}
	status, page := p.visit(http.MethodPost, path, "text/html", form)
	if status != http.StatusOK || !strings.Contains(page, "</html>") {
		p.Fatalf("%s: status %d\n%s", path, status, page)
	}
}

type shown struct {
	Active, Next, Table string
	ClientSeed          string `json:"client_seed"`
	Crash               *struct{ Hash string }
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
		hash = s.Next
		if s.ClientSeed == "" {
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
	p.bet(bets, "90")
}

// bet stakes much and little by turns.
func (p *player) bet(count int, under string) {
	p.Helper()
	for i := range count {
		p.post("/bet", "under", under, "stake", []string{"10", "1"}[i%2])
	}
}

// change keeps the active seed, and plays on with another client seed.
func (p *player) change(clientSeed string) {
	p.Helper()
	p.upcoming()
	p.post("/client-seed", "client_seed", clientSeed, "keep", "yes")
}

// play pins a seed and bets on it. It returns the pinned hash.
func (p *player) play(bets int) string {
	p.Helper()
	hash := p.upcoming()
	p.playWith(p.run(0, "logcli", "pin", hash), bets)
	return hash
}

// export rotates, waits for the log to hear of that, and saves the casino's own export.
func (p *player) export() {
	p.Helper()
	p.playWith("the-last", 0)
	p.upcoming()
	_, history := p.visit(http.MethodGet, "/history.csv", "", nil)
	p.write("history.csv", history)
}

// retime stands in for waiting: it has the export's bets begin so long from now, ten seconds apart.
func (p *player) retime(begin time.Duration) {
	history, err := os.ReadFile(p.path("history.csv"))
	must(p, err)
	at := time.Now().UTC().Add(begin)
	p.write("history.csv", regexp.MustCompile(`(?m)^\d[^,]*`).ReplaceAllStringFunc(string(history), func(string) string {
		at = at.Add(10 * time.Second)
		return at.Format(time.RFC3339)
	}))
}

// grades audits the export, and demands a grade, its status, and a text in the report.
func (p *player) grades(want client.Grade, text string, flags ...string) {
	p.Helper()
	status, report, stderr := p.try("logcli", append([]string{"audit", "history.csv", "--json"}, flags...)...)
	var verdict struct{ Grade client.Grade }
	if err := json.Unmarshal([]byte(report), &verdict); err != nil {
		p.Fatalf("the audit gives status %d and no report: %s", status, stderr)
	}
	if verdict.Grade != want || status != int(want.Status()) || !strings.Contains(report, text) {
		p.Fatalf("the audit gives %s and status %d, want %s and %q\n%.6000s", verdict.Grade, status, want, text, report)
	}
}

func (p *player) audit(want client.Grade, text string) {
	p.Helper()
	p.export()
	p.grades(want, text)
}

func (p *player) monitor(status int, kind string, flags ...string) {
	p.Helper()
	p.says(status, kind, append([]string{"monitor", "--once", "--grace", "0", "--json"}, flags...)...)
}

func check(id, state string) string { return fmt.Sprintf(`"id":%q,"state":%q`, id, state) }
