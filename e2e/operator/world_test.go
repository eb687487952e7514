// Package operator tests what a casino runs: the agent, import, key services and the examples.
package operator

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

const (
	casinoName = "casino.example"
	token      = "a-test-token"
)

var must = logtest.Must

// world is a folder in which the built programs run.
type world struct {
	testing.TB
	dir string
	env []string
	log *server
}

func emptyWorld(t testing.TB) *world {
	w := &world{TB: t, dir: t.TempDir()}
	w.env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SEEDLOG_") })
	w.env = append(w.env, "SEEDLOG_HOME="+w.path("home"), "SEEDLOG_OPERATOR="+casinoName, "SEEDLOG_KEY=casino.key", "SEEDLOG_AGENT_TOKEN="+token)
	return w
}

// newWorld has a running log, which is trusted and has admitted the casino.
func newWorld(t testing.TB, logFlags ...string) *world {
	w := emptyWorld(t)
	w.log = w.serve("logd", append([]string{"serve"}, logFlags...)...)
	w.run(0, "logcli", "trust", "data/policy")
	w.run(0, "logd", "operator", "add", w.run(0, "logcli", "keygen", casinoName, "--out", "casino.key"))
	return w
}

func (w *world) path(name string) string { return filepath.Join(w.dir, name) }

func (w *world) command(program string, args ...string) *exec.Cmd {
	packages := map[string]string{"logd": "./cmd/logd", "logcli": "./cmd/logcli", "casino": "./examples/casino", "beacon": "./examples/beacon"}
	if pkg, ours := packages[program]; ours {
		program = testenv.Build(w, pkg)
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = w.dir, w.env
	return cmd
}

func (w *world) try(program string, args ...string) (status int, stdout, stderr string) {
	w.Helper()
	var out, diagnostics bytes.Buffer
	cmd := w.command(program, args...)
	cmd.Stdout, cmd.Stderr = &out, &diagnostics
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		must(w, err)
	}
	return cmd.ProcessState.ExitCode(), strings.TrimSpace(out.String()), diagnostics.String()
}

// run demands an exit status, and returns the standard output.
func (w *world) run(want int, program string, args ...string) string {
	w.Helper()
	status, stdout, stderr := w.try(program, args...)
	if status != want {
		w.Fatalf("%s %v: status %d, want %d\n%.3000s\n%s", program, args, status, want, stdout, stderr)
	}
	return stdout
}

// says runs logcli, and demands a status and a text in its output.
func (w *world) says(want int, text string, args ...string) {
	w.Helper()
	if status, stdout, stderr := w.try("logcli", args...); status != want || !strings.Contains(stdout+stderr, text) {
		w.Fatalf("logcli %v: status %d, want %d and %q\n%.3000s\n%s", args, status, want, text, stdout, stderr)
	}
}

func (w *world) client() *client.Client {
	policy, err := os.ReadFile(w.path("data/policy"))
	must(w, err)
	log, err := client.New(policy, client.Options{})
	must(w, err)
	return log
}

// server is a program that keeps its address when it is started again.
type server struct {
	*world
	url     string
	command []string
	process *exec.Cmd
	ended   chan struct{}
}

func (w *world) serve(program string, args ...string) *server {
	address := testenv.FreeAddress(w)
	s := &server{world: w, url: "http://" + address, command: slices.Concat([]string{program}, args, []string{"--listen", address})}
	w.Cleanup(func() { s.stop(syscall.SIGKILL) })
	s.start()
	return s
}

func (s *server) start() {
	s.Helper()
	var output bytes.Buffer
	// A port that was free may for a moment be the near end of some other connection.
	for range 20 {
		process, ended := s.world.command(s.command[0], s.command[1:]...), make(chan struct{})
		process.Stdout, process.Stderr = &output, &output
		must(s, process.Start())
		s.process, s.ended = process, ended
		go func() {
			_ = process.Wait() // most are killed
			close(ended)
		}()
		var up bool
		testenv.Eventually(s, s.command[0]+" answers or ends", func() bool {
			select {
			case <-ended:
				return true
			default:
				_, _, err := request(s.url+"/healthz", "")
				up = err == nil
				return up
			}
		})
		if up {
			return
		}
		if !strings.Contains(output.String(), "address already in use") {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	s.Fatalf("%v did not start:\n%s", s.command, &output)
}

func (s *server) stop(signal os.Signal) {
	if s.process != nil {
		_ = s.process.Process.Signal(signal) // it may have ended
		<-s.ended
	}
}

var web = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 512, DisableCompression: true, ReadBufferSize: 32 << 10}, Timeout: time.Minute}

// request posts a body that is not empty, with the agent's token.
func request(url, body string) (status int, answer []byte, err error) {
	var buffer bytes.Buffer
	status, err = requestInto(&buffer, url, body)
	return status, buffer.Bytes(), err
}

func requestInto(answer io.Writer, url, body string) (status int, err error) {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	r, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	r.Header.Set("Authorization", "Bearer "+token)
	response, err := web.Do(r)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(answer, response.Body)
	return response.StatusCode, err
}

func (s *server) status() (status client.OutboxStatus) {
	_, answer, err := request(s.url+"/v1/status", "")
	must(s, err)
	must(s, json.Unmarshal(answer, &status))
	return status
}

// line is one player's run of seeds, as calls to the agent.
type line struct {
	tag      string
	numbered bool // the calls give their sequence numbers
	seeds    []string
	hashes   []api.Hash
}

// next returns the commit of a new seed: by itself for the first two, and then in a rotation. It counts
// no bets, since a line goes on without waiting for receipts, and a seed must not be played before its own.
func (l *line) next() (route, body string) {
	seed, hash := logtest.NewSeed()
	n, seq := len(l.seeds), "null"
	l.seeds, l.hashes = append(l.seeds, seed), append(l.hashes, hash)
	if l.numbered {
		seq = fmt.Sprint(n)
	}
	if n < 2 {
		return "/v1/commit", fmt.Sprintf(`{"hash":"%s","rules":"classic","tag":%q,"seq":%s}`, hash, l.tag, seq)
	}
	return "/v1/rotate", fmt.Sprintf(`{"hash":"%s","seed":"%s","bets":0,"tag":%q,"client_seed":"lucky","next":"%s","seq":%s}`, l.hashes[n-2], l.seeds[n-2], l.tag, hash, seq)
}
