//go:build linux

package compose

import (
	"encoding/csv"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/logtest"
)

func TestCompose(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds images")
	}
	e := newEngine(t)
	e.standIn(t, "GO_IMAGE", goToolchain, goEnvironment)
	e.standIn(t, "BASE_IMAGE", func(*image) {}, "ENV PATH=/usr/local/bin:/bin")
	fill, changes := postgres(t)
	e.standIn(t, "POSTGRES_IMAGE", fill, changes...)
	e.standIn(t, "NGINX_IMAGE", nginx, "ENV PATH=/bin", `CMD ["nginx", "-g", "daemon off;"]`)
	e.newStack(t, "single", "docker-compose.yml").compose("build", "witness") // once, for both projects

	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		s := e.newStack(t, "single", "docker-compose.yml")
		s.useAndRestart("log")
		const format = "--format={{.Config.User}} {{.State.Health.Status}} {{.HostConfig.PortBindings}}"
		described := s.run(0, s.dir, "docker", "inspect", format, s.compose("ps", "-q", "log"))
		if !regexp.MustCompile(`^65532:65532 healthy .*\{127\.0\.0\.1 `).MatchString(described) {
			t.Errorf("the log's user, health and ports are: %s", described)
		}
		s.rollBack()
		s.loseTheVolume()
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		t.Parallel()
		s := e.newStack(t, "replicated", "docker-compose.postgres.yml")
		s.useAndRestart("replica1")
		for _, replica := range []string{"replica1", "replica2"} {
			s.compose("stop", replica)
			s.playOneSeed()
			s.compose("start", replica)
			s.awaitHealthy(replica) // or the next stop would leave none
		}
		if !regexp.MustCompile(`checksum version: +1`).MatchString(s.compose("exec", "-T", "database", "pg_controldata")) {
			t.Error("the database has no checksums")
		}
		s.moveReplicas()
		s.playOneSeed()

		beside := e.newStack(t, "replicated", "docker-compose.yml") // in one project, as from one folder
		beside.up()
		if beside.await(beside.log+"/policy", "") == s.await(s.log+"/policy", "") {
			t.Error("the two stacks serve one log")
		}
		s.playOneSeed()
	})
}

// useAndRestart does the main job on a new stack, and again after down and up. Logd runs in the service.
func (s *stack) useAndRestart(service string) {
	s.up()
	policy := s.compose("exec", "-T", service, "cat", "/data/policy")
	s.save("policy", policy)
	if trust := s.logcli(0, "trust", "policy"); !strings.Contains(trust, "must cosign") {
		s.t.Fatalf("the policy asks for no witness: %s", trust)
	}
	s.compose("exec", "-T", service, "logd", "operator", "add", s.logcli(0, "keygen", "host.example", "--out", "host.key"))
	verify := s.playOneSeed()
	history := s.playAtTheCasino()
	s.await(s.log+"/static/verifier.wasm.gzip", "\x1f\x8b")
	if _, open := s.visit(s.log+"/metrics", nil); open {
		s.t.Error("the log's metrics are public")
	}
	s.await(s.monitor+"/", "host.example")

	s.compose("down")
	s.up()
	if again := s.await(s.log+"/policy", ""); strings.TrimSpace(again) != policy {
		s.t.Errorf("the policy has become:\n%s", again)
	}
	s.logcli(0, verify...) // which also holds the log to the checkpoint that it saved
	if again := s.await(s.casino+"/history.csv", ""); again != history {
		s.t.Errorf("the casino's history has become:\n%s", again)
	}
	s.playOneSeed()

	seed, hash := logtest.NewSeed()
	s.logcli(0, "commit", hash.String(), "--rules", "classic", "--tag", "cheated")
	s.logcli(0, "reveal", hash.String(), "--seed", strings.Repeat("0", len(seed)), "--force")
	s.await(s.monitor+"/feed.atom", hash.String()[:12])
}

// moveReplicas brings both replicas back at new addresses, while nginx runs on.
func (s *stack) moveReplicas() {
	addresses := func() []string {
		inspect := []string{"docker", "inspect", `--format={{(index .NetworkSettings.Networks "` + s.project + `_pg").IPAddress}}`}
		return strings.Fields(s.run(0, s.dir, append(inspect, strings.Fields(s.compose("ps", "-q", "replica1", "replica2"))...)...))
	}
	old := addresses()
	s.compose("stop", "replica1", "replica2")
	for range 2 { // these take the old addresses
		squatter := s.compose("run", "--detach", "--no-deps", "--entrypoint=cat", "pg-monitor")
		defer s.run(0, s.dir, "docker", "rm", "--force", squatter)
	}
	s.compose("start", "replica1", "replica2")
	if now := addresses(); slices.Contains(old, now[0]) || slices.Contains(old, now[1]) {
		s.t.Fatalf("the replicas were at %v, and are at %v", old, now)
	}
	s.await(s.log+"/readyz", "ok")
}

func (s *stack) save(name, text string) {
	must(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(text+"\n"), 0o600))
}

// playOneSeed takes a seed through its life, and returns the arguments that verify it.
func (s *stack) playOneSeed() (verify []string) {
	seed, committed := logtest.NewSeed()
	hash, tag := committed.String(), s.logcli(0, "tag", "host.example")
	s.logcli(0, "commit", hash, "--rules", "classic", "--tag", tag)
	clientSeed := s.logcli(0, "pin", hash)
	s.logcli(0, "start", hash, "--tag", tag, "--client-seed", clientSeed)
	verify = []string{"verify", hash, "--client-seed", clientSeed, "--nonce", "0-4"}
	s.logcli(3, verify...)
	s.logcli(0, "reveal", hash, "--seed", seed, "--bets", "5")
	s.logcli(0, verify...)
	s.logcli(3, "verify", hash, "--client-seed", "another", "--nonce", "0") // without a result, a start that differs proves nothing
	return verify
}

// playAtTheCasino bets once, verifies the bet, and returns the casino's record.
func (s *stack) playAtTheCasino() (history string) {
	form := url.Values{"tag": {s.logcli(0, "tag", "casino.example")}, "client_seed": {"first"}, "under": {"50"}}
	for _, action := range []string{"/join", "/client-seed", "/bet", "/client-seed"} {
		if page, ok := s.visit(s.casino+action, form); !ok {
			s.t.Fatalf("%s: %s", action, page)
		}
	}
	history = s.await(s.casino+"/history.csv", "dice")
	rows, err := csv.NewReader(strings.NewReader(history)).ReadAll()
	must(s.t, err)
	cell := func(column string) string { return rows[1][slices.Index(rows[0], column)] }
	s.await(s.log+"/v1/seeds/"+cell("server_seed_hash"), cell("server_seed"))
	s.logcli(0, "verify", cell("server_seed_hash"), "--client-seed", "first", "--nonce", cell("nonce"), "--expect", cell("result"))
	return history
}
