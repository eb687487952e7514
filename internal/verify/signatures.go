package verify

import (
	"errors"
	"sync"

	"github.com/seedlog/seedlog/internal/beacon"
)

// signatures is what a judge has learnt of beacons' rounds.
type signatures struct {
	sync.Mutex
	chains map[beacon.Chain]*chainSignatures
}

type chainSignatures struct {
	signed map[beacon.Round]bool
	err    error // once a chain could not be checked, it is not tried again
}

// AreSigned reports, for each round, whether the chain signed it so. It is far quicker for each than
// IsSigned, which afterwards knows these. An error says nothing against any signature.
func (j *Judge) AreSigned(chain beacon.Chain, rounds []beacon.Round) ([]bool, error) {
	signed, err := []bool(nil), errors.New("this program was built without the check of beacons")
	if j.Beacons != nil {
		signed, err = j.Beacons.Verify(chain, rounds)
	}
	j.signatures.Lock()
	defer j.signatures.Unlock()
	known := j.signatures.of(chain)
	if err != nil {
		known.err = err
		return nil, err
	}
	for i, round := range rounds {
		known.signed[round] = signed[i]
	}
	return signed, nil
}

// IsSigned is AreSigned for one round.
func (j *Judge) IsSigned(chain beacon.Chain, round beacon.Round) (bool, error) {
	if signed, known, err := j.signatures.recall(chain, round); known || err != nil {
		return signed, err
	}
	signed, err := j.AreSigned(chain, []beacon.Round{round})
	return err == nil && signed[0], err
}

// BeaconError says why some signature could not be checked, or is nil.
func (j *Judge) BeaconError() error {
	j.signatures.Lock()
	defer j.signatures.Unlock()
	for _, known := range j.signatures.chains {
		if known.err != nil {
			return known.err
		}
	}
	return nil
}

func (s *signatures) recall(chain beacon.Chain, round beacon.Round) (signed, known bool, err error) {
	s.Lock()
	defer s.Unlock()
	signed, known = s.of(chain).signed[round]
	if known {
		return signed, true, nil
	}
	return false, false, s.of(chain).err
}

// of needs the lock.
func (s *signatures) of(chain beacon.Chain) *chainSignatures {
	if s.chains == nil {
		s.chains = map[beacon.Chain]*chainSignatures{}
	}
	if s.chains[chain] == nil {
		s.chains[chain] = &chainSignatures{signed: map[beacon.Round]bool{}}
	}
	return s.chains[chain]
}
