package audit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// group puts each bet under its seed. It waits until all files are read, since one may show what another means.
func (a *Audit) group() {
	a.findHouses()
	a.findOwnHashes()
	a.findShownLinks()
	var unlogged []uint32 // the bets on chains, without a log
	for index := range a.bets.count {
		b := a.bets.at(index)
		p := a.playOf(b)
		if !p.isPlaced {
			a.place(p, b)
		}
		switch {
		case p.seed != nil:
			p.seed.bets = append(p.seed.bets, index)
		case p.isOnChain:
			unlogged = append(unlogged, index)
		default:
			a.seedless = append(a.seedless, index)
			continue
		}
		a.flaws[verify.BadAmount] += count(b.is(badAmount) && !b.is(otherUnit))
		a.flaws[verify.OtherUnit] += count(b.is(otherUnit))
		a.flaws[verify.CalledOffWin] += count(b.is(calledOffWin))
		if a.kindOf(b).hasBadTime {
			a.flaws[verify.BadTime]++
		}
	}
	if unlogged != nil {
		a.groupChains(unlogged)
	}
}

// findOwnHashes decides whether a column that is only named "hash" holds each crash game's own.
// A terminating hash is one that the user gave, that is published, or that several games share.
func (a *Audit) findOwnHashes() {
	isLoose := func(p *play) bool {
		return p.hashIsLoose && p.shown == "" && p.client == "" && p.hash != a.givenHash && casino.ChainOf(p.hash) == nil
	}
	numbers, shared := map[api.Hash]uint64{}, map[api.Hash]bool{}
	for index := range a.bets.count {
		if b := a.bets.at(index); isLoose(a.playOf(b)) {
			hash := a.playOf(b).hash
			number, seen := numbers[hash]
			if seen && number != b.nonce {
				shared[hash] = true
			}
			numbers[hash] = b.nonce
		}
	}
	// A log may just as well have a seed for each game. Then no hash follows from another.
	areLinks := a.lookUp == nil || a.givenHash != api.Hash{} || holdsLinks(numbers)
	for i := range a.plays.values {
		p := &a.plays.values[i]
		p.hashIsLoose = areLinks && isLoose(p) && !shared[p.hash]
	}
}

// findShownLinks decides, for each game of each file, whether the seeds in its records are links of a chain.
// Without a log the rules tell.
func (a *Audit) findShownLinks() {
	type table struct {
		source uint32
		game   string
	}
	tables := map[table]map[api.Hash]bool{}
	for i := range a.plays.values {
		p := &a.plays.values[i]
		if a.lookUp == nil || p.hash != (api.Hash{}) || p.client != "" {
			continue
		}
		if seed, err := api.ParseHash(p.shown); err == nil {
			key := table{p.source, p.game}
			if tables[key] == nil {
				tables[key] = map[api.Hash]bool{}
			}
			tables[key][seed] = true
		}
	}
	areLinks := map[table]bool{}
	for key, seeds := range tables {
		areLinks[key] = holdsLinks(seeds)
	}
	for i := range a.plays.values {
		p := &a.plays.values[i]
		p.showsLink = areLinks[table{p.source, p.game}] && p.client == "" && p.shown != ""
	}
}

// holdsLinks reports whether one of some hashes follows from another.
func holdsLinks[V any](hashes map[api.Hash]V) bool {
	for hash := range hashes {
		for _, encoding := range []derive.Encoding{derive.Text, derive.Bytes} {
			if _, follows := hashes[encoding.Walk(hash, 1)]; follows {
				return true
			}
		}
	}
	return false
}

// place finds a play's seed, given its first bet. Without a log, one on a chain is left for groupChains.
func (a *Audit) place(p *play, b *bet) {
	p.isPlaced = true
	game := a.gameName(a.kindOf(b))
	var rules *derive.Rules
	if a.lookUp == nil {
		rules = p.house.rulesFor(game, p.client != "")
		isPlayed := p.hash != api.Hash{} || p.shown != "" || p.isNumbered
		p.isOnChain = isPlayed && rules != nil && rules.Envelope().Kind == derive.Chain
	} else {
		rules = a.options.Rules
		isChain := rules != nil && rules.Envelope().Kind == derive.Chain
		isNumbered := (b.is(hasNonce) || (p.isNumbered && p.shown == "")) && records.IsChainGame(game)
		p.isOnChain = p.hashIsLoose || (p.hash == api.Hash{} && (isNumbered || p.showsLink || (isChain && p.shown != "")))
	}
	if p.isOnChain && p.hashIsLoose {
		p.shown, p.hash = p.hash.String(), a.givenHash
	}
	switch {
	case p.isOnChain && a.lookUp == nil:
	case p.hash != api.Hash{}:
		p.seed = a.seedOf(p.hash, p.house, rules)
		p.seed.hashShown = true
	case p.isOnChain:
		if !records.IsChainGame(game) {
			game = "crash"
			if rules != nil {
				game = rules.Games()[0]
			}
		}
		game = strings.ToLower(game)
		if a.byGame[game] == nil {
			a.byGame[game] = &seed{house: p.house}
		}
		p.seed = a.byGame[game]
	case p.shown != "":
		encoding := derive.Text
		if rules != nil {
			encoding = rules.Envelope().Commit
		}
		if hash, ok := encoding.Hash(p.shown); ok {
			p.seed = a.seedOf(hash, p.house, rules)
		}
	}
}

// gameName returns the game that some bets are first taken for. One that the user names does not displace a game on a chain.
func (a *Audit) gameName(k *kind) string {
	if forced := a.options.Reading.Defaults[records.Game]; forced != "" && !records.IsChainGame(k.game) {
		return forced
	}
	return k.game
}

// rulesFor returns the rules of a seed whose first bet is on that game, or nil.
func (h *house) rulesFor(game string, hasClientSeed bool) *derive.Rules {
	eras := h.eras()
	if game == "" && h.rules != nil && (!h.isPresumed || takesClientSeed(h.rules) == hasClientSeed) {
		return h.rules
	}
	tests := []func(*casino.Era) bool{
		func(era *casino.Era) bool { return game != "" && len(era.Games(game)) > 0 },
		func(era *casino.Era) bool {
			return takesClientSeed(era.Rules()) == hasClientSeed && (era.IsChain() || !records.IsChainGame(game))
		},
		func(era *casino.Era) bool { return era.IsChain() == records.IsChainGame(game) },
	}
	for _, test := range tests {
		if at := slices.IndexFunc(eras, test); at >= 0 {
			return eras[at].Rules()
		}
	}
	return nil
}

func takesClientSeed(rules *derive.Rules) bool {
	return slices.ContainsFunc(rules.Games(), func(name string) bool {
		game, _ := rules.Game(name) // the rules have named it
		return game.UsesClientSeed()
	})
}

func (a *Audit) seedOf(hash api.Hash, h *house, rules *derive.Rules) *seed {
	s := a.byHash[hash]
	if s == nil {
		s = &seed{SeedReport: SeedReport{Hash: hash}, house: h}
		a.byHash[hash], a.seeds = s, append(a.seeds, s)
	}
	if a.lookUp == nil {
		s.rules = cmp.Or(s.rules, rules)
	}
	return s
}
