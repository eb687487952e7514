package trust

import (
	"slices"

	"github.com/seedlog/seedlog/api"
)

// Found is what some logs answer about a hash. The zero Found is no answer.
type Found struct {
	Seeds    []*Seed      // one for each operator that has committed it, in the order of their first commits
	Complete Completeness // that there are no others

	sources []*Excerpt
}

// Find is Seeds with an answer for every hash, also where that is empty.
func (x *Excerpt) Find(operator string, hashes []api.Hash, progress Progress) (map[api.Hash]Found, error) {
	seeds, err := x.Seeds(operator, hashes, progress)
	if err != nil {
		return nil, err
	}
	found, sources := make(map[api.Hash]Found, len(hashes)), []*Excerpt{x}
	for _, hash := range hashes {
		found[hash] = Found{seeds[hash], x.Completeness(), sources}
	}
	return found, nil
}

// JoinFound makes one answer of those of single logs, given the oldest log's first. A seed is then
// complete only as far as each log that does not show it proves that it has none.
func JoinFound(each ...Found) Found {
	if len(each) == 1 {
		return each[0]
	}
	joined, shown := Found{Complete: each[0].Complete}, make([][]*Seed, len(each))
	for i, found := range each {
		shown[i] = found.Seeds
		joined.Complete, joined.sources = joined.Complete.And(found.Complete), append(joined.sources, found.sources...)
	}
	for _, seed := range JoinAll(shown...) {
		whole := *seed // each log's own answer stays as it is
		for _, found := range each {
			if !slices.ContainsFunc(found.Seeds, seed.isSame) {
				absence := found.absenceOf(seed)
				whole.Complete, whole.Elsewhere = whole.Complete.And(absence.Complete), append(whole.Elsewhere, absence)
			}
		}
		joined.Seeds = append(joined.Seeds, &whole)
	}
	return joined
}

func (s *Seed) isSame(other *Seed) bool { return s.Hash == other.Hash && s.Operator == other.Operator }

// absenceOf is for one log's answer that lacks the seed.
func (f Found) absenceOf(seed *Seed) *Absence {
	x := f.sources[0]
	absence, err := x.absence(seed.Operator, seed.Hash)
	if err != nil { // a file's proof may be for other seeds
		return &Absence{Operator: seed.Operator, Hash: seed.Hash, Checkpoint: x.Checkpoint}
	}
	absence.Complete = f.Complete
	return absence
}

// AbsenceProof returns a bundle from each log, one after another, for an answer that has no seeds.
func (f Found) AbsenceProof(operator string, hash api.Hash) (text []byte, _ error) {
	for _, x := range f.sources {
		absence, err := x.absence(operator, hash)
		if err != nil {
			return nil, err
		}
		text = absence.Bundle().Append(text)
	}
	return text, nil
}
