package browser

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/fairness"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/verify"
)

// component is JavaScript for the inside of <seedlog-fairness>.
const component = `document.querySelector("seedlog-fairness")?.shadowRoot`

var verdictWords = regexp.MustCompile(`(?i)proven|verified|[✓✔✅☑]`)

// awaitText waits until the component shows a text, and demands that it gives no verdict.
func (b *tab) awaitText(text string) {
	b.t.Helper()
	shown := call[string](b, `async text => {
		for (const end = Date.now() + 60000; ; await new Promise(wake => setTimeout(wake, 20))) {
			const shown = [...`+component+`?.children ?? []].filter(e => !e.hidden).map(e => e.innerText).join("\n");
			if (shown.includes(text) || Date.now() > end) return shown;
		}
	}`, text)
	if !strings.Contains(shown, text) || verdictWords.MatchString(shown) {
		b.t.Fatalf("want %q and no verdict, got:\n%s", text, shown)
	}
}

// submit pastes a text into one of the component's forms, presses Enter, and waits for an answer.
func (b *tab) submit(form, text, answer string) {
	b.t.Helper()
	call[bool](b, `id => { const e = `+component+`.querySelector("#" + id + " input"); e.value = ""; e.focus(); return true }`, form)
	_, err := chromedp.Call(b.step(), input.InsertText, input.InsertTextParams{Text: text})
	logtest.Must(b.t, err)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.awaitText(answer)
	if !call[bool](b, `id => `+component+`.activeElement?.form?.id === id`, form) {
		b.t.Errorf("the form %s has lost the focus", form)
	}
}

// links returns the addresses of the component's links with a text, from the top.
func (b *tab) links(text string) []string {
	return call[[]string](b, `text => [...`+component+`.querySelectorAll("a")].filter(a => a.text === text).map(a => a.href)`, text)
}

func (b *tab) open(page, text string) {
	b.t.Helper()
	b.visit(page)
	b.awaitText(text)
}

// post sends the page's form for a path, and waits for the page that follows.
func (b *tab) post(path string) {
	b.t.Helper()
	call[bool](b, `() => { document.documentElement.dataset.old = ""; return true }`)
	b.click(fmt.Sprintf(`form[action=%q] button`, path))
	b.do(chromedp.WaitReady(chromedp.CSS("html:not([data-old]) body")))
}

// bringTagAndPin follows the page's links for a tag and a client seed, and starts to play with them.
func (b *tab) bringTagAndPin(page, operator string) (clientSeed string) {
	b.t.Helper()
	b.open(page, "the casino's own word")
	b.visit(b.links("Get your tag")[0])
	b.send("tag", "operator", operator)
	b.expect("note")
	tag := b.text(".value code")
	b.open(page, "Pin the next hash")
	b.submit("tag", " "+strings.ToUpper(tag), "now under this tag")
	b.awaitText(tag)
	b.awaitText("Pin the next hash")

	b.visit(b.links("Pin the next hash")[0])
	b.send("pin")
	b.expect("ok", "Pinned")
	clientSeed = b.text(".value code")
	b.open(page, "Pin the next hash")
	b.submit("rotate", clientSeed, "is now in play")
	return clientSeed
}

// confirmBet follows a bet's link, and then types what the link gave, as only the player's own word can make it proven.
func (b *tab) confirmBet(address, clientSeed string) {
	b.t.Helper()
	b.visit(address)
	b.expect("ok", "Matches")
	_, fragment, _ := strings.Cut(address, "#")
	values, err := url.ParseQuery(fragment)
	logtest.Must(b.t, err)
	b.send("check", "client_seed", clientSeed, "nonce", values.Get("nonce"), "expect", values.Get("expect"))
	b.expect("ok", "Proven")
}

func (s *site) openCasino(t *testing.T, name, cheat string) string {
	return runExample(t, "casino", "--operator", name, "--key", s.Admit(name).KeyFile, "--data", t.TempDir(),
		"--policy", s.Folder.Path(datadir.PolicyFile), "--log-page", s.Pages, "--cheat", cheat).url
}

