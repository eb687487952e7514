package casino

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
)

//go:embed profiles/*.json
var profileFiles embed.FS

// Builtins returns the profiles that ship with this program, by name. A test walks their links, so that no user has to.
var Builtins = sync.OnceValue(func() (profiles []*Profile) {
	for _, name := range mustEmbed(fs.Glob(profileFiles, "profiles/*.json")) {
		profile, err := parse(mustEmbed(profileFiles.ReadFile(name)))
		if err != nil {
			panic(fmt.Errorf("%s: %w", name, err)) // only a broken build can cause it
		}
		profiles = append(profiles, profile)
	}
	return profiles
})

// plainProfiles holds a loader for each of the built-in rules, for a site of which only those are known.
var plainProfiles = sync.OnceValue(func() map[string]func() *Profile {
	loaders := map[string]func() *Profile{}
	for _, name := range derive.BuiltinNames() {
		loaders[name] = sync.OnceValue(func() *Profile {
			p := &Profile{Version: formatVersion, Name: name, Eras: []*Era{{Document: mustEmbed(json.Marshal(name))}}}
			return mustEmbed(p, p.compile())
		})
	}
	return loaders
})

// Named returns the built-in profile of a site, in any spelling, or nil. Built-in rules that bear the site's name will do.
func Named(name string) *Profile {
	for _, profile := range Builtins() {
		if profile.IsNamed(name) {
			return profile
		}
	}
	site, _, _ := strings.Cut(name, ".") // as in duckdice.io
	for _, builtin := range derive.BuiltinNames() {
		if folded := words.Fold(builtin); folded == words.Fold(name) || folded == words.Fold(site) {
			rules, _ := derive.Builtin(builtin)
			return OfRules(rules)
		}
	}
	return nil
}

// OfRules returns the profile of the casino that built-in rules come from, or nil for other rules.
func OfRules(rules *derive.Rules) *Profile {
	if !rules.IsBuiltin() {
		return nil
	}
	for _, profile := range Builtins() {
		if strings.HasPrefix(rules.Name(), profile.Name) && profile.Uses(rules) { // others may have copied them
			return profile
		}
	}
	return plainProfiles()[rules.Name()]()
}

// ChainOf returns the built-in era whose chain ends in that hash, or nil.
func ChainOf(hash api.Hash) *Era {
	for _, profile := range Builtins() {
		if at := slices.IndexFunc(profile.Eras, func(era *Era) bool { return era.HasHash() && era.Hash == hash }); at >= 0 {
			return profile.Eras[at]
		}
	}
	return nil
}

// SaltsOf returns the salts that casinos have published for chains under those rules.
func SaltsOf(rules *derive.Rules) (salts []string) {
	for _, profile := range Builtins() {
		for _, era := range profile.Eras {
			if era.Salt != "" && era.Rules() == rules && !slices.Contains(salts, era.Salt) {
				salts = append(salts, era.Salt)
			}
		}
	}
	return salts
}

// Load returns the built-in profile of that name, or else the one in that file.
func Load(nameOrPath string, readFile func(string) ([]byte, error)) (*Profile, error) {
	if profile := Named(nameOrPath); profile != nil && !strings.HasSuffix(strings.ToLower(nameOrPath), ".json") {
		return profile, nil
	}
	document, err := readFile(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) {
		var names []string
		for _, profile := range Builtins() {
			names = append(names, profile.Name)
		}
		return nil, fmt.Errorf("%.200q is neither a known casino nor a file\nthe known casinos are: %s", nameOrPath, strings.Join(names, ", "))
	}
	if err != nil {
		return nil, err
	}
	profile, err := Parse(document)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", nameOrPath, err)
	}
	return profile, nil
}
