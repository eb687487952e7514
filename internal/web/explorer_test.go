package web_test

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/web"
)

type answer struct {
	t       testing.TB
	body    string
	status  int
	header  http.Header
	address *url.URL // after redirects
}

// get fetches a page, or posts a form if there is one.
func get(t testing.TB, address string, form url.Values) answer {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, strings.NewReader(form.Encode()))
	logtest.Must(t, err)
	if form != nil {
		request.Method = http.MethodPost
	}
	response, err := http.DefaultClient.Do(request)
	logtest.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	logtest.Must(t, err)
	return answer{t, string(body), response.StatusCode, response.Header, response.Request.URL}
}

func (a answer) has(status int, texts ...string) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("%s gave status %d, want %d:\n%s", a.address, a.status, status, a.body)
	}
	for _, text := range texts {
		if !strings.Contains(a.body, text) {
			a.t.Errorf("%s lacks %q:\n%s", a.address, text, a.body)
		}
	}
	return a
}

func (a answer) lacks(texts ...string) {
	a.t.Helper()
	for _, text := range texts {
		if strings.Contains(a.body, text) {
			a.t.Errorf("%s has %q:\n%s", a.address, text, a.body)
		}
	}
}

const alarm = `class="banner bad"`

func TestASeedsLife(t *testing.T) {
	l := logtest.Start(t)
	get(t, l.URL, nil).has(200, "None yet")
	casino := l.Admit("casino.example")
	seed, hash := logtest.NewSeed()
	wrong, _ := logtest.NewSeed()
	page := l.URL + "/seed/" + hash.String()
	get(t, page, nil).has(404, "accuses nobody")

	committed := casino.Send(casino.Commit(hash, "tag", 0, casino.Publish("classic")))
	get(t, page, nil).has(200, "Not revealed yet", "own word", "HMAC-SHA256", "Merkle path").lacks(alarm)
	report, err := new(verify.Judge).CheckFile(l.Policy, []byte(get(t, fmt.Sprint(l.URL, "/receipt/", committed.Index), nil).has(200).body), nil)
	if err != nil || report.Grade.Status() != verify.StatusOK || !strings.Contains(report.Statements[0], hash.String()) {
		t.Errorf("the receipt gives %+v, %v", report, err)
	}

	bad := casino.Send(api.Start(hash, 0, "tag", "mine"), api.Reveal(hash, wrong, 7))
	get(t, page, nil).has(200, alarm, "<title>Mismatch", "No matching reveal").lacks("This matches the hash")
	get(t, fmt.Sprint(l.URL, "/entry/", bad.Index), nil).has(200, alarm)
	for _, list := range []string{"/", "/entries", "/operator/casino.example"} {
		get(t, l.URL+list, nil).has(200, ">mismatch<")
	}

	good := casino.Send(api.Reveal(hash, seed, 7))
	get(t, page, nil).has(200, alarm, "Both stay on record", "This matches the hash", "7 bets")
	get(t, fmt.Sprint(l.URL, "/entry/", good.Index), nil).has(200, "has a mismatch on record").lacks(alarm)

	l.Register(api.Revoke(casino.Key, bad.Index))
	get(t, page, nil).has(200, "someone else may have used it", "disputed key").lacks(alarm)
}

func TestACopycatDoesNotSmearTheFirst(t *testing.T) {
	l := logtest.Start(t)
	first, copycat := l.Admit("first.example"), l.Admit("copycat.example")
	seed, hash := logtest.NewSeed()
	wrong, _ := logtest.NewSeed()
	first.Send(first.Commit(hash, "tag", 0, first.Publish("classic")))
	copycat.Send(copycat.Commit(hash, "tag", 0, copycat.Publish("classic")))
	copycat.Send(api.Reveal(hash, wrong, 1))
	revealed := first.Send(api.Reveal(hash, seed, 1))

	page := l.URL + "/seed/" + hash.String()
	get(t, page, nil).has(200, "first.example was the first", "?operator=copycat.example").lacks(alarm, "<title>Mismatch", wrong)
	get(t, page+"?operator=copycat.example", nil).has(200, alarm, "first.example committed it before")
	get(t, page+"?operator=third.example", nil).has(404)
	get(t, fmt.Sprint(l.URL, "/entry/", revealed.Index), nil).has(200).lacks("mismatch")
}

// FuzzSearch demands that a search finds a page that exists, or says that there is none.
func FuzzSearch(f *testing.F) {
	l := logtest.Start(f)
	casino := l.Admit("casino.example")
	for _, text := range []string{"", "entry #1", "18446744073709551616", "CASINO.example", "../policy", casino.Publish("classic").String()} {
		f.Add(text)
	}
	found := regexp.MustCompile(`^/(entry|operator|rules)/[^/]+$`)
	f.Fuzz(func(t *testing.T, text string) {
		page := get(t, l.URL+"/search", url.Values{"q": {text[:min(len(text), 1000)]}})
		if page.address.Path == "/search" {
			page.has(404)
		} else if !found.MatchString(page.has(200).address.Path) {
			t.Errorf("%q led to %s", text, page.address)
		}
	})
}

