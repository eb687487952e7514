package operator

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

func (w *world) write(name, text string) { must(w, os.WriteFile(w.path(name), []byte(text), 0o600)) }

// Each script prints the command that checks its work.
func TestNodeScripts(t *testing.T) {
	t.Parallel()
	node, scripts := testenv.Program(t, "node"), filepath.Join(testenv.Root(t), "examples", "node")
	w := newWorld(t)
	w.write("classic.json", w.run(0, "logcli", "rules", "show", "classic", "--json"))
	direct := []string{filepath.Join(scripts, "direct.mjs"), "data/policy", casinoName, "casino.key", "classic.json"}

	w.env = slices.DeleteFunc(w.env, func(v string) bool { return strings.HasPrefix(v, "SEEDLOG_AGENT_TOKEN=") })
	agent := w.serve("logcli", "agent", "--outbox", "outbox.db")
	generated, err := os.ReadFile(w.path("outbox.db.token"))
	must(t, err)
	w.env = append(w.env, "SEEDLOG_AGENT_TOKEN="+strings.TrimSpace(string(generated)))

	for _, script := range [][]string{direct, {filepath.Join(scripts, "agent.mjs"), agent.url}} {
		verify := strings.Fields(w.run(0, node, script...) + " --json")[1:]
		for _, id := range []string{"channel", "rules", "client-seed"} {
			w.says(0, check(id, "proven"), verify...)
		}
	}

	w.write("wrong-policy", "log "+w.run(0, "logcli", "keygen", "other", "--out", "other.key")+" "+w.log.url+"\n")
	wrongKey, _ := os.ReadFile(w.path("wrong-policy"))
	w.write("wrong-policy", strings.Replace(string(wrongKey), "other", w.client().Origin(), 1))
	direct[1] = "wrong-policy"
	if status, _, stderr := w.try(node, direct...); status == 0 || !strings.Contains(stderr, "the checkpoint is not the log's") {
		t.Errorf("under another key the script gives status %d: %s", status, stderr)
	}
}

func TestThePythonScript(t *testing.T) {
	t.Parallel()
	python, script := testenv.Program(t, "python3"), filepath.Join(testenv.Root(t), "examples", "python", "agent.py")
	w := newWorld(t)
	agent := w.serve("logcli", "agent", "--outbox", "outbox.db")
	verify := strings.Fields(w.run(0, python, script, agent.url) + " --json")[1:]
	for _, id := range []string{"channel", "rules", "client-seed"} {
		w.says(0, check(id, "proven"), verify...)
	}
	if status, _, stderr := w.try(python, script, agent.url, "crash"); status != 1 || !strings.Contains(stderr, "32 lower-case hex digits") {
		t.Errorf("with a game's name as the tag, the script gives status %d: %s", status, stderr)
	}
}

func TestWhatTheClientLinks(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t)
	list := func(args ...string) string {
		return w.run(0, "go", append([]string{"list", "-C", testenv.Root(t)}, args...)...)
	}
	if heavy := regexp.MustCompile(`(?m)^database/sql$|sqlite|sigstore`).FindString(list("-deps", "./api/client")); heavy != "" {
		t.Errorf("api/client links %s", heavy)
	}
	if imports := list("-f", "{{.Imports}}", "./examples/casino"); strings.Contains(imports, "/internal/") || !strings.Contains(imports, "client/outbox") {
		t.Errorf("another module could not build the casino, which imports %s", imports)
	}
}

// The Go examples play casino and player against clienttest.
func TestTheGoExamplesRunInAnotherModule(t *testing.T) {
	t.Parallel()
	out := testenv.Bash(t, t.TempDir(), fmt.Sprintf(`export CGO_ENABLED=0; cp %q/go.sum .
		mkdir outbox; cp %[1]q/api/client/example_test.go .; cp %[1]q/api/client/outbox/example_test.go outbox
		go mod init casino.example/check
		go mod edit -require github.com/seedlog/seedlog@v0.0.0 -replace github.com/seedlog/seedlog=%[1]q
		go test -mod=mod -trimpath -vet=off -v ./...`, testenv.Root(t)))
	if strings.Count(out, "--- PASS: Example") < 4 {
		t.Errorf("the examples give:\n%s", out)
	}
}

func TestDemo(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "curl")
	w, bin := emptyWorld(t), t.TempDir()
	for _, program := range []string{"logd", "logcli"} {
		must(t, os.Symlink(testenv.Build(t, "./cmd/"+program), filepath.Join(bin, program)))
	}
	demo := w.command(filepath.Join(testenv.Root(t), "scripts", "demo.sh"))
	demo.Env, demo.Stderr = slices.Concat(w.env, []string{"PORT=0", "BIN=" + bin}), t.Output()
	output, err := demo.StdoutPipe()
	must(t, err)
	must(t, demo.Start())
	t.Cleanup(func() {
		must(t, demo.Process.Signal(syscall.SIGTERM))
		must(t, demo.Wait())
	})
	var printed string
	for lines := bufio.NewScanner(output); !strings.Contains(printed, "Ctrl-C") && lines.Scan(); {
		printed += lines.Text() + "\n"
	}

	links := regexp.MustCompile(`http://\S+`).FindAllString(printed, -1)
	commands := regexp.MustCompile(`(?m)^  (export|logcli) .*`).FindAllString(printed, -1)
	if len(links) != 9 || len(commands) != 7 {
		t.Fatalf("the demo printed:\n%s", printed)
	}
	for _, link := range links {
		if status, _, err := request(link, ""); status != http.StatusOK {
			t.Errorf("%s: status %d (%v)", link, status, err)
		}
	}
	for i, want := range []string{"Verdict: proven", "Verdict: failed", "Verdict: matches", "MISMATCH", "mismatch, cheating.example", "Verdict: matches"} {
		testenv.Eventually(w, commands[i+1]+" says "+want, func() bool {
			_, stdout, _ := w.try("bash", "-c", commands[0]+"\n"+commands[i+1])
			return strings.Contains(stdout, want)
		})
	}
}
