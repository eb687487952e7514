package derive

import (
	"errors"
	"strings"
)

// ErrCapitals is the one risk of a seed's shape that leaves the casino a choice of results.
var ErrCapitals = errors.New("its capitals change the results but not the hash, so they could have been chosen afterwards")

// RiskOf says what can go wrong with a seed that does not have the shape which the rules demand, in
// one game or, if that is nil, in any. It returns nil for a seed that fits, or whose shape is harmless.
func (r *Rules) RiskOf(seed string, game *Game) error {
	if r.envelope.Fits(seed) == nil {
		return nil
	}
	if r.envelope.Commit == Bytes && seed != strings.ToLower(seed) && r.hashesSeedAsText(game) {
		return ErrCapitals
	}
	actual := r.envelope
	actual.Min, actual.Max = len(seed), len(seed)
	if actual.searchable() != nil {
		return errors.New("it is so short that anyone could have found it from its hash")
	}
	for _, g := range r.games {
		if (game == nil || g == game) && g.unsafe(actual) != nil && g.unsafe(r.envelope) == nil {
			return errors.New("it is so long that HMAC replaces it with its published hash, from which anyone could have computed the results")
		}
	}
	return nil
}

// hashesSeedAsText asks of one game or, if that is nil, of any.
func (r *Rules) hashesSeedAsText(game *Game) bool {
	for _, g := range r.games {
		if (game == nil || g == game) && g.stream.has(func(p part) bool { return p.source == fromServer && p.form == asText }) {
			return true
		}
	}
	return false
}

// ShapeFor returns an envelope like this one that the seed fits, if any can hold it.
func (e Envelope) ShapeFor(seed string) (Envelope, bool) {
	e.Min, e.Max = len(seed), len(seed)
	for _, alphabet := range []string{"hex", "alnum", "token"} {
		e.Alphabet = alphabet
		if e.validate() == nil && e.Fits(seed) == nil {
			return e, true
		}
	}
	return e, false
}