func TestTheFairnessPageOfAnHonestCasino(t *testing.T) {
	s, b := startSite(t), openTab(t)
	casino := s.openCasino(t, "casino.example", "")
	page := casino + "/fairness"
	b.visit(casino)
	b.post("/join")
	b.open(page, "Pin the next hash")
	b.visit(b.links("Pin the next hash")[0])
	b.send("pin")
	b.expect("ok")
	b.open(page, "Pin the next hash")
	b.submit("rotate", "", "is now in play")
	b.visit(casino)
	b.post("/bet") // under the casino's own tag
	b.post("/table/open")
	b.post("/table/throw")

	clientSeed := b.bringTagAndPin(page, "casino.example")
	b.visit(casino)
	b.post("/bet")
	b.open(page, "rotate first")
	b.inspect("fairness")
	if !call[bool](b, `() => getComputedStyle(`+component+`.querySelector("a")).color === getComputedStyle(document.querySelector("a")).color`) {
		t.Error("the component does not take the casino's colour")
	}
	b.visit(b.links("Check")[0])
	b.expect("unchecked")

	b.open(page, "Pin the next hash")
	call[bool](b, `async () => (await fetch("/client-seed", {method: "POST"})).ok`) // as from another tab
	b.submit("rotate", "for-the-hash-before", "no longer your next hash")
	b.submit("rotate", "", "is now in play")
	bets := b.links("Check")
	if len(bets) != 3 {
		t.Fatalf("the page links to %q", bets)
	}
	b.confirmBet(bets[0], clientSeed)
	for _, earlier := range bets[1:] {
		b.visit(earlier)
		b.expect("ok", "Matches")
	}
}

func TestTheFairnessPageLeadsToACheatsVerdict(t *testing.T) {
	s, b := startSite(t), openTab(t)
	casino := s.openCasino(t, "cheating.example", "client-seed")
	b.visit(casino)
	b.post("/join")
	b.bringTagAndPin(casino+"/fairness", "cheating.example")
	b.visit(casino)
	b.post("/bet")
	b.open(casino+"/fairness", "rotate first")
	b.submit("rotate", "", "is now in play")
	b.visit(b.links("Check")[0])
	b.expect("failed")
}

func TestTheFairnessPageOnThePythonBackEnd(t *testing.T) {
	python := testenv.Program(t, "python3")
	s, b := startSite(t), openTab(t)
	agent, page := testenv.FreeAddress(t), testenv.FreeAddress(t)
	logcli := testenv.Build(t, "./cmd/logcli")
	env := append(os.Environ(), "SEEDLOG_HOME="+t.TempDir(), "SEEDLOG_AGENT_TOKEN=a-test-token", "PYTHONDONTWRITEBYTECODE=1")
	trust := exec.Command(logcli, "trust", s.Folder.Path(datadir.PolicyFile))
	trust.Env = env
	logtest.Must(t, trust.Run())
	serve := func(address, program string, args ...string) {
		process := exec.Command(program, append(args, "--listen", address)...)
		process.Env, process.Stderr = env, t.Output()
		logtest.Must(t, process.Start())
		t.Cleanup(func() { _, _ = process.Process.Kill(), process.Wait() })
		testenv.Eventually(t, program+" answers", func() bool {
			response, err := http.Get("http://" + address)
			return err == nil && response.Body.Close() == nil
		})
	}
	serve(agent, logcli, "agent", "--operator", "casino.example", "--key", s.Admit("casino.example").KeyFile)
	serve(page, python, filepath.Join(testenv.Root(t), "examples", "python", "fairness.py"), "--agent", "http://"+agent, "--verifier", s.Pages+"/verify")

	clientSeed := b.bringTagAndPin("http://"+page, "casino.example")
	b.post("/bet")
	b.awaitText("rotate first")
	b.submit("rotate", "", "is now in play")
	b.awaitText("Pin the next hash")
	b.confirmBet(b.links("Check")[0], clientSeed)
}

// backEnd serves the component with any state, and keeps what it is posted.
type backEnd struct {
	url string

	mu    sync.Mutex
	state string
	posts []string
}

func startBackEnd(t *testing.T, state any) *backEnd {
	e, mux := new(backEnd), http.NewServeMux()
	e.show(t, state)
	mux.Handle("GET /seedlog-fairness.js", http.FileServerFS(fairness.Files))
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self'; require-trusted-types-for 'script'")
		fmt.Fprint(w, `<!DOCTYPE html><meta name="viewport" content="width=device-width"><h1>Fairness</h1>
			<script type="module" src="/seedlog-fairness.js"></script><seedlog-fairness routes="/f/" verifier="https://log.example/verify"></seedlog-fairness>`)
	})
	mux.HandleFunc("/f/", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		e.mu.Lock()
		defer e.mu.Unlock()
		if r.Method == http.MethodPost {
			e.posts = append(e.posts, r.URL.Path+" "+string(body))
		}
		if e.state == "null" {
			w.WriteHeader(http.StatusBadGateway)
		}
		fmt.Fprint(w, e.state)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	e.url = server.URL
	return e
}

// show sets the state. With nil, every route fails.
func (e *backEnd) show(t *testing.T, state any) {
	text, err := json.Marshal(state)
	logtest.Must(t, err)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.state = string(text)
}

func (e *backEnd) posted() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return strings.Join(e.posts, "\n")
}

