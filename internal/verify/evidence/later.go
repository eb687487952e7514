package evidence

import (
	"errors"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Some findings take a frozen log and its successor together: those of KindsAcrossLogs, and a seed
// that was left behind at the move.

// KindsAcrossLogs are the faults that a seed's statements in two logs may show, while those of neither do alone.
var KindsAcrossLogs = []Kind{SaltChanged, RoundChanged, FalseSignature}

// laterSeeds returns the accused operator's seeds in File.Later, or none if the file has no such part.
func (e *examination) laterSeeds() ([]*trust.Seed, error) {
	if e.Later == nil {
		return nil, nil
	}
	bundle, err := api.ParseBundle(e.Later)
	if err != nil {
		return nil, err
	}
	if err := e.policy.DemandListed(bundle); err != nil {
		return nil, err
	}
	excerpt, err := e.policy.OpenBundle(bundle)
	if err != nil {
		return nil, err
	}
	if excerpt.Checkpoint.Origin == e.Log {
		return nil, errors.New("the evidence from a later log is from the same one")
	}
	seeds, err := excerpt.EverySeed()
	return slices.DeleteFunc(seeds, func(s *trust.Seed) bool { return s.Operator != e.Operator }), err
}

// joinedSeed is committedSeed, with what File.Later adds to it.
func (e *examination) joinedSeed() (*trust.Seed, error) {
	seed, err := e.committedSeed()
	if err != nil || e.Later == nil {
		return seed, err
	}
	later, err := e.laterSeeds()
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(later, func(s *trust.Seed) bool { return s.Hash == e.Hash })
	if at < 0 {
		return nil, errors.New("the evidence from a later log does not hold the seed")
	}
	joined := trust.Join([]*trust.Seed{seed, later[at]})
	if joined.In(e.Log) == nil {
		return nil, unfounded("a key that the later log does not know committed the seed here")
	}
	return joined, nil
}

// leftBehind is whyDue for a file with a later log's part.
func (e *examination) leftBehind(seed *trust.Seed) (string, error) {
	later, err := e.laterSeeds()
	if err != nil {
		return "", err
	}
	for _, next := range later {
		if play := seed.PassedOverBy(next); play != nil {
			e.disputed = e.disputed || play.Disputed
			e.absent("the seed which was played there is a later one")
			return "has since moved that channel on to later seeds in the log " + next.Checkpoint.Origin, nil
		}
	}
	return "", unfounded("no key of %s has played another seed of that channel in a later log", e.Operator)
}
