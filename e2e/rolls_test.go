package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// publishedRoll is one line of the published vectors.
type publishedRoll struct {
	Rules       string          `json:"rules"`
	Game        string          `json:"game"`
	ServerSeed  string          `json:"server_seed"`
	Hash        string          `json:"server_seed_hash"`
	ClientSeed  string          `json:"client_seed"`
	Salt        string          `json:"salt"`
	Nonce       *uint64         `json:"nonce"`
	Params      map[string]any  `json:"params"`
	Outcome     json.RawMessage `json:"outcome"`
	AnyOrder    bool            `json:"any_order"`
	Terminating string          `json:"terminating_hash"`
	Distance    uint64          `json:"distance"`
}

func (v publishedRoll) args() []string {
	args := []string{"roll", "--json", "--rules", v.Rules, "--game", v.Game, "--server-seed", v.ServerSeed, "--expect", string(v.Outcome)}
	for flag, value := range map[string]string{"--client-seed": v.ClientSeed, "--salt": v.Salt, "--hash": v.Hash} {
		if value != "" {
			args = append(args, flag, value)
		}
	}
	if v.Nonce != nil {
		args = append(args, "--nonce", fmt.Sprint(*v.Nonce))
	}
	for name, value := range v.Params {
		args = append(args, "--param", fmt.Sprint(name, "=", value))
	}
	return args
}

func TestRollGivesEveryPublishedResult(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "vectors.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	logcli, walked := testenv.Build(t, "./cmd/logcli"), map[string]bool{}
	for line := range bytes.Lines(data) {
		var want, got publishedRoll
		if err := json.Unmarshal(line, &want); err != nil {
			t.Fatal(err)
		}
		args, note := want.args(), ""
		if want.Terminating != "" && !walked[want.Terminating] { // each real chain once, as a walk is millions of links
			walked[want.Terminating] = true
			args, note = append(args, "--hash", want.Terminating), fmt.Sprintf("in %d links", want.Distance)
		}
		var stderr strings.Builder
		roll := exec.Command(logcli, args...)
		roll.Stderr = &stderr
		out, err := roll.Output()
		if err == nil {
			err = json.Unmarshal(out, &got)
		}
		var set []int
		if want.AnyOrder && json.Unmarshal(got.Outcome, &set) == nil {
			slices.Sort(set)
			got.Outcome, _ = json.Marshal(set)
		}
		if err != nil || !bytes.Equal(got.Outcome, want.Outcome) || !strings.Contains(stderr.String(), note) {
			t.Errorf("logcli %q: %v\n%s%s", args, err, out, &stderr)
		}
	}
}

func TestRollStreamsAnEndlessRange(t *testing.T) {
	roll := exec.Command(testenv.Build(t, "./cmd/logcli"), "roll", "--rules", "classic",
		"--server-seed", "b7e3c91f4a2d8e6015f9c3a7d4e8b2f6", "--client-seed", "shattered-demo-42", "--nonce", "0-18446744073709551615")
	out, err := roll.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := roll.Start(); err != nil {
		t.Fatal(err)
	}
	first, err := bufio.NewReader(out).ReadString('\n')
	if first != "nonce 0: 75.65\n" {
		t.Errorf("the first line is %q: %v", first, err)
	}
	out.Close()
	if roll.Wait() == nil {
		t.Error("a range that was cut short ended with status 0")
	}
}
