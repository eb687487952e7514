package operator

import (
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestAKilledAgentsReceiptsMendALostDisk(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	agent, l := w.serve("logcli", "agent", "--outbox", "outbox.db"), &line{tag: "tag", numbered: true}
	w.run(0, "logd", "backup", "backup", "--with-keys")
	for range 5 {
		route, body := l.next()
		must(t, post(agent.url+route, body))
	}
	agent.stop(syscall.SIGKILL)
	w.log.stop(syscall.SIGKILL)
	must(t, os.RemoveAll(w.path("data")))

	w.says(0, `"receipts":6,`, "agent", "receipts", "receipts", "--outbox", "outbox.db", "--json") // one is for the rules
	w.run(0, "logd", "restore", "--backup", "backup", "--receipts", "receipts")
	w.run(0, "logd", "freeze", "--undo")
	w.log.start()
	agent.start()
	route, body := l.next()
	must(t, post(agent.url+route, body))
	for _, hash := range l.hashes {
		w.run(0, "logcli", "proof", hash.String())
	}
	status, archive, err := request(agent.url+"/v1/receipts", "")
	if status != http.StatusOK || strings.Count(string(archive), ".tlog-proof") != 7 {
		t.Errorf("the agent hands over %d bytes with status %d (%v)", len(archive), status, err)
	}
}
