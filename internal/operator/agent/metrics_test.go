package agent

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/logtest"
)

func TestMetricsTellOfAnOutageAndHealthDoesNot(t *testing.T) {
	f := start(t)
	seed, hash := logtest.NewSeed()
	f.call("/v1/commit", object{"hash": hash, "rules": "classic", "tag": "t"}, 200, "")
	f.log.Stop()
	f.many([]string{"202", "400 bad_request"}, object{"reveal": object{"hash": hash, "seed": seed}}, object{"reveal": object{}})
	f.serve("GET", "/no/such/"+seed, "")

	served := f.serve("GET", "/metrics", "").Body.String()
	for _, line := range []string{
		`calls_total{call="commit",status="200"} 1`, `calls_total{call="reveal",status="202"} 1`, `calls_total{call="reveal",status="400"} 1`,
		"pending_calls 1", "parked_calls 0", "outage 1", "fork 0", "disk_failing 0",
	} {
		if !strings.Contains(served, "\n"+metricPrefix+line+"\n") {
			t.Errorf("the metrics lack %s", line)
		}
	}
	if strings.Contains(served, seed) || strings.Contains(served, "oldest_queued_seconds 0\n") {
		t.Errorf("the metrics are:\n%s", served)
	}
	alerts, err := os.ReadFile("../../../deploy/agent-alerts.yml")
	logtest.Must(t, err)
	for _, name := range regexp.MustCompile(metricPrefix+`\w+`).FindAllString(string(alerts), -1) {
		if !strings.Contains(served, "# TYPE "+name+" ") {
			t.Errorf("an alarm names %s, which the agent does not serve", name)
		}
	}

	f.token = ""
	if health, metrics := f.serve("GET", "/healthz", "").Code, f.serve("GET", "/metrics", "").Code; health != 200 || metrics != 401 {
		t.Errorf("without the token, /healthz gives %d and /metrics %d", health, metrics)
	}
}
