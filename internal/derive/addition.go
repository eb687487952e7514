package derive

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// CheckAddition says why a seed under these rules cannot also serve the games of others. Those
// must take the seed as it is, with no input that its own games lack.
func (r *Rules) CheckAddition(added *Rules) error {
	ownBeacon, _ := r.Beacon()
	addedBeacon, _ := added.Beacon()
	switch {
	case r.envelope != added.envelope:
		return errors.New("the shape of the seed differs")
	case r.firstNonce != added.firstNonce:
		return errors.New("the first nonce differs")
	case ownBeacon != addedBeacon:
		return errors.New("the beacon differs")
	}
	own := slices.Collect(maps.Values(r.games))
	for _, name := range r.Lacks(added) {
		switch game := added.games[name]; {
		case game.UsesClientSeed() && !slices.ContainsFunc(own, (*Game).UsesClientSeed):
			return fmt.Errorf("%s takes a client seed, and the seed's own games take none", name)
		case game.UsesSalt() && !slices.ContainsFunc(own, (*Game).UsesSalt):
			return fmt.Errorf("%s takes a salt, and the seed's own games take none", name)
		}
	}
	return nil
}

// Lacks returns the names of the games that only the other rules have, however they are spelt.
func (r *Rules) Lacks(other *Rules) []string {
	return slices.DeleteFunc(other.Games(), func(name string) bool {
		_, err := r.Game(name)
		return err == nil
	})
}

// With returns the rules as a seed has them once others are added: it gains the games that it
// lacks, each of which still belongs to its own document. The name, id and document stay.
func (r *Rules) With(added *Rules) *Rules {
	wider := *r
	wider.games = maps.Clone(r.games)
	for _, name := range r.Lacks(added) {
		wider.games[name] = added.games[name]
	}
	return &wider
}

// Keeps reports whether the rules define a game just as its own document does. They may give it
// the pay table that it lacked.
func (r *Rules) Keeps(game *Game) bool {
	namesake := r.games[game.name]
	if namesake == nil || namesake == game {
		return namesake != nil
	}
	was, is := game.definition(), namesake.definition()
	if was["pay"] == nil {
		delete(is, "pay")
	}
	return maps.EqualFunc(was, is, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) })
}

// definition returns the game's fields in canonical form, with the shared stream if it has none of its own.
func (g *Game) definition() map[string]json.RawMessage {
	var document struct {
		Stream json.RawMessage                       `json:"stream"`
		Games  map[string]map[string]json.RawMessage `json:"games"`
	}
	must(json.Unmarshal(g.rules.document, &document)) // it has been parsed before
	fields := document.Games[g.name]
	if fields["stream"] == nil {
		fields["stream"] = document.Stream
	}
	return fields
}
