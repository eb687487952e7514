package dashboard_test

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/monitor/dashboard"
	"github.com/seedlog/seedlog/internal/verify/evidence"
	"github.com/seedlog/seedlog/internal/verify/online"
)

type site struct {
	t       *testing.T
	log     *logtest.Log
	monitor *monitor.Monitor
	handler http.Handler
}

func newSite(t *testing.T, operators ...string) *site {
	s := &site{t: t, log: logtest.Start(t)}
	var err error
	s.monitor, err = monitor.Open(t.Context(), monitor.Config{Policy: s.log.Policy, Transport: online.HTTP(nil), State: t.TempDir()})
	logtest.Must(t, err)
	t.Cleanup(func() { s.monitor.Close() })
	backlog := func(context.Context) (map[string]int, error) { return map[string]int{"webhook": 7}, nil }
	s.handler = dashboard.New(dashboard.Config{Logs: monitor.Logs{s.monitor}, Operators: operators, Backlog: backlog})
	return s
}

// cheat logs one honest operator, and one with that many mismatches.
func (s *site) cheat(mismatches int) {
	honest, cheat := s.log.Admit("honest.example"), s.log.Admit("cheat.example")
	seed, hash := logtest.NewSeed()
	honest.Send(honest.Commit(hash, "table", 0, honest.Publish("classic")))
	honest.Send(api.Reveal(hash, seed, 1))
	rules := cheat.Publish("classic")
	for i := range mismatches {
		_, hash := logtest.NewSeed()
		cheat.Send(cheat.Commit(hash, fmt.Sprint(i), 0, rules), api.Reveal(hash, seed[1:]+"0", 1))
	}
	logtest.Must(s.t, s.monitor.Sync(s.t.Context()))
}

func (s *site) get(path string, status int, wanted ...string) string {
	s.t.Helper()
	response := httptest.NewRecorder()
	s.handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
	if response.Code != status || !strings.HasPrefix(response.Header().Get("Content-Security-Policy"), "default-src 'none'") {
		s.t.Errorf("%s gives status %d and the headers %v", path, response.Code, response.Header())
	}
	for _, text := range wanted {
		if !strings.Contains(response.Body.String(), text) {
			s.t.Errorf("%s lacks %q", path, text)
		}
	}
	return response.Body.String()
}

func TestEveryLinkLeadsSomewhereAndEvidenceVerifies(t *testing.T) {
	s := newSite(t)
	s.cheat(30)
	s.get("/", http.StatusOK, "cheat.example committed to", "100%", "Commitments and reveals")
	links, files := regexp.MustCompile(`(?:href|src)="([^"]*)"`), 0
	seen := map[string]bool{"/": true}
	for queue := []*url.URL{{Path: "/"}}; len(queue) > 0; queue = queue[1:] {
		page := s.get(queue[0].RequestURI(), http.StatusOK)
		if strings.HasPrefix(queue[0].Path, "/evidence/") {
			_, err := evidence.Check(s.log.Policy, []byte(page), nil)
			logtest.Must(t, err)
			files++
		}
		for _, link := range links.FindAllStringSubmatch(page, -1) {
			target, err := queue[0].Parse(html.UnescapeString(link[1]))
			if err != nil || target.Host != "" {
				t.Fatalf("%s links to %s", queue[0], link[1])
			}
			if !seen[target.RequestURI()] {
				seen[target.RequestURI()], queue = true, append(queue, target)
			}
		}
	}
	if files != 30 {
		t.Errorf("the pages lead to %d evidence files", files)
	}
	for _, path := range []string{"/operators/nobody", "/findings/none", "/evidence/..%2fmonitor.db", "/feed.atom?operator=%3Cb%3E", "/a/b/c"} {
		s.get(path, http.StatusNotFound, "Not found")
	}
}

func TestACleanRecordIsShownOnlyWhenTheLogWasRead(t *testing.T) {
	const clean = "No open findings"
	s := newSite(t)
	if strings.Contains(s.get("/", http.StatusOK, "Catching up"), clean) {
		t.Error("a clean record is shown before the first round")
	}
	s.cheat(0)
	s.get("/", http.StatusOK, clean)
	s.get("/metrics", http.StatusOK, "seedlog_monitor_log_up 1", "seedlog_monitor_lag_entries 0", `seedlog_monitor_undelivered_alerts{sink="webhook"} 7`)
	s.log.Stop()
	if s.monitor.Sync(t.Context()) == nil || strings.Contains(s.get("/", http.StatusOK, "cannot be read"), clean) {
		t.Error("a clean record is shown while the log is down")
	}
	s.get("/metrics", http.StatusOK, "seedlog_monitor_log_up 0")
	s.get("/healthz", http.StatusOK)
}

