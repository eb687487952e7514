package verify

import (
	"cmp"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
)

// HashAlone says whether and how a seed opens a SHA-256 or a SHA-512. It needs no rules and no log,
// and checks no result. The secret salt may be "". An error is bad input.
func (j *Judge) HashAlone(hash []byte, seed, secretSalt string) (*Verdict, error) {
	if seed == "" {
		return nil, missing(InputServerSeed, "the hash is held against the server seed, which the casino shows once you rotate it")
	}
	v := new(Verdict)
	if len(hash) == len(v.Hash) {
		v.Hash = api.Hash(hash)
		if err := derive.CheckNotMixedUp(v.Hash, seed); err != nil {
			return nil, err
		}
	}
	opening, opens := derive.FindOpening(hash, seed, secretSalt)
	if opens {
		checkOpenedAlone(&v.Checks, opening)
	} else { // the casino may hash in a way of its own
		next := "Check that you copied both whole. A salted hash needs its secret salt, and a hash chain its rules."
		v.Checks.Doubtf(CheckServerSeed, "The server seed does not give this hash in any usual way. No result was checked.").
			Next = cmp.Or(words.Sentence(derive.OpeningSlip(hash, seed, secretSalt)), next)
	}
	v.Checks = j.advised(v.Checks)
	tally := j.NewTally()
	tally.Add(v.Checks, 0)
	v.Ruling = tally.Ruling()
	return v, nil
}

func checkOpenedAlone(checks *Checks, opening derive.Opening) {
	checks.Provenf(CheckServerSeed, "The server seed matches the hash, which is %s.", opening.How)
	if opening.Loose {
		checks.Openf(CheckShape, "A longer or shorter seed could open such a hash too, so it binds the casino only if its seeds have a fixed length.")
	}
	checks.Openf(CheckLogged, "No log was asked, so nothing shows that the seed was fixed before you played.").Next = onlyASavedHash
	checks.Openf(CheckResults, "The seed matches the hash, but no result was checked, so this says nothing of any bet.").
		Advice = Advice{Step: Give, Input: InputRules}
}
