package derive_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// vectorsVariable hands the file's path to a test binary that cannot run the go command.
const vectorsVariable = "SEEDLOG_VECTORS"

type vector struct {
	Rules      string          `json:"rules"`
	Game       string          `json:"game"`
	ServerSeed string          `json:"server_seed"`
	Hash       string          `json:"server_seed_hash"`
	ClientSeed string          `json:"client_seed"`
	Salt       string          `json:"salt"`
	Nonce      uint64          `json:"nonce"`
	Params     map[string]any  `json:"params"`
	Outcome    json.RawMessage `json:"outcome"`
	AnyOrder   bool            `json:"any_order"`
	Kind       string          `json:"kind"`
}

func (v vector) inputs() derive.Inputs {
	in := derive.Inputs{ServerSeed: v.ServerSeed, ClientSeed: v.ClientSeed, Salt: v.Salt, Params: map[string]string{}}
	for name, value := range v.Params {
		in.Params[name] = fmt.Sprint(value)
	}
	return in
}

func readVectors(t *testing.T) []vector {
	t.Helper()
	path := os.Getenv(vectorsVariable)
	if path == "" {
		path = testenv.Shared(t, "vectors.jsonl")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var vectors []vector
	for line := range bytes.Lines(data) {
		var v vector
		if err := json.Unmarshal(line, &v); err != nil {
			t.Fatal(err)
		}
		vectors = append(vectors, v)
	}
	return vectors
}

func TestPublishedVectors(t *testing.T) {
	for i, v := range readVectors(t) {
		game := builtinGame(t, v.Rules, v.Game)
		outcome := roll(t, game, v.inputs(), v.Nonce)
		got := outcome.AppendJSON(nil)
		if v.AnyOrder {
			got, _ = json.Marshal(slices.Sorted(slices.Values(outcome.Values())))
		}
		if !bytes.Equal(got, v.Outcome) {
			t.Errorf("line %d, %s %s: got %s, want %s", i+1, v.Rules, v.Game, got, v.Outcome)
		}
		for _, claim := range []string{string(v.Outcome), outcome.String()} {
			if same, err := outcome.Matches(claim); !same || err != nil {
				t.Errorf("line %d: Matches(%s) = %v, %v", i+1, claim, same, err)
			}
		}
		envelope := game.Rules().Envelope()
		if hash, _ := envelope.Commit.Hash(v.ServerSeed); v.Hash != "" && hex.EncodeToString(hash[:]) != v.Hash {
			t.Errorf("line %d: the seed does not open its hash", i+1)
		}
		// Verifiers' own tests use a few toy seeds, such as "server seed".
		if err := envelope.Fits(v.ServerSeed); err != nil && len(v.ServerSeed) >= 16 {
			t.Errorf("line %d: a published seed could not be logged under %s: %v", i+1, v.Rules, err)
		}
	}
}

func TestOnlyGamesWithVectorsAreConfirmed(t *testing.T) {
	published := map[[2]string]bool{}
	for _, v := range readVectors(t) {
		published[[2]string{v.Rules, v.Game}] = true
	}
	for _, game := range builtinGames(t) {
		if key := [2]string{game.Rules().Name(), game.Name()}; game.Confirmed() != published[key] {
			t.Errorf("%v: confirmed is %v", key, game.Confirmed())
		}
	}
}
