package derive_test

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
)

func saltedDocument(least, form string) string {
	return document(`"min": 32, "max": 64`, `"min": `+least+`, "max": 32, "salted": `+form)
}

const (
	keyedBySalt = `{"hash": "hmac-sha256", "key": "{secret_salt}", "message": "{server}"}`
	keyedBySeed = `{"hash": "hmac-sha256", "key": "{server}", "message": "{secret_salt}"}`
	joined      = `{"hash": "sha256", "message": "{server}{secret_salt}"}`
)

func TestASaltedHashOpensInOneWay(t *testing.T) {
	for _, form := range []string{keyedBySalt, keyedBySeed, joined} {
		envelope := parse(t, saltedDocument("32", form)).Envelope()
		hash, ok := envelope.Commitment(exampleSeed, "00ff")
		if !ok || !envelope.Salted() || !envelope.Opens(hash, exampleSeed, "00ff") {
			t.Fatalf("%s does not open", form)
		}
		for _, other := range [][2]string{{exampleSeed + "0", "0ff"}, {exampleSeed + "\x00", "00ff"}, {exampleSeed + "00ff", ""}, {exampleSeed, "00fe"}} {
			if envelope.Opens(hash, other[0], other[1]) {
				t.Errorf("%s also opens with %q", form, other)
			}
		}
	}
}

func TestSaltedFormsThatAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		saltedDocument("30", joined):                                                                "seeds of two lengths",
		saltedDocument("30", keyedBySeed):                                                           "seeds of two lengths",
		saltedDocument("32", `{"hash": "sha256", "message": "{secret_salt}"}`):                      "once each",
		saltedDocument("32", `{"hash": "sha256", "message": "{server}{server}{secret_salt}"}`):      "once each",
		saltedDocument("32", `{"hash": "sha256", "message": "{secret_salt}{server}{secret_salt}"}`): "once each",
		saltedDocument("32", `{"hash": "sha256", "message": "{server}{nonce}{secret_salt}"}`):       "no other braces",
		saltedDocument("32", `{"hash": "hmac-sha256", "message": "{server}{secret_salt}"}`):         "needs a key",
		saltedDocument("32", `{"hash": "sha512", "message": "{server}{secret_salt}"}`):              "seed.salted.hash",
		document(`"pair"`, `"chain"`, `"min": 32`, `"min": 64, "salted": `+keyedBySalt):             "cannot be salted",
	} {
		if _, err := derive.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q:\n%s", err, want, text)
		}
	}
}

// 1.0 admitted any value there, so a replay must.
func TestTheLedgerReadsNoSalt(t *testing.T) {
	want := parse(t, document(`"max": 64`, `"max": 32`)).Envelope()
	for _, form := range []string{keyedBySalt, `7`, `"yes"`, `{"hash": 1}`} {
		canonical, _ := derive.Canonical([]byte(saltedDocument("32", form)))
		if got, err := derive.ParseEnvelope(canonical); err != nil || got != want || !derive.SaysSalted(canonical) {
			t.Errorf("%s: %+v, %v", form, got, err)
		}
	}
}

// The hashes are from Python's hashlib and hmac.
func TestFindOpening(t *testing.T) {
	for text, want := range map[string]string{
		"fb0288872031fc4818c03a7253bd3a78de192d05e6bccd09ceabeda65b4d7c6f":                                                                 `the SHA-256 of the seed as text`,
		"d6f3d166b443b394f2505c48a5c6904c682d5a6fbe360d6c337a98f7ea6675f195157b33f599b600e39783c72024f91b4718651b4cfd08afcf6c06b9cdb6508c": `the SHA-512 of the seed decoded from hex to bytes`,
		"14c1a8c3a8da2ac9918e744dbf47a6f69a0f7920ba9c4661ffd00e1c8a6a1ee1":                                                                 `the HMAC-SHA256 of "{server seed}" under the key "{secret salt}"`,
		"ad9d2774a43881d13caedb22d8e45a4a44e3571fffb1523c355b430e3f37a4f9":                                                                 `the SHA256 of "{server seed}:{secret salt}"`,
	} {
		hash, err := derive.ParseAnyHash(" " + strings.ToUpper(text))
		if err != nil || hex.EncodeToString(hash) != text {
			t.Fatal(err)
		}
		if opening, found := derive.FindOpening(hash, "c0ffee", "pepper"); !found || opening.How != want {
			t.Errorf("got %+v, want %s", opening, want)
		}
		if _, found := derive.FindOpening(hash, "c0ffee ", "pepper"); found || !strings.Contains(derive.OpeningSlip(hash, "c0ffee ", "pepper"), "whitespace") {
			t.Errorf("%s: a stray space is missed", want)
		}
	}
}
