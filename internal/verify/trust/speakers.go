package trust

import (
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
)

// speakers are the keys that speak in later logs for the operator of a seed. A name alone does not show
// that, since each log's registrar admits whom it likes. The value says whether the key may accuse on the seed.
type speakers map[api.Key]bool

// speakersOf begins with the keys that were live in the seed's first log, and adds all that they have vouched for since.
func speakersOf(parts []*Seed) speakers {
	first, known := parts[0], speakers{}
	committer := first.signerOf(&first.Commit)
	for _, key := range first.keys {
		// A key that is merely retired after the freeze must not take back what it has said in a successor.
		if !key.IsRevokedAt(first.frozenAt) && !key.Disputes(api.MaxNumber-1) && !key.Contested {
			known[key.Key] = key.MayAccuse(committer)
		}
	}
	for _, part := range parts {
		for _, key := range part.keys {
			mayAccuse, isKnown := known[key.Key]
			for _, vouch := range key.Vouches {
				if isKnown && !key.Disputes(vouch.At.Entry) {
					known[vouch.For] = known[vouch.For] || mayAccuse
				}
			}
		}
	}
	return known
}

// Keys returns those of the seed's operator in its first log.
func (s *Seed) Keys() []ledger.Key { return s.keys }

// signerOf returns the key behind a statement of one log's seed: the one that affirmed it, if any did.
func (s *Seed) signerOf(l *ledger.Logged) ledger.Key {
	key, _ := ledger.Operator{Keys: s.keys}.Key(l.WordOf)
	return key
}

// acknowledges reports whether the seed's log has a key as its operator's, now or in the past.
func (s *Seed) acknowledges(key api.Key) bool {
	return slices.ContainsFunc(s.keys, func(k ledger.Key) bool { return k.Key == key && !k.Contested && k.Disowned == nil })
}
