package browser

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/verify"
)

func (s *site) demandPrivate(t *testing.T, public string, private ...string) {
	t.Helper()
	if !s.saw(public) {
		t.Errorf("no request held %q, so the proxy sees nothing", public)
	}
	for _, text := range private {
		if s.saw(text) {
			t.Errorf("a request held %q", text)
		}
	}
}

// The old log is at another origin, which both its headers and the page's have to allow.
func TestASuccessorsPageReadsTheOldLog(t *testing.T) {
	old := logtest.Start(t)
	s, b, casino := startSite(t, old), openTab(t), old.Admit("casino.example")
	hash, _ := api.ParseHash(exampleHash)
	commit := casino.Commit(hash, playerTag, 0, casino.Publish("classic"))
	casino.Send(commit)
	old.Freeze(s.Log)
	moved := s.Readmit(casino)
	moved.Publish("classic")
	moved.Send(commit)
	moved.Send(api.Reveal(hash, exampleSeed, 39))

	b.visit(s.Pages + "/verify")
	b.send("check", "hash", exampleHash, "client_seed", exampleClient, "nonce", "38", "expect", "97.86", "tag", playerTag)
	b.expect("ok", "97.86", " of "+old.Origin, " of "+s.Origin)
}

func TestHonestAndSwappedSeeds(t *testing.T) {
	s, b := startSite(t), openTab(t)
	casino := s.admit(t, "casino.example")
	casino.play("classic", exampleSeed, exampleClient, 39)
	other, _ := logtest.NewSeed()
	promised, _ := logtest.NewSeed()
	swapped, _ := casino.commit("classic", promised)
	casino.finish(swapped, other, exampleClient, 5)

	b.visit(s.Pages + "/verify")
	b.send("check", "hash", exampleHash, "client_seed", exampleClient, "nonce", "38", "expect", "97.86", "tag", playerTag)
	b.expect("ok", "97.86", "seed 0 of your channel", "used your client seed")
	b.click(answered + " summary")
	b.do(chromedp.WaitVisible(chromedp.CSS(".steps")))
	if steps := b.text(".steps"); !strings.Contains(steps, "fcef4 = 1036020, rejected") {
		t.Errorf("the steps are:\n%s", steps)
	}

	b.enter("check", "expect", "60.20")
	if left := b.text(".answer"); strings.TrimSpace(left) != "" {
		t.Fatalf("an edit left the verdict: %s", left)
	}
	b.send("check")
	b.expect("failed", "your record says 60.20")
	b.send("check", "expect", "97.86", "server_seed", other)
	b.expect("failed", "not the one behind the hash")
	b.visit(s.Pages + "/verify" + link("hash", swapped.String(), "client_seed", exampleClient, "nonce", "0"))
	b.expect("failed", "a mismatch", "signed evidence")
	b.send("check", "hash", strings.Repeat("ab", 32))
	b.expect("unchecked", "proves that it had none as of")

	s.Stop()
	b.send("check", "hash", exampleHash)
	b.expect("unchecked", "cannot answer now")
	b.click(answered + " .lines a")
	b.do(chromedp.WaitVisible(chromedp.CSS("[data-view=roll] " + answered)))
	b.choose("roll", "rules", "classic")
	b.send("roll", "server_seed", exampleSeed)
	b.expect("ok", "75.65", "Matches, but not proof", "No log was asked", "matches the hash")
	s.demandPrivate(t, exampleHash, exampleClient, playerTag, exampleSeed, other, "97.86")
}

func TestGamesAreDrawn(t *testing.T) {
	s, b := startSite(t), openTab(t)
	seed, _ := logtest.NewSeed()
	hash := s.admit(t, "casino.example").play("stake", seed, exampleClient, 10)
	b.visit(s.Pages + "/verify" + link("hash", hash.String(), "client_seed", exampleClient, "nonce", "1"))
	b.expect("input", "Which game")
	b.choose("check", "game", "mines")
	b.send("check", "param.mines", "4")
	b.expect("ok")
	if tiles, mines := b.count(".board span"), b.count(".board .marked"); tiles != 25 || mines != 4 {
		t.Errorf("the board has %d tiles and %d mines", tiles, mines)
	}
	b.choose("check", "game", "video-poker")
	b.send("check")
	b.expect("ok")
	if cards := b.count(".playing-card"); cards < 5 {
		t.Errorf("the hand has %d cards", cards)
	}
}

