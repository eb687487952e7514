// Package serve tests a running logd: its limits, probes, TLS and shutdown, and nginx in front.
package serve

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/platform/keys"
)

var must = logtest.Must

// logd is a running process, which a test reaches at url.
type logd struct {
	t            *testing.T
	dir, address string
	url          string
	process      *os.Process
	wait         func() error
	client       *client.Client
}

func start(t *testing.T, flags ...string) *logd {
	t.Helper()
	l := &logd{t: t, dir: t.TempDir(), address: testenv.FreeAddress(t)}
	l.url = "http://" + l.address
	if i := slices.Index(flags, "--url"); i >= 0 {
		l.run("init", "--url", flags[i+1])
	}
	output, err := os.Create(filepath.Join(l.dir, "output"))
	must(t, err)
	defer output.Close()
	cmd := l.command(append([]string{"serve", "--json", "--listen", l.address}, flags...)...)
	cmd.Stderr = output
	must(t, cmd.Start())
	l.process, l.wait = cmd.Process, sync.OnceValue(cmd.Wait)
	t.Cleanup(func() {
		_ = l.process.Kill() // it may have ended
		_ = l.wait()
	})
	testenv.Eventually(t, "logd serves", func() bool {
		if strings.Contains(l.output(), `"msg":"stopped"`) {
			t.Fatal(l.output())
		}
		return strings.Contains(l.output(), `"msg":"serving"`)
	})
	l.client = l.clientAt(l.url)
	return l
}

func (l *logd) command(args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Build(l.t, "./cmd/logd"), args...)
	cmd.Env = []string{"SEEDLOG_DATA=" + l.dir, "GORACE=" + os.Getenv("GORACE")}
	return cmd
}

func (l *logd) run(args ...string) {
	l.t.Helper()
	if out, err := l.command(args...).CombinedOutput(); err != nil {
		l.t.Fatalf("logd %s: %v\n%s", args, err, out)
	}
}

func (l *logd) read(file string) string {
	text, err := os.ReadFile(filepath.Join(l.dir, file))
	must(l.t, err)
	return string(text)
}

func (l *logd) output() string { return l.read("output") }

func (l *logd) clientAt(url string) *client.Client {
	c, err := client.New([]byte(l.read("policy")), client.Options{URL: url})
	must(l.t, err)
	return c
}

type answer struct {
	status int // 0 if there was none
	header http.Header
	body   string
}

var plain = &http.Client{Transport: &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64}, Timeout: time.Minute}

// fetch makes a request, with a body as a POST. Headers come as name and value in turn.
func fetch(url string, body []byte, headers ...string) answer {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, _ := http.NewRequest(method, url, bytes.NewReader(body)) // the tests' URLs are valid
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := plain.Do(request)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return answer{body: err.Error()}
	}
	return answer{response.StatusCode, response.Header, string(text)}
}

func (a answer) want(t *testing.T, status int) answer {
	t.Helper()
	if a.status != status {
		t.Fatalf("status %d, want %d: %.300s", a.status, status, a.body)
	}
	if (status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable) && a.header.Get("Retry-After") == "" {
		t.Fatalf("status %d came with no Retry-After", status)
	}
	return a
}

// metric returns the value of a series at a URL, or 0 if it has none yet.
func metric(t *testing.T, url, series string) float64 {
	t.Helper()
	text := fetch(url+"/metrics", nil).want(t, http.StatusOK).body
	found := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (\S+)$`).FindStringSubmatch(text)
	if found == nil {
		return 0
	}
	value, err := strconv.ParseFloat(found[1], 64)
	must(t, err)
	return value
}

// casino is an operator with published rules.
type casino struct {
	*keys.Signer
	log   *logd
	rules api.Hash
}

func (l *logd) admit(name string) *casino {
	l.t.Helper()
	path := filepath.Join(l.t.TempDir(), "key")
	_, err := keys.Generate(path, name, false)
	must(l.t, err)
	signer, err := keys.Load(l.t.Context(), path, name)
	must(l.t, err)
	l.run("operator", "add", signer.Key.String())
	c := &casino{signer, l, rules(l.t, "d6", "").Rules}
	_, err = l.client.Send(l.t.Context(), signer, rules(l.t, "d6", ""))
	must(l.t, err)
	return c
}

// rules returns built-in rules, which a remark makes into another document.
func rules(t *testing.T, name, remark string) api.Statement {
	builtin, _ := derive.Builtin(name)
	if remark == "" {
		return api.Rules(builtin.Document())
	}
	var fields map[string]any
	must(t, json.Unmarshal(builtin.Document(), &fields))
	fields["remark"] = remark
	text, err := json.Marshal(fields)
	must(t, err)
	document, err := derive.Canonical(text)
	must(t, err)
	return api.Rules(document)
}

func (c *casino) sign(statements ...api.Statement) []byte {
	note, err := api.Sign(c, c.log.client.Origin(), statements...)
	must(c.log.t, err)
	return note
}

// commits returns statements that depend on no others: each opens its own channel.
func (c *casino) commits(count int) (statements []api.Statement) {
	for range count {
		_, hash := logtest.NewSeed()
		statements = append(statements, api.Commit(hash, hash, 0, c.rules, time.Time{}))
	}
	return statements
}

func (c *casino) post(note []byte) answer {
	return fetch(c.log.url+"/v1/entries", note)
}

// forged returns a note whose signature no longer fits its text.
func forged(note []byte) []byte {
	altered := bytes.Clone(note)
	digit := bytes.Index(altered, []byte("commit ")) + len("commit ")
	altered[digit] = '0'
	if note[digit] == '0' {
		altered[digit] = '1'
	}
	return altered
}

func address(i int) string { return fmt.Sprintf("198.51.100.%d", i) }
