package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/beacon"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

func TestRealBeaconGames(t *testing.T) {
	vectors, err := os.ReadFile(testenv.Shared(t, "beacon-vectors.jsonl"))
	logtest.Must(t, err)
	logcli, home := testenv.Build(t, "./cmd/logcli"), t.TempDir()
	expect := func(status int, phrase, input string, args ...string) {
		t.Helper()
		command := exec.Command(logcli, args...)
		command.Env, command.Stdin = []string{"SEEDLOG_HOME=" + home}, strings.NewReader(input)
		printed, _ := command.CombinedOutput()
		if command.ProcessState.ExitCode() != status || !strings.Contains(strings.Join(strings.Fields(string(printed)), " "), phrase) {
			t.Errorf("%q %s\nwant status %d and %q, got %d:\n%s", args, input, status, phrase, command.ProcessState.ExitCode(), printed)
		}
	}
	games := 0
	for line := range bytes.Lines(vectors) {
		var v struct {
			Type, Rules, Salt, Outcome, Scheme string

			Key       string `json:"public_key"`
			Genesis   int64  `json:"genesis_time"`
			Period    int64  `json:"period"`
			Seed      string `json:"server_seed"`
			Hash      string `json:"server_seed_hash"`
			Round     uint64 `json:"drand_round"`
			Signature string `json:"drand_signature"`
			Due       int64  `json:"drand_time"`
			BetTime   int64  `json:"bet_time_ms"`
		}
		logtest.Must(t, json.Unmarshal(line, &v))
		roll := []string{"roll", "--rules", "duel-crash", "--salt", v.Signature}
		switch v.Type {
		case "drand-chain":
			if chain := (beacon.Chain{Scheme: v.Scheme, Key: v.Key, Genesis: v.Genesis, Period: v.Period}); !chain.Public() {
				t.Errorf("%+v is not known", chain)
			}
		case "game":
			games++
			roll = []string{"roll", "--rules", v.Rules, "--salt", v.Salt, "--server-seed", v.Seed, "--expect", v.Outcome}
			if v.Hash != "" {
				roll = append(roll, "--hash", v.Hash)
			}
			expect(0, "matches", "", roll...)
		}
		if v.Round == 0 {
			continue
		}
		if due := beacon.Quicknet().Due(v.Round).Unix(); due != v.Due {
			t.Errorf("round %d is due at %d, not %d", v.Round, due, v.Due)
		}
		audit := []string{"audit", "-", "--offline", "--rules", v.Rules}
		for round, status := range map[uint64]int{v.Round - 1: 1, v.Round: 0, v.Round + 1: 1} {
			phrase := fmt.Sprintf("The salt is %sround %d of drand quicknet", strings.Repeat("not ", status), round)
			expect(status, phrase, "", append(roll, "--round", fmt.Sprint(round))...)
			if v.Type == "game" {
				expect(status, "Verdict", strings.Replace(string(line), fmt.Sprint(v.Round), fmt.Sprint(round), 1), audit...)
			}
		}
		for shift, phrase := range map[int64]string{60_000: "after round", -600_000: "long before round"} {
			if v.BetTime != 0 {
				expect(3, phrase, strings.Replace(string(line), fmt.Sprint(v.BetTime), fmt.Sprint(v.BetTime+shift), 1), audit...)
			}
		}
	}
	if games == 0 {
		t.Fatal("there are no games")
	}
}