func TestReceiptsAndHistories(t *testing.T) {
	s, b := startSite(t), openTab(t)
	casino := s.admit(t, "casino.example")
	_, receipt := casino.commit("classic", exampleSeed)
	history := casino.history(exampleClient, 3, 200)

	b.visit(s.Pages + "/verify")
	b.drop("commit.tlog-proof", receipt.Marshal())
	b.expect("ok", "This file is authentic", exampleHash)
	receipt.Entry = bytes.Replace(receipt.Entry, []byte(exampleHash[:8]), []byte("00000000"), 1)
	b.drop("forged.tlog-proof", receipt.Marshal())
	b.expect("failed", "does not verify")

	b.drop("bets.csv", history)
	b.expect("ok", "matching\n600")
	if b.count("svg.chart rect") == 0 {
		t.Error("the audit has no chart")
	}
	b.drop("bets.csv", falsify(history))
	b.expect("failed", "matching\n599", "mismatch\n1", "nonce 199")
	saved := call[string](b, `s => new Promise(resolve => {
		URL.createObjectURL = blob => { resolve(blob.text()); return "#"; };
		HTMLAnchorElement.prototype.click = () => {};
		document.querySelector(s).click();
	})`, answered+" button")
	if lines := strings.Count(saved, "\n"); lines != 601 {
		t.Errorf("the saved results have %d lines", lines)
	}
	b.drop("letter.txt", []byte("Dear casino,\nhello.\n"))
	b.expect("input", "Found no bets")
	s.demandPrivate(t, "POST /log/v1/seeds", exampleClient, "bets.csv")
}

func TestAnEditStopsLongWork(t *testing.T) {
	s, b := startSite(t), openTab(t)
	notOnTheChain := strings.Repeat("ab", 32)
	b.visit(s.Pages + "/verify" + link("view", "roll", "rules", "bustabit-v2", "server_seed", exampleHash, "salt", "salt", "hash", notOnTheChain))
	b.do(chromedp.WaitVisible(chromedp.CSS("progress[value]")))
	b.send("roll", "hash", " ")
	b.expect("note", "checked no commitment")
}

func TestTagPinAndSecret(t *testing.T) {
	s, b := startSite(t), openTab(t)
	casino := s.admit(t, "casino.example")
	b.visit(s.Pages + "/verify#view=play")
	b.send("tag", "operator", "Casino.example")
	b.expect("note", "has just made your secret")
	casino.tag = b.text(".value code")
	hash, _ := casino.commit("classic", exampleSeed)
	b.send("pin", "hash", exampleHash)
	b.expect("ok", "Pinned")
	clientSeed := b.text(".value code")
	casino.finish(hash, exampleSeed, clientSeed, 3)

	b.visit(s.Pages + "/verify" + link("hash", exampleHash, "nonce", "0-2"))
	b.expect("ok", "seed 0 of your channel", "cannot have been tuned")
	b.click(`[href="#view=play"]`)
	b.click(`[data-view=play] summary`)
	b.click(`[data-action=export]`)
	b.expect("note")
	exported := b.text(".value code")
	secret, err := verify.ParseSecret(exported)
	logtest.Must(t, err)
	if secret.Tag("casino.example") != casino.tag {
		t.Error("the exported secret gives another tag")
	}

	elsewhere := openTab(t)
	elsewhere.visit(s.Pages + "/verify#view=play")
	elsewhere.send("import", "secret", exported)
	elsewhere.expect("note", "now uses that secret")
	elsewhere.send("import", "secret", verify.NewSecret().Export())
	elsewhere.expect("input", "Another secret is here")
	elsewhere.send("tag", "operator", "casino.example")
	elsewhere.expect("note", casino.tag)
	s.demandPrivate(t, exampleHash, clientSeed, casino.tag, exported)
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `<img src=x class=planted onerror=alert(1)>`
	s, b := startSite(t), openTab(t)
	casino := s.admit(t, "casino.example")
	casino.play("classic", exampleSeed, markup, 39)
	demand := func(where string) {
		t.Helper()
		call[int](b, `() => [...document.querySelectorAll("details")].map(d => d.open = true).length`)
		call[bool](b, `() => new Promise(done => setTimeout(done, 0, true))`)
		if b.count(".planted") > 0 {
			t.Errorf("%s became markup", where)
		}
	}
	b.visit(s.Pages + "/verify" + link("hash", exampleHash, "client_seed", markup, "nonce", "1"))
	b.expect("ok")
	b.click(answered + " summary")
	b.do(chromedp.WaitVisible(chromedp.CSS(".steps")))
	b.expect("ok", markup)
	demand("a client seed")

	b.visit(s.Pages + "/verify" + link("hash", exampleHash, "nonce", "1", "game", markup, "param."+markup, markup))
	b.expect("input", markup)
	demand("a link")

	history := bytes.ReplaceAll(falsify(casino.history("mine", 1, 60)), []byte("\n59,"), []byte("\n"+markup+","))
	b.drop(markup+".csv", bytes.Replace(history, []byte(",dice,"), []byte(","+markup+","), 30))
	b.expect("failed", markup)
	demand("a history")
}

