package operator

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// mover is a casino that plays on through a move, and the history of its one player.
type mover struct {
	*world
	agent   *server
	line    line
	pinned  []string // the client seed for each seed of the line
	history string
}

// call demands that the agent has logged or stored a call.
func (m *mover) call(route, format string, args ...any) {
	m.Helper()
	status, answer, err := request(m.agent.url+route, fmt.Sprintf(format, args...))
	if err != nil || (status != http.StatusOK && status != http.StatusAccepted) {
		m.Fatalf("%s: status %d, %s (%v)", route, status, answer, err)
	}
}

func (m *mover) roll(rules string, in client.Inputs, nonce uint64) string {
	loaded, err := client.LoadRules(rules)
	must(m, err)
	game, err := loaded.Game("")
	must(m, err)
	roller, err := game.Roller(in)
	must(m, err)
	outcome, err := roller.Roll(nonce)
	must(m, err)
	return outcome.String()
}

func (m *mover) pin(n int) {
	m.pinned = append(m.pinned, m.run(0, "logcli", "pin", m.line.hashes[n].String()))
}

func (m *mover) bet(n int, nonces ...uint64) {
	for _, nonce := range nonces {
		result := m.roll("classic", client.Inputs{ServerSeed: m.line.seeds[n], ClientSeed: m.pinned[n]}, nonce)
		m.history += fmt.Sprintf("%s,%s,%d,%s\n", m.line.hashes[n], m.pinned[n], nonce, result)
	}
}

// rotate ends seed n after four bets.
func (m *mover) rotate(n int) {
	m.line.next()
	m.call("/v1/rotate", `{"hash":"%s","seed":"%s","bets":4,"tag":%q,"client_seed":%q,"next":"%s","seq":%d}`,
		m.line.hashes[n], m.line.seeds[n], m.line.tag, m.pinned[n+1], m.line.hashes[n+2], n+2)
}

func (m *mover) drain() {
	testenv.Eventually(m, "the outbox is empty", func() bool { return m.agent.status().Pending == 0 })
}

