package derive_test

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
)

func TestSlip(t *testing.T) {
	classic := builtinGame(t, "classic", "")
	under := func(old, changed string) string {
		return roll(t, onlyGame(t, strings.Replace(string(classic.Rules().Document()), old, changed, 1)), example, 0).String()
	}
	for _, c := range []struct {
		server, client string
		nonce          uint64
		claimed, want  string
	}{
		{exampleSeed, exampleClient, 0, "75.65", ""},
		{exampleSeed, exampleClient, 0, "75.66", ""},
		{exampleSeed, exampleClient, 0, "nonsense", ""},
		{exampleSeed, exampleClient, 0, "73.05", "with nonce 1: the nonce may be off by one"},
		{exampleSeed, exampleClient, 1, "75.65", "with nonce 0"},
		{exampleSeed, exampleClient + " ", 0, "75.65", "client seed stripped of the stray whitespace"},
		{"\u200b" + exampleSeed + "\r\n", exampleClient, 0, "75.65", "server seed stripped of the stray whitespace"},
		{strings.ToUpper(exampleSeed), exampleClient, 0, "75.65", "server seed in lower case"},
		{exampleClient, exampleSeed, 0, "75.65", "server seed and the client seed swapped"},
		{exampleSeed, exampleClient, 0, under("}:{", "} :{"), "client seed followed by a space"},
		{exampleSeed, exampleClient, 0, under("}:{", "}-{"), `with "-" as the separator`},
		{exampleSeed, exampleClient, 0, under("{server}", "{server:bytes}"), "decoded from hex to bytes"},
		{exampleSeed, exampleClient, 0, under(`"{server}","message":"{client}:{nonce}"`, `"{client}:{nonce}","message":"{server}"`), "key and message swapped"},
	} {
		got := classic.Slip(derive.Inputs{ServerSeed: c.server, ClientSeed: c.client}, c.nonce, c.claimed)
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") || strings.Contains(got, "chance") {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
	if got := roll(t, classic, example, 0).String(); got != "75.65" {
		t.Errorf("trying slips changed the game: it now gives %s", got)
	}
}

func TestSlipOwnsUpToChance(t *testing.T) {
	roulette := builtinGame(t, "stake", "roulette")
	hints := 0
	for claim := range 37 {
		if hint := roulette.Slip(example, 5, fmt.Sprint(claim)); hint != "" {
			hints++
			if !strings.Contains(hint, "may be chance") {
				t.Errorf("a hint among 37 results is stated as fact: %s", hint)
			}
		}
	}
	if hints == 0 {
		t.Error("roulette gets no hint at all")
	}
	coin := onlyGame(t, document(`"of": 100`, `"of": 2`))
	if hint := coin.Slip(example, 5, "0") + coin.Slip(example, 5, "1"); hint != "" {
		t.Errorf("a coin gets the hint %q", hint)
	}
}

func TestSlipNamesARoundingBorder(t *testing.T) {
	const nonce = 132576 // found by search: it draws 9215, which is exactly 1802.24
	limbo := builtinGame(t, "stake", "limbo")
	if got, hint := roll(t, limbo, example, nonce), limbo.Slip(example, nonce, "1802.24"); got.String() != "1802.23x" || !strings.Contains(hint, "rounding border") {
		t.Errorf("got %s with the hint %q", got, hint)
	}
	if hint := limbo.Slip(example, 1, "1.83"); strings.Contains(hint, "border") {
		t.Errorf("a cent more than 1.82 is excused: %s", hint)
	}
}

func TestCommitmentSlip(t *testing.T) {
	text, decoded := derive.Envelope{Commit: derive.Text}, derive.Envelope{Commit: derive.Bytes}
	ofText, _ := derive.Text.Hash(exampleSeed)
	ofBytes, _ := derive.Bytes.Hash(exampleSeed)
	for _, c := range []struct {
		envelope   derive.Envelope
		hash       [32]byte
		seed, want string
		badInput   bool
	}{
		{text, ofText, exampleSeed, "", false},
		{text, ofText, "another", "", false},
		{text, ofText, exampleSeed + " ", "stray whitespace", false},
		{decoded, ofBytes, "0x" + exampleSeed, "leading 0x", false},
		{text, sha256.Sum256([]byte(exampleSeed + "\n")), exampleSeed, "followed by a line break", false},
		{text, ofBytes, exampleSeed, "these rules hash it as text", false},
		{decoded, ofText, exampleSeed, "these rules decode it", false},
		{text, ofText, fmt.Sprintf(" %X", ofText), "the hash itself", true},
		{text, ofBytes, fmt.Sprintf("%x", sha256.Sum256([]byte(hex.EncodeToString(ofBytes[:])))), "swapped", true},
	} {
		got := derive.CommitmentSlip(c.envelope, c.hash, c.seed)
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") || derive.IsHashAsSeed(c.envelope, c.hash, c.seed) != c.badInput {
			t.Errorf("%q: got %q, want %q", c.seed, got, c.want)
		}
	}
}
