package browser

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// Each vector goes through the page as a link, and through logcli roll.
func TestTheBrowserAgreesWithTheCommandLine(t *testing.T) {
	vectors, err := os.ReadFile(testenv.Shared(t, "vectors.jsonl"))
	logtest.Must(t, err)
	s, b, logcli := startSite(t), openTab(t), testenv.Build(t, "./cmd/logcli")
	b.visit(s.Pages + "/verify")
	line := 0
	for text := range bytes.Lines(vectors) {
		var v struct {
			Rules, Game, Salt string
			ServerSeed        string `json:"server_seed"`
			ClientSeed        string `json:"client_seed"`
			Nonce             uint64
			Params            map[string]any
			Outcome           json.RawMessage
		}
		logtest.Must(t, json.Unmarshal(text, &v))
		line++
		nonce := fmt.Sprint(v.Nonce)
		args := []string{"roll", "--json", "--rules", v.Rules, "--game", v.Game, "--server-seed", v.ServerSeed, "--client-seed", v.ClientSeed, "--salt", v.Salt, "--nonce", nonce}
		fields := []string{
			"view", "roll", "rules", v.Rules, "game", v.Game, "server_seed", v.ServerSeed, "client_seed", v.ClientSeed, "salt", v.Salt,
			"nonce", nonce, "expect", string(v.Outcome), "line", fmt.Sprint(line),
		}
		for name, value := range v.Params {
			args, fields = append(args, "--param", fmt.Sprint(name, "=", value)), append(fields, "param."+name, fmt.Sprint(value))
		}
		printed, err := exec.Command(logcli, args...).Output()
		logtest.Must(t, err)
		var want struct{ Text string }
		logtest.Must(t, json.Unmarshal(printed, &want))

		got := call[string](b, `async (fragment, selector) => {
			await new Promise(changed => { addEventListener("hashchange", changed, {once: true}); location.hash = fragment; });
			const answer = await (`+waitFor+`)(selector);
			return answer.querySelector(".badge.good") ? answer.querySelector(".outcome").ariaLabel : answer.innerText;
		}`, link(fields...), answered)
		if got != want.Text {
			t.Errorf("line %d, %s %s: logcli gives %s, and the browser:\n%s", line, v.Rules, v.Game, want.Text, got)
		}
	}
	if line == 0 {
		t.Fatal("there are no vectors")
	}
}
