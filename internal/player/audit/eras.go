package audit

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/verify"
)

// chainKey is what some bets' records say of their chain.
type chainKey struct {
	house      *house
	game, salt string
	hash       api.Hash
}

// groupChains makes a seed of each chain that some bets are on, where no log shows the chains.
func (a *Audit) groupChains(bets []uint32) {
	var groups table[chainKey, []uint32]
	for _, index := range bets {
		b := a.bets.at(index)
		p := a.playOf(b)
		key := chainKey{p.house, a.gameName(a.kindOf(b)), p.salt, p.hash}
		_, group := groups.find(key, func(key chainKey) (chainKey, []uint32) { return key, nil })
		*group = append(*group, index)
	}
	type seedKey struct {
		era  *casino.Era
		hash api.Hash
	}
	seeds := map[seedKey]*seed{}
	own := map[*house][]*casino.Era{} // asked for once, so that the user's own rules are one era
	for i, key := range groups.keys {
		if own[key.house] == nil {
			own[key.house] = key.house.eras()
		}
		eras, isNamed := key.narrow(own[key.house])
		likeliest, isUnsure := eras[0], len(eras) > 1
		if i < maxTried {
			likeliest, isUnsure = a.likeliestEra(eras, groups.values[i])
		}
		var published api.Hash
		if key.salt != "" && key.salt != likeliest.Salt && i < maxTried && a.isOnChainOf(likeliest, groups.values[i][0]) {
			published = likeliest.Hash // so its salt is held against the published one
		}
		for _, index := range groups.values[i] {
			era := a.eraOf(a.bets.at(index), eras, likeliest)
			at := seedKey{era, cmp.Or(a.terminatingHash(key, era), published)}
			s := seeds[at]
			if s == nil {
				s = &seed{SeedReport: SeedReport{Hash: at.hash}, house: key.house, rules: era.Rules(), era: era, hashShown: true}
				seeds[at], a.seeds = s, append(a.seeds, s)
			}
			s.presumed = s.presumed || (key.hash == api.Hash{} && (!isNamed || key.house.isByRules || key.house.isPresumed))
			s.isUnsure = s.isUnsure || (isUnsure && era == likeliest)
			s.bets = append(s.bets, index)
		}
	}
	// A hash that leads nowhere costs a whole walk, so many chains share the reach of a few.
	reach := cmp.Or(a.judge.MaxLinks, verify.UnrevealedReach)
	a.judge.MaxLinks = min(reach, max(1000, 3*reach/uint64(len(seeds))))
}

// maxTried is how many groups of bets may cost a walk to the published links.
const maxTried = 16

// isOnChainOf reports whether a bet's own hash, or else a later one that the user gave, is on an era's published chain.
func (a *Audit) isOnChainOf(era *casino.Era, index uint32) bool {
	link, err := api.ParseHash(a.playOf(a.bets.at(index)).shown)
	if err != nil && len(a.linkNumbers) == 1 {
		link, err = slices.Collect(maps.Keys(a.linkNumbers))[0], nil
	}
	return err == nil && era.HasHash() && verify.EraOfLink([]*casino.Era{era}, link) != nil
}

// narrow returns the chains that the bets may be on, and whether their salt or hash names those.
func (key chainKey) narrow(eras casino.Eras) (_ casino.Eras, isNamed bool) {
	eras.Narrow((*casino.Era).IsChain)
	eras.Narrow(func(era *casino.Era) bool { return len(era.Games(key.game)) > 0 })
	if rules := key.house.rules; rules != nil && !key.house.isPresumed {
		eras.Narrow(func(era *casino.Era) bool { return era.Rules().ID() == rules.ID() })
	}
	bySalt := eras.Narrow(func(era *casino.Era) bool { return key.salt != "" && era.Salt == key.salt })
	byHash := eras.Narrow(func(era *casino.Era) bool { return era.HasHash() && era.Hash == key.hash })
	return eras, bySalt || byHash
}

// terminatingHash is the records' own or the user's, unless that is of another of their games.
func (a *Audit) terminatingHash(key chainKey, era *casino.Era) api.Hash {
	isOfAnother := key.hash == a.givenHash && key.salt != "" && key.salt == era.Salt &&
		(a.byHash[key.hash] != nil || casino.ChainOf(key.hash) != nil)
	switch {
	case key.hash != api.Hash{} && !isOfAnother:
		return key.hash
	case key.salt != "" && key.salt != era.Salt: // a new salt comes with a new chain
		return api.Hash{}
	}
	return era.Hash
}

// eraOf goes by a game's number and time, where only one era fits those.
func (a *Audit) eraOf(b *bet, eras []*casino.Era, likeliest *casino.Era) *casino.Era {
	fits := func(era *casino.Era) bool {
		return era.Covers(int64(b.time)) && (!b.is(hasNonce|hasNumber) || era.HasGame(b.nonce))
	}
	if at := slices.IndexFunc(eras, fits); at >= 0 && !fits(likeliest) && (b.is(hasNonce) || a.playOf(b).shown == "") {
		return eras[at]
	}
	return likeliest
}

// likeliestEra goes by a sample's results, and then by the published links that one of its hashes leads to or from.
// It is unsure if several eras fit the sample's numbers, and no result tells which.
func (a *Audit) likeliestEra(eras []*casino.Era, bets []uint32) (_ *casino.Era, isUnsure bool) {
	if len(eras) == 1 {
		return eras[0], false
	}
	best, most := a.bestOf(eras, bets[:min(len(bets), trialSize)])
	if len(best) > 1 && most > 0 && len(bets) > trialSize { // formulas may differ in one game of thirty
		best, most = a.bestOf(best, bets[:min(len(bets), 64*trialSize)])
	}
	first := a.bets.at(bets[0])
	best.Narrow(func(era *casino.Era) bool { return !first.is(hasNonce|hasNumber) || era.HasGame(first.nonce) })
	link, err := api.ParseHash(strings.TrimSpace(a.playOf(first).shown))
	if len(best) > 1 && most > 0 && err == nil {
		return cmp.Or(verify.EraOfLink(best, link), best[0]), false
	}
	return best[0], len(best) > 1 && most == 0 && err != nil
}

// bestOf returns the eras that give the most of those bets' results, and how many that is.
func (a *Audit) bestOf(eras []*casino.Era, bets []uint32) (best casino.Eras, most int) {
	var sample []trialBet
	for _, index := range bets {
		if b := a.bets.at(index); !verify.IsBound(a.bets.result(b)) {
			sample = append(sample, trialBet{b, a.playOf(b).shown})
		}
	}
	for _, era := range eras {
		if matched, _ := a.try(era, sample); matched > most {
			best, most = []*casino.Era{era}, matched
		} else if matched == most {
			best = append(best, era)
		}
	}
	return best, most
}
