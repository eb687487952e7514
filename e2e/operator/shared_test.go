package operator

import (
	"bytes"
	"encoding/csv"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/beacon/beacontest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

const crashTag = "table:crash"

// crashFlags starts a test beacon, and returns the casino's flags for a crash game on it.
func (w *world) crashFlags() []string {
	beacon := w.serve("beacon")
	_, rules, err := request(beacon.url+"/rules", "")
	must(w, err)
	w.write("crash.json", string(rules))
	return []string{"--beacon", beacon.url, "--crash-rules", "crash.json", "--crash-every", "2s"}
}

// betOnCrash tries again if the game closes between the look and the bet.
func (p *player) betOnCrash(oneOf ...string) {
	p.Helper()
	testenv.Eventually(p, "a crash game takes the bet", func() bool {
		game := p.look().Crash
		if game == nil || (oneOf != nil && !slices.Contains(oneOf, game.Hash)) {
			return false
		}
		status, _ := p.visit(http.MethodPost, "/crash/bet", "text/html", url.Values{"hash": {game.Hash}, "cash_out": {"2"}})
		return status == http.StatusOK
	})
}

type drawnGame struct {
	hash, result string
	verify       func() error // holds its salt against its round
}

// drawn waits for so many crash bets to be settled, and saves them as the history.
func (p *player) drawn(count int) (games []drawnGame) {
	p.Helper()
	var history string
	testenv.Eventually(p, "the games are drawn", func() bool {
		_, history = p.visit(http.MethodGet, "/crash.csv", "", nil)
		return strings.Count(history, "\n") > count
	})
	p.write("history.csv", history)
	rows, err := csv.NewReader(strings.NewReader(history)).ReadAll()
	must(p, err)
	rules, err := client.LoadRules(p.path("crash.json"))
	must(p, err)
	beacon, _ := rules.Beacon()
	for _, row := range rows[1:] {
		round, err := strconv.ParseUint(row[5], 10, 64)
		must(p, err)
		games = append(games, drawnGame{row[2], row[7], func() error { return beacon.Verify(round, row[4]) }})
	}
	return games
}

func (p *player) crashChannel() (seeds []*client.Seed) {
	for seed, err := range p.client().Channel(p.Context(), casinoName, api.Channel(casinoName, crashTag), 0) {
		must(p, err)
		seeds = append(seeds, seed)
	}
	return seeds
}

func TestCrashGamesGoOnWhileTheLogIsAway(t *testing.T) {
	t.Parallel()
	p := newPlayer(t, "", true)
	var queue []*client.Seed
	testenv.Eventually(p, "four games are named well ahead", func() bool {
		queue = slices.DeleteFunc(p.crashChannel(), func(seed *client.Seed) bool {
			return seed.Round == nil || time.Until(beacontest.Local().Due(seed.Round.Round)) < 8*time.Second
		})
		return len(queue) > 4 // so the casino has the receipts of those
	})
	var pinned []string // several, in case a bet misses one
	for _, seed := range queue[:4] {
		pinned = append(pinned, seed.Hash.String())
		p.says(0, "Verdict: proven", "pin", seed.Hash.String(), "--tag", crashTag, "--rules", "crash.json")
	}

	p.log.stop(syscall.SIGTERM)
	p.betOnCrash(pinned...)
	p.casino.stop(syscall.SIGKILL)
	p.casino.start()
	game := p.drawn(1)[0]
	must(t, game.verify())
	p.log.start()
	testenv.Eventually(p, "the game is revealed", func() bool {
		status, _, _ := p.try("logcli", "verify", game.hash, "--tag", crashTag, "--rules", "crash.json", "--expect", game.result)
		return status == 0
	})
	p.grades(proven, `"verified":1,`, "--tag", crashTag, "--rules", "crash.json")

	// A casino that is shut between two draws leaves no seed owed.
	testenv.Eventually(p, "the queue is called off", func() bool {
		p.casino.stop(os.Interrupt)
		if queue = p.crashChannel(); queue[len(queue)-1].Phase == client.Revealed {
			return true
		}
		p.casino.start()
		return false
	})
	p.monitor(0, `"open_findings":0`)
}

func TestACrashGameWhoseRoundIsLoggedLateIsCalledOff(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	target, err := url.Parse(w.log.url)
	must(t, err)
	var delay sync.Once
	slow := w.host(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		note, _ := io.ReadAll(r.In.Body) // the log refuses a part
		r.Out.Body = io.NopCloser(bytes.NewReader(note))
		if _, naming, found := strings.Cut(string(note), "\nround "); found {
			round, _ := strconv.ParseUint(strings.Fields(naming)[1], 10, 64)
			delay.Do(func() { time.Sleep(time.Until(beacontest.Local().Due(round))) })
		}
	}})
	p := &player{world: w, casino: w.serve("casino", append(w.crashFlags(), "--url", slow)...)}
	var queue []*client.Seed
	testenv.Eventually(p, "the first game is revealed", func() bool {
		queue = p.crashChannel()
		return len(queue) > 0 && queue[0].Reveal != nil
	})
	if bets, counted := queue[0].Bets(); bets != 0 || !counted {
		t.Errorf("it is revealed with %d bets", bets)
	}
	p.says(0, `"open_findings":0`, "monitor", "--once", "--json")
}
