package serve

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

func TestAlarmsFireWhenTheyShould(t *testing.T) {
	t.Parallel()
	if out, err := exec.Command(testenv.Program(t, "promtool"), "test", "rules", "testdata/alerts.yml", "testdata/agent-alerts.yml").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// A monitor serves some series only once it has findings or sinks, so its source is asked.
func TestAlarmsNameSeriesThatTheMonitorHas(t *testing.T) {
	source := projectFile(t, "internal/monitor/dashboard/metrics.go")
	for _, found := range regexp.MustCompile(`seedlog_monitor_(\w+)`).FindAllStringSubmatch(projectFile(t, "deploy/alerts.yml"), -1) {
		if !strings.Contains(source, `"`+found[1]+`"`) {
			t.Errorf("the monitor has no %s", found[0])
		}
	}
}

func projectFile(t *testing.T, path string) string {
	text, err := os.ReadFile(filepath.Join(testenv.Root(t), path))
	must(t, err)
	return string(text)
}

func TestSystemdTakesTheUnit(t *testing.T) {
	t.Parallel()
	text := projectFile(t, "deploy/logd.service")
	unit := filepath.Join(t.TempDir(), "logd.service")
	must(t, os.WriteFile(unit, []byte(strings.ReplaceAll(text, "/usr/local/bin/logd", testenv.Build(t, "./cmd/logd"))), 0o644))
	// It only warns of a line that it cannot read.
	out, err := exec.Command(testenv.Program(t, "systemd-analyze"), "verify", unit).CombinedOutput()
	if err != nil || strings.Contains(string(out), "logd.service") {
		t.Errorf("%v\n%s", err, out)
	}
	for _, line := range []string{"ProtectHome=tmpfs", "BindReadOnlyPaths=-/home/seedlog"} {
		if !strings.Contains(text, "\n"+line+"\n") {
			t.Errorf("without %s the unit hides ~/.pgpass, or shows other homes", line)
		}
	}
}
