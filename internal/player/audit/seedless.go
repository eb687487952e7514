package audit

import (
	"math"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
)

// addSeedless tells bets whose seed data is missing from records that never had any.
func (t *tally) addSeedless() {
	if len(t.seedless) == 0 {
		return
	}
	names := t.namesOfSeededGames()
	var known table[uint32, bool]
	isSeeded := func(kind uint32) (uint32, bool) { return kind, names.has(t.kindAt(kind)) }
	for _, index := range t.seedless {
		b := t.bets.at(index)
		*t.Counts.at(b.status)++
		_, isKnownGame := known.find(b.kind, isSeeded)
		switch isNamed := t.kindOf(b).game != ""; {
		case b.status == Repeated:
		case t.hasSomeSeedData(b):
			t.flaws[verify.NoHash]++
		case isNamed && *isKnownGame, !isNamed && b.resultLength > 0, t.isRollAgainstTarget(b):
			t.flaws[verify.NoSeedData]++
		default:
			t.flaws[verify.ForeignGame]++
		}
	}
}

// seededGames knows the names of the games that should have seed data.
type seededGames struct {
	*Audit
	rules map[*derive.Rules]bool
	read  map[string]bool // the names that bets with seed data go by
}

func (a *Audit) namesOfSeededGames() seededGames {
	names := seededGames{a, map[*derive.Rules]bool{a.options.Rules: true}, map[string]bool{}}
	for _, s := range a.seeds {
		names.rules[s.opened.RulesInPlay()] = true
	}
	for h := range a.houses {
		if a.lookUp == nil && !h.isPresumed {
			for _, era := range h.eras() {
				names.rules[era.Rules()] = true
			}
		}
	}
	delete(names.rules, nil)
	for key := range a.readings.read.Range {
		if key := key.(readingKey); names.counts(key.game) {
			names.read[gameKey(a.kindAt(key.kind).game)] = true
		}
	}
	return names
}

// counts is false for a game that was added to a live seed: it may have had no seed data before.
func (g seededGames) counts(game *derive.Game) bool { return g.lookUp == nil || !game.Added() }

func (g seededGames) has(k *kind) bool {
	for rules := range g.rules {
		if slices.ContainsFunc(k.gamesNamed(k.game, rules, g.options.Casino), g.counts) || g.isFamily(k.game, rules) {
			return true
		}
	}
	return g.read[gameKey(k.game)]
}

// isFamily reports whether several games have that name and a level, as cases-easy and cases-hard do.
func (g seededGames) isFamily(name string, rules *derive.Rules) bool {
	levels := 0
	for _, member := range rules.Games() {
		game, _ := rules.Game(member) // the rules have named it
		family, _, _ := strings.Cut(member, "-")
		levels += count(gameKey(family) == gameKey(name) && g.counts(game))
	}
	return levels > 1
}

// isRollAgainstTarget knows a bet on dice or limbo under any name, such as "Classic Dice".
func (t *tally) isRollAgainstTarget(b *bet) bool {
	k := t.kindOf(b)
	return b.resultLength > 0 && !math.IsNaN(b.target) && (k.direction != 0 || strings.Contains(gameKey(k.game), "limbo"))
}