func TestACasinoMovesToASuccessorDuringPlay(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	m := &mover{world: w, agent: w.serve("logcli", "agent", "--outbox", "outbox.db"), history: "hash,client_seed,nonce,result\n"}
	m.line = line{tag: w.run(0, "logcli", "tag", casinoName), numbered: true}
	others := make([]*line, 40)
	for i := range others {
		others[i] = &line{tag: fmt.Sprint("tag", i), numbered: i%2 == 0}
	}
	advance := func(lines ...*line) {
		var calls []string // in one request, as each waits for the agent's next try of a frozen log
		for _, l := range lines {
			route, body := l.next()
			calls = append(calls, fmt.Sprintf(`{%q:%s}`, strings.TrimPrefix(route, "/v1/"), body))
		}
		answers := string(m.agent.answers(http.StatusOK, "/v1/calls", "["+strings.Join(calls, ",")+"]"))
		if strings.Count(answers, `"status":200`)+strings.Count(answers, `"status":202`) != len(lines) {
			t.Fatalf("some calls are neither logged nor stored: %.3000s", answers)
		}
	}
	for range 2 {
		advance(append(others, &m.line)...)
	}
	m.drain()
	m.pin(0)
	m.pin(1)
	m.call("/v1/start", `{"hash":"%s","tag":%q,"client_seed":%q}`, m.line.hashes[0], m.line.tag, m.pinned[0])
	m.bet(0, 0, 1, 2, 3)
	m.rotate(0)
	m.drain()
	m.pin(2)
	m.bet(1, 0, 1)

	table := &line{} // of three open rounds, the first is retired already
	for round := range 3 {
		table.next()
		m.call("/v1/commit", `{"hash":"%s","rules":"d6","tag":"table","seq":%d,"reveal_by":"1s"}`, table.hashes[round], round)
	}
	crash, err := client.LoadRules("bustabit")
	must(t, err)
	links := make([]string, 4)
	links[3], _ = logtest.NewSeed()
	for at := 2; at >= 0; at-- {
		hash, _ := crash.Hash(links[at+1])
		links[at] = hash.String()
	}
	m.call("/v1/commit", `{"hash":%q,"rules":"bustabit","tag":"crash"}`, links[0])
	m.call("/v1/start", `{"hash":%q,"salt":"salt","nonce":1}`, links[0])
	m.call("/v1/reveal", `{"hash":%q,"seed":%q,"bets":1}`, links[0], links[1])
	m.drain()
	dueAt := time.Now().Add(2 * time.Second)

	successor := w.serve("logd", "serve", "--data", "data2")
	w.run(0, "logd", "operator", "add", "--data", "data2", w.run(0, "logcli", "keygen", casinoName, "--from", "casino.key"))
	w.run(0, "logd", "freeze", "--successor", "data2/policy")
	for _, command := range [][]string{{"fsck", "--json"}, {"backup", "--json", "frozen-backup"}} {
		if report := w.run(0, "logd", command...); !strings.Contains(report, `"frozen":true`) {
			t.Errorf("%s says %s", command[0], report)
		}
	}

	m.bet(1, 2, 3)
	m.rotate(1)
	m.bet(2, 0, 1)
	for round, hash := range table.hashes {
		m.call("/v1/reveal", `{"hash":"%s","seed":"%s","bets":1}`, hash, table.seeds[round])
	}
	m.call("/v1/reveal", `{"hash":%q,"seed":%q,"bets":3}`, links[0], links[3])
	for range 3 {
		advance(others...)
	}
	if status := m.agent.status(); status.Pending != 3*len(others)+5 {
		t.Fatalf("the outbox: %+v", status)
	}

	// The log only offers its successor, whether it has the seed or not.
	w.says(3, "--successor --key", "pin", api.Hash{1}.String())
	_, advice, _ := w.try("logcli", "verify", m.line.hashes[1].String())
	command := regexp.MustCompile(`logcli (trust .*)`).FindStringSubmatch(advice)
	if command == nil || m.agent.status().Pending == 0 {
		t.Fatalf("no offer, or the agent has moved by itself:\n%s", advice)
	}
	w.run(0, "logcli", strings.Fields(command[1])...)
	testenv.Eventually(t, "the agent moves", func() bool { return strings.HasSuffix(successor.url, m.agent.status().Log) })
	m.agent.stop(syscall.SIGKILL)
	m.agent.start()
	m.drain()

	m.pin(3)
	m.bet(2, 2, 3)
	m.rotate(2)
	m.drain()
	m.pin(4)
	m.bet(3, 0, 1, 2, 3)
	m.rotate(3)
	advance(others...)
	m.drain()

	must(t, os.WriteFile(w.path("history.csv"), []byte(m.history), 0o600))
	w.says(0, "16 of 16 bets", "audit", "history.csv", "--strict", "--evidence", "evidence.json")
	w.says(3, "on 4 seeds are in the log", "check", "evidence.json")
	w.says(0, "seed 3 of your channel", "verify", m.line.hashes[3].String())
	for _, hash := range table.hashes {
		w.run(0, "logcli", "verify", hash.String(), "--tag", "table")
	}
	w.says(0, "revealed up to game 3", "verify", links[0], "--nonce", "3", "--expect", m.roll("bustabit", client.Inputs{ServerSeed: links[3], Salt: "salt"}, 3))
	w.run(0, "logcli", "proof", m.line.hashes[1].String(), "--full", "--out", "seed.bundle")
	w.says(0, "reveal "+m.line.hashes[1].String(), "check", "seed.bundle")
	if listed := w.run(0, "logcli", "seeds", casinoName); strings.Count(listed, "revealed after 4 bets") != 4 || strings.Count(listed, "\n") != 6 {
		t.Errorf("the channel:\n%s", listed)
	}
	time.Sleep(time.Until(dueAt))
	for _, log := range []*server{w.log, successor} {
		w.run(0, "logcli", "monitor", "--once", "--grace", "1ms", "--log", strings.TrimPrefix(log.url, "http://"))
	}
}

func TestASuccessorsPolicyListsTheOldLog(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.run(2, "logd", "init", "--data", "data2", "--url", w.log.url, "--succeeds", "data/policy")
	w.run(0, "logd", "init", "--data", "data2", "--url", "http://127.0.0.1:1", "--succeeds", "data/policy")
	trusted := strings.Split(w.run(0, "logcli", "trust", "data2/policy"), "\n")
	if len(trusted) < 2 || !strings.Contains(trusted[0], "http://127.0.0.1:1 ") || !strings.Contains(trusted[1], w.log.url) {
		t.Errorf("the policy gives %q", trusted)
	}
}

func TestANewerPolicyIsOfferedAndNotTaken(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	trusted, err := os.ReadFile(w.path("data/policy"))
	must(t, err)
	older := testenv.Signer(t, "older.example").Key
	must(t, os.WriteFile(w.path("data/policy"), fmt.Appendf(trusted, "log %s\n", older), 0o600))
	w.log.stop(syscall.SIGTERM)
	w.log.start()
	isTold := func() bool {
		_, _, stderr := w.try("logcli", "verify", api.Hash{1}.String())
		return strings.Contains(stderr, "newer policy") && strings.Contains(stderr, "logcli trust "+w.log.url)
	}
	testenv.Eventually(t, "a verdict tells of the policy", isTold)
	w.says(2, "It also trusts the log "+older.String(), "trust", w.log.url)
	if kept, _ := os.ReadFile(w.path("home/policy")); isTold() || string(kept) != string(trusted) {
		t.Error("a policy that was declined is taken, or offered again")
	}
	w.says(1, "not the one that you gave", "trust", w.log.url, "--key", w.client().Policy().Logs[0].Key.String())
	w.says(2, "white space", "trust", w.log.url+"/\nquorum none", "--successor", "--key", older.String())
	w.says(0, "older.example", "trust", w.log.url, "--key", older.String())
}
