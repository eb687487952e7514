package api_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

const (
	h    = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	vkey = "casino.example+5c4c1a4a+AQECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g"
)

func goodLines() []string {
	key := api.Key{Name: "casino.example", Public: [32]byte{1, 2, 3}}.String()
	return []string{
		"admit " + key,
		"revoke " + key + " 0",
		`rules {"a":"b c"}`,
		"commit " + h + " " + h + " 0 " + h,
		"commit " + h + " " + h + " 9007199254740991 " + h + " 1800000000",
		"commit " + h + " " + h + " 0 " + h + " ahead",
		"commit " + h + " " + h + " 0 " + h + " 1800000000 ahead",
		"round " + h + " 1",
		"round " + h + " 9007199254740991 instead",
		"round " + h + " 1 carried",
		"start " + h + " 0 client " + h,
		"start " + h + " 7 salt 00aB+/=._-",
		"start " + h + " 0 client " + h + " again 2",
		"start " + h + " 1 salt from from 5000",
		"start " + h + " 1 salt imported imported",
		"reveal " + h + " abc",
		"reveal " + h + " abc 0",
		"abandon " + h + " lost",
		"abandon " + h + " unused",
		"vouch " + key,
		"disown " + key,
		"restore " + key + " 7",
		"affirm " + h + " 7 63",
		"extend " + h + " " + api.Hash{}.String(),
		"freeze 0",
		"freeze 1 " + api.Key{Name: "Log.example:8080/2"}.String() + " https://log.example/2",
		"thaw 2",
	}
}

func TestStatementsReadBack(t *testing.T) {
	for _, line := range goodLines() {
		if s, err := api.ParseStatement(line); err != nil || s.String() != line {
			t.Errorf("%q reads back as %q, %v", line, s, err)
		}
	}
}

func TestStatementsHaveOneSpelling(t *testing.T) {
	for line, cause := range map[string]string{
		"":                                            "starts with",
		"Commit " + h:                                 "starts with",
		"commit " + h:                                 "channel is missing",
		"abandon " + h + " lost ":                     "after the last field",
		"abandon  " + h + " lost":                     "seed hash",
		"abandon " + h + " stolen":                    "reason",
		"abandon " + h + " lost\r":                    "reason",
		"reveal " + h + " abc 01":                     "count of bets",
		"reveal " + h + " abc +1":                     "count of bets",
		"reveal " + h + " abc -1":                     "count of bets",
		"reveal " + h + " sécret":                     "the seed must",
		"start " + h + " 0 client " + h + " again 0":  "1 or more",
		"start " + h + " 0 client " + h + " again":    "missing",
		"start " + h + " 0 client " + h + " imported": "after the last",
		"start " + h + " 1 salt x again 1":            "after the last",
		"start " + h + " 1 salt x from 0":             "1 or more",
		"start " + h + " 1 salt x from 2 imported":    "after the last",
		"start " + h + " 1 salt x imported ":          "after the last",
		"start " + h + " 0 pepper x":                  "client",
		"extend " + h + " " + h:                       "themselves",
		"affirm " + h + " 7 64":                       "below 64",
		"thaw 1 x":                                    "after the last",
		"freeze 1 " + api.Key{Name: "log"}.String():   "URL is missing",
		"freeze 1 " + api.Key{Name: "log"}.String() + " javascript://x": "http",
		"round " + h + " 0":       "1 or more",
		"round " + h + " 1 ahead": "after the last",
		"commit " + h + " " + h + " 0 " + h + " ahead 1800000000": "reveal-by",
		"rules ":               "printable",
		"rules {\"a\":\"\t\"}": "printable",
		"admit " + vkey:        "does not fit",
		"admit " + api.Key{Name: "Casino"}.String():            "operator's name",
		"abandon " + strings.ToUpper(h) + " lost":              "lower-case",
		"reveal " + h + " abc 9007199254740992":                "below 2^53",
		"reveal " + h + " " + strings.Repeat("a", 257):         "the seed must",
		"commit " + h + " " + h + " 0 " + h + " 0":             "reveal-by",
		"commit " + h + " " + h + " 0 " + h + " 1800000000000": "reveal-by",
	} {
		_, err := api.ParseStatement(line)
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "sécret") {
			t.Errorf("%.90q gives %v, want an error about %q", line, err, cause)
		}
	}
}