// host builds the static site for a policy, and returns its address.
func host(t *testing.T, policy string) string {
	dir := t.TempDir()
	logtest.Must(t, os.WriteFile(filepath.Join(dir, "policy"), []byte(policy), 0o600))
	script := exec.Command("scripts/web.sh", filepath.Join(dir, "policy"), filepath.Join(dir, "site"))
	script.Dir = testenv.Root(t)
	if out, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	files := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(files.Close)
	return files.URL + "/site/"
}

func TestTheStaticSiteFollowsASeedAndTellsOfANewerPolicy(t *testing.T) {
	old, next, b := startSite(t), logtest.Start(t), openTab(t)
	old.admit(t, "casino.example").play("classic", exampleSeed, exampleClient, 39)
	policy := strings.Replace(string(logtest.PolicyOf(next, old.Log)), next.URL, next.URL+"/.", 1) // the log offers another URL
	b.visit(host(t, policy) + link("hash", exampleHash, "client_seed", exampleClient, "nonce", "38"))
	b.expect("ok", "97.86")
	b.do(chromedp.WaitVisible(chromedp.CSS("#offer li")))
	if offer := b.text("#offer"); !strings.Contains(offer, "at "+next.URL) || !strings.Contains(offer, "no longer trusts the log "+old.Origin) {
		t.Errorf("the offer:\n%s", offer)
	}
}

func TestTheStaticSiteTrustsOnlyItsOwnPolicy(t *testing.T) {
	s, b := startSite(t), openTab(t)
	s.admit(t, "casino.example").play("classic", exampleSeed, exampleClient, 39)
	bet := []string{"hash", exampleHash, "client_seed", exampleClient, "nonce", "38"}
	b.visit(host(t, string(s.PolicyText)) + link(bet...))
	b.expect("ok", "97.86")
	b.click("#trust summary")
	if trust := b.text("#trust"); !strings.Contains(trust, s.Policy.Logs[0].Key.String()) {
		t.Errorf("the page does not show its key:\n%s", trust)
	}

	stranger := api.Key{Name: s.Origin, Public: s.NewKey("stranger").Key.Public}
	offer := append([]string{"policy", string(s.PolicyText), "log", s.URL}, bet...)
	b.visit(host(t, "log "+stranger.String()+" "+s.URL+"\nquorum none\n") + "?" + link(offer...)[1:] + link(offer...))
	b.expect("unchecked", "not signed by a log that you trust")
}