func TestSearchNeverRepeatsWhatItDoesNotKnow(t *testing.T) {
	l := logtest.Start(t)
	casino := l.Admit("casino.example")
	seed, hash := logtest.NewSeed()
	rules := casino.Publish("classic")
	casino.Send(casino.Commit(hash, "tag", 0, rules))
	for text, path := range map[string]string{
		" 0x" + strings.ToUpper(hash.String()) + "\n": "/seed/" + hash.String(), rules.String(): "/rules/" + rules.String(),
		"Entry #2": "/entry/2", "Casino.Example ": "/operator/casino.example",
	} {
		if found := get(t, l.URL+"/search", url.Values{"q": {text}}).has(200); found.address.Path != path {
			t.Errorf("%q led to %s", text, found.address)
		}
	}
	for _, text := range []string{seed, "987654321", "<b>nobody</b>"} {
		missed := get(t, l.URL+"/search", url.Values{"q": {text}}).has(404)
		missed.lacks(text, html.EscapeString(text))
		if missed.address.RequestURI() != "/search" {
			t.Errorf("%q led to %s", text, missed.address)
		}
	}
	for _, path := range []string{"/seed/abc", "/entry/-1", "/entries?before=x", "/operators?from=1e9", "/rules/0"} {
		get(t, l.URL+path, nil).has(400, "<h1>")
	}
}

var links = regexp.MustCompile(`(?:href|src)="([^"#]*)`)

// Following every link must reach every entry, seed and operator, through lists that have several pages.
func TestEveryLinkLeadsSomewhere(t *testing.T) {
	l := logtest.Start(t)
	casino := l.Admit("casino.example")
	var admissions []api.Statement
	for i := range 55 {
		key := api.Key{Name: fmt.Sprint("operator-", i), Public: l.NewKey("any").Key.Public}
		admissions = append(admissions, api.Admit(key))
	}
	l.Register(admissions...)
	classic, _ := derive.Builtin("classic")
	document, err := derive.Canonical([]byte(strings.Replace(string(classic.Document()), "{client}", "<script>{client}", 1)))
	logtest.Must(t, err)
	own := api.Rules(document)
	casino.Send(own)
	for seq := range uint64(25) {
		_, hash := logtest.NewSeed()
		casino.Send(casino.Commit(hash, "tag", seq, own.Rules))
	}
	link, _ := logtest.NewSeed()
	last, _ := api.ParseHash(link)
	terminating := api.Hash(derive.Text.Walk(last, 10))
	casino.Send(casino.Commit(terminating, "crash", 0, casino.Publish("bustabit-v2")), api.StartSalted(terminating, 1, "salt"), api.Reveal(terminating, link, 10))
	get(t, l.URL+"/seed/"+terminating.String(), nil).has(200, "A hash chain", "link 10 of the chain").lacks(alarm)
	get(t, l.URL+"/rules/"+own.Rules.String(), nil).has(200, "&lt;script&gt;")

	queue, seen, kinds := []string{l.URL + "/"}, map[string]bool{}, map[string]map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		page := get(t, queue[0], nil).has(200)
		if !strings.HasPrefix(page.header.Get("Content-Type"), "text/html") {
			continue
		}
		page.lacks("<script>", " style=", "ZgotmplZ")
		if !strings.HasPrefix(page.header.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s has no strict policy", page.address)
		}
		if kind, name, found := strings.Cut(page.address.Path[1:], "/"); found {
			if kinds[kind] == nil {
				kinds[kind] = map[string]bool{}
			}
			kinds[kind][name] = true
		}
		for _, match := range links.FindAllStringSubmatch(page.body, -1) {
			next, err := page.address.Parse(html.UnescapeString(match[1]))
			logtest.Must(t, err)
			if next.Host != page.address.Host {
				t.Fatalf("%s links to %s", page.address, next)
			}
			if !seen[next.String()] {
				seen[next.String()], queue = true, append(queue, next.String())
			}
		}
	}
	if got := [3]int{len(kinds["entry"]), len(kinds["seed"]), len(kinds["operator"])}; got != [3]int{30, 26, 57} {
		t.Errorf("reached %v entries, seeds and operators", got)
	}
	get(t, l.URL+"/operator/casino.example", nil).has(200, "#29<", "#10<", "?before=10").lacks("#9<")
	get(t, l.URL+"/operator/casino.example?before=9", nil).has(200, "#8<", "#3<").lacks("#9<", "Older")
}

