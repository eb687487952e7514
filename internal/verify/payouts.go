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
	Poorer        int    // bets whose records lack something that the payout depends on, and that others of their game have
	Uneven        int    // wins of games in which no table counts, and no one edge or list of prizes explains them all
	RoundedFar    int    // wins that lack a large part of what was due, though no more than the amounts' last place allows
	StillOpen     int    // bets whose records say that their round is not over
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
	if p.Poorer > 0 {
		checks.Openf(CheckPayout, "For %s, your records lack a stake, target or choice that others of the game have, so a win may have been paid short.",
			words.Plural(p.Poorer, "bet")).Next = "Compare with your balance, and ask the casino for a whole export."
	}
	if p.Uneven > 0 {
		checks.Openf(CheckPayout, "No one house edge or pay table explains the payouts of %s, so some may have been paid short.",
			words.Plural(p.Uneven, "win")).Next = "Ask the casino for its pay table."
	}
	if p.RoundedFar > 0 {
		checks.Openf(CheckPayout, "By your records, %s paid well below what was due. The amounts are too coarse to tell rounding from a short payout.",
			words.Plural(p.RoundedFar, "win")).Next = "Compare with your balance, and ask the casino for exact amounts."
	}
	if p.StillOpen > 0 {
		checks.Openf(CheckPayout, "Your records show %s as still open, so a win may have gone unpaid.",
			words.Plural(p.StillOpen, "bet")).Next = "Export your bets again once those rounds are over."
	}
	if p.Unchecked > 0 {
		checks.Remarkf(CheckPayout, "The payouts of %s were not checked, for want of a pay table, the outcome, the stake or what you chose.",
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

// AddSplitPayTable counts a game's wins, of which some fit a table that is only presumed and too many fall short of it.
func (t *Tally) AddSplitPayTable(game *derive.Game, byTable, below int) {
	var checks Checks
	checks.Openf(CheckPayout, "In %s, the pay table that goes with the rules %s fits %s, and %s paid less, so those were paid short or this is another casino.",
		game.Name(), game.Rules().Name(), words.Plural(byTable, "win"), words.Grouped(below)).Advice = Advice{Step: NameCasino}
	t.addEach(checks, below)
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

// AddLowReturn takes a game that paid less than its odds give, and how likely luck is to do that.
// It catches what a table excuses bet by bet, such as a low cap.
func (t *Tally) AddLowReturn(game string, bets int, chance float64) {
	var checks Checks
	if chance < beyondChance {
		checks.Openf(CheckOdds, "Your bets on %.64s returned less than luck can explain, so wins may have been cut or left out.", game).
			Next = "Read the limits of its pay table, then ask the casino."
	}
	t.addEach(checks, bets)
}
