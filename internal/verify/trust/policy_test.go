package trust_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"filippo.io/torchwood"
	cosign "github.com/transparency-dev/formats/note"
	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// newWitness makes a cosigner with transparency-dev/formats, a second implementation.
func newWitness(t testing.TB, name string) (note.Signer, string) {
	private, public, err := note.GenerateKey(rand.Reader, name)
	logtest.Must(t, err)
	signer, err := cosign.NewSignerForCosignatureV1(private)
	logtest.Must(t, err)
	vkey, err := cosign.VKeyToCosignatureV1(public)
	logtest.Must(t, err)
	return signer, vkey
}

func TestPolicyRefusals(t *testing.T) {
	log := testenv.Signer(t, "log.example").Key.String()
	_, a := newWitness(t, "a.example")
	_, b := newWitness(t, "b.example")
	key, _ := api.ParseKey(log)
	key.Name = "other.example"
	head := fmt.Sprintf("# comment\n\tlog  %s https://log.example/\nwitness a %s\nwitness b %s\n", log, a, b)
	for tail, cause := range map[string]string{
		"":                                       `no "quorum"`,
		"quorum none\nquorum a":                  "line 6",
		"quorum c":                               "not defined",
		"quorum none\r":                          "carriage return",
		"quorum none # why":                      "want",
		"group g 2 a a\nquorum g":                "twice",
		"group g any a\ngroup h any a\nquorum h": "twice",
		"group g 3 a b\nquorum g":                "threshold",
		"group g 0 a\nquorum g":                  "threshold",
		"group g any g\nquorum g":                "not defined",
		"group g any none\nquorum g":             "not defined",
		"group a any b\nquorum a":                "taken",
		"group none any b\nquorum none":          "taken",
		"witness c " + a + "\nquorum c":          "same public key",
		"witness c " + log + "\nquorum c":        "type 0x04",
		"log " + key.String() + "\nquorum none":  "same public key",
		"log " + log + " file:///x\nquorum none": "http",
		strings.Repeat("#", trust.MaxPolicySize): "at most",
	} {
		if _, err := trust.ParsePolicy([]byte(head + tail)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.60q gives %v, want %q", tail, err, cause)
		}
	}
	if policy, err := trust.ParsePolicy([]byte(head + "quorum none")); err != nil || policy.Logs[0].URL != "https://log.example" {
		t.Errorf("a good policy gives %+v, %v", policy, err)
	}
}

func TestCheckpointsNeedTheLogAndTheQuorum(t *testing.T) {
	log := testenv.Signer(t, "log.example")
	other := testenv.Signer(t, "other.example")
	impostor := testenv.Signer(t, "log.example")
	a, aKey := newWitness(t, "a.example")
	b, bKey := newWitness(t, "b.example")
	c, cKey := newWitness(t, "c.example")
	stranger, _ := newWitness(t, "a.example")
	policy, err := trust.ParsePolicy(fmt.Appendf(nil,
		"log %s\nlog %s\nwitness a %s\nwitness b %s\nwitness c %s\ngroup either any b c\ngroup both all a either\nquorum both\n", log.Key, other.Key, aKey, bKey, cKey))
	logtest.Must(t, err)
	text := trust.Checkpoint{Origin: "log.example", Size: 7, Root: api.Hash{1}}.Text()
	sign := func(text string, signers ...note.Signer) []byte {
		raw, err := note.Sign(&note.Note{Text: text}, signers...)
		logtest.Must(t, err)
		return raw
	}
	_, aLine, _ := strings.Cut(string(sign(text, a)), "\n\n")
	for name, c := range map[string]struct {
		raw  []byte
		want error
	}{
		"quorum":              {sign(text, log, a, c), nil},
		"with an extension":   {sign(text+"more\n", impostor, log, a, b), nil},
		"one group only":      {sign(text, log, b, c), trust.ErrUnwitnessed},
		"one witness twice":   {append(sign(text, log, a), aLine...), trust.ErrUnwitnessed},
		"a stranger":          {sign(text, log, stranger, b), trust.ErrUnwitnessed},
		"witnesses alone":     {sign(text, a, b, c), trust.ErrForged},
		"an impostor":         {sign(text, impostor, a, b), trust.ErrForged},
		"another trusted log": {sign(text, other, a, b), trust.ErrForged},
		"a leading zero":      {sign(strings.Replace(text, "\n7\n", "\n07\n", 1), log, a, b), trust.ErrForged},
		"a full empty tree":   {sign(strings.Replace(text, "\n7\n", "\n0\n", 1), log, a, b), trust.ErrForged},
	} {
		checkpoint, err := policy.OpenCheckpoint(c.raw)
		if !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
		if err == nil && (len(checkpoint.Cosignatures) != 2 || time.Since(checkpoint.Cosignatures[0].Time).Abs() > time.Hour) {
			t.Errorf("%s: the cosignatures are %v", name, checkpoint.Cosignatures)
		}
	}
}

func FuzzPolicy(f *testing.F) {
	log := testenv.Signer(f, "log.example").Key.String()
	_, witness := newWitness(f, "a.example")
	f.Add(fmt.Sprintf("log %s http://log.example\nwitness a %s\ngroup g 1 a\nquorum g\n", log, witness))
	f.Fuzz(func(t *testing.T, text string) {
		policy, err := trust.ParsePolicy([]byte(text))
		if err != nil {
			return
		}
		var all []trust.Cosignature
		for _, witness := range policy.Witnesses {
			all = append(all, trust.Cosignature{Witness: witness.Name})
		}
		if !policy.QuorumMet(all) || policy.QuorumMet(nil) == policy.NeedsWitnesses() {
			t.Fatalf("the quorum of %q cannot be met, or is met by nobody", text)
		}
	})
}

// FuzzCheckpoint holds the parser to torchwood's: they read the same fields, and ours takes what that one writes.
func FuzzCheckpoint(f *testing.F) {
	root := strings.Repeat("A", 43) + "="
	f.Add("log.example", "7", root)
	f.Add("log.example", "07", root)
	f.Add("log.example", "9223372036854775808", root)
	f.Add("log.example", "7", root[:42]+"B=")
	f.Add("", "7", root+"\r")
	f.Fuzz(func(t *testing.T, origin, size, root string) {
		text := origin + "\n" + size + "\n" + root + "\n"
		if strings.Count(text, "\n") != 3 || len(text) > 1000 {
			return
		}
		ours, err := trust.ParseCheckpoint([]byte(text + "\n— log.example AAAA\n"))
		theirs, theirErr := torchwood.ParseCheckpoint(text)
		switch {
		case err == nil && (theirErr != nil || ours.Origin != theirs.Origin || ours.Size != uint64(theirs.N) || ours.Root != api.Hash(theirs.Hash)):
			t.Fatalf("%q is read as %+v, and by torchwood as %+v, %v", text, ours, theirs, theirErr)
		case err == nil && theirs.String() != text:
			t.Fatalf("%q is taken, though it is a second spelling of %q", text, theirs.String())
		case theirs.N == 0 || theirs.N > api.MaxNumber: // ours also knows the empty tree's root, and the protocol's largest number
		case err != nil && theirErr == nil && theirs.String() == text:
			t.Fatalf("%q is refused: %v", text, err)
		}
	})
}
