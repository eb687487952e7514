//go:build linux

// Package compose brings up the compose files in Docker, and uses them from the host.
package compose

import (
	"bytes"
	"crypto/rand"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

var must = logtest.Must

// engine is what one test has made in Docker. All of it bears the test's name.
type engine struct {
	name    string
	compose []string
	env     []string
}

func newEngine(t *testing.T) *engine {
	if exec.Command(testenv.Program(t, "docker"), "info").Run() != nil {
		testenv.Missing(t, "no Docker engine answers")
	}
	e := &engine{name: "seedlogtest" + strings.ToLower(rand.Text()[:8]), compose: []string{"docker", "compose"}}
	if exec.Command("docker", "compose", "version").Run() != nil {
		e.compose = []string{testenv.Program(t, "docker-compose")}
	}
	t.Cleanup(func() { // what is built on a stand-in inherits its label
		if out, err := exec.Command("docker", "image", "prune", "--all", "--force", "--filter", "label="+e.name).CombinedOutput(); err != nil {
			t.Errorf("removing the test's images: %v\n%s", err, out)
		}
	})
	return e
}

// standIn imports an image, and names it in the variable that the compose files read.
func (e *engine) standIn(t *testing.T, variable string, fill func(*image), changes ...string) {
	tag := e.name + "-" + strings.ToLower(variable)
	importImage(t, tag, fill, append(changes, "LABEL "+e.name+"=1")...)
	e.env = append(e.env, variable+"="+tag)
}

// stack is one compose file at work, and a user on the host.
type stack struct {
	*engine
	t                    *testing.T
	project, file, dir   string
	log, monitor, casino string // URLs
	variables            []string
	browser              http.Client
}

func (e *engine) newStack(t *testing.T, project, file string) *stack {
	s := &stack{engine: e, t: t, project: e.name + project, file: file, dir: t.TempDir(), browser: http.Client{Timeout: time.Minute}}
	s.browser.Jar, _ = cookiejar.New(nil) // it never fails
	for variable, url := range map[string]*string{"LOG_PORT": &s.log, "MONITOR_PORT": &s.monitor, "CASINO_PORT": &s.casino} {
		address := testenv.FreeAddress(t)
		_, port, _ := net.SplitHostPort(address)
		*url, s.variables = "http://"+address, append(s.variables, variable+"="+port)
	}
	s.variables = append(s.variables, "BIND=", "PUBLIC_URL=", "COMPOSE_HTTP_TIMEOUT=300",
		"SEEDLOG_HOME="+s.dir, "SEEDLOG_OPERATOR=host.example", "SEEDLOG_KEY=host.key")
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(s.compose("logs", "--no-color", "--tail=40"))
		}
		s.compose("down", "--volumes", "--timeout=1")
	})
	return s
}

// run demands an exit status, and returns the standard output.
func (s *stack) run(status int, dir string, command ...string) string {
	s.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(append(os.Environ(), s.env...), s.variables...), &stderr
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != status {
		s.t.Fatalf("%s: %v, want status %d\n%s%s", command, err, status, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (s *stack) compose(args ...string) string {
	s.t.Helper()
	defer func(start time.Time) { s.t.Logf("compose %s took %.0f s", args[0], time.Since(start).Seconds()) }(time.Now())
	return s.run(0, testenv.Root(s.t), slices.Concat(s.engine.compose, []string{"--project-name", s.project, "--file", s.file}, args)...)
}

func (s *stack) logcli(status int, args ...string) string {
	s.t.Helper()
	return s.run(status, s.dir, append([]string{testenv.Build(s.t, "./cmd/logcli")}, args...)...)
}

// visit returns the text at a URL, which it posts to if there is a form, and whether all went well.
func (s *stack) visit(address string, form url.Values) (text string, ok bool) {
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequest(method, address, strings.NewReader(form.Encode()))
	must(s.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := s.browser.Do(request)
	if err != nil {
		return err.Error(), false
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err == nil && response.StatusCode == http.StatusOK
}

// await returns the text at a URL once it holds a word.
func (s *stack) await(address, word string) string {
	s.t.Helper()
	var text string
	shows := func() (ok bool) {
		text, ok = s.visit(address, nil)
		return ok && strings.Contains(text, word)
	}
	if !testenv.Poll(shows) {
		s.t.Fatalf("%s never showed %q:\n%.2000s", address, word, text)
	}
	return text
}

func (s *stack) awaitHealthy(service string) {
	s.t.Helper()
	container := s.compose("ps", "-q", service)
	testenv.Eventually(s.t, service+" is healthy", func() bool {
		return s.run(0, s.dir, "docker", "inspect", "--format={{.State.Health.Status}}", container) == "healthy"
	})
}

func (s *stack) up() {
	s.t.Helper()
	s.compose("up", "--detach")
	s.await(s.log+"/checkpoint", "— witness.example ")
	s.await(s.monitor+"/healthz", "")
	s.await(s.casino+"/healthz", "")
}
