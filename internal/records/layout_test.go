package records

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/seedlog/seedlog/internal/casino"
)

// FuzzLayout reads a file by a user's profile.
func FuzzLayout(f *testing.F) {
	for _, profile := range casino.Builtins() {
		plain := *profile
		plain.Eras = casino.Named("duel").Eras // links would make each run a long walk
		document, err := json.Marshal(&plain)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(document, `[{"nonce":1,"clientSeed":"me","gameName":"Mines","effective_edge":1,"stateMines":{"mines":[1,2],"rounds":[{"field":3}]}}]`)
	}
	f.Fuzz(func(t *testing.T, document []byte, file string) {
		profile, err := casino.Parse(document)
		if err != nil {
			return
		}
		layouts, err := NewLayouts(profile)
		if err != nil {
			return
		}
		first, firstErr := read(file, Options{Layouts: layouts})
		second, secondErr := read(file, Options{Layouts: layouts})
		if !slices.Equal(first, second) || (firstErr == nil) != (secondErr == nil) {
			t.Errorf("one reading changed the next: %q and %q", first, second)
		}
	})
}

func TestPaths(t *testing.T) {
	const record = `{"nonce":1,"clientSeed":"me","wurf":0,"stateX":{"rounds":[{"field":3},{"field":4},{"field":5}],"none":null,"top_card":{"rank":"K","suit":"S"}}}`
	for path, want := range map[string]string{
		"state*.rounds.#.field": "3 4 5", "stateX.rounds.1.field": "4", "state*.rounds.1:.field": "4 5", "state*.rounds.:1.field": "3",
		"state*.none|state*.rounds.0.field": "3", "state*.rounds.9.field": "",
	} {
		layout := &casino.Layout{Keys: [][]string{{"wurf"}}, Reading: casino.Reading{Fields: map[string]casino.Paths{"result": {path}}}}
		layouts, err := NewLayouts(&casino.Profile{Name: "x", Layouts: []*casino.Layout{layout}})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := read(record, Options{Layouts: layouts}); err != nil || !slices.Equal(got, heard{"||me|1|" + want + "|NaN"}) {
			t.Errorf("%s: %q, %v", path, got, err)
		}
	}
	for _, path := range []string{"", "a..b", "a.1:x", "a.-"} {
		if _, err := parseSource(casino.Paths{path}); err == nil {
			t.Errorf("%q passes", path)
		}
	}
}