func TestFeedAndMetricsNameTheFindings(t *testing.T) {
	s := newSite(t)
	s.cheat(2)
	s.get("/metrics", http.StatusOK, `seedlog_monitor_open_findings{kind="mismatch",operator="cheat.example"} 2`, `seedlog_monitor_reveal_ratio{operator="honest.example"} 1`)
	var feed struct {
		XMLName xml.Name `xml:"http://www.w3.org/2005/Atom feed"`
		Titles  []string `xml:"entry>title"`
	}
	s.get("/feed.atom?operator=cheat.example", http.StatusOK, `rel="self" href="feed.atom?operator=cheat.example"`)
	logtest.Must(t, xml.Unmarshal([]byte(s.get("/feed.atom?operator=cheat.example", http.StatusOK)), &feed))
	if got := strings.Join(feed.Titles, "; "); got != "finding: mismatch, cheat.example; finding: mismatch, cheat.example; notice: key-admitted, cheat.example" {
		t.Errorf("the feed holds %s", got)
	}
}

func TestADisputedFindingIsMarkedEverywhere(t *testing.T) {
	const badge = `<span class="badge open">disputed</span>`
	s := newSite(t)
	cheat := s.log.Admit("cheat.example")
	_, hash := logtest.NewSeed()
	wrong, _ := logtest.NewSeed()
	cheat.Send(cheat.Commit(hash, "table", 0, cheat.Publish("classic")), api.Reveal(hash, wrong, 1))
	logtest.Must(t, s.monitor.Sync(t.Context()))
	if strings.Contains(s.get("/", http.StatusOK, "mismatch"), badge) {
		t.Error("it is marked before the dispute")
	}
	s.log.Register(api.Revoke(cheat.Key, 0))
	logtest.Must(t, s.monitor.Sync(t.Context()))
	findings, err := s.monitor.Store.Findings(t.Context(), nil, false)
	logtest.Must(t, err)
	s.get("/", http.StatusOK, `mismatch</span> `+badge)
	s.get("/findings/"+findings[0].ID, http.StatusOK, badge, "Open, and disputed")
	s.get("/feed.atom", http.StatusOK, "changed: mismatch (disputed), cheat.example")
	s.get("/metrics", http.StatusOK, "seedlog_monitor_disputed_findings 2", `{kind="unrevealed",operator="cheat.example"} 1`) // there is no grace
}

func TestOtherOperatorsAreLeftOut(t *testing.T) {
	s := newSite(t, "honest.example")
	s.cheat(1)
	for _, path := range []string{"/", "/feed.atom", "/metrics"} {
		if strings.Contains(s.get(path, http.StatusOK, "honest.example"), "cheat.example") {
			t.Errorf("%s names an operator that was not asked for", path)
		}
	}
}

func TestAnAcknowledgedFindingStaysWithItsNote(t *testing.T) {
	const note = "refunded &lt;b&gt;in full"
	s := newSite(t)
	s.cheat(1)
	findings, err := s.monitor.Store.Findings(t.Context(), nil, false)
	logtest.Must(t, err)
	_, err = s.monitor.Store.Acknowledge(t.Context(), monitor.Acknowledgement{Time: time.Now(), Note: "refunded <b>in full"}, findings...)
	logtest.Must(t, errors.Join(err, s.monitor.Sync(t.Context())))
	for _, path := range []string{"/", "/operators/cheat.example", "/findings", "/findings/" + findings[0].ID, "/feed.atom"} {
		if strings.Contains(s.get(path, http.StatusOK, note), "No open findings") {
			t.Errorf("%s shows a clean record", path)
		}
	}
	s.get("/metrics", http.StatusOK, "open_findings_all 0", "acknowledged_findings 1", `findings{operator="cheat.example"} 1`)
}

func TestFiguresAndFindingsAreJSONForAnyPeriod(t *testing.T) {
	s := newSite(t)
	s.cheat(2)
	s.get("/scoreboard.json?since=2d&operator=cheat.example", http.StatusOK, `"commitments":2,`, `"revealed_share":0,`, `"findings":2,`)
	s.get("/scoreboard.json?until=2020-01-01&operator=cheat.example", http.StatusOK, `"commitments":0,`, `"revealed_share":null`, `"findings":0,`)
	s.get("/findings.json?kind=mismatch", http.StatusOK, `"evidence":"evidence/mismatch-`)
	s.get("/findings.json?until=2020-01-01", http.StatusOK, `{"findings":[]}`)
	for _, path := range []string{"/?since=yesterday", "/scoreboard.json?since=2027-02-01&until=2027-01-01", "/findings?kind=mismtach"} {
		s.get(path, http.StatusBadRequest)
	}
}

func TestAnAlertsLinkShowsItsFindings(t *testing.T) {
	s := newSite(t)
	s.cheat(2)
	events, err := s.monitor.Store.EventsAfter(t.Context(), 0, 100)
	logtest.Must(t, err)
	for _, event := range events {
		for count := 1; count <= 2; count++ {
			page := s.get(dashboard.Link("https://monitor.example/", event, count), http.StatusOK)
			if event.Type == monitor.Opened && !strings.Contains(page, event.ID) {
				t.Errorf("the page for %d alerts lacks %s", count, event.ID)
			}
		}
	}
}
