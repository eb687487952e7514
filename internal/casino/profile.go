// Package casino holds what is known of casinos that are in no log, as data: which rules each game
// uses in which era, salts and terminating hashes, pay tables, and the layouts of their exports.
// docs/casinos.md defines the format.
//
// A [Profile] never changes once it is parsed, and may be shared between goroutines. The package
// uses no network, clock or file.
package casino

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
)

// formatVersion is the newest version of the profile format that this package reads.
const formatVersion = 1

// Limits on a profile.
const (
	MaxSize    = 1 << 20 // bytes
	maxEras    = 64
	maxLayouts = 16
)

// Profile is what is known of one casino.
type Profile struct {
	Version int      `json:"version"`
	Name    string   `json:"name"`
	Title   string   `json:"title,omitempty"`
	Aliases []string `json:"aliases,omitempty"`
	// Games gives, for a name in the casino's records, the games of its rules that it may stand for.
	Games   map[string][]string `json:"games,omitempty"`
	Eras    []*Era              `json:"eras"`
	Layouts []*Layout           `json:"layouts,omitempty"`
	// Pay holds pay tables by the name of their rules, and then of their game.
	Pay map[string]map[string]json.RawMessage `json:"pay,omitempty"`

	tables map[gameKey]*derive.PayTable
}

// gameKey names a game in every parsed copy of its rules, such as the one that a log gives.
type gameKey struct {
	rules [32]byte
	name  string
}

func keyOf(game *derive.Game) gameKey { return gameKey{game.Rules().ID(), game.Name()} }

// Parse checks a user's profile. That includes a walk along each chain for which it lists links.
func Parse(document []byte) (*Profile, error) {
	profile, err := parse(document)
	if err == nil {
		err = profile.checkLinks()
	}
	if err != nil {
		return nil, fmt.Errorf("the casino's profile cannot be used: %w", err)
	}
	return profile, nil
}

func parse(document []byte) (*Profile, error) {
	if len(document) > MaxSize {
		return nil, fmt.Errorf("it is larger than %d bytes", MaxSize)
	}
	// The version is read alone, so that a newer profile is named as such whatever else it holds.
	var header struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(document, &header); err != nil {
		return nil, fmt.Errorf("it is not a JSON object: %w", err)
	}
	if header.Version != formatVersion {
		return nil, fmt.Errorf(`it needs "version": %d, or else a newer program`, formatVersion)
	}
	p := new(Profile)
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(p); err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	return p, p.compile()
}

func (p *Profile) compile() error {
	switch {
	case words.Fold(p.Name) == "" || len(p.Name) > 64 || len(p.Title) > 64:
		return errors.New("it needs a name, and that and its title may have 64 characters")
	case len(p.Eras) == 0 || len(p.Eras) > maxEras || slices.Contains(p.Eras, nil):
		return fmt.Errorf("eras must list 1 to %d objects, each with its rules", maxEras)
	case len(p.Layouts) > maxLayouts || slices.Contains(p.Layouts, nil):
		return fmt.Errorf("layouts may list %d objects", maxLayouts)
	}
	for i, era := range p.Eras {
		if err := era.compile(p); err != nil {
			return fmt.Errorf("era %d: %w", i+1, err)
		}
	}
	for i, layout := range p.Layouts {
		if err := layout.check(); err != nil {
			return fmt.Errorf("layout %d: %w", i+1, err)
		}
	}
	return p.compileTables()
}

func (p *Profile) compileTables() error {
	p.tables = map[gameKey]*derive.PayTable{}
	for rules, tables := range p.Pay {
		for name, document := range tables {
			found := false
			for _, era := range p.Eras {
				game, err := era.Rules().Game(name)
				if err != nil || era.Rules().Name() != rules {
					continue
				}
				found = true
				if p.tables[keyOf(game)], err = game.ParsePayTable(document); err != nil {
					return fmt.Errorf("the pay table of %s: %w", game.Name(), err)
				}
			}
			if !found {
				return fmt.Errorf("there is a pay table for %.64q under the rules %.64q, and no era has that game", name, rules)
			}
		}
	}
	return nil
}

// String returns the casino's name for people.
func (p *Profile) String() string {
	if p.Title != "" {
		return p.Title
	}
	return p.Name
}

// IsNamed reports whether a record or a user may mean this casino by that name, such as "Stake.com".
func (p *Profile) IsNamed(name string) bool {
	name = words.Fold(name)
	return name == words.Fold(p.Name) || slices.ContainsFunc(p.Aliases, func(alias string) bool { return words.Fold(alias) == name })
}

// PayTable returns the table by which this casino pays a game, or nil if that is not known. The profile may be nil.
func (p *Profile) PayTable(game *derive.Game) *derive.PayTable {
	if table := game.PayTable(); table != nil || p == nil {
		return table
	}
	if p == OfRules(game.Rules()) {
		return PayTable(game)
	}
	return p.tables[keyOf(game)]
}

// PaidGames names an era's games whose pay table is known.
func (p *Profile) PaidGames(era *Era) []string {
	return slices.DeleteFunc(era.Rules().Games(), func(name string) bool {
		game, _ := era.Rules().Game(name) // the rules have named it
		return p.PayTable(game) == nil
	})
}

// Whole returns a copy to write out, which holds the built-in pay tables too.
func (p *Profile) Whole() *Profile {
	whole := *p
	whole.Pay = map[string]map[string]json.RawMessage{}
	for _, era := range p.Eras {
		rules := era.Rules()
		for _, name := range p.PaidGames(era) {
			game, _ := rules.Game(name) // the rules have named it
			if whole.Pay[rules.Name()] == nil {
				whole.Pay[rules.Name()] = map[string]json.RawMessage{}
			}
			whole.Pay[rules.Name()][name] = p.PayTable(game).Document()
		}
	}
	return &whole
}

// GameNames lists the games of all eras, in alphabetical order.
func (p *Profile) GameNames() (names []string) {
	for _, era := range p.Eras {
		names = append(names, era.Rules().Games()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Uses reports whether one of the eras has those rules.
func (p *Profile) Uses(rules *derive.Rules) bool {
	return slices.ContainsFunc(p.Eras, func(era *Era) bool { return era.Rules().ID() == rules.ID() })
}

// GamesNamed returns the games of those rules that the casino's records may mean by a name. The profile may be nil.
func (p *Profile) GamesNamed(name string, rules *derive.Rules) (games []*derive.Game) {
	names := []string{name}
	if p != nil {
		for written, meant := range p.Games {
			if words.Fold(written) == words.Fold(name) {
				names = meant
			}
		}
	}
	for _, name := range names {
		if game, err := rules.Game(name); err == nil {
			games = append(games, game)
		}
	}
	return games
}
