package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/seedlog/seedlog/internal/beacon/beacontest"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

func TestTheBeaconsCodeIsLoadedOnlyForAVerdictThatNeedsIt(t *testing.T) {
	s, b := startSite(t), openTab(t)
	target, err := url.Parse(s.Pages)
	logtest.Must(t, err)
	var downloads atomic.Int64
	forward := httputil.NewSingleHostReverseProxy(target)
	flaky := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/beacon.wasm.gzip") && downloads.Add(1) == 1 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(flaky.Close)

	seed, salt := strings.Repeat("5e", 32), beacontest.Recorded().Signature.String()
	b.visit(flaky.URL + "/verify" + link("view", "roll", "rules", "crash-beacon", "server_seed", seed, "salt", salt))
	b.expect("note", "Derived without a log")
	if downloads.Load() != 0 {
		t.Error("the code was loaded with no round to check")
	}
	b.send("roll", "round", "1000")
	b.expect("unchecked", "could not be held against its round", "502")
	b.send("roll", "round", "1000")
	b.expect("note", "The salt is round 1000 of drand quicknet")
	b.send("roll", "round", "1001")
	b.expect("failed", "The salt is not round 1001")

	rules, _ := derive.Builtin("crash-beacon")
	game, _ := rules.Game("")
	roller, err := game.Roller(derive.Inputs{ServerSeed: seed, Salt: salt})
	logtest.Must(t, err)
	outcome, err := roller.Roll(0)
	logtest.Must(t, err)
	hash, _ := derive.Text.Hash(seed)
	history := "id,hash,server seed,salt,drand round,result\n"
	for _, round := range []int{1000, 999} {
		history += fmt.Sprintf("b%d,%x,%s,%s,%d,%s\n", round, hash, seed, salt, round, outcome)
	}
	b.click(".lead a")
	b.do(chromedp.WaitVisible(chromedp.CSS("[data-view=file]")))
	b.choose("file", "rules", "crash-beacon")
	b.drop("rounds.csv", []byte(history))
	b.expect("failed", "The salt is not round 999", "1 of 2 bets")
	if downloads.Load() != 2 {
		t.Errorf("the code was asked for %d times, and must be kept once it has come", downloads.Load())
	}
}

func TestTheStaticSiteChecksBeacons(t *testing.T) {
	s, b := startSite(t), openTab(t)
	salt := beacontest.Recorded().Signature.String()
	b.visit(host(t, string(s.PolicyText)) + link("view", "roll", "rules", "duel-crash", "server_seed", strings.Repeat("5e", 32), "salt", salt, "round", "1000"))
	b.expect("note", "The salt is round 1000 of drand quicknet")

	info, err := os.Stat(filepath.Join(testenv.Root(t), "internal", "web", "built", "beacon.wasm.gzip"))
	logtest.Must(t, err)
	if info.Size() > 1_000_000 {
		t.Errorf("the second download has %d bytes", info.Size())
	}
}
