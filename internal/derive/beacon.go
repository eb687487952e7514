package derive

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/internal/beacon"
)

func validateBeacon(chain *beacon.Chain) error {
	if chain == nil {
		return nil
	}
	if err := oneOf("beacon.scheme", chain.Scheme, beacon.Scheme); err != nil {
		return err
	}
	if err := chain.Validate(); err != nil {
		return fmt.Errorf("beacon.%w", err)
	}
	return nil
}

// Beacon returns the chain whose signature on a round is the salt. For built-in rules that are
// older than the "beacon" field, the catalogue names it. Anyone can name any chain: see
// [Rules.TrustsBeacon].
func (r *Rules) Beacon() (beacon.Chain, bool) {
	switch {
	case r.beacon != nil:
		return *r.beacon, true
	case r.IsBuiltin():
		return beacon.Named(catalogue()[r.name].Beacon)
	}
	return beacon.Chain{}, false
}

// NamesBeacon reports whether the document itself names its chain, so that every salt must be a signature.
func (r *Rules) NamesBeacon() bool { return r.beacon != nil }

// Beacon returns the chain of the game's rules, if the game hashes the salt.
func (g *Game) Beacon() (beacon.Chain, bool) {
	if !g.UsesSalt() {
		return beacon.Chain{}, false
	}
	return g.rules.Beacon()
}

// TrustsBeacon reports whether the rules name a chain that counts as a beacon. Whoever holds a
// chain's key knows every round in advance, so it must be a public one, or the player must have
// accepted the rules by their id.
func (r *Rules) TrustsBeacon(accepted bool) bool {
	chain, ok := r.Beacon()
	_, publicKey := chain.KeyOwner()
	return ok && (chain.Public() || accepted && !publicKey)
}

// spellSalt gives a beacon's signature its one spelling, so that letter case chooses no outcome.
func (g *Game) spellSalt(salt string) (string, error) {
	if g.rules.beacon == nil || !g.UsesSalt() {
		return salt, nil
	}
	signature, err := beacon.ParseSignature(strings.ToLower(salt))
	if err != nil {
		return "", fmt.Errorf("under these rules the salt is a round of %s, and %w", g.rules.beacon, err)
	}
	return signature.String(), nil
}

func (r *Rules) lintBeacon() []Problem {
	chain, ok := r.Beacon()
	owner, publicKey := chain.KeyOwner()
	switch {
	case !ok:
		return nil
	case !slices.ContainsFunc(slices.Collect(maps.Values(r.games)), (*Game).UsesSalt):
		return problemf(SeverityWarning, "unused-beacon", "the rules name a beacon, and no game hashes its signature: put {salt} in a key or a message")
	case chain.Public():
		return nil
	case publicKey:
		public, _ := beacon.Named(owner)
		return problemf(SeverityWarning, "beacon-schedule", "the beacon has the key of %s and another schedule, "+
			"so a round may be known before it seems due: give genesis %d and period %d", public, public.Genesis, public.Period)
	}
	return problemf(SeverityNote, "unknown-beacon", "the beacon is no known public chain, and whoever holds its key knows every salt in advance: "+
		"it counts as a beacon only for a player who accepts these rules by their id")
}
