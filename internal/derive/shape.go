package derive

import (
	"errors"
	"strings"
)

// RiskOf says what can go wrong with a seed that does not have the shape which the rules demand, in
// one game or, if that is nil, in any. It returns nil for a seed that fits, or whose shape is harmless.
func (r *Rules) RiskOf(seed string, game *Game) error {
	if r.envelope.Fits(seed) == nil {
		return nil
	}
	actual := r.envelope
	actual.Min, actual.Max = len(seed), len(seed)
	if actual.searchable() != nil {
		return errors.New("it is so short that anyone could have found it from its hash")
	}
	for _, g := range r.games {
		hashesText := g.stream.has(func(p part) bool { return p.source == fromServer && p.form == asText })
		switch {
		case game != nil && g != game:
		case g.unsafe(actual) != nil && g.unsafe(r.envelope) == nil:
			return errors.New("it is so long that HMAC replaces it with its published hash, from which anyone could have computed the results")
		case actual.Commit == Bytes && hashesText && seed != strings.ToLower(seed):
			return errors.New("its capitals change the results but not the hash, so they could have been chosen afterwards")
		}
	}
	return nil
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
