package verifier

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon"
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
		Operator: f.operator(), Tag: f["tag"], ServerSeed: f["server_seed"], Salt: f["salt"], SecretSalt: f["secret_salt"],
		Game: f.word("game"), Params: f.params(),
	}
	if f.word("hash") != "" {
		claim.Hash, err = api.ParseHash(f["hash"])
		if err != nil {
			return claim, err
		}
	}
	if seed := f["client_seed"]; seed != "" {
		claim.ClientSeed = &seed
	}
	if f.word("round") != "" {
		claim.Round, err = beacon.ParseNumber(f["round"])
		if err != nil {
			return claim, err
		}
	}
	var nonces derive.Range
	if f.word("nonce") != "" {
		nonces, err = derive.ParseRange(f.word("nonce"))
		if err != nil {
			return claim, fmt.Errorf("the nonce: %w", err)
		}
		claim.Nonces = &nonces
	}
	claim.Expect = nonces.SplitResults(f["expect"])
	if at := f.word("played_at"); at != "" {
		claim.PlayedAt, err = time.Parse(time.RFC3339, at)
		if err != nil {
			return claim, errors.New("write the time with its zone, as in 2027-01-02T15:04:05Z")
		}
	}
	return claim, nil
}

// rulesID reads the name of built-in rules, or the id of any. It is zero for an empty field.
func (f Fields) rulesID(name string) (api.Hash, error) {
	text := f.word(name)
	if rules, builtin := derive.Builtin(strings.ToLower(text)); builtin {
		return rules.ID(), nil
	}
	id, err := api.ParseHash(text)
	if err != nil && text != "" {
		return id, fmt.Errorf("%.70q is neither the name of built-in rules nor an id", text)
	}
	return id, nil
}

// claim is that of the request's fields, and says what in it came from a link.
func (r Request) claim() (verify.Claim, error) {
	claim, err := r.Fields.claim()
	isLinked := func(field string) bool { return slices.Contains(r.Linked, field) }
	claim.TagIsLinked = isLinked("tag")
	claim.BetIsLinked = slices.ContainsFunc([]string{"client_seed", "nonce", "expect"}, isLinked)
	return claim, err
}

// acceptedRules returns the id of the rules that a log's casino is expected to have, or zero.
func (r Request) acceptedRules() (api.Hash, error) {
	id, err := r.Fields.rulesID("rules")
	if _, builtin := derive.BuiltinByID(id); slices.Contains(r.Linked, "rules") && !builtin {
		return api.Hash{}, err // only the player can accept a casino's own rules
	}
	return id, err
}
