package verify

import (
	"slices"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// choose picks the subject's seed among several operators' with its hash. Anyone can copy a hash,
// so it never guesses: the operator's name, the pin or the tag must tell.
func (c *Case) choose(seeds []*trust.Seed, pin *Pin) (*trust.Seed, error) {
	named := c.subject.Operator
	if named == "" && pin != nil {
		named = pin.Operator
	}
	if named != "" {
		seeds = slices.DeleteFunc(slices.Clone(seeds), func(seed *trust.Seed) bool { return seed.Operator != named })
	}
	switch len(seeds) {
	case 0:
		return nil, nil
	case 1:
		return seeds[0], nil
	}
	var tagged []*trust.Seed
	var names []string
	for _, seed := range seeds {
		names = append(names, seed.Operator)
		if isOnChannel(seed, c.subject.Tag) || isOnChannel(seed, c.judge.secretTag(seed.Operator)) {
			tagged = append(tagged, seed)
		}
	}
	if len(tagged) == 1 { // a public game's tag is no secret, so a copycat can have it too
		return tagged[0], nil
	}
	return nil, missing(InputOperator, "several operators have committed %s (%s, in that order)",
		c.subject.Hash.Short(), strings.Join(names, ", "))
}

// mayBeCopycat reports whether the player has something of their own that the log's operator may
// lack, or differ from, because it has only copied the hash. A chain's links are public.
func (c *Case) mayBeCopycat() bool {
	namesOtherRules := c.subject.RulesID != api.Hash{} && !c.namesRules
	if namesOtherRules && c.seed.Reveal == nil {
		return true
	}
	if c.subject.ServerSeed == "" && !c.judge.hasHistory() {
		return false
	}
	if c.IsChain() || c.isHashedOtherwise() {
		return true
	}
	return derive.OpensInAnyEncoding(c.subject.Hash, c.subject.ServerSeed) && (c.seed.Reveal == nil || namesOtherRules)
}

// isHashedOtherwise reports whether a hash that is logged as a pair's is, for all that the player knows, a salted one or a chain's.
func (c *Case) isHashedOtherwise() bool {
	subject := &c.subject
	if named := c.judge.formulaOf(nil, *subject).rules; named != nil {
		if envelope := named.Envelope(); envelope.Kind == derive.Chain || envelope.Salted() {
			return !c.namesRules
		}
	}
	if subject.SecretSalt != "" {
		opening, _ := derive.FindOpening(subject.Hash[:], subject.ServerSeed, subject.SecretSalt)
		return opening.Salted
	}
	return casino.ChainOf(subject.Hash) != nil
}
