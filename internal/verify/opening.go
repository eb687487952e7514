package verify

import (
	"errors"
	"fmt"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

// Opens reports whether a server seed opens a hash, with no log. A chain's link is followed for at
// most reach links, and links says how many led to the hash. An error is bad input.
func (p Progress) Opens(envelope derive.Envelope, hash api.Hash, seed string, reach uint64) (links uint64, opens bool, err error) {
	if derive.IsHashAsSeed(envelope, hash, seed) {
		return 0, false, errors.New(derive.CommitmentSlip(envelope, hash, seed))
	}
	if envelope.Kind == derive.Pair {
		got, ok := envelope.Commit.Hash(seed)
		return 0, ok && got == hash, nil
	}
	link, err := api.ParseHash(seed)
	if err == nil && link.String() != seed {
		err = errors.New("write it in lower case, with nothing around it")
	}
	if err != nil {
		return 0, false, fmt.Errorf("a chain's server seed is one game's hash: %w", err)
	}
	links, opens = p.distance(envelope.Commit, link, hash, reach)
	return links, opens, nil
}
