package server

import (
	"strings"
	"testing"

	"github.com/transparency-dev/formats/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

var ownLog = "# a remark\nlog " + api.Key{Name: "log.example"}.String() + " https://log.example\n"

func witnessFlag(t testing.TB, name string) string {
	vkey, err := note.VKeyToCosignatureV1(api.Key{Name: name, Public: [32]byte{name[0]}}.String())
	if err != nil {
		t.Fatal(err)
	}
	return vkey + "@https://" + name
}

func TestWitnessesReplaceThoseOfThePolicy(t *testing.T) {
	apply := func(policy, witness string) string {
		text, err := Witnesses{List: []string{witnessFlag(t, witness)}}.apply([]byte(policy))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	second := apply(apply(ownLog+"quorum none", "first.example"), "second.example")
	if !strings.HasPrefix(second, ownLog) || strings.Contains(second, "first.example") || apply(second, "second.example") != second {
		t.Errorf("the policy has become:\n%s", second)
	}
	if kept, err := (Witnesses{}).apply([]byte(second)); err != nil || string(kept) != second {
		t.Errorf("with no flag it has become:\n%s%v", kept, err)
	}
}

func FuzzWitnessFlag(f *testing.F) {
	f.Add(witnessFlag(f, "first.example"))
	f.Add(witnessFlag(f, "first.example") + "\nlog " + api.Key{Name: "other", Public: [32]byte{1}}.String())
	f.Fuzz(func(t *testing.T, flag string) {
		text, err := Witnesses{List: []string{flag}}.apply([]byte(ownLog))
		if err != nil {
			return
		}
		policy, err := trust.ParsePolicy(text)
		if err != nil || len(policy.Logs) != 1 || len(policy.Witnesses) != 1 || !policy.NeedsWitnesses() {
			t.Fatalf("the flag gave the policy:\n%s%v", text, err)
		}
	})
}
