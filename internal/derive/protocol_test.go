package derive_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
)

func TestCanonical(t *testing.T) {
	got, err := derive.Canonical([]byte(` {"b": [1, -2, true, {}], "a": "\u003c&\/\"\\"} `))
	if want := `{"a":"<&/\"\\","b":[1,-2,true,{}]}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	for text, want := range map[string]string{
		`{"a":1,"a":1}`:                        "appears twice",
		`{"A":1}`:                              "must be 1 to 64 of a-z",
		`{"a":1.0}`:                            "not an integer",
		`{"a":1e3}`:                            "not an integer",
		`{"a":-0}`:                             "not an integer",
		`{"a":12345678901234567}`:              "up to 16 digits",
		`{"a":null}`:                           "null is not allowed",
		`{"a":"é"}`:                            "not printable ASCII",
		`{"a":"\u001b"}`:                       "not printable ASCII",
		`{}{}`:                                 "after its closing brace",
		`[]`:                                   "must be a JSON object",
		"{\n\"a\":1,\n\"b\":x}":                "at line 3",
		`{"a":` + strings.Repeat("[", 100_000): "nested more than 16",
		`{"a":"` + strings.Repeat("a", derive.MaxDocumentSize-7) + `"}`: "larger than",
	} {
		if _, err := derive.Canonical([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzCanonical(f *testing.F) {
	f.Add([]byte(document()))
	f.Add([]byte(`{"a":[1,{"b":"\u0041"}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		canonical, err := derive.Canonical(text)
		if err != nil {
			return
		}
		var before, after any
		if json.Unmarshal(text, &before) != nil || json.Unmarshal(canonical, &after) != nil || !reflect.DeepEqual(before, after) {
			t.Fatalf("%q does not mean what %q means", canonical, text)
		}
		if again, err := derive.Canonical(canonical); err != nil || !bytes.Equal(again, canonical) {
			t.Fatalf("%q is not its own canonical form: %v", canonical, err)
		}
	})
}

func TestParseEnvelope(t *testing.T) {
	envelopeOf := func(changes ...string) (derive.Envelope, error) {
		canonical, err := derive.Canonical([]byte(document(changes...)))
		if err != nil {
			t.Fatal(err)
		}
		return derive.ParseEnvelope(canonical)
	}
	// Old monitors must read the envelope of a document whose blocks they do not know.
	want := derive.Envelope{Kind: derive.Pair, Commit: derive.Text, Alphabet: "hex", Min: 32, Max: 64}
	if got, err := envelopeOf(`"version": 1`, `"version": 9`, `"draw"`, `"new"`); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, changes := range [][]string{
		{`"pair"`, `"other"`}, {`"text"`, `"base64"`}, {`"hex"`, `"any"`}, {`"min": 32`, `"min": 0`}, {`"min": 32`, `"min": 65`},
		{`"max": 64`, `"max": 257`}, {`"max": 64`, `"max": "64"`}, {`"text"`, `"bytes"`, `"hex"`, `"alnum"`}, {`"pair"`, `"chain"`}, {`"seed"`, `"sead"`},
	} {
		if _, err := envelopeOf(changes...); err == nil {
			t.Errorf("%q is accepted", changes)
		}
	}
	if _, err := derive.ParseEnvelope([]byte(document())); err == nil {
		t.Error("a document that is not canonical is accepted")
	}
}

func FuzzParseEnvelope(f *testing.F) {
	for _, rules := range derive.Builtins() {
		f.Add(rules.Document(), exampleSeed)
	}
	f.Fuzz(func(t *testing.T, text []byte, seed string) {
		envelope, err := derive.ParseEnvelope(text)
		if err != nil || envelope.Fits(seed) != nil {
			return
		}
		if _, ok := envelope.Commit.Hash(seed); !ok || !derive.IsToken(seed) {
			t.Errorf("%q fits %+v, and cannot be logged", seed, envelope)
		}
	})
}

func TestFits(t *testing.T) {
	envelope := derive.Envelope{Kind: derive.Pair, Commit: derive.Bytes, Alphabet: "hex", Min: 4, Max: 6}
	for seed, fits := range map[string]bool{"ab12": true, "ab1234": true, "ab": false, "ab123456": false, "ab123": false, "AB12": false, "ab1\n": false} {
		if err := envelope.Fits(seed); (err == nil) != fits || err != nil && strings.Contains(err.Error(), seed) {
			t.Errorf("%q: %v", seed, err)
		}
	}
}

func TestChains(t *testing.T) {
	const links = 1000
	start := sha256.Sum256([]byte("the last game"))
	for encoding, message := range map[derive.Encoding]func([]byte) []byte{
		derive.Text:  func(link []byte) []byte { return hex.AppendEncode(nil, link) },
		derive.Bytes: func(link []byte) []byte { return link },
	} {
		end := start
		for range links {
			end = sha256.Sum256(message(end[:]))
		}
		if encoding.Walk(start, links) != end || encoding.Walk(start, 0) != start {
			t.Errorf("%s: Walk ends elsewhere", encoding)
		}
		for limit, want := range map[uint64]bool{links - 1: false, links: true} {
			distance, found := encoding.Distance(start, end, limit)
			reached, steps := encoding.Seek(start, end, limit)
			if found != want || found && distance != links || steps != limit || (reached == end) != want {
				t.Errorf("%s within %d: Distance gives %d, %v, and Seek takes %d steps", encoding, limit, distance, found, steps)
			}
		}
	}
}
