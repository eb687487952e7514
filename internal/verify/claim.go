package verify

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// MaxRolls is the most outcomes that one verdict derives.
const MaxRolls = 100_000

// Claim is a player's record of play under one seed. Only Hash is needed; each further field
// allows a further check.
type Claim struct {
	Hash     api.Hash // as the casino showed it; for a chain, the terminating hash
	Operator string

	Tag    string  // one that the player knows they used, so it can fail a check
	Secret *Secret // gives a tag and a client seed that they may have used
	Pin    *Pin

	Rules      api.Hash // the id of the rules that the casino said it uses
	ServerSeed string   // as the casino showed it; for a chain, one game's hash
	ClientSeed *string
	Salt       string
	PlayedAt   time.Time

	Nonces *derive.Range // for a chain, game numbers
	Game   string
	Params map[string]string
	Expect []string // the results that the casino showed, one for each nonce
}

// Pin is a player's own note that they saw a seed logged, and not yet revealed.
type Pin struct {
	Operator string       `json:"operator"`
	Hash     api.Hash     `json:"hash"`
	SavedAt  time.Time    `json:"saved_at"`
	Receipt  *api.Receipt `json:"receipt"`
}

// tagFor returns the tag that names the seed's channel, if the claim has one.
func (c *Claim) tagFor(seed *trust.Seed) (tag string, found bool) {
	if tag = c.Tag; tag == "" && c.Secret != nil {
		tag = c.Secret.Tag(seed.Operator)
	}
	return tag, tag != "" && api.Channel(seed.Operator, tag) == seed.Commit.Channel
}

// Choose picks the seed that the claim is about, among several operators' with its hash. Anyone
// can copy a hash, so it never guesses: the pin, the tag or the operator's name must tell.
func (c *Claim) Choose(seeds []*trust.Seed) (*trust.Seed, error) {
	if len(seeds) == 1 {
		return seeds[0], nil
	}
	for _, fits := range []func(*trust.Seed) bool{
		func(seed *trust.Seed) bool { return seed.Operator == c.Operator },
		func(seed *trust.Seed) bool { return c.Pin != nil && seed.Operator == c.Pin.Operator },
		func(seed *trust.Seed) bool { _, found := c.tagFor(seed); return found },
	} {
		// A public game's tag is no secret, so a copycat can have it too.
		if i := slices.IndexFunc(seeds, fits); i >= 0 && !slices.ContainsFunc(seeds[i+1:], fits) {
			return seeds[i], nil
		}
	}
	names := make([]string, len(seeds))
	for i, seed := range seeds {
		names[i] = seed.Operator
	}
	return nil, fmt.Errorf("several operators have committed %s (%s, in that order): name yours with --operator", c.Hash.Short(), strings.Join(names, ", "))
}

// checkNonces checks the size of the range. One result may come without it: for a game that has no
// nonce, or for the game of a chain that its hash names.
func (c *Claim) checkNonces() error {
	count := uint64(1)
	if c.Nonces != nil {
		if c.Nonces.Last < c.Nonces.First || c.Nonces.Last-c.Nonces.First >= MaxRolls {
			return fmt.Errorf("a verdict covers 1 to %d nonces: use logcli audit or logcli roll for more", MaxRolls)
		}
		count = c.Nonces.Last - c.Nonces.First + 1
	}
	if len(c.Expect) > 0 && uint64(len(c.Expect)) != count {
		return fmt.Errorf("there are %d nonces and %d expected results: give one result for each nonce", count, len(c.Expect))
	}
	return nil
}
