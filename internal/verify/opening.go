package verify

import (
	"errors"
	"fmt"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// UnrevealedReach is how far past a chain's last revealed link a game's hash is looked for. It is
// twice the length of most chains, and takes about two seconds.
const UnrevealedReach = 20_000_000

// Opens reports whether a server seed opens a hash, with no log. A chain's link is followed for at
// most reach links, and links says how many led to the hash. An error is bad input.
func Opens(progress trust.Progress, envelope derive.Envelope, hash api.Hash, seed string, reach uint64) (links uint64, opens bool, err error) {
	if derive.IsHashAsSeed(envelope, hash, seed) {
		return 0, false, errors.New(derive.CommitmentSlip(envelope, hash, seed))
	}
	if envelope.Kind == derive.Pair {
		got, ok := envelope.Commit.Hash(seed)
		return 0, ok && got == hash, nil
	}
	link, err := parseLink(seed)
	if err != nil {
		return 0, false, err
	}
	if link.String() != seed { // it is about to be hashed as it stands
		return 0, false, errors.New("a chain's server seed is one game's hash: write it in lower case, with nothing around it")
	}
	links, opens = progress.Distance(envelope.Commit, link, hash, reach)
	return links, opens, nil
}

func parseLink(seed string) (api.Hash, error) {
	link, err := api.ParseHash(seed)
	if err != nil {
		return link, fmt.Errorf("a chain's server seed is one game's hash: %w", err)
	}
	return link, nil
}

// checkServerSeed holds the claim's server seed against the hash, which needs no log.
func (h *hearing) checkServerSeed() (opens bool, err error) {
	envelope, hash := h.seed.Envelope, h.seed.Hash
	links, opens, err := Opens(h.progress, envelope, hash, h.ServerSeed, UnrevealedReach)
	switch isChain := envelope.Kind == derive.Chain; {
	case err != nil:
	case opens && isChain:
		h.Checks.Provenf("server-seed", "The game's hash leads to the terminating hash that you gave, in %d links.", links)
	case opens:
		h.Checks.Provenf("server-seed", "The server seed matches the hash that you gave.")
	case isChain:
		h.Checks.Uncheckedf("server-seed", "The game's hash does not lead to that terminating hash within %d links.", UnrevealedReach).
			Next = "It is of another chain, or the chain is longer: logcli roll --max-links follows it further."
	default:
		h.Checks.Failedf("server-seed", YourRecord, "The server seed that you were shown is not the one that was committed.").
			Next = words.Sentence(derive.CommitmentSlip(envelope, hash, h.ServerSeed))
	}
	return opens, err
}
