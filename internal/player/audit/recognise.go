package audit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
)

// trialSize is how many of a file's bets are rolled under every known formula.
const trialSize = 16

// trialBet is a bet with the seed, or the game's hash, that the files give it. That is "" for a numbered game with none.
type trialBet struct {
	*bet
	seed string
}

// recognise finds the casino of each file that does not say: the one whose rules give most of a sample of its results.
func (a *Audit) recognise() {
	seeds := map[api.Hash]string{}
	for text := range a.allRevealed {
		if len(seeds) > 1<<17 {
			break
		}
		for hash, seed := range commitmentsTo(text) {
			seeds[hash] = seed
		}
	}
	for i := range a.plays.values[:min(len(a.plays.values), 1<<16)] {
		for hash, seed := range commitmentsTo(a.plays.values[i].shown) {
			seeds[hash] = seed
		}
	}
	eras, trials := knownEras(), make([][]trialBet, len(a.sources))
	for index := range a.bets.count {
		b := a.bets.at(index)
		p := a.playOf(b)
		if len(trials[p.source]) == trialSize || !p.house.isVague() || b.resultLength == 0 || verify.IsBound(a.bets.result(b)) {
			continue
		}
		if seed := cmp.Or(seeds[p.hash], p.ownSeed()); seed != "" || (p.client == "" && b.is(hasNonce|hasNumber)) {
			trials[p.source] = append(trials[p.source], trialBet{b, seed})
		}
	}
	found := make([]*house, len(a.sources))
	var only *house // of all the files that were recognised
	for source, bets := range trials {
		era := a.bestEra(eras, bets)
		if era == nil {
			continue
		}
		eras = slices.Insert(slices.DeleteFunc(eras, func(other *casino.Era) bool { return other == era }), 0, era)
		found[source] = a.intern(house{profile: era.Casino, rules: era.Rules(), isPresumed: true})
		if only == nil {
			only = found[source]
		} else if only.profile != era.Casino {
			only = a.intern(house{})
		}
	}
	for i := range a.plays.values {
		if p := &a.plays.values[i]; !p.house.isKnown() {
			p.house = cmp.Or(found[p.source], only, p.house)
		} else if p.house.isVague() {
			p.house = cmp.Or(found[p.source], p.house)
		}
	}
}

// knownEras lists every built-in formula once, with each salt that it has had. The casinos that have a profile come first.
func knownEras() (eras []*casino.Era) {
	profiles := slices.Clone(casino.Builtins())
	for _, rules := range derive.Builtins() {
		if profile := casino.OfRules(rules); !slices.Contains(profiles, profile) {
			profiles = append(profiles, profile)
		}
	}
	for _, profile := range profiles {
		for _, era := range profile.Eras {
			if casino.OfRules(era.Rules()) == profile {
				eras = append(eras, era)
			}
		}
	}
	return eras
}

// bestEra returns the first of the eras that give the most results, if that is half of them and more than chance would.
func (a *Audit) bestEra(eras []*casino.Era, bets []trialBet) (best *casino.Era) {
	most := 0
	for _, era := range eras {
		if most == len(bets) {
			break
		}
		if matched, weight := a.try(era, bets); matched > most && 2*matched >= len(bets) && weight >= enoughWeight {
			best, most = era, matched
		}
	}
	return best
}

// enoughWeight is what one result of many digits or values shows. Chance gives a crash point, and
// still more a slot or a segment, under one of so many formulas far too often.
const enoughWeight = 6

func weightOf(game *derive.Game) int {
	switch d := game.Display(); {
	case d.Kind == derive.ShowMultiplier && d.Places <= 2:
		return enoughWeight / 2
	case d.Places > 0:
		return enoughWeight
	case d.Depth > 0:
		return enoughWeight / 3
	}
	return 1
}

// try returns how many of the bets' results an era gives, and how much that shows.
func (a *Audit) try(era *casino.Era, bets []trialBet) (matched, weight int) {
	links := linksOf(era, bets)
	for _, b := range bets {
		k, p := a.kindOf(b.bet), a.playOf(b.bet)
		in := derive.Inputs{ServerSeed: cmp.Or(b.seed, links[b.nonce]), ClientSeed: p.client, Salt: cmp.Or(p.salt, era.Salt)}
		if era.IsChain() {
			in.ServerSeed = strings.ToLower(in.ServerSeed)
		}
		for _, game := range a.gamesOf(k, era.Rules(), era.Casino) {
			if in.ServerSeed == "" || game.UsesClientSeed() != (p.client != "") {
				continue
			}
			table := era.Casino.PayTable(game)
			in.Params = paramsOf(game, table, k)
			result := a.bets.result(b.bet)
			if turns, has := game.Turns(); has && strings.ContainsAny(result, "LRlr") {
				game = turns
			}
			if a.gives(game, table, in, b, result) {
				matched, weight = matched+1, weight+weightOf(game)
				break
			}
		}
	}
	return matched, weight
}

// gives reports whether a result is the outcome, or what the table pays for it. The table may be nil.
func (a *Audit) gives(game *derive.Game, table *derive.PayTable, in derive.Inputs, b trialBet, result string) bool {
	roller, err := game.Roller(in)
	if err != nil {
		return false
	}
	outcome, err := roller.Roll(b.nonce)
	if err != nil {
		return false
	}
	if same, _ := outcome.Matches(result); same { // what cannot be read is no match
		return true
	}
	if table == nil || !table.ShowsMultiplier() {
		return false
	}
	teller := a.tellerOf(table, a.kindOf(b.bet))
	return teller != nil && teller.Shows(outcome, result)
}

// linksOf returns the hashes of the numbered games that have none, as far as an era's published links give them.
func linksOf(era *casino.Era, bets []trialBet) map[uint64]string {
	var numbers []uint64
	for _, b := range bets {
		if b.seed == "" && era.HasGame(b.nonce) {
			numbers = append(numbers, b.nonce)
		}
	}
	slices.Sort(numbers)
	links := map[uint64]string{}
	at, link := uint64(0), api.Hash{}
	for _, number := range slices.Backward(numbers) {
		for known, published := range era.Links {
			if known >= number && (at == 0 || known < at) {
				at, link = known, published
			}
		}
		if at != 0 && at-number <= casino.LinkSpacing {
			at, link = number, era.Rules().Envelope().Commit.Walk(link, at-number)
			links[number] = link.String()
		}
	}
	return links
}
