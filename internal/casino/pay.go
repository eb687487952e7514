package casino

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"sync"

	"github.com/seedlog/seedlog/internal/derive"
)

// Each file holds one casino's tables, by the name of built-in rules and then by game. They are
// kept apart from the rules, whose released documents never change. In place of a table, a string
// names the game that has the same one.
//
//go:embed pay/*.json
var payFiles embed.FS

type payKey struct{ rules, game string }

// payLoaders holds a loader for each table, so that a program checks only the tables that it uses.
var payLoaders = sync.OnceValue(func() map[payKey]func() *derive.PayTable {
	loaders := map[payKey]func() *derive.PayTable{}
	for _, path := range mustEmbed(fs.Glob(payFiles, "pay/*.json")) {
		for rules, games := range mustEmbed(readPayFile(path)) {
			for game, document := range games {
				var namesake string
				if json.Unmarshal(document, &namesake) == nil {
					document = games[namesake]
				}
				key := payKey{rules, game}
				loaders[key] = sync.OnceValue(func() *derive.PayTable { return mustEmbed(key.compile(document)) })
			}
		}
	}
	return loaders
})

// PayTable returns the table in the game's own rules, or else the one that is known of the casino
// that built-in rules are named for, or nil. Another casino may use those rules and pay otherwise.
func PayTable(game *derive.Game) *derive.PayTable {
	if own := game.PayTable(); own != nil || !game.Rules().IsBuiltin() {
		return own
	}
	load := payLoaders()[payKey{game.Rules().Name(), game.Name()}]
	if load == nil {
		return nil
	}
	return load()
}

func readPayFile(path string) (tables map[string]map[string]json.RawMessage, err error) {
	data, err := payFiles.ReadFile(path)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(data, &tables)
	return tables, err
}

func (k payKey) compile(document []byte) (*derive.PayTable, error) {
	rules, ok := derive.Builtin(k.rules)
	if !ok {
		return nil, fmt.Errorf("a pay table names the rules %s, which are not built in", k.rules)
	}
	game, err := rules.Game(k.game)
	if err != nil {
		return nil, err
	}
	return game.ParsePayTable(document)
}

// mustEmbed panics on an error that only a broken build can cause.
func mustEmbed[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
