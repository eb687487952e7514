package trust

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
)

// Sighting is a quorum's word that it had seen a log's first entries by some time. It is only an upper bound.
type Sighting struct {
	Size uint64
	Time time.Time

	proof *api.Bundle // nil for the checkpoint of the answer itself
}

// sightingOf takes the time of the last witness that a quorum needs, since any fewer could backdate.
func (p *Policy) sightingOf(checkpoint Checkpoint) (Sighting, bool) {
	oldestFirst := slices.SortedFunc(slices.Values(checkpoint.Cosignatures), func(a, b Cosignature) int { return a.Time.Compare(b.Time) })
	for i, cosignature := range oldestFirst {
		if p.NeedsWitnesses() && p.QuorumMet(oldestFirst[:i+1]) {
			return Sighting{Size: checkpoint.Size, Time: cosignature.Time}, true
		}
	}
	return Sighting{}, false
}

// OpenEarly checks that a quorum has cosigned a bundle's checkpoint, and that its consistency line ties it to
// one that the reader holds. It then covers the reader's own entries, so the bundle's are not needed.
func (p *Policy) OpenEarly(bundle *api.Bundle, held Checkpoint) (Sighting, error) {
	early, err := p.OpenCheckpoint(bundle.Checkpoint)
	if err != nil {
		return Sighting{}, err
	}
	smaller, larger := early, held
	if smaller.Size > larger.Size {
		smaller, larger = larger, smaller
	}
	var path api.Path
	if bundle.Consistency != nil {
		path = bundle.Consistency.Path
	}
	if !larger.Extends(smaller, path) {
		return Sighting{}, ErrForged.Errorf("nothing shows that the checkpoints of sizes %d and %d are of one history", smaller.Size, larger.Size)
	}
	sighting, found := p.sightingOf(early)
	if !found {
		return Sighting{}, ErrUnwitnessed.Errorf("your policy has no quorum, so no witness's time counts")
	}
	sighting.proof = &api.Bundle{Consistency: bundle.Consistency, Checkpoint: slices.Clone(bundle.Checkpoint)}
	return sighting, nil
}

// EntriesToDate returns the entries of one log's seed whose times matter: those of its commit and of its first round.
func (s *Seed) EntriesToDate() []uint64 {
	if len(s.Rounds) == 0 {
		return []uint64{s.Commit.Entry}
	}
	return []uint64{s.Commit.Entry, s.Rounds[0].Entry}
}

// Date gives one log's seed the earliest sighting of each of its EntriesToDate. The sightings must
// have been opened against the seed's checkpoint, and be in the order of their sizes.
func (s *Seed) Date(sightings []Sighting) {
	for _, entry := range s.EntriesToDate() {
		at, _ := slices.BinarySearchFunc(sightings, entry+1, compareSize)
		if at < len(sightings) && sightings[at].Time.Before(s.seenBy(entry)) {
			s.sightings = append(slices.Clip(s.sightings), sightings[at])
		}
	}
}

// SeenBy returns a time by which a quorum of witnesses had seen one of the seed's statements. It is
// zero if the policy has no quorum.
func (s *Seed) SeenBy(l *ledger.Logged) time.Time {
	part, index := s.Locate(l)
	return part.seenBy(index)
}

func (s *Seed) seenBy(entry uint64) (earliest time.Time) {
	for _, sighting := range s.sightings {
		if entry < sighting.Size && (earliest.IsZero() || sighting.Time.Before(earliest)) {
			earliest = sighting.Time
		}
	}
	return earliest
}

// appendSightings adds a bundle without entries for each early checkpoint of one log's seed.
func (s *Seed) appendSightings(text []byte) []byte {
	for _, sighting := range s.sightings {
		if sighting.proof != nil {
			text = sighting.proof.Append(text)
		}
	}
	return text
}

func compareSize(s Sighting, size uint64) int { return cmp.Compare(s.Size, size) }

// isDatedBy reports whether a bundle that follows the excerpt's in a file is only a checkpoint of the same log.
func (x *Excerpt) isDatedBy(bundle *api.Bundle) bool {
	return len(bundle.Entries) == 0 && bytes.HasPrefix(bundle.Checkpoint, []byte(x.Checkpoint.Origin+"\n"))
}

// addSighting passes over a checkpoint that met the quorum of the file's maker, and not the reader's.
func (p *Policy) addSighting(x *Excerpt, bundle *api.Bundle) error {
	sighting, err := p.OpenEarly(bundle, x.Checkpoint)
	if errors.Is(err, ErrUnwitnessed) {
		return nil
	} else if err != nil {
		return err
	}
	x.sightings = append(x.sightings, sighting)
	return nil
}
