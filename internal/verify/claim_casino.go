package verify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
)

// takeFromCasino fills in what a claim with no log leaves out, and its casino has published: the rules, the salt and
// the terminating hash. A published terminating hash names its casino.
func (c *Claim) takeFromCasino() error {
	if era := casino.ChainOf(c.Hash); era != nil && c.Casino == nil && (c.Rules == nil || c.Rules.ID() == era.Rules().ID()) {
		c.Casino = era.Casino
	}
	if c.Casino == nil {
		return nil
	}
	eras, err := c.likelyEras()
	if err != nil {
		return err
	}
	era := eras[0]
	c.era, c.Rules = era, era.Rules()
	c.isUnsure = len(eras) > 1 || era.Unsure || (era.Presumed && c.Salt == "")
	if games := era.Games(c.Game); len(games) > 0 {
		c.Game = games[0].Name()
		c.isUnsure = c.isUnsure || len(games) > 1
	}
	if !era.IsChain() {
		return nil
	}
	c.isUnsure = c.isUnsure || (c.Salt == "" && c.Hash != api.Hash{} && c.Hash != era.Hash)
	c.Salt = cmp.Or(c.Salt, era.Salt)
	if c.Salt == era.Salt && c.ServerSeed != "" {
		c.Hash = cmp.Or(c.Hash, era.Hash)
	}
	return nil
}

// payTable returns the casino's own table, or else the one that goes with the rules. It may be nil.
func (c *Claim) payTable(game *derive.Game) *derive.PayTable {
	if c.era != nil {
		return c.Casino.PayTable(game)
	}
	return casino.PayTable(game)
}

// likelyEras returns those of the casino's eras that fit the claim best.
func (c *Claim) likelyEras() ([]*casino.Era, error) {
	eras := casino.Eras(c.Casino.Eras)
	if c.Rules != nil && !eras.Narrow(func(era *casino.Era) bool { return era.Rules().ID() == c.Rules.ID() }) {
		return nil, fmt.Errorf("%s is not known to use the rules %s: name only one of the two", c.Casino, c.Rules.Name())
	}
	if c.Game != "" && !eras.Narrow(func(era *casino.Era) bool { return len(era.Games(c.Game)) > 0 }) {
		return nil, fmt.Errorf("%w as %.70q is known at %s, only: %s", derive.ErrUnknownGame, c.Game, c.Casino, strings.Join(c.Casino.GameNames(), ", "))
	}
	eras.Narrow(func(era *casino.Era) bool { return era.HasHash() && era.Hash == c.Hash })
	eras.Narrow(func(era *casino.Era) bool { return c.Salt != "" && era.Salt == c.Salt })
	isBeforePlay := c.ServerSeed == ""
	eras.Narrow(func(era *casino.Era) bool { return era.IsChain() == (c.ClientSeed == nil && !isBeforePlay) })
	eras.Narrow(func(era *casino.Era) bool { return c.PlayedAt.IsZero() || era.Covers(c.PlayedAt.Unix()) })
	eras.Narrow(func(era *casino.Era) bool { return !c.PlayedAt.IsZero() || era.IsChain() || era.Until.IsZero() })
	eras.Narrow(func(era *casino.Era) bool { return c.Nonces == nil || era.HasGame(c.Nonces.First) })
	if link, err := api.ParseHash(c.ServerSeed); err == nil && len(eras) > 1 && eras[0].IsChain() {
		if era := EraOfLink(eras, link); era != nil {
			return []*casino.Era{era}, nil
		}
	}
	return eras, nil
}

// EraOfLink returns the era whose published hashes a game's hash leads to or from, or nil if it is not near any.
func EraOfLink(eras []*casino.Era, link api.Hash) *casino.Era {
	links, ends := []api.Hash{link}, []api.Hash(nil)
	for _, era := range eras {
		if era.HasHash() {
			ends = slices.AppendSeq(append(ends, era.Hash), maps.Values(era.Links))
		} else { // its published links may be later than this one
			links = slices.AppendSeq(links, maps.Values(era.Links))
		}
	}
	near := Judge{MaxLinks: 4 * casino.LinkSpacing}
	knots := near.Thread(eras[0].Rules().Envelope().Commit, links, ends)
	for _, era := range eras {
		for _, published := range append(slices.Collect(maps.Values(era.Links)), era.Hash) {
			if published != (api.Hash{}) && knots[published].End == knots[link].End {
				return era
			}
		}
	}
	return nil
}
