package alert_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/monitor/alert"
	"github.com/seedlog/seedlog/internal/verify/online"
)

var hostile = alert.Alert{Count: 2, Link: "https://monitor.example/" + strings.Repeat("a", 370), Event: monitor.Event{
	Type: monitor.Opened, ID: "x", Evidence: "/private/path", Note: "```<!here>",
	Summary: "<!channel> @everyone ``` [a](b) $(touch x) &\n" + strings.Repeat("é", 3000),
}}

// storeWithNotices returns a store that holds the admissions of the registrar, a and b.
func storeWithNotices(t *testing.T) *monitor.Store {
	log := logtest.Start(t)
	log.Admit("a")
	log.Admit("b")
	m, err := monitor.Open(t.Context(), monitor.Config{Policy: log.Policy, Transport: online.HTTP(nil), State: t.TempDir()})
	logtest.Must(t, err)
	t.Cleanup(func() { m.Close() })
	logtest.Must(t, m.Sync(t.Context()))
	return m.Store
}

type body struct {
	Text, Content   string
	Mrkdwn          *bool
	AllowedMentions map[string][]string `json:"allowed_mentions"`
	Event           monitor.Event
}

// receiver is a webhook that refuses as many requests as it is told to.
func receiver(t *testing.T, refusals int) (alert.Sink, chan body) {
	taken, refused := make(chan body, 10), make(chan bool, refusals)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case refused <- true:
			w.WriteHeader(http.StatusBadGateway)
		default:
			var b body
			if err := json.NewDecoder(r.Body).Decode(&b); err != nil {
				t.Error(err)
			}
			taken <- b
		}
	}))
	t.Cleanup(server.Close)
	sink, err := alert.Webhook(server.URL + "/secret")
	logtest.Must(t, err)
	return sink, taken
}

func TestAlertsSurviveADeadSinkAndComeInOrder(t *testing.T) {
	store := storeWithNotices(t)
	ctx, giveUp := context.WithCancel(t.Context())
	dead := alert.Sink{Name: "webhook", Send: func(context.Context, alert.Alert) error { return errors.New("down") }}
	courier := alert.New(alert.Config{Store: store, Sinks: []alert.Sink{dead}, Warn: func(error) { giveUp() }})
	courier.Start()
	if err := courier.Finish(ctx); err == nil {
		t.Fatal("a dead sink is not reported")
	}
	if backlog, err := courier.Backlog(t.Context()); err != nil || backlog["webhook"] != 3 {
		t.Fatalf("the backlog is %v, %v", backlog, err)
	}

	sink, taken := receiver(t, 1)
	deliver := func(operators ...string) (names []string) {
		courier := alert.New(alert.Config{Store: store, Sinks: []alert.Sink{sink}, Operators: operators, Warn: func(error) {}})
		courier.Start()
		logtest.Must(t, courier.Finish(t.Context()))
		for len(taken) > 0 {
			names = append(names, (<-taken).Event.Operator)
		}
		return names
	}
	for _, run := range []struct{ operators, want []string }{
		{[]string{"a"}, []string{"a"}}, {[]string{"a"}, nil}, {nil, []string{"registrar", "a", "b"}}, {nil, nil},
	} {
		if got := deliver(run.operators...); !slices.Equal(got, run.want) {
			t.Errorf("for %v the webhook got %v, want %v", run.operators, got, run.want)
		}
	}
}

func TestWebhookTextStaysText(t *testing.T) {
	sink, taken := receiver(t, 0)
	logtest.Must(t, sink.Send(t.Context(), hostile))
	b := <-taken
	if strings.ContainsAny(b.Text, "<>") || !strings.Contains(b.Text, "&lt;!channel&gt;") || b.Mrkdwn == nil || *b.Mrkdwn {
		t.Errorf("Slack would read markup in %.200q", b.Text)
	}
	if parse, set := b.AllowedMentions["parse"]; !set || parse == nil || len(parse) > 0 || strings.Count(b.Content, "`") != 6 || utf8.RuneCountInString(b.Content) > 2000 {
		t.Errorf("Discord would refuse, or read markup in, %.200q with the mentions %v", b.Content, b.AllowedMentions)
	}
	if b.Event.Summary != hostile.Summary || b.Event.Evidence != "" {
		t.Errorf("a program gets %.200v", b.Event)
	}
}

func TestWebhookErrorsKeepTheURLSecret(t *testing.T) {
	server := httptest.NewServer(http.RedirectHandler("/secret/moved", http.StatusFound))
	sink, err := alert.Webhook(server.URL + "/secret")
	logtest.Must(t, err)
	redirected := sink.Send(t.Context(), hostile)
	server.Close()
	_, malformed := alert.Webhook("http://[secret")
	for _, err := range []error{redirected, sink.Send(t.Context(), hostile), malformed} {
		if err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("the error is %v", err)
		}
	}
}

func TestHookGetsTheEventOnItsInputOnly(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the hook is a shell script")
	}
	t.Setenv(alert.WebhookVariable, "https://hooks.example/secret")
	script := filepath.Join(t.TempDir(), "my hook")
	logtest.Must(t, os.WriteFile(script, []byte("#!/bin/sh\n[ $# = 0 ] && [ -z \"$SEEDLOG_WEBHOOK\" ] && cat\n"), 0o700))
	var output strings.Builder
	sink, err := alert.Hook(script, &output)
	logtest.Must(t, err)
	logtest.Must(t, sink.Send(t.Context(), hostile))
	var got monitor.Event
	if err := json.Unmarshal([]byte(output.String()), &got); err != nil || got != hostile.Event {
		t.Errorf("the hook got %.200v, %v", got, err)
	}

	failing, err := alert.Hook("false", io.Discard)
	logtest.Must(t, err)
	if alert.Test(t.Context(), "log.example", "", time.Now(), []alert.Sink{failing}) == nil {
		t.Error("a hook that fails counts as delivered")
	}
}
