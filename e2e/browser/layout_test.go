package browser

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
)

// screenshotsVariable names a folder to get a picture of every page, at both widths, light and dark.
const screenshotsVariable = "SEEDLOG_SCREENSHOTS"

// faults is JavaScript that lists what would trouble a phone or a screen reader.
const faults = `width => [
	document.documentElement.scrollWidth > width && "it is wider than the screen",
	document.querySelectorAll("h1").length !== 1 && "it has not one h1",
	...[...document.querySelectorAll("input, select, textarea")].map(e => !e.labels.length && e.name + " has no label"),
	...[...document.querySelectorAll("a, button, summary")].map(e => !e.textContent.trim() && e.outerHTML + " has no name"),
	...[...document.querySelectorAll("svg, [role=img]")].map(e => !e.ariaLabel && "a picture has no name"),
].filter(Boolean)`

func TestEveryPageFitsAndIsLabelled(t *testing.T) {
	s, b := startSite(t), openTab(t)
	casino, rival := s.admit(t, "casino.example"), s.admit(t, "lucky-rolls.example")
	casino.play("classic", exampleSeed, exampleClient, 39)
	history := falsify(casino.history(exampleClient, 8, 150))
	seed, _ := logtest.NewSeed()
	games := casino.play("stake", seed, exampleClient, 12).String()
	rival.commit("classic", seed)
	promised, _ := logtest.NewSeed()
	sealed, _ := casino.commit("classic", promised)
	promised, _ = logtest.NewSeed()
	swapped, _ := rival.commit("classic", promised)
	last := rival.Send(api.Start(swapped, 0, playerTag, exampleClient), api.Reveal(swapped, exampleSeed, 7))

	for _, page := range []struct {
		name, path string
		use        func()
	}{
		{"home", "/", nil},
		{"seed", "/seed/" + exampleHash, nil},
		{"seed-copied", "/seed/" + games, nil},
		{"seed-mismatch", "/seed/" + swapped.String(), nil},
		{"entries", "/entries", nil},
		{"entry", fmt.Sprint("/entry/", last.Index), nil},
		{"operators", "/operators", nil},
		{"operator", "/operator/lucky-rolls.example", nil},
		{"rules", "/rules/" + casino.rules["classic"].String(), nil},
		{"not-found", "/seed/" + promised, nil},
		{"verify", "/verify", nil},
		{"verify-dice", "/verify", func() {
			b.send("check", "hash", exampleHash, "client_seed", exampleClient, "nonce", "38", "expect", "97.86", "tag", playerTag)
			b.expect("ok")
		}},
		{"verify-range", "/verify" + link("hash", exampleHash, "client_seed", exampleClient, "nonce", "0-2", "expect", "75.65 60.20 44.16"), func() {
			b.expect("failed")
			b.click(".rolls summary")
		}},
		{"verify-unproven", "/verify" + link("hash", exampleHash, "client_seed", exampleClient, "nonce", "38", "expect", "97.86",
			"played_at", "2020-01-01T12:00:00Z"), func() { b.expect("unchecked", "before the hash was logged") }},
		{"verify-mines", "/verify#view=play", func() { b.playMines(s.admit(t, "mines.example")) }},
		{"verify-cards", "/verify" + link("hash", games, "operator", "casino.example", "client_seed", exampleClient, "nonce", "3", "game", "video-poker"), func() { b.expect("ok") }},
		{"verify-file", "/verify#view=file", nil},
		{"verify-audit", "/verify", func() { b.drop("bets.csv", history); b.expect("failed") }},
		{"verify-pin", "/verify#view=play", func() { b.send("pin", "hash", sealed.String()); b.expect("ok"); b.click("[data-view=play] summary") }},
		{"verify-offline", "/verify" + link("view", "roll", "rules", "d6", "server_seed", seed, "nonce", "0"), func() { b.expect("note"); b.click("#trust summary") }},
		{"demo", "/see-it-happen", func() {
			b.rollAndReveal(3)
			b.click("[data-move=rewrite-stamp]")
			b.do(chromedp.WaitVisible(chromedp.CSS(".failed")))
		}},
	} {
		b.visit(s.Pages + page.path)
		if page.use != nil {
			page.use()
		}
		b.inspect(page.name)
	}
}

// inspect looks for faults in the page as it stands, on a desktop and on a phone.
func (b *tab) inspect(name string) {
	b.t.Helper()
	for _, width := range []int64{1280, 390} {
		b.do(chromedp.EmulateViewport(width, 844))
		if found := call[[]string](b, faults, width); len(found) > 0 {
			b.t.Errorf("%s at %d pixels: %q", name, width, found)
		}
		if dir := os.Getenv(screenshotsVariable); dir != "" {
			b.photograph(filepath.Join(dir, fmt.Sprint(name, "-", width)))
		}
	}
}

// playMines is the whole way of a careful player: a tag, a pin, a bet and its check.
func (b *tab) playMines(c *casino) {
	b.send("tag", "operator", c.Name())
	b.expect("note")
	c.tag = b.text(".value code")
	seed, _ := logtest.NewSeed()
	hash, _ := c.commit("stake", seed)
	b.send("pin", "hash", hash.String())
	b.expect("ok")
	clientSeed := b.text(".value code")
	c.finish(hash, seed, clientSeed, 1)

	b.click(`[href="#view=check"]`)
	b.do(chromedp.WaitVisible(chromedp.CSS("[data-view=check]")))
	b.send("check", "hash", hash.String(), "client_seed", clientSeed, "nonce", "0")
	b.choose("check", "game", "mines")
	b.send("check", "param.mines", "3")
	b.expect("ok")
	b.send("check", "expect", call[string](b, `() => document.querySelector(".outcome").ariaLabel`))
	b.expect("ok", "Proven")
}

func (b *tab) photograph(prefix string) {
	for _, scheme := range []string{"dark", "light"} {
		_, err := chromedp.Call(b.step(), emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		logtest.Must(b.t, err)
		picture, err := chromedp.Run(b.step(), chromedp.FullScreenshot(100))
		logtest.Must(b.t, err)
		logtest.Must(b.t, os.WriteFile(prefix+"-"+scheme+".png", picture, 0o644))
	}
}
