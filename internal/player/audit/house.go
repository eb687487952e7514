package audit

import (
	"cmp"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
)

// house is the casino that some bets are taken to be from, and how sure that is. Equal houses share one pointer.
type house struct {
	profile *casino.Profile // nil if none is known
	rules   *derive.Rules   // without a log, those that come before the profile's; or nil
	site    string          // as the records name it, if they name several
	// isPresumed means that nothing but the look of the records, or their results, points to this casino or these rules.
	isPresumed bool
	// isByRules means that only this casino's rules or its salt point to it, and others have copied those.
	isByRules bool
}

func (a *Audit) intern(h house) *house {
	if a.houses[h] == nil {
		a.houses[h] = &h
	}
	return a.houses[h]
}

// isKnown reports whether there is anything to derive its bets by, without a log.
func (h *house) isKnown() bool { return h.profile != nil || h.rules != nil }

// isVague reports whether nothing, or only the look of the records, says which casino it is.
func (h *house) isVague() bool { return !h.isKnown() || (h.isPresumed && h.rules == nil) }

// eras returns what its bets may have been played by, the likeliest first.
func (h *house) eras() (eras []*casino.Era) {
	if h.profile != nil {
		eras = h.profile.Eras
	}
	if h.rules == nil {
		return eras
	}
	hasRules := func(era *casino.Era) bool { return era.Rules().ID() == h.rules.ID() }
	own := slices.DeleteFunc(slices.Clone(eras), func(era *casino.Era) bool { return !hasRules(era) })
	if len(own) == 0 {
		own = []*casino.Era{casino.EraOf(h.rules)}
	}
	return append(own, slices.DeleteFunc(slices.Clone(eras), hasRules)...)
}

// findHouses gives each play its house.
func (a *Audit) findHouses() {
	sites := map[string]bool{}
	for i := range a.plays.values {
		if p := &a.plays.values[i]; p.site != "" && (i == 0 || p.site != a.plays.values[i-1].site) {
			sites[words.Fold(p.site)] = true
		}
	}
	var known table[origin, *house]
	create := func(o origin) (origin, *house) { return o, a.intern(a.houseOf(o, len(sites) > 1)) }
	isUnsure := false
	for i := range a.plays.values {
		p := &a.plays.values[i]
		_, h := known.find(p.origin, create)
		p.house = *h
		if a.lookUp == nil && p.house.isVague() {
			p.house = cmp.Or(a.houseOfHashes(p), p.house)
			isUnsure = isUnsure || p.house == *h
		}
	}
	if isUnsure {
		a.recognise()
	}
}

// houseOf goes by what the records call their site, then by the user's word, and then by the layout.
func (a *Audit) houseOf(o origin, isAmongSites bool) (h house) {
	given, rules := a.options.Casino, a.options.Rules
	if isAmongSites {
		h.site = words.Fold(o.site)
	}
	if a.lookUp != nil { // the log gives the rules
		rules = nil
	}
	var named *casino.Profile
	if o.site != "" && given != nil && given.IsNamed(o.site) {
		named = given
	} else if o.site != "" && (rules == nil || rules.IsBuiltin()) {
		named = casino.Named(o.site)
	}
	switch {
	case a.isExcerpt:
		h.rules = rules
	case named != nil:
		h.profile = named
		if rules != nil && (named.Uses(rules) || !isAmongSites) {
			h.rules = rules
		}
	case given != nil || rules != nil:
		h.profile, h.rules, h.isPresumed = given, rules, h.site != ""
		if given == nil && o.layoutIsOwn && o.layout.Uses(rules) {
			h.profile = o.layout
		} else if given == nil {
			h.profile, h.isByRules = casino.OfRules(rules), true
		}
	case o.layout != nil:
		h.profile, h.isPresumed = o.layout, !o.layoutIsOwn
	}
	return h
}

// houseOfHashes knows a play by a pin of its hash, or by a salt or a terminating hash that only one casino has.
func (a *Audit) houseOfHashes(p *play) *house {
	if p.hash != (api.Hash{}) {
		for _, pin := range a.options.OfflinePins {
			if rules, isBuiltin := derive.BuiltinByID(pin.Rules); pin.Hash == p.hash && isBuiltin {
				return a.intern(house{profile: casino.OfRules(rules), rules: rules, isByRules: true})
			}
		}
	}
	if p.client != "" {
		return nil
	}
	if era := cmp.Or(casino.ChainOf(p.hash), casino.ChainOf(a.givenHash)); era != nil {
		return a.intern(house{profile: era.Casino})
	}
	var found *casino.Profile
	for _, profile := range casino.Builtins() {
		if p.salt != "" && slices.ContainsFunc(profile.Eras, func(era *casino.Era) bool { return era.Salt == p.salt }) {
			if found != nil {
				return nil
			}
			found = profile
		}
	}
	if found == nil {
		return nil
	}
	return a.intern(house{profile: found, isByRules: true})
}