func TestSignRefusesFieldsThatWouldReadAsOthers(t *testing.T) {
	signer := testenv.Signer(t, "casino.example")
	for _, s := range []api.Statement{
		api.Reveal(api.Hash{}, "abc 5", api.Uncounted),
		api.Reveal(api.Hash{}, "abc\nabandon "+h+" lost", api.Uncounted),
		api.Reveal(api.Hash{}, "abc", -2),
		api.Commit(api.Hash{}, api.Hash{}, 0, api.Hash{}, time.Unix(-5, 0)),
		{Kind: api.KindAdmit},
		{},
	} {
		if _, err := api.Sign(signer, "log.example", s); !api.HasCode(err, api.CodeSyntax) {
			t.Errorf("signing %#v gives %v", s, err)
		}
	}
}

func signedNote(t testing.TB) (raw []byte, key api.Key, vkey string) {
	signer := testenv.Signer(t, "casino.example")
	key, vkey = signer.Key, signer.Key.String()
	raw, err := api.Sign(signer, "log.example", api.Reveal(api.Hash{1}, "abc", 3), api.Abandon(api.Hash{2}, api.Lost))
	if err != nil {
		t.Fatal(err)
	}
	return raw, key, vkey
}

func TestNotesAreSignedNotes(t *testing.T) {
	raw, key, vkey := signedNote(t)
	verifier, _ := note.NewVerifier(vkey)
	if _, err := note.Open(raw, note.VerifierList(verifier)); err != nil {
		t.Fatal(err)
	}
	at := time.UnixMilli(1800000000123).UTC()
	entry, err := api.ParseEntry(api.MarshalEntry(at, raw))
	if err != nil || !entry.SignedBy(key) || entry.KeyID != verifier.KeyHash() || entry.Time != at || len(entry.Statements) != 2 {
		t.Fatalf("the entry reads back as %+v, %v", entry, err)
	}
	for i := range raw {
		for bit := range 8 {
			changed := bytes.Clone(raw)
			changed[i] ^= 1 << bit
			if n, err := api.ParseNote(changed); err == nil && n.KeyID == key.ID() && n.SignedBy(key) {
				t.Fatalf("the note still verifies with bit %d of byte %d changed", bit, i)
			}
		}
	}
}

func TestNoteShape(t *testing.T) {
	raw, _, _ := signedNote(t)
	text, signature, _ := strings.Cut(string(raw), "\n\n")
	header, _, _ := strings.Cut(text, "\n")
	line := "\nabandon " + h + " lost"
	for name, c := range map[string]struct {
		note string
		code api.Code
	}{
		"two signatures": {string(raw) + signature, api.CodeSyntax},
		"no signature":   {text + "\n\n", api.CodeSyntax},
		"no statement":   {header + "\n\n" + signature, api.CodeSyntax},
		"65 statements":  {header + strings.Repeat(line, 65) + "\n\n" + signature, api.CodeSyntax},
		"later version":  {strings.Replace(string(raw), "/v1", "/v2", 1), api.CodeSyntax},
		"CRLF":           {strings.ReplaceAll(string(raw), "\n", "\r\n"), api.CodeSyntax},
		"too large":      {strings.Repeat("x", api.MaxNoteSize+1), api.CodeTooLarge},
	} {
		if _, err := api.ParseNote([]byte(c.note)); !api.HasCode(err, c.code) {
			t.Errorf("%s: got %v, want %s", name, err, c.code)
		}
	}
	if _, err := api.ParseNote([]byte(header + strings.Repeat(line, 64) + "\n\n" + signature)); err != nil {
		t.Errorf("64 statements: %v", err)
	}
	_, err := api.ParseNote([]byte(header + "\nfirst" + line + "\nthird\n\n" + signature))
	refusal, _ := errors.AsType[*api.Error](err)
	if refusal == nil || len(refusal.Lines) != 2 || refusal.Lines[0].Line != 1 || refusal.Lines[1].Line != 3 {
		t.Errorf("two bad lines give %v", err)
	}
}

