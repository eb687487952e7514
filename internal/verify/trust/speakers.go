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
	committer := first.Committer()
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

// SpeaksFor reports whether what the seed shows can be held against the operator of another, which a player was given.
// The owner of any log can put a seed on that player's channel, under the casino's name and a key of their own.
func (s *Seed) SpeaksFor(played *Seed) bool {
	key, committer := s.Committer(), played.Committer()
	if key.Key == committer.Key {
		return true
	}
	isOfItsLine := slices.ContainsFunc(played.keys, func(k ledger.Key) bool { return k.Key == key.Key && k.MayAccuse(committer) })
	return !s.isOutOfLine && (isOfItsLine || played.isCarriedOnBy(s))
}

// HandsOnTo is SpeaksFor for a seed of an older log, whose key the later one may never have had.
func (s *Seed) HandsOnTo(played *Seed) bool { return !s.isOutOfLine && s.isCarriedOnBy(played) }

// isCarriedOnBy reports whether the key that committed a later seed may accuse on this one.
func (s *Seed) isCarriedOnBy(later *Seed) bool {
	return speakersOf(slices.Concat(s.Parts(), later.Parts()[:1]))[later.Committer().Key]
}

// Committer returns the key behind the seed's first commit.
func (s *Seed) Committer() ledger.Key { return s.signerOf(&s.Commit) }

// Keys returns those of the seed's operator in its first log.
func (s *Seed) Keys() []ledger.Key { return s.keys }

// signerOf returns the key behind a statement of one log's seed: the one that affirmed it, if any did.
func (s *Seed) signerOf(l *ledger.Logged) ledger.Key {
	key, _ := ledger.Operator{Keys: s.keys}.Key(l.WordOf)
	return key
}

// IsAcknowledgedBy reports whether a log with these keys has the seed's committer as the operator's, now or in the past.
func (s *Seed) IsAcknowledgedBy(keys []ledger.Key) bool {
	key := s.Committer().Key
	return slices.ContainsFunc(keys, func(k ledger.Key) bool { return k.Key == key && !k.Contested && k.Disowned == nil })
}
