package trust

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/seedlog/seedlog/api"
)

// Proof returns what proves the seed's history offline: a bundle from each of its logs and from each that
// proves that it has none, one after another. Its early checkpoints follow each log's own bundle.
func (s *Seed) Proof() (text []byte) {
	for _, part := range s.Parts() {
		text = part.appendSightings(part.Bundle().Append(text))
	}
	for _, absence := range s.Elsewhere {
		if absence.Complete.Level != NoProof {
			text = absence.Bundle().Append(text)
		}
	}
	return text
}

// Proof is excerpts of different logs, the oldest log's first.
type Proof []*Excerpt

// OpenProof checks what Seed.Proof has made. The policy says which log is older, and the text does not.
func (p *Policy) OpenProof(text []byte) (proof Proof, err error) {
	var unlisted error
	for more := true; more; {
		bundle, err := api.ParseBundle(text)
		if err != nil {
			return nil, ErrForged.Errorf("%w", err)
		}
		end := bytes.Index(bundle.Checkpoint, []byte("\n"+api.BundlePrefix)) + 1
		if more = end > 0; more {
			bundle.Checkpoint, text = bundle.Checkpoint[:end], bundle.Checkpoint[end:]
		}
		if err := p.DemandListed(bundle); err != nil {
			unlisted = err
			continue
		}
		if len(proof) > 0 && proof[len(proof)-1].isDatedBy(bundle) {
			if err := p.addSighting(proof[len(proof)-1], bundle); err != nil {
				return nil, err
			}
			continue
		}
		x, err := p.OpenBundle(bundle)
		if err != nil {
			return nil, err
		}
		if slices.Contains(proof.Origins(), x.Checkpoint.Origin) {
			return nil, ErrForged.Errorf("the file holds two bundles of the log %s", x.Checkpoint.Origin)
		}
		proof = append(proof, x)
	}
	if len(proof) == 0 { // nothing in it is authentic
		return nil, ErrForged.Errorf("%s", unlisted.Error())
	} else if unlisted != nil {
		return nil, unlisted
	}
	slices.SortFunc(proof, func(a, b *Excerpt) int { return cmp.Compare(p.Age(b.Checkpoint.Origin), p.Age(a.Checkpoint.Origin)) })
	newest := proof[len(proof)-1]
	for _, origin := range p.Lacking(proof) {
		if p.Age(origin) > p.Age(newest.Checkpoint.Origin) {
			newest.lacksEarlier = true
		} else {
			newest.lacksNewer = true
		}
	}
	return proof, nil
}

// DemandListed gives ErrUnlisted for a bundle that names a log which the policy lacks.
func (p *Policy) DemandListed(bundle *api.Bundle) error {
	if checkpoint, err := ParseCheckpoint(bundle.Checkpoint); err == nil && p.Age(checkpoint.Origin) < 0 {
		return ErrUnlisted.Errorf("the file rests on the log %.80q, which is not a log that you trust", checkpoint.Origin)
	}
	return nil
}

// Lacking returns the logs that a reader of the policy asks, and of which a proof has no bundle.
func (p *Policy) Lacking(proof Proof) (origins []string) {
	for _, log := range p.OldestFirst() {
		if log.URL != "" && !slices.Contains(proof.Origins(), log.Key.Name) {
			origins = append(origins, log.Key.Name)
		}
	}
	return origins
}

// Origins returns the names of the logs.
func (p Proof) Origins() (origins []string) {
	for _, x := range p {
		origins = append(origins, x.Checkpoint.Origin)
	}
	return origins
}

// Seeds joins the seeds that a function finds in each excerpt. None is complete if it may have begun in a log that the proof lacks.
func (p Proof) Seeds(find func(*Excerpt) ([]*Seed, error)) ([]*Seed, error) {
	each := make([]Found, len(p))
	for i, x := range p {
		shown, err := find(x)
		if err != nil {
			return nil, err
		}
		each[i] = Found{shown, x.Completeness(), []*Excerpt{x}}
	}
	seeds, newest := JoinFound(each...).Seeds, p[len(p)-1]
	for _, seed := range seeds {
		if newest.lacksEarlier || (newest.lacksNewer && seed.NeedsNewerLogs()) {
			seed.Complete = Completeness{}
		}
	}
	return seeds, nil
}
