package verify

import (
	"strings"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
)

// Payouts counts how a history's bets were paid. It rests on the player's records alone, so it fails nobody.
type Payouts struct {
	Unpaid, Short int
	Sum           string // that those are owed, in words
	BelowTarget   int    // crash wins, which may have been cashed out early
	OffTable      int    // bets whose settings the rules' own pay table has no entry for
	Unchecked     int    // bets with amounts, whose pay table, outcome or choices are not known
}

// AddPayouts counts the payouts of a whole history.
func (t *Tally) AddPayouts(p Payouts) {
	var faults []string
	if p.Unpaid > 0 {
		faults = append(faults, words.Plural(p.Unpaid, "win")+" went unpaid")
	}
	if p.Short > 0 {
		faults = append(faults, "the casino paid short on "+words.Plural(p.Short, "win"))
	}
	var checks Checks
	if faults != nil {
		checks.Doubtf(CheckPayout, "By your records, %s. That comes to %s.", strings.Join(faults, ", and "), p.Sum).
			Next = "Compare with your balance, then ask the casino."
	}
	if p.BelowTarget > 0 {
		checks.Openf(CheckPayout, "The round passed your target, and paid less than that, in %s. That is right only if you cashed out early.",
			words.Plural(p.BelowTarget, "bet")).Advice = Advice{Step: NameColumn, About: "cashed-at"}
	}
	if p.OffTable > 0 {
		checks.Openf(CheckPayout, "The pay table in the rules has no entry for the settings of %s, so they may have been paid short.",
			words.Plural(p.OffTable, "bet")).Next = "Compare the settings, such as the risk, with those in the rules."
	}
	if p.Unchecked > 0 {
		checks.Remarkf(CheckPayout, "The payouts of %s were not checked, for want of a pay table, the outcome or what you chose.",
			words.Plural(p.Unchecked, "bet"))
	}
	t.addEach(checks, p.Unpaid+p.Short)
}

// AddOtherPayTable counts a game's wins that nearly all fall short of the table that goes with the rules which the user named.
func (t *Tally) AddOtherPayTable(game *derive.Game, wins int) {
	var checks Checks
	checks.Openf(CheckPayout, "Nearly all %s wins pay less than at the casino that the rules %s are named for, so this may be another casino.",
		game.Name(), game.Rules().Name()).Advice = Advice{Step: NameCasino}
	t.addEach(checks, wins)
}

// BearsOut reports whether a pay table that is only presumed is the casino's, given how many wins were paid by it and how many below it.
func BearsOut(byTable, below int) bool {
	const many = 10
	return byTable >= many && many*below <= byTable
}

// AddOdds holds the long-run return of a player's bets on a game against what the casino advertises.
func (t *Tally) AddOdds(game string, bets int, odds derive.Odds, advertised float64) {
	var checks Checks
	if odds.Against(advertised) == derive.BelowAdvertised {
		checks.Openf(CheckOdds, "By its pay table, %.64s as you played it returns %.2f%%, and the casino advertises %.4g%%.",
			game, 100*odds.Return, 100*advertised).Next = "Ask the casino which is right."
	}
	t.addEach(checks, bets)
}
