package derive

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"sync"
)

// A released document never changes, so games that became known later are kept beside it. Its id
// does not cover them: they serve for checks without a log, and no logged seed is judged by them.
//
//go:embed added/*.json
var addedFiles embed.FS

// addGames gives built-in rules the games that were added after their release.
func (r *Rules) addGames() error {
	data, err := addedFiles.ReadFile("added/" + r.name + ".json")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var added struct {
		Stream *streamDocument            `json:"stream"`
		Games  map[string]json.RawMessage `json:"games"`
	}
	if err := errors.Join(err, decodeStrict(data, &added)); err != nil {
		return err
	}
	for name, document := range added.Games {
		if r.games[name] != nil {
			return fmt.Errorf("%s has the game %s already", r.name, name)
		}
		game, err := compileGame(r, name, document, added.Stream)
		if err != nil {
			return fmt.Errorf("the added game %s: %w", name, err)
		}
		game.added, r.games[name] = true, game
	}
	r.asCommitted = sync.OnceValue(func() *Rules {
		rules, err := compileRules(r.document)
		must(err)
		return rules
	})
	return nil
}

// AsCommitted returns the rules with only the games of their document, which are all that a
// commitment to their id fixes.
func (r *Rules) AsCommitted() *Rules {
	if r.asCommitted == nil {
		return r
	}
	return r.asCommitted()
}

// Added reports whether the game is built in beside its rules' document, and not within it.
func (g *Game) Added() bool { return g.added }

// isAddedElsewhere reports whether these rules lack a game that the built-in with their id has.
func (r *Rules) isAddedElsewhere(name string) bool {
	full, builtin := BuiltinByID(r.id)
	if !builtin || full == r {
		return false
	}
	_, err := full.Game(name)
	return err == nil
}
