package e2e

import (
	"bytes"
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/server/datadir"
)

func TestSharedWalkthrough(t *testing.T) {
	testenv.Build(t, "./cmd/logd")
	testenv.Program(t, "curl")
	_, port, _ := net.SplitHostPort(testenv.FreeAddress(t))
	script := exec.Command("bash", testenv.Shared(t, "walkthrough.sh"), port)
	script.Env = append(os.Environ(), "PATH="+filepath.Dir(testenv.Build(t, "./cmd/logcli"))+string(os.PathListSeparator)+os.Getenv("PATH"))
	if out, err := script.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("walkthrough: ok")) {
		t.Fatalf("%v\n%s", err, out)
	}
}

// Every published vector that has a commitment goes through a running log.
func TestPublishedSeedsThroughTheLog(t *testing.T) {
	vectors, err := os.ReadFile(testenv.Shared(t, "vectors.jsonl"))
	logtest.Must(t, err)
	log := logtest.Start(t)
	casino := log.Admit("casino")
	program, home := testenv.Build(t, "./cmd/logcli"), t.TempDir()
	logcli := func(args ...string) {
		cmd := exec.Command(program, args...)
		cmd.Env = []string{"SEEDLOG_HOME=" + home, "SEEDLOG_OPERATOR=casino", "SEEDLOG_KEY=" + casino.KeyFile}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("logcli %s: %v\n%s", strings.Join(args, " "), err, out)
		}
	}
	logcli("trust", log.Folder.Path(datadir.PolicyFile))
	logged, verified := map[string]bool{}, map[string]int{}
	for line := range bytes.Lines(vectors) {
		var v struct {
			Rules, Game string
			Seed        string `json:"server_seed"`
			Hash        string `json:"server_seed_hash"`
			Client      string `json:"client_seed"`
			Nonce       json.Number
			Params      map[string]json.RawMessage
			Outcome     json.RawMessage
		}
		logtest.Must(t, json.Unmarshal(line, &v))
		if v.Hash == "" || len(v.Seed) < 16 { // a toy seed has no shape that rules should allow
			continue
		}
		if !logged[v.Hash] {
			logged[v.Hash] = true
			logcli("commit", v.Hash, "--rules", v.Rules, "--tag", v.Hash)
			logcli("reveal", v.Hash, "--seed", v.Seed)
		}
		args := []string{"verify", v.Hash, "--game", v.Game, "--client-seed", v.Client, "--nonce", v.Nonce.String(), "--expect", strings.Trim(string(v.Outcome), `"`)}
		for name, value := range v.Params {
			args = append(args, "--param", name+"="+string(value))
		}
		logcli(args...)
		verified[v.Rules+" "+v.Game]++
	}
	if verified["classic dice"] == 0 || verified["stake dice"] == 0 {
		t.Errorf("too few vectors have a commitment: %v", verified)
	}
}
