package serve

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

const nginxMain = `daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    access_log off;
%s%s}
`

// startNginx runs deploy/nginx on an address, in front of a dead replica and a live one.
func startNginx(t *testing.T, listen, upstream string) {
	dir := t.TempDir()
	shipped := func(file string) string {
		return strings.NewReplacer(
			"listen 8080", "listen "+listen, "/var/cache/nginx", dir,
			"127.0.0.1:8480", testenv.FreeAddress(t)+" max_fails=0; server "+upstream,
		).Replace(projectFile(t, "deploy/nginx/"+file))
	}
	config := filepath.Join(dir, "nginx.conf")
	must(t, os.WriteFile(config, fmt.Appendf(nil, nginxMain, shipped("upstream.conf"), shipped("seedlog.conf")), 0o600))
	nginx := exec.Command(testenv.Program(t, "nginx"), "-p", dir, "-c", config, "-e", "stderr")
	nginx.Stderr = t.Output()
	must(t, nginx.Start())
	t.Cleanup(func() {
		must(t, nginx.Process.Signal(syscall.SIGTERM))
		must(t, nginx.Wait())
	})
	testenv.Eventually(t, "nginx serves", func() bool { return fetch("http://"+listen+"/readyz", nil).status == http.StatusOK })
}

func TestReadsScaleThroughNginx(t *testing.T) {
	t.Parallel()
	listen, private := testenv.FreeAddress(t), testenv.FreeAddress(t)
	proxy := "http://" + listen
	l := start(t, "--url", proxy, "--trusted-proxies", "127.0.0.1", "--metrics-listen", private)
	startNginx(t, listen, l.address)
	l.url, l.client = proxy, l.clientAt(proxy)
	c := l.admit("casino.example")

	// Neither a tile that is not there yet, nor a checkpoint, nor a look-up may be kept.
	fetch(proxy+"/tile/0/000", nil).want(t, http.StatusNotFound)
	last := c.commits(1)
	changing := map[string]string{"/checkpoint": "", "/v1/seeds/" + last[0].Hash.String(): ""}
	for path := range changing {
		changing[path] = fetch(proxy+path, nil).want(t, http.StatusOK).body
	}
	for range 256 {
		c.post(c.sign(c.commits(1)...)).want(t, http.StatusOK)
	}
	c.post(c.sign(last...)).want(t, http.StatusOK)
	for path, before := range changing {
		if fetch(proxy+path, nil).want(t, http.StatusOK).body == before {
			t.Errorf("%s is stale", path)
		}
	}
	_, err := l.client.Seeds(t.Context(), c.Name(), last[0].Hash)
	must(t, err)
	fetch(proxy+"/metrics", nil).want(t, http.StatusNotFound)

	lasting := map[string]string{
		"/tile/0/000": "", "/tile/1/000.p/1": "", "/tile/entries/000": "", "/v1/proofs/consistency?from=3&to=200": "",
	}
	for path := range lasting {
		for range 20 {
			lasting[path] = fetch(proxy+path, nil).want(t, http.StatusOK).body
		}
	}
	for _, accepted := range []string{"gzip", "br, gzip, deflate"} {
		if got := fetch(proxy+"/tile/entries/000", nil, "Accept-Encoding", accepted); got.header.Get("Content-Encoding") != "gzip" {
			t.Errorf("a client that takes %s got %v", accepted, got.header)
		}
	}
	testenv.Eventually(t, "logd has answered 4 of 62 requests for tiles", func() bool {
		return metric(t, "http://"+private, `seedlog_http_requests_total{route="/tile/*",status="200"}`) == 4
	})

	must(t, l.process.Signal(syscall.SIGTERM))
	must(t, l.wait())
	for path, want := range lasting {
		if got := fetch(proxy+path, nil).want(t, http.StatusOK); got.body != want || got.header.Get("X-Cache") != "HIT" {
			t.Errorf("%s is not served from the cache: %v", path, got.header)
		}
	}
}
