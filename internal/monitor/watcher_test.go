package monitor_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/internal/beacon/bls"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/player"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// watcher is a monitor under test.
type watcher struct {
	*monitor.Monitor
	t       testing.TB
	config  monitor.Config
	notices []monitor.Event // of the last round
}

func open(t testing.TB, config monitor.Config, options ...func(*monitor.Config)) *watcher {
	t.Helper()
	config.State, config.Grace, config.WitnessGrace = filepath.Join(t.TempDir(), "state.db"), monitor.DefaultGrace, monitor.DefaultWitnessGrace
	config.Warn = func(err error) { t.Errorf("warning: %v", err) }
	w := &watcher{t: t, config: config}
	w.restart(options...)
	t.Cleanup(func() { w.Close() })
	return w
}

func (l *fakeLog) watch(options ...func(*monitor.Config)) *watcher {
	l.t.Helper()
	return open(l.t, monitor.Config{Policy: l.policy, Transport: l.transport, Now: func() time.Time { return l.now }}, options...)
}

func fromCopy(config *monitor.Config) { config.URL = copyURL }

// restart loads the monitor anew from its state.
func (w *watcher) restart(options ...func(*monitor.Config)) {
	w.t.Helper()
	if w.Monitor != nil {
		logtest.Must(w.t, w.Close())
	}
	for _, option := range options {
		option(&w.config)
	}
	var err error
	w.Monitor, err = monitor.Open(w.t.Context(), w.config)
	logtest.Must(w.t, err)
}

// expect makes a round that must go well, and demands these new events besides notices: a kind for
// a finding, "changed KIND" or "closed KIND". A question mark follows if it is disputed.
func (w *watcher) expect(want ...string) []monitor.Event {
	w.t.Helper()
	return w.expectProblem(nil, want...)
}

func (w *watcher) expectProblem(problem error, want ...string) (events []monitor.Event) {
	w.t.Helper()
	if err := w.Sync(w.t.Context()); !errors.Is(err, problem) {
		w.t.Fatalf("the round ended with %v, want %v", err, problem)
	}
	all, err := w.Store.Undelivered(w.t.Context(), "test", 1<<20)
	logtest.Must(w.t, err)
	var got []string
	w.notices = nil
	for i, event := range all {
		if event.Type == monitor.Notice {
			w.notices = append(w.notices, event)
		} else {
			name := strings.TrimPrefix(string(event.Type)+" "+string(event.Kind), "finding ")
			if event.Disputed {
				name += "?"
			}
			events, got = append(events, event), append(got, name)
			if status := w.check(event); status == verify.StatusFailed {
				w.t.Fatalf("the evidence for %s fails its check", event.ID)
			}
		}
		if i == len(all)-1 {
			logtest.Must(w.t, w.Store.MarkDelivered(w.t.Context(), "test", event))
		}
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("the round gave %q, want %q\n%+v", got, want, events)
	}
	return events
}

func (w *watcher) evidence(event monitor.Event) []byte {
	w.t.Helper()
	file, err := os.ReadFile(event.Evidence)
	logtest.Must(w.t, err)
	return file
}

func (w *watcher) report(file []byte) *verify.Report {
	w.t.Helper()
	report, err := player.CheckFile(&verify.Judge{Beacons: bls.Verifier{}}, w.config.Policy, file)
	logtest.Must(w.t, err)
	return report
}

// check returns the exit status of logcli check.
func (w *watcher) check(event monitor.Event) verify.Status {
	w.t.Helper()
	return w.report(w.evidence(event)).Checks.Grade().Status()
}

func (w *watcher) noticeKinds() (kinds []evidence.Kind) {
	for _, notice := range w.notices {
		kinds = append(kinds, notice.Kind)
	}
	return kinds
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}