func (b *tab) rollAndReveal(rolls int) {
	b.t.Helper()
	for i := range rolls {
		b.click("[data-move=roll]")
		b.do(chromedp.WaitVisible(chromedp.CSS(fmt.Sprintf("#throws li:nth-child(%d)", i+1))))
	}
	b.click("[data-move=reveal]")
	b.expect("ok")
}

func TestSeeItHappen(t *testing.T) {
	s, b := startSite(t), openTab(t)
	b.visit(s.Pages + "/see-it-happen")
	b.rollAndReveal(2)
	if dice := b.count("#throws .die"); dice != 4 {
		t.Errorf("two rolls show %d dice", dice)
	}
	for move, caughtBy := range map[string]string{"fake-roll": "results", "swap-key": "server-seed", "rewrite-stamp": "logged"} {
		b.click("[data-move=" + move + "]")
		b.do(chromedp.WaitVisible(chromedp.CSS("[data-move=" + move + "][aria-pressed=true]")))
		b.expect("failed", "The casino is caught")
		if b.count(".failed[data-check="+caughtBy+"]") != 1 {
			t.Errorf("%s is not caught by the check %q:\n%s", move, caughtBy, b.text(answered))
		}
	}
}

func TestTheSearchKeepsSecretsInTheBrowser(t *testing.T) {
	s, b := startSite(t), openTab(t)
	s.admit(t, "casino.example").play("classic", exampleSeed, exampleClient, 39)
	b.visit(s.Pages + "/")
	secret := verify.NewSecret()
	for text, sendable := range map[string]bool{
		secret.Export(): false, secret.Tag("casino.example"): false, exampleSeed: false, strings.Repeat("ab", 64): false,
		exampleHash: true, " 0x" + strings.ToUpper(exampleHash) + " ": true, "12": true, "casino.example": true,
	} {
		if got := call[bool](b, `text => { const q = document.querySelector("#q"); q.value = text; return q.checkValidity() }`, text); got != sendable {
			t.Errorf("whether %q can be sent: got %v", text, got)
		}
	}
	b.do(chromedp.SetValue(chromedp.CSS("#q"), exampleHash))
	b.click(".search button")
	b.do(chromedp.WaitVisible(chromedp.CSS(".timeline")))
}

// downloadSize returns the bytes that a browser is sent.
func downloadSize(t *testing.T, address string) int64 {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	logtest.Must(t, err)
	request.Header.Set("Accept-Encoding", "gzip") // set by hand, it keeps net/http from unpacking the answer
	response, err := http.DefaultClient.Do(request)
	logtest.Must(t, err)
	defer response.Body.Close()
	size, err := io.Copy(io.Discard, response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s, %v", address, response.Status, err)
	}
	return size
}

// The bound is 2.4 seconds at 10 Mbit/s.
func TestTheDownloadStaysSmall(t *testing.T) {
	pages := startSite(t).Pages
	var total int64
	for _, pattern := range []string{"web/built/verifier.*", "web/built/*.js", "web/static/*.js", "web/static/verifier.css", "present/theme/theme.css"} {
		paths, _ := filepath.Glob(filepath.Join(testenv.Root(t), "internal", pattern))
		if len(paths) == 0 {
			t.Errorf("no file matches %s", pattern)
		}
		for _, path := range paths {
			total += downloadSize(t, pages+"/static/"+filepath.Base(path))
		}
	}
	if t.Logf("%d bytes", total); total < 1_000_000 || total > 3_000_000 {
		t.Errorf("the verifier's files have %d bytes", total)
	}
}

func TestAMultiplierAsTheResult(t *testing.T) {
	s, b := startSite(t), openTab(t)
	b.visit(s.Pages + "/verify" + link("view", "roll", "rules", "stake", "game", "wheel", "param.segments", "10", "nonce", "5", "expect", "3x",
		"server_seed", "734db4b5d75c339f037ba64ac5ecada3", "client_seed", "bb0f7423c07974b393e4f03d86c6c6d8"))
	b.expect("note", "3x at risk=medium", "what you were due is not certain")
	b.send("roll", "param.risk", "medium")
	b.expect("note", "This outcome pays 3x.", "matches")
}
