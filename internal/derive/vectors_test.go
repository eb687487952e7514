package derive_test

import (
	"bytes"
	_ "embed"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

//go:embed testdata/published.txt
var published string

type vector struct {
	Rules      string          `json:"rules"`
	Game       string          `json:"game"`
	ServerSeed string          `json:"server_seed"`
	Hash       string          `json:"server_seed_hash"`
	SecretSalt string          `json:"secret_salt"`
	ClientSeed string          `json:"client_seed"`
	Salt       string          `json:"salt"`
	Nonce      uint64          `json:"nonce"`
	Params     map[string]any  `json:"params"`
	Outcome    json.RawMessage `json:"outcome"`
	AnyOrder   bool            `json:"any_order"`
	Summed     bool            `json:"-"`
	Source     string          `json:"source"`
}

func (v vector) inputs() derive.Inputs {
	in := derive.Inputs{ServerSeed: v.ServerSeed, ClientSeed: v.ClientSeed, Salt: v.Salt, Params: map[string]string{}}
	for name, value := range v.Params {
		in.Params[name] = fmt.Sprint(value)
	}
	return in
}

func publishedVectors(t *testing.T) (vectors []vector) {
	for _, paragraph := range strings.Split(strings.ReplaceAll(published, "\r", ""), "\n\n")[1:] {
		v := vector{Params: map[string]any{}}
		for line := range strings.SplitSeq(strings.TrimSpace(paragraph), "\n") {
			if err := v.set(line); err != nil {
				t.Fatalf("published.txt: %q: %v", line, err)
			}
		}
		if v.Source == "" {
			t.Fatalf("published.txt: this has no source:\n%s", paragraph)
		}
		vectors = append(vectors, v)
	}
	return vectors
}

func (v *vector) set(line string) (err error) {
	switch name, value, _ := strings.Cut(line, ": "); name {
	case "game":
		v.Rules, v.Game, _ = strings.Cut(value, " ")
	case "source":
		v.Source = value
	case "seed":
		v.ServerSeed = value
	case "hash":
		v.Hash = value
	case "secret-salt":
		v.SecretSalt = value
	case "client":
		v.ClientSeed = value
	case "salt":
		v.Salt = value
	case "nonce":
		v.Nonce, err = strconv.ParseUint(value, 10, 64)
	case "param":
		param, setting, _ := strings.Cut(value, "=")
		v.Params[param] = setting
	case "order":
		v.AnyOrder = value == "any"
	case "rows":
		v.Summed = value == "summed"
	case "outcome":
		v.Outcome = json.RawMessage(value)
	default:
		err = errors.New("unknown field")
	}
	return err
}

// sharedVectors reads a larger collection, which is no part of the project.
func sharedVectors(t *testing.T) []vector {
	data, err := os.ReadFile(testenv.Shared(t, "vectors.jsonl"))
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

func TestPublishedVectors(t *testing.T) { checkVectors(t, publishedVectors(t)) }

func TestSharedVectors(t *testing.T) { checkVectors(t, sharedVectors(t)) }

func checkVectors(t *testing.T, vectors []vector) {
	for i, v := range vectors {
		game := builtinGame(t, v.Rules, v.Game)
		outcome := roll(t, game, v.inputs(), v.Nonce)
		got := outcome.AppendJSON(nil)
		if v.AnyOrder {
			got, _ = json.Marshal(slices.Sorted(slices.Values(outcome.Values())))
		}
		claims := []string{outcome.String(), string(v.Outcome)}
		if v.Summed {
			got, claims = sumsOfRows(t, got), claims[:1]
		}
		if !bytes.Equal(got, v.Outcome) {
			t.Errorf("result %d, %s %s: got %s, want %s", i+1, v.Rules, v.Game, got, v.Outcome)
		}
		for _, claim := range claims {
			if same, err := outcome.Matches(claim); !same || err != nil {
				t.Errorf("result %d: Matches(%s) = %v, %v", i+1, claim, same, err)
			}
		}
		envelope := game.Rules().Envelope()
		if hash, _ := envelope.Commitment(v.ServerSeed, v.SecretSalt); v.Hash != "" && hex.EncodeToString(hash[:]) != v.Hash {
			t.Errorf("result %d: the seed does not open its hash", i+1)
		}
		// Verifiers' own tests use a few toy seeds, such as "server seed".
		if err := envelope.Fits(v.ServerSeed); err != nil && len(v.ServerSeed) >= 16 {
			t.Errorf("result %d: a published seed could not be logged under %s: %v", i+1, v.Rules, err)
		}
	}
}

func sumsOfRows(t *testing.T, outcome []byte) []byte {
	var rows [][]int
	if err := json.Unmarshal(outcome, &rows); err != nil {
		t.Fatal(err)
	}
	sums := make([]int, len(rows))
	for i, row := range rows {
		for _, value := range row {
			sums[i] += value
		}
	}
	text, _ := json.Marshal(sums)
	return text
}

func TestOnlyGamesWithVectorsAreConfirmed(t *testing.T) {
	hasResult := map[[2]string]bool{}
	for _, v := range publishedVectors(t) {
		hasResult[[2]string{v.Rules, v.Game}] = true
	}
	for _, game := range builtinGames(t) {
		about, _ := game.Rules().About()
		if key := [2]string{game.Rules().Name(), game.Name()}; game.Confirmed() != (hasResult[key] || about.Source == derive.OwnSource) {
			t.Errorf("%v: confirmed is %v, which testdata/published.txt does not bear out", key, game.Confirmed())
		}
	}
}