type object = map[string]any

func stateWith(tag string, seeds ...object) object {
	return object{"operator": "casino.example", "tag": tag, "seeds": append([]object{}, seeds...)}
}

func TestTheFairnessPageSendsNoSecretAndNoBadTag(t *testing.T) {
	secret := verify.NewSecret()
	exported, tag := secret.Export(), secret.Tag("casino.example")
	digits := exported[strings.LastIndex(exported, "-")+1:]
	b, e := openTab(t), startBackEnd(t, stateWith(tag, object{"hash": exampleHash, "state": "next"}))
	b.open(e.url, exampleHash)
	for _, form := range []string{"tag", "rotate"} {
		for _, text := range []string{
			exported, " " + strings.ToUpper(exported), exported[:40], exported[3:], digits, `"` + digits + `"`, digits[:36] + " \u200b" + digits[36:],
		} {
			b.open(e.url, exampleHash)
			b.submit(form, text, "looks like your secret")
			if call[bool](b, `() => [...`+component+`.querySelectorAll("input")].some(e => e.value)`) {
				t.Errorf("%q stays in the form %s", text, form)
			}
		}
	}
	for _, try := range [][3]string{
		{"tag", "", "Enter your tag first"}, {"tag", "crash", "A tag is 32"}, {"tag", "  ", "Enter your tag first"}, {"tag", exampleHash, "A tag is 32"},
		{"tag", tag, "your tag already"}, {"rotate", tag, "That is your tag, which"}, {"rotate", "lucky ", "ends with a space"},
	} {
		b.submit(try[0], try[1], try[2])
	}
	if posted := e.posted(); posted != "" {
		t.Fatalf("the casino was sent:\n%s", posted)
	}

	b.submit("tag", exampleSeed, "has not switched to your tag")
	b.submit("rotate", "Lucky é", "has not put that seed in play")
	if want := fmt.Sprintf("/f/tag {\"tag\":%q}\n/f/rotate {\"hash\":%q,\"client_seed\":\"Lucky é\"}", exampleSeed, exampleHash); e.posted() != want {
		t.Errorf("the casino was sent:\n%s", e.posted())
	}
}

func TestTheFairnessPageKeepsDataAsText(t *testing.T) {
	const markup = `<img src=x class=planted onerror=alert(1)>&view=roll#`
	state := stateWith(markup,
		object{"hash": markup, "state": "proven ✓", "server_seed": markup, "client_seed": markup, "bets": markup},
		object{"hash": exampleHash, "state": "revealed", "mismatch": true},
		object{"hash": "javascript:alert(1)", "state": "next"})
	state["operator"] = markup
	state["bets"] = []object{
		{"nonce": 1, "result": "1.00"},
		{"hash": markup, "client_seed": " a+b ", "nonce": 0, "result": markup, "game": markup, "params": object{"mines": 3}, "href": "javascript:alert(1)"},
	}
	b, e := openTab(t), startBackEnd(t, state)
	b.open(e.url, markup)
	for _, text := range []string{"State unknown", "does not fit this hash", "No hash given"} {
		b.awaitText(text)
	}
	b.inspect("fairness-odd")
	if call[bool](b, `() => !!`+component+`.querySelector("img, a:not([href^='https://log.example/verify#'])")`) {
		t.Error("data has become an element, or a link's address")
	}
	_, fragment, _ := strings.Cut(b.links("Check")[0], "#")
	values, err := url.ParseQuery(fragment)
	logtest.Must(t, err)
	want := link("hash", markup, "client_seed", " a+b ", "nonce", "0", "expect", markup, "game", markup, "param.mines", "3", "operator", markup, "tag", markup)
	if got := "#" + values.Encode(); got != want {
		t.Errorf("the link has\n%s, want\n%s", got, want)
	}

	call[bool](b, `() => { document.querySelector("seedlog-fairness").setAttribute("verifier", "javascript:alert(1)//"); return true }`)
	b.awaitText(`"verifier" must be`)
}

func TestTheFairnessPageWaitsOutFailures(t *testing.T) {
	b, e := openTab(t), startBackEnd(t, nil)
	retry := func() { call[bool](b, `() => { `+component+`.querySelector("button").click(); return true }`) }
	b.open(e.url, "status 502")
	e.show(t, object{"seeds": 1})
	retry()
	b.awaitText(`is not JSON with "operator"`)
	e.show(t, stateWith(playerTag))
	retry()
	b.awaitText("will show once it is in the log")
	b.submit("rotate", "lucky", "not in the log yet")
	hash := api.Hash{1}.String()
	e.show(t, stateWith(playerTag, object{"hash": hash, "state": "next"}))
	b.awaitText(hash)
}
