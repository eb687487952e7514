package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/monitor"
)

// monitorProcess is logcli monitor following a log.
type monitorProcess struct {
	*exec.Cmd
	t         *testing.T
	events    *json.Decoder
	dashboard string
}

func startMonitor(t *testing.T, home string) *monitorProcess {
	p := &monitorProcess{t: t, Cmd: exec.Command(testenv.Build(t, "./cmd/logcli"), "monitor", "--json", "--listen", "0", "--interval", "20ms")}
	p.Env = []string{"SEEDLOG_HOME=" + home}
	stdout, err := p.StdoutPipe()
	logtest.Must(t, err)
	stderr, err := p.StderrPipe()
	logtest.Must(t, err)
	logtest.Must(t, p.Start())
	watchdog := time.AfterFunc(2*time.Minute, func() { _ = p.Process.Kill() })
	t.Cleanup(func() {
		watchdog.Stop()
		_ = p.Process.Kill() // it has usually ended
	})
	p.events = json.NewDecoder(stdout)
	for lines := bufio.NewScanner(stderr); p.dashboard == "" && lines.Scan(); {
		var line struct{ URL string }
		logtest.Must(t, json.Unmarshal(lines.Bytes(), &line))
		p.dashboard = line.URL
	}
	return p
}

func (p *monitorProcess) nextFinding() (event monitor.Event) {
	for event.Type != monitor.Opened {
		logtest.Must(p.t, p.events.Decode(&event))
	}
	return event
}

func (p *monitorProcess) awaitMetric(line string) {
	testenv.Eventually(p.t, "the metrics show "+line, func() bool {
		response, err := http.Get(p.dashboard + "/metrics")
		logtest.Must(p.t, err)
		metrics, err := io.ReadAll(response.Body)
		response.Body.Close()
		logtest.Must(p.t, err)
		return strings.Contains(string(metrics), line+"\n")
	})
}

func TestMonitorFollowsAndSurvivesAKill(t *testing.T) {
	log, home := logtest.Start(t), t.TempDir()
	logtest.Must(t, os.WriteFile(filepath.Join(home, "policy"), log.PolicyText, 0o600))
	casino := log.Admit("casino.example")
	rules := casino.Publish("classic")
	cheat := func() api.Hash {
		_, hash := logtest.NewSeed()
		other, _ := logtest.NewSeed()
		casino.Send(casino.Commit(hash, other, 0, rules), api.Reveal(hash, other, 1))
		return hash
	}

	first := startMonitor(t, home)
	if hash := cheat(); first.nextFinding().Hash != hash {
		t.Error("the finding is about another seed")
	}
	first.awaitMetric(`seedlog_monitor_undelivered_alerts{sink="output"} 0`)
	logtest.Must(t, first.Process.Kill())
	_ = first.Wait() // it was killed

	missed := cheat()
	second := startMonitor(t, home)
	if second.nextFinding().Hash != missed {
		t.Error("after a kill, the first finding is not the one that came meanwhile")
	}
	second.awaitMetric("seedlog_monitor_open_findings_all 2")
	log.Stop()
	second.awaitMetric("seedlog_monitor_log_up 0")
	logtest.Must(t, second.Process.Signal(syscall.SIGTERM))
	logtest.Must(t, second.Wait())
}

func TestOneMonitorWatchesEveryLogOfItsPolicy(t *testing.T) {
	t.Parallel()
	newer, older, home := logtest.Start(t), logtest.Start(t), t.TempDir()
	casino := older.Admit("casino.example")
	_, hash := logtest.NewSeed()
	other, _ := logtest.NewSeed()
	casino.Send(casino.Commit(hash, "table", 0, casino.Publish("classic")), api.Reveal(hash, other, 1))
	logLine := regexp.MustCompile(`(?m)^log .*\n`)
	logtest.Must(t, os.WriteFile(filepath.Join(home, "policy"), slices.Concat(logLine.Find(newer.PolicyText), older.PolicyText), 0o600))

	p := startMonitor(t, home)
	finding := p.nextFinding()
	if finding.Hash != hash {
		t.Errorf("the finding is %+v", finding)
	}
	p.awaitMetric(fmt.Sprintf("seedlog_monitor_open_findings_all{log=%q} 1", finding.Log))
	ack := exec.Command(p.Path, "monitor", "ack", finding.ID, "--note", "refunded")
	ack.Env = p.Env
	logtest.Must(t, ack.Run())
	p.awaitMetric(fmt.Sprintf("seedlog_monitor_acknowledged_findings{log=%q} 1", finding.Log))
	logtest.Must(t, p.Process.Signal(syscall.SIGTERM))
	logtest.Must(t, p.Wait())
}
