package derive

import (
	"embed"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
)

//go:embed builtin/*.json
var builtinFiles embed.FS

// The catalogue holds each built-in's id, which never changes once it is released, and what is
// known about it, which may.
//
//go:embed catalogue.json
var catalogueFile []byte

// About is what this program knows of built-in rules, apart from their document.
type About struct {
	ID          string   `json:"id"`
	Summary     string   `json:"summary"`
	Source      string   `json:"source"`
	Beacon      string   `json:"beacon,omitempty"` // the public chain of a document that is too old to name it
	Confirmed   []string `json:"confirmed"`        // games that reproduce published results, or that this project defines
	Unconfirmed []string `json:"unconfirmed"`      // games written from a formula alone
}

// OwnSource is the Source of rules that this project defines, so that their document cannot have the formula wrong.
const OwnSource = "this project"

var catalogue = sync.OnceValue(func() map[string]About {
	var entries map[string]About
	must(json.Unmarshal(catalogueFile, &entries))
	return entries
})

// builtins holds a loader for each name, so that a program parses only the rules that it uses.
var builtins = sync.OnceValue(func() map[string]func() *Rules {
	loaders := map[string]func() *Rules{}
	for name := range catalogue() {
		loaders[name] = sync.OnceValue(func() *Rules {
			document, err := builtinFiles.ReadFile("builtin/" + name + ".json")
			must(err)
			rules, err := Parse(document)
			must(err)
			must(rules.addGames())
			return rules
		})
	}
	return loaders
})

// must panics on an error that only a broken build can cause.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// BuiltinNames returns the names of the built-in rules in alphabetical order, without parsing any.
func BuiltinNames() []string { return slices.Sorted(maps.Keys(catalogue())) }

// Builtin returns the built-in rules of that name.
func Builtin(name string) (*Rules, bool) {
	load, ok := builtins()[name]
	if !ok {
		return nil, false
	}
	return load(), true
}

// BuiltinByID returns the built-in rules with that id.
func BuiltinByID(id [32]byte) (*Rules, bool) { return Builtin(BuiltinName(id)) }

// BuiltinName returns the name of the built-in rules with that id, or "".
func BuiltinName(id [32]byte) string {
	text := hex.EncodeToString(id[:])
	for name, about := range catalogue() {
		if about.ID == text {
			return name
		}
	}
	return ""
}

// Builtins returns all built-in rules, by name.
func Builtins() []*Rules {
	var all []*Rules
	for _, name := range BuiltinNames() {
		all = append(all, builtins()[name]())
	}
	return all
}

// IsBuiltin reports whether the document is, byte for byte, one that ships with this program.
func (r *Rules) IsBuiltin() bool {
	return catalogue()[r.name].ID == hex.EncodeToString(r.id[:]) // the name is hashed, so no other entry can have the id
}

// About returns what is known of built-in rules, and false for any others.
func (r *Rules) About() (About, bool) {
	if !r.IsBuiltin() {
		return About{}, false
	}
	about := catalogue()[r.name]
	about.Confirmed, about.Unconfirmed = []string{}, []string{}
	for _, game := range r.Games() {
		if r.games[game].Confirmed() {
			about.Confirmed = append(about.Confirmed, game)
		} else {
			about.Unconfirmed = append(about.Unconfirmed, game)
		}
	}
	return about, true
}

// Confirmed reports whether the rules are built in and at least one game is confirmed.
func (r *Rules) Confirmed() bool {
	return r.IsBuiltin() && len(catalogue()[r.name].Confirmed) > 0
}

// Confirmed reports whether the game is built in and reproduces published results. Otherwise a
// mismatch may be the formula's fault.
func (g *Game) Confirmed() bool {
	return g.rules.IsBuiltin() && slices.Contains(catalogue()[g.rules.name].Confirmed, g.name)
}

// Load returns the built-in rules of that name, in any letter case, or else those in that file.
func Load(nameOrPath string, readFile func(string) ([]byte, error)) (*Rules, error) {
	if rules, ok := Builtin(strings.ToLower(nameOrPath)); ok {
		return rules, nil
	}
	document, err := readFile(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) {
		hint := "the built-in rules are: " + strings.Join(BuiltinNames(), ", ")
		if near := nearNames(nameOrPath); len(near) > 0 {
			hint = "did you mean " + strings.Join(near, " or ") + "?"
		}
		return nil, fmt.Errorf("%.200q is neither built-in rules nor a file\n%s", nameOrPath, hint)
	}
	if err != nil {
		return nil, err
	}
	rules, err := Parse(document)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", nameOrPath, err)
	}
	return rules, nil
}

func nearNames(typed string) []string {
	typed = foldName(typed)
	return slices.DeleteFunc(BuiltinNames(), func(name string) bool {
		name = foldName(name)
		related := len(typed) >= 3 && strings.Contains(name, typed) || strings.HasPrefix(typed, name)
		return !related && !withinEdits(name, typed, min(2, len(name)/2))
	})
}

// withinEdits reports whether so many insertions, deletions and changes turn a into b.
func withinEdits(a, b string, edits int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) <= edits
	}
	return edits > 0 && (withinEdits(a[1:], b, edits-1) || withinEdits(a, b[1:], edits-1) || withinEdits(a[1:], b[1:], edits-1))
}
