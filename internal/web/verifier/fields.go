package verifier

import (
	"errors"
	"fmt"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
)

// Fields are a form's values by name. What gets hashed is taken byte for byte.
type Fields map[string]string

func (f Fields) word(name string) string { return strings.TrimSpace(f[name]) }

// operator forgives the capital that a phone's keyboard puts first.
func (f Fields) operator() string { return strings.ToLower(f.word("operator")) }

func (f Fields) params() map[string]string {
	params := map[string]string{}
	for field, value := range f {
		if name, isParam := strings.CutPrefix(field, "param."); isParam && value != "" {
			params[name] = value
		}
	}
	return params
}

// claim reads a player's record. Its hash is zero if the form gives none.
func (f Fields) claim() (claim verify.Claim, err error) {
	claim = verify.Claim{
		Operator: f.operator(), Tag: f["tag"], ServerSeed: f["server_seed"], Salt: f["salt"], Game: f.word("game"), Params: f.params(),
	}
	if f.word("hash") != "" {
		if claim.Hash, err = api.ParseHash(f["hash"]); err != nil {
			return claim, err
		}
	}
	if seed := f["client_seed"]; seed != "" {
		claim.ClientSeed = &seed
	}
	var nonces derive.Range
	if f.word("nonce") != "" {
		if nonces, err = derive.ParseRange(f.word("nonce")); err != nil {
			return claim, fmt.Errorf("the nonce: %w", err)
		}
		claim.Nonces = &nonces
	}
	claim.Expect = nonces.SplitResults(f["expect"])
	return claim, nil
}

// loggedClaim is claim with what the browser keeps, for a question to the log.
func (v *Verifier) loggedClaim(fields Fields) (claim verify.Claim, err error) {
	if fields.word("hash") == "" {
		return claim, errors.New("enter the server seed's hash, which the casino shows before you play")
	}
	if claim, err = fields.claim(); err != nil {
		return claim, err
	}
	if claim.Secret, err = v.kept.secret(); err != nil {
		return claim, err
	}
	claim.Pin, err = v.kept.pin(claim.Hash)
	return claim, err
}
