package serve

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"math/big"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/transparency-dev/formats/note"

	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/platform/keys"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func TestMetricsAndLogs(t *testing.T) {
	t.Parallel()
	l := start(t, "--log-level", "debug")
	c := l.admit("casino.example")
	commits := c.commits(5)
	c.post(c.sign(commits...)).want(t, http.StatusOK)
	c.post(forged(c.sign(commits...))).want(t, http.StatusForbidden)
	hash := commits[0].Hash.String()
	fetch(l.url+"/v1/seeds/"+hash, nil).want(t, http.StatusOK)
	fetch(l.url+"/nowhere/"+hash, nil).want(t, http.StatusNotFound)

	// Each manifest is one more entry, and may have had a round of its own.
	testenv.Eventually(t, "a manifest comes", func() bool { return metric(t, l.url, "seedlog_uncovered_entries") == 0 })
	size := metric(t, l.url, "seedlog_tree_size")
	manifests := strings.Count(fetch(fmt.Sprint(l.url, "/tile/entries/000.p/", size), nil).want(t, http.StatusOK).body, "seedlog-index/v1")
	testenv.Eventually(t, "rounds and the index's disk are counted", func() bool {
		rounds := metric(t, l.url, "seedlog_round_seconds_count")
		return 4 <= rounds && rounds <= size+float64(manifests) && metric(t, l.url, "seedlog_index_bytes") > 0
	})
	for series, want := range map[string]float64{
		`seedlog_tree_size`: float64(3 + manifests), `seedlog_seeds`: 5, `seedlog_statements_total`: 8, `seedlog_uncovered_seconds`: 0,
		`seedlog_http_refusals_total{code="bad_signature"}`:                 1,
		`seedlog_http_requests_total{route="/v1/seeds/:hash",status="200"}`: 1,
	} {
		testenv.Eventually(t, series+" is right", func() bool { return metric(t, l.url, series) == want })
	}
	text := l.output() + fetch(l.url+"/metrics", nil).body
	if strings.Contains(text, hash) || !strings.Contains(text, `"route":"/v1/seeds/:hash"`) {
		t.Errorf("logs and metrics must name the route and not the seed:\n%s", text)
	}
	for line := range strings.Lines(l.output()) {
		if strings.HasSuffix(line, "\n") && !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}
}

// witnessFlag names a witness that never answers.
func witnessFlag(t *testing.T, name string) string {
	key, err := keys.Generate(filepath.Join(t.TempDir(), "key"), name, false)
	must(t, err)
	vkey, err := note.VKeyToCosignatureV1(key.String())
	must(t, err)
	return "--witness=" + vkey + "@http://" + testenv.FreeAddress(t)
}

func TestWitnessFlagsWriteThePolicy(t *testing.T) {
	t.Parallel()
	l := start(t, witnessFlag(t, "a.example"), witnessFlag(t, "b.example"), witnessFlag(t, "c.example"))
	policy, err := trust.ParsePolicy([]byte(fetch(l.url+"/policy", nil).want(t, http.StatusOK).body))
	must(t, err)
	two := []trust.Cosignature{{Witness: "a.example"}, {Witness: "c.example"}}
	if !policy.QuorumMet(two) || policy.QuorumMet(two[:1]) {
		t.Errorf("the quorum is not two of three:\n%s", l.read("policy"))
	}

	// Every series that an alarm or the manual names is there.
	casino := l.admit("casino.example")
	casino.post([]byte("nonsense")).want(t, http.StatusBadRequest)
	commits := casino.commits(3)
	casino.post(casino.sign(commits...)).want(t, http.StatusOK)
	commits[0].Seq += 9
	casino.post(casino.sign(commits[0])).want(t, http.StatusUnprocessableEntity)
	if refused := metric(t, l.url, `seedlog_operator_refusals_total{code="refused",operator="casino.example"}`); refused != 1 {
		t.Errorf("%v notes are counted as refused", refused)
	}
	served := fetch(l.url+"/metrics", nil).body
	for _, file := range []string{"deploy/alerts.yml", "docs/alarms.md"} {
		for _, name := range regexp.MustCompile(`\bseedlog_[a-z_]+`).FindAllString(projectFile(t, file), -1) {
			if !strings.Contains(served, name) && !strings.HasPrefix(name, "seedlog_monitor_") && !strings.HasPrefix(name, "seedlog_agent_") {
				t.Errorf("%s names %s, which logd does not serve", file, name)
			}
		}
	}
}

func TestPublicLogKeepsItsMetricsPrivate(t *testing.T) {
	t.Parallel()
	private := testenv.FreeAddress(t)
	public := start(t, "--url", "https://log.example", "--metrics-listen", private)
	fetch(public.url+"/metrics", nil).want(t, http.StatusNotFound)
	for _, path := range []string{"/metrics", "/healthz", "/readyz"} {
		fetch("http://"+private+path, nil).want(t, http.StatusOK)
	}
	fetch("http://"+private+"/debug/pprof/heap", nil).want(t, http.StatusNotFound)
	fetch(start(t).url+"/metrics", nil, "X-Forwarded-For", address(1)).want(t, http.StatusNotFound)
}

func TestDrainWithdrawsReadinessAndGoesOnServing(t *testing.T) {
	t.Parallel()
	l := start(t, "--drain", "1h")
	c := l.admit("casino.example")
	must(t, l.process.Signal(syscall.SIGTERM))
	testenv.Eventually(t, "it is not ready", func() bool { return fetch(l.url+"/readyz", nil).status == http.StatusServiceUnavailable })
	fetch(l.url+"/healthz", nil).want(t, http.StatusOK)
	c.post(c.sign(c.commits(1)...)).want(t, http.StatusOK)

	quick := start(t)
	must(t, quick.process.Signal(syscall.SIGTERM))
	must(t, quick.wait())
}

func writeCertificate(t *testing.T, certFile, keyFile string, serial int64) *x509.CertPool {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(serial), DNSNames: []string{"localhost"}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	certificate, roots := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), x509.NewCertPool()
	must(t, os.WriteFile(certFile, certificate, 0o600))
	must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	roots.AppendCertsFromPEM(certificate)
	return roots
}

func TestTLS(t *testing.T) {
	t.Parallel()
	certFile, keyFile := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	roots := writeCertificate(t, certFile, keyFile, 1)
	l := start(t, "--tls-cert", certFile, "--tls-key", keyFile)
	url := l.client.Policy().Logs[0].URL
	if want := strings.Replace(l.address, "127.0.0.1", "https://localhost", 1); url != want {
		t.Fatalf("the policy's URL is %s, want %s", url, want)
	}
	trustedBy := func(roots *x509.CertPool) bool {
		secure := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
		response, err := secure.Get(url + "/checkpoint")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	}
	if !trustedBy(roots) || fetch(l.url+"/checkpoint", nil).status == http.StatusOK {
		t.Fatal("it does not serve HTTPS alone")
	}
	key, err := keys.Generate(filepath.Join(t.TempDir(), "key"), "casino.example", false)
	must(t, err)
	l.run("health")
	l.run("operator", "add", key.String())

	must(t, os.WriteFile(keyFile, []byte("half written"), 0o600))
	testenv.Eventually(t, "it warns of the broken key", func() bool {
		return trustedBy(roots) && strings.Contains(l.output(), "keeping the old TLS certificate")
	})
	renewed := writeCertificate(t, certFile, keyFile, 2)
	testenv.Eventually(t, "it serves the renewed certificate", func() bool { return trustedBy(renewed) })
	testenv.Eventually(t, "its own commands trust that", func() bool { return l.command("health").Run() == nil })
}
