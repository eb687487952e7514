package browser

import (
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// One browser profile meets 1.0's page and then today's, at the same origin.
func TestTheSecretAndPinsOutlastAnUpgrade(t *testing.T) {
	old, b := testenv.FirstRelease(t), openTab(t)
	buildWasm(t)
	dir, address := t.TempDir(), testenv.FreeAddress(t)
	page := "http://" + address + "/verify"
	casino := func(script string) {
		testenv.Bash(t, dir, `PATH="`+old+`:$PATH"; export SEEDLOG_HOME=home SEEDLOG_OPERATOR=casino.example SEEDLOG_KEY=casino.key; `+script)
	}
	serve := func(program string) (stop func()) {
		data := filepath.Join(dir, "data")
		logd := exec.Command(program, "serve", "--data", data, "--listen", address)
		logtest.Must(t, logd.Start())
		stop = sync.OnceFunc(func() { _, _ = logd.Process.Kill(), logd.Wait() })
		t.Cleanup(stop)
		testenv.Eventually(t, "logd is ready", func() bool { return exec.Command(program, "health", "--data", data).Run() == nil })
		return stop
	}

	stop := serve(filepath.Join(old, "logd"))
	casino(`logcli trust data/policy; logd operator add "$(logcli keygen casino.example --out casino.key)"`)
	b.visit(page + "#view=play")
	b.send("tag", "operator", "casino.example")
	b.expect("note", "has just made your secret")
	tag := b.text(".value code")
	casino("logcli commit " + exampleHash + " --rules classic --tag " + tag)
	b.send("pin", "hash", exampleHash)
	b.expect("ok", "Pinned")
	casino("logcli start " + exampleHash + " --tag " + tag + " --client-seed " + b.text(".value code"))
	stop()

	serve(testenv.Build(t, "./cmd/logd"))
	casino("logcli reveal " + exampleHash + " --seed " + exampleSeed + " --bets 3")
	b.visit(page + link("hash", exampleHash, "nonce", "0-2"))
	b.expect("ok", "seed 0 of your channel", "cannot have been tuned", "leaves nothing out")
	b.click(`[href="#view=play"]`)
	b.click(`[data-view=play] summary`)
	b.click(`[data-action=pins]`)
	b.expect("note")
	if pins := b.text(answered); !strings.Contains(pins, exampleHash[:12]) {
		t.Errorf("the pins are:\n%s", pins)
	}
}
