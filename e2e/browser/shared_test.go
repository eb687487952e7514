package browser

import (
	"encoding/csv"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/e2e/litewitness"
	"github.com/seedlog/seedlog/internal/beacon/beacontest"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/server/datadir"
)

const crashTag = "table:crash"

// example is a running program from examples/, as one visitor sees it.
type example struct {
	t       *testing.T
	url     string
	visitor *http.Client
}

func runExample(t *testing.T, name string, args ...string) *example {
	jar, err := cookiejar.New(nil)
	logtest.Must(t, err)
	address := testenv.FreeAddress(t)
	process := exec.Command(testenv.Build(t, "./examples/"+name), append(args, "--listen", address)...)
	logtest.Must(t, process.Start())
	t.Cleanup(func() { _, _ = process.Process.Kill(), process.Wait() })
	e := &example{t, "http://" + address, &http.Client{Jar: jar}}
	testenv.Eventually(t, name+" answers", func() bool {
		response, err := e.visitor.Get(e.url)
		return err == nil && response.Body.Close() == nil
	})
	return e
}

func (e *example) get(path string) string {
	response, err := e.visitor.Get(e.url + path)
	logtest.Must(e.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	logtest.Must(e.t, err)
	return string(body)
}

func (e *example) takes(path string, form url.Values) bool {
	response, err := e.visitor.PostForm(e.url+path, form)
	logtest.Must(e.t, err)
	logtest.Must(e.t, response.Body.Close())
	return response.StatusCode == http.StatusOK
}

// betOnCrash bets just after a draw, on the first game that was named well ahead, and returns the export once it is revealed.
func (e *example) betOnCrash(log *client.Client, name string) (history string) {
	const wellAhead = 15 * time.Second
	chain, previous := beacontest.Local(), time.Time{}
	if !e.takes("/join", nil) {
		e.t.Fatal("the casino takes no player")
	}
	for seq := uint64(0); ; seq++ {
		var game *client.Seed
		look := func() bool {
			for seed, err := range log.Channel(e.t.Context(), name, api.Channel(name, crashTag), seq) {
				game = seed
				return err == nil && seed.Round != nil
			}
			return false
		}
		testenv.Eventually(e.t, "a game has its round", look)
		due := chain.Due(game.Round.Round)
		if due.Sub(game.Round.Time) >= wellAhead {
			time.Sleep(time.Until(previous))
			if e.takes("/crash/bet", url.Values{"hash": {game.Hash.String()}, "cash_out": {"2"}}) {
				testenv.Eventually(e.t, "the game is revealed", func() bool { return look() && game.Reveal != nil })
				return e.get("/crash.csv")
			}
		}
		previous = due
	}
}

func TestTheExamplesCrashGameUnderLitewitness(t *testing.T) {
	testenv.Program(t, "chromium")
	log := logtest.Start(t)
	witness := litewitness.New(t, log.Policy.Logs[0].Key)
	witness.Start(t)
	log.PolicyText = []byte(witness.Quorum(log.PolicyText))
	logtest.Must(t, os.WriteFile(log.Folder.Path(datadir.PolicyFile), log.PolicyText, 0o600))
	witnessed, err := client.New(log.PolicyText, client.Options{})
	logtest.Must(t, err)
	log.Client = witnessed
	player := newFrontEnds(t, log)

	beacon := runExample(t, "beacon")
	rulesFile := player.file("crash.json", beacon.get("/rules"))
	rules, err := client.LoadRules(rulesFile)
	logtest.Must(t, err)

	for name, want := range map[string]struct {
		cheat string
		grade client.Grade
	}{"honest": {"", proven}, "cheating": {"pick-salt", failed}} {
		casino := runExample(t, "casino", "--operator", name, "--key", player.log.Admit(name).KeyFile, "--data", t.TempDir(),
			"--policy", player.log.Folder.Path(datadir.PolicyFile), "--cheat", want.cheat,
			"--beacon", beacon.url, "--crash-rules", rulesFile, "--crash-every", "3s")
		history := casino.betOnCrash(player.log.Client, name)
		player.command(want.grade, "audit", player.file("crash.csv", history), "--tag", crashTag, "--rules", rulesFile)
		player.browser(want.grade, "file", "file", map[string]string{"file": history, "tag": crashTag, "accept": rules.ID().String()})

		rows, err := csv.NewReader(strings.NewReader(history)).ReadAll()
		logtest.Must(t, err)
		bet := record{tag: crashTag, rules: rules.ID().String(), game: "crash", salt: rows[1][4], results: rows[1][7:8]}
		bet.at, err = time.Parse(time.RFC3339, rows[1][0])
		logtest.Must(t, err)
		bet.hash, err = api.ParseHash(rows[1][2])
		logtest.Must(t, err)
		player.demand(want.grade, bet)

		bundle, _ := player.run("proof", bet.hash.String(), "--full")
		player.check(proven, want.grade == failed, bundle)
		if text, _ := player.run("check", player.file("bundle", bundle)); !strings.Contains(text, "in time: witnesses had seen that by") {
			t.Errorf("the bundle does not date the round:\n%s", text)
		}
	}
}