func TestAPlainBuildSaysHowToGetTheVerifier(t *testing.T) {
	routes := echo.New()
	web.RegisterUnbuilt(routes)
	server := httptest.NewServer(routes)
	defer server.Close()
	get(t, server.URL+"/verify/", nil).has(200, "make build", "logcli verify").lacks("<script")
}

func TestTheSeedPageShowsEveryOrderOfStatements(t *testing.T) {
	l := logtest.Start(t)
	casino, old := l.Admit("casino.example"), l.Admit("casino.example")
	seed, hash := logtest.NewSeed()
	page := l.URL + "/seed/" + hash.String()
	casino.Send(casino.Commit(hash, "table", 0, casino.Publish("classic")), api.StartSalted(hash, 5, "first"))
	l.Register(api.Revoke(old.Key, api.MaxNumber))
	old.Send(api.Reveal(hash, seed, 9))
	get(t, page, nil).has(200, "This matches the hash", "revoked key", "is void").lacks("9 bets", "more than one salt")
	casino.Send(api.Reveal(hash, seed, 7), api.StartSalted(hash, 0, "second"))
	get(t, page, nil).has(200, "Revealed again", "7 bets", "more than one salt").lacks(alarm)

	chainRules, _ := derive.Builtin("bustabit")
	link := func(position uint64) api.Hash { return chainRules.Envelope().Commit.Walk(hash, 9-position) }
	start := api.StartSalted(link(0), 1, "salt")
	start.LoggedFrom = 3
	casino.Send(casino.Commit(link(0), "crash", 0, casino.Publish("bustabit")), start)
	for _, position := range []uint64{2, 4, 6} {
		casino.Send(api.Reveal(link(0), link(position).String(), int64(position)))
	}
	get(t, l.URL+"/seed/"+link(0).String(), nil).
		has(200, "Logging began at game 3", "First link revealed", "link 2 of", "Latest link revealed", "link 6 of").lacks("link 4 of")
}

func TestASeedsRound(t *testing.T) {
	l := logtest.Start(t)
	casino := l.Admit("casino.example")
	_, hash := logtest.NewSeed()
	page := l.URL + "/seed/" + hash.String()
	commit := casino.Commit(hash, "crash", 0, casino.Publish("crash-beacon"))
	commit.Ahead = true
	named := casino.Send(commit, api.Round(hash, 1000))
	get(t, fmt.Sprint(l.URL, "/entry/", named.Index), nil).has(200, "1 named round", "ahead of play", "with round 1000")
	get(t, page, nil).has(200, "queued ahead", "Round 1000 named", "drand quicknet", "2023", "already due").lacks("More than one round")
	casino.Send(api.Statement{Kind: api.KindRound, Hash: hash, Round: 1001, Instead: true})
	get(t, page, nil).has(200, "More than one round")
}

func TestManifestsHaveAPageAndCrowdNoList(t *testing.T) {
	l := logtest.Start(t)
	casino := l.Admit("casino.example")
	rules := casino.Publish("classic")
	for seq := range uint64(12) { // commits at 3, 5 and so on up to 25
		get(t, l.URL+"/v1/head?covering=99", nil).has(200)
		_, hash := logtest.NewSeed()
		casino.Send(casino.Commit(hash, "tag", seq, rules))
	}
	get(t, l.URL+"/entry/2", nil).has(200, "A manifest, which the log added", "Names and keys", "seedlog-index/v1").lacks("Signed by")
	get(t, l.URL, nil).has(200, "#25<", "#11<").lacks("#24<", "#9<")
	get(t, l.URL+"/entries", nil).has(200, "#25<", "#1<", "#0<").lacks("#24<", "#2<")
	get(t, l.URL+"/entries?before=5", nil).has(200, "#3<", "#0<").lacks("#4<", "#5<")
}

func TestASeedsAddedGames(t *testing.T) {
	l := logtest.Start(t)
	casino := l.Admit("casino.example")
	_, hash := logtest.NewSeed()
	classic, _ := derive.Builtin("classic")
	added := api.Rules([]byte(strings.Replace(string(classic.Document()), `"games":{`, `"games":{"coin":{"result":{"block":"draw","of":2}},`, 1)))
	casino.Send(casino.Commit(hash, "tag", 0, casino.Publish("classic")))
	page := l.URL + "/seed/" + hash.String()
	get(t, page, nil).has(200).lacks("Added rules")
	launch := casino.Send(added, api.Extend(classic.ID(), added.Rules))
	get(t, fmt.Sprint(l.URL, "/entry/", launch.Index), nil).has(200, "1 addition", "gain the new games of")
	get(t, page, nil).has(200, "Added rules", "They add coin.").lacks("after the reveal")
}
