package operator

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/log/witness/witnesstest"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// answers demands a status of the agent.
func (s *server) answers(want int, route, body string) []byte {
	s.Helper()
	status, answer, err := request(s.url+route, body)
	if err != nil || status != want {
		s.Fatalf("%s: status %d, want %d: %.500s (%v)", route, status, want, answer, err)
	}
	return answer
}

// logs makes a call until it has a receipt.
func (s *server) logs(route, body string) { must(s, post(s.url+route, body)) }

// strayReveals returns a body for /v1/calls that reveals seeds which were never committed.
func strayReveals(count int) string {
	calls := make([]string, count)
	for i := range calls {
		seed, hash := logtest.NewSeed()
		calls[i] = fmt.Sprintf(`{"reveal":{"hash":"%s","seed":"%s"}}`, hash, seed)
	}
	return "[" + strings.Join(calls, ",") + "]"
}

func TestPendingCallsAreExportedRetriedAndDropped(t *testing.T) {
	t.Parallel()
	const strays = 1200 // more than a status lists
	w := newWorld(t)
	agent := w.serve("logcli", "agent", "--outbox", "o.db")
	l := &line{tag: "player", numbered: true}
	agent.logs(l.next())
	w.log.stop(syscall.SIGTERM)
	_, usurper := logtest.NewSeed()
	agent.answers(http.StatusAccepted, "/v1/commit", fmt.Sprintf(`{"hash":"%s","rules":"classic","tag":"player","seq":0}`, usurper))
	route, behind := l.next()
	agent.answers(http.StatusAccepted, route, behind)
	for range 2 {
		agent.answers(http.StatusOK, "/v1/calls", strayReveals(strays/2))
	}
	w.log.start()
	testenv.Eventually(t, "all are tried", func() bool { s := agent.status(); return s.ParkedCount == 1 && s.RetryingCount == strays })

	running := func(args ...string) []string {
		return slices.Concat([]string{"agent"}, args, []string{"--agent", agent.url})
	}
	w.says(0, "sequence_taken", running("pending", "--state", "parked")...)
	exported := strings.Split(w.run(0, "logcli", running("pending", "--json")...), "\n")
	var parked client.PendingCall
	must(t, json.Unmarshal([]byte(exported[0]), &parked))
	if len(exported) != strays+2 || parked.Hash != usurper || strings.Contains(exported[1], "player") {
		t.Fatalf("%d calls are exported, from %s", len(exported), exported[:2])
	}
	w.says(0, "1,202 pending calls", "agent", "pending", "--outbox", "o.db")
	w.says(2, "say which calls", running("drop")...)
	w.says(2, "is empty", running("drop", "--call", "reveal", "--hash", "")...)
	w.says(2, "--agent", "agent", "drop", "--all", "--outbox", "o.db")
	w.says(0, "trying 1 call again", running("retry", "--state", "parked")...)
	testenv.Eventually(t, "it is parked again", func() bool { return agent.status().ParkedCount == 1 })
	w.says(0, "dropped 1 call", running("drop", fmt.Sprint(parked.ID))...)
	agent.logs(route, behind)

	agent.stop(syscall.SIGTERM)
	w.says(3, "cannot reach the agent", running("pending")...)
	w.says(0, "dropped 1,200 calls", "agent", "drop", "--call", "reveal", "--outbox", "o.db")
	agent.start()
	if pending := agent.status().Pending; pending != 0 {
		t.Errorf("%d calls have come back", pending)
	}
}

// The agent gets a small file system of its own, in a namespace that needs no privilege.
func TestAnAgentOnAFullDisk(t *testing.T) {
	t.Parallel()
	if err := exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "small", t.TempDir()).Run(); err != nil {
		t.Skipf("this system lets no user mount a file system: %v", err)
	}
	w := newWorld(t)
	const mountAndRun = `mkdir disk && mount -t tmpfs -o size=1m small disk && exec "$0" "$@"`
	agent := w.serve("unshare", "-rm", "sh", "-c", mountAndRun, testenv.Build(t, "./cmd/logcli"), "agent", "--outbox", "disk/o.db")
	l := &line{tag: "player", numbered: true}
	agent.logs(l.next())
	filler := fmt.Sprintf("/proc/%d/cwd/disk/filler", agent.process.Process.Pid)
	if err := os.WriteFile(filler, make([]byte, 1<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk gives %v", err)
	}
	for range 40 {
		route, body := l.next()
		agent.answers(http.StatusOK, route, body)
	}
	if metrics := agent.answers(http.StatusOK, "/metrics", ""); !strings.Contains(string(metrics), "seedlog_agent_disk_failing 1") {
		t.Error("the metrics do not show the disk")
	}

	// With the log down too, nothing may be promised.
	w.log.stop(syscall.SIGTERM)
	route, body := l.next()
	agent.answers(http.StatusServiceUnavailable, route, body)
	testenv.Eventually(t, "the call is not counted as pending", func() bool { return agent.status().Pending == 0 })
	must(t, os.Remove(filler))
	testenv.Eventually(t, "it is stored once there is room", func() bool {
		status, _, _ := request(agent.url+route, body)
		return status == http.StatusAccepted
	})
	w.log.start()
	testenv.Eventually(t, "it is sent", func() bool { return agent.status().Pending == 0 })
	w.run(0, "logcli", "proof", l.hashes[len(l.hashes)-1].String())
}

func TestReceiptsPassCheckOnceWitnessesHaveSigned(t *testing.T) {
	t.Parallel()
	witness := witnesstest.Listen(t, "witness.example")
	w := newWorld(t, witness.Flag(), "--witness-interval", "100ms")
	agent := w.serve("logcli", "agent")
	check := func(answer []byte) (index uint64, status int) {
		var logged struct{ Receipt *api.Receipt }
		must(t, json.Unmarshal(answer, &logged))
		must(t, os.WriteFile(w.path("receipt"), logged.Receipt.Marshal(), 0o600))
		status, _, _ = w.try("logcli", "check", "receipt")
		return logged.Receipt.Index, status
	}
	witness.Behave(witnesstest.Away)
	route, body := (&line{tag: "player", numbered: true}).next()
	agent.logs(route, body)
	index, status := check(agent.answers(http.StatusOK, route, body))
	if status != 3 {
		t.Errorf("a receipt that no witness has seen has status %d", status)
	}
	byIndex := fmt.Sprint("/v1/receipts/", index)
	agent.answers(http.StatusServiceUnavailable, byIndex, "")

	witness.Behave(witnesstest.Manner{})
	testenv.Eventually(t, "the witness signs", func() bool {
		status, _, _ := request(agent.url+byIndex, "")
		return status == http.StatusOK
	})
	for route, body := range map[string]string{byIndex: "", route: body} {
		if again, status := check(agent.answers(http.StatusOK, route, body)); again != index || status != 0 {
			t.Errorf("%s gives a receipt for entry %d, with status %d", route, again, status)
		}
	}
}
