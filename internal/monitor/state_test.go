package monitor_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func demandRefusal(t *testing.T, config monitor.Config, want string) {
	t.Helper()
	m, err := monitor.Open(t.Context(), config)
	if err == nil {
		m.Close()
	}
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

func TestStateAndMirrorServeOneMonitorAndOneLog(t *testing.T) {
	w := newFakeLog(t).watch(func(c *monitor.Config) { c.Mirror = t.TempDir() })
	w.expect()
	config := w.config
	demandRefusal(t, config, "another monitor is running")
	config.State = t.TempDir()
	demandRefusal(t, config, "another monitor is writing the mirror")

	logtest.Must(t, w.Close())
	config.Policy = newFakeLog(t).policy
	demandRefusal(t, config, "not a mirror of this log")
	config.State = w.config.State
	demandRefusal(t, config, "made for another log")
}

func TestAStopAtAnyRequestSkipsAndRepeatsNothing(t *testing.T) {
	log := newFakeLog(t)
	casino := log.admit("casino")
	for _, tag := range []string{"a", "b", "c"} {
		casino.send(casino.commit(tag, 0).wrongReveal())
		casino.pad(200)
	}
	for stopAt := range 12 {
		ctx, stop := context.WithCancel(t.Context())
		requests := make(chan bool, stopAt)
		w := log.watch(func(c *monitor.Config) {
			c.Transport = func(asked context.Context, url string, body []byte) (remote.Answer, error) {
				select {
				case requests <- true:
				default:
					stop()
				}
				answer, _ := log.transport(asked, url, body)
				return answer, asked.Err()
			}
		})
		if err := w.Sync(ctx); !errors.Is(err, trust.ErrUnreachable) {
			t.Fatalf("a stop at request %d gives %v", stopAt, err)
		}
		w.restart()
		w.expect("mismatch", "mismatch", "mismatch")
		stop()
	}
}

func TestAMirrorOutlivesTheLog(t *testing.T) {
	log, dir := newFakeLog(t), t.TempDir()
	log.requireWitness()
	casino, w := log.admit("casino"), log.watch()
	casino.pad(300)
	w.expect()
	w.restart(func(c *monitor.Config) { c.Mirror = dir })
	w.expect()
	log.cosigned = len(log.leaves)
	casino.pad(300)
	casino.send(casino.commit("table", 0).wrongReveal())
	want := w.expect("mismatch")[0]

	var files []string
	logtest.Must(t, fs.WalkDir(os.DirFS(dir), "tile", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, _ := os.ReadFile(filepath.Join(dir, path))
			equal(t, "the likeness of "+path, string(content) == string(log.file(path)), true)
			files = append(files, strings.TrimPrefix(path, "tile/"))
		}
		return err
	}))
	equal(t, "the tiles", strings.Join(files, " "), "0/000 0/001 0/002.p/93 1/000.p/1 1/000.p/2 entries/000 entries/001 entries/002.p/93")

	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	reader := open(t, monitor.Config{Policy: log.policy, URL: server.URL, Transport: online.HTTP(nil)})
	equal(t, "the finding's id", reader.expect("mismatch")[0].ID, want.ID)
	equal(t, "the cosigned size", *reader.Status().Cosigned, 303)
}

func TestAMirrorIsNeverOverwrittenByAnotherHistory(t *testing.T) {
	log, dir := newFakeLog(t), t.TempDir()
	withMirror := func(c *monitor.Config) { c.Mirror = dir }
	casino, w := log.admit("casino"), log.watch(withMirror)
	casino.pad(300)
	w.expect()
	logtest.Must(t, w.Close())
	kept := string(log.file("tile/entries/000"))

	log.rewind(3)
	casino.pad(260)
	w = log.watch(withMirror)
	w.expectProblem(trust.ErrStale)
	casino.pad(300)
	w.expectProblem(trust.ErrFork, "fork")
	content, err := os.ReadFile(filepath.Join(dir, "tile/entries/000"))
	logtest.Must(t, err)
	equal(t, "the likeness of the first bundle", string(content) == kept, true)
}

func TestHolesInAMirrorAreReportedAndMended(t *testing.T) {
	log, dir := newFakeLog(t), t.TempDir()
	casino, w := log.admit("casino"), log.watch(func(c *monitor.Config) { c.Mirror = dir })
	casino.pad(600)
	w.expect()
	damage := map[string][]byte{"tile/entries/000": nil, "tile/entries/001": log.file("tile/entries/000"), "tile/0/001": {1}, "checkpoint": nil}
	for path, content := range damage {
		logtest.Must(t, os.Remove(filepath.Join(dir, path)))
		if content != nil {
			logtest.Must(t, os.WriteFile(filepath.Join(dir, path), content, 0o644))
		}
	}
	log.wait(time.Hour)
	log.tamper = func(path string, body []byte) []byte {
		if path == "tile/entries/001" {
			return nil
		}
		return body
	}
	w.expectProblem(trust.ErrUnreachable)
	equal(t, "the notices", fmt.Sprint(w.noticeKinds()), "[mirror-damaged]")
	equal(t, "that the notice counts the tiles", strings.Contains(w.notices[0].Summary, "3 files"), true)

	log.tamper = nil
	w.expect()
	for path := range damage {
		content, err := os.ReadFile(filepath.Join(dir, path))
		logtest.Must(t, err)
		equal(t, "the likeness of "+path, string(content) == string(log.file(path)), true)
	}
	w.restart()
	w.expect()
	equal(t, "the notices about a sound mirror", len(w.notices), 0)
}