// The expected values were computed with Python's hashlib from docs/protocol.md.
func TestDerivedValues(t *testing.T) {
	hash, _ := api.ParseHash(" 0x" + strings.ToUpper(h) + "\n")
	got := fmt.Sprint(hash, api.Channel("casino.example", "tag é"), api.ClientDigest("tag é", hash, " seed"))
	if want := h + " 511c0ccfb1ccea259da8a199d6fe1da20bc30a33471d7d8b830a34723b84fb0b c2d15e55727013037043274507f3a5c14c3785dbabd4291e869fe37fa23b3372"; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func FuzzStatement(f *testing.F) {
	for _, line := range goodLines() {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if s, err := api.ParseStatement(line); err == nil && (s.String() != line || s.Check() != nil) {
			t.Fatalf("%q reads back as %q", line, s)
		}
	})
}

func FuzzEntry(f *testing.F) {
	raw, _, _ := signedNote(f)
	f.Add(api.MarshalEntry(time.Unix(1, 0), raw))
	f.Add(api.MarshalEntry(time.Unix(1, 0), api.Manifest{{End: 9, Pairs: 2}, {First: 1, End: 9, Root: api.Hash{1}}}.Marshal()))
	f.Fuzz(func(t *testing.T, leaf []byte) {
		entry, err := api.ParseEntry(leaf)
		if err != nil {
			return
		}
		if entry.Manifest != nil {
			if !bytes.Equal(api.MarshalEntry(entry.Time, entry.Manifest.Marshal()), leaf) {
				t.Fatalf("%q is not canonical", leaf)
			}
			return
		}
		text := fmt.Sprintf("seedlog/v1 %s %s\n", entry.Origin, entry.Signer)
		for _, s := range entry.Statements {
			text += s.String() + "\n"
		}
		if !bytes.Equal(api.MarshalEntry(entry.Time, entry.Raw), leaf) || !bytes.HasPrefix(entry.Raw, []byte(text+"\n— ")) {
			t.Fatalf("%q is not canonical", leaf)
		}
	})
}

var path = api.Path{bytes.Repeat([]byte{1}, 32), bytes.Repeat([]byte{2}, 32)}

func FuzzReceipt(f *testing.F) {
	f.Add((&api.Receipt{Inclusion: api.Inclusion{Index: 2, Entry: []byte("entry\n"), Path: path}, Checkpoint: []byte("log\n\nsig\n")}).Marshal())
	f.Fuzz(func(t *testing.T, text []byte) {
		if receipt, err := api.ParseReceipt(text); err == nil && !bytes.Equal(receipt.Marshal(), text) {
			t.Fatalf("%q reads back as %q", text, receipt.Marshal())
		}
	})
}

func TestABundleHasTheLowestVersionThatHoldsIt(t *testing.T) {
	stamp := &api.Stamp{Time: time.Unix(1, 0), Signature: make([]byte, 64)}
	for version, bundle := range map[string]*api.Bundle{"v1": {}, "v2": {Stamp: stamp}} {
		_, body, _ := strings.Cut(string(bundle.Marshal()), "\n")
		for _, written := range []string{"v1", "v2", "v3"} {
			if _, err := api.ParseBundle([]byte("seedlog-bundle/" + written + "\n" + body)); (err == nil) != (written == version) {
				t.Errorf("a bundle of %s that says %s: %v", version, written, err)
			}
		}
	}
}

func FuzzBundle(f *testing.F) {
	bundle := &api.Bundle{
		More: 3, Pending: true, Consistency: &api.Consistency{From: 1, Path: path}, Checkpoint: []byte("log\n"),
		Index:   &api.IndexProof{Manifest: 5, Runs: []api.RunProof{{}, {Pages: []api.Page{{Number: 7, Pairs: []byte("pairs")}}, Hashes: path}}},
		Stamp:   &api.Stamp{Time: time.Unix(1, 0), Signature: make([]byte, 64)},
		Entries: []api.Inclusion{{Index: 0, Entry: []byte("checkpoint\n"), Path: path}, {Index: 5, Entry: []byte("b")}},
	}
	if read, err := api.ParseBundle(bundle.Marshal()); err != nil || !slices.Equal(read.Entries[0].Entry, bundle.Entries[0].Entry) {
		f.Fatalf("the bundle reads back as %+v, %v", read, err)
	}
	f.Add(bundle.Marshal())
	f.Fuzz(func(t *testing.T, text []byte) {
		if bundle, err := api.ParseBundle(text); err == nil && !bytes.Equal(bundle.Marshal(), text) {
			t.Fatalf("%q reads back as %q", text, bundle.Marshal())
		}
	})
}
