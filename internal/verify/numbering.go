package verify

import (
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/present/words"
)

// Once a casino has the client seed it knows every roll, so it must have no say in which bet gets
// which nonce. This file holds the nonces of a seed's bets against that.

const (
	checkExport = "Check that the export is complete, then ask the casino why."
	askForTimes = "Audit an export that dates every bet alike, to the second."
)

// Numbering follows the nonces of one seed's bets, in rising order.
type Numbering struct {
	Missing uint64 // nonces that the record lacks, counted from the rules' first
	Beyond  uint64 // bets outside the count that the casino signed
	Reused  int    // bets that have the nonce of another
	Skipped Skipped
	// SharesWithAdded means that some of the nonces went to an added game of which LeavesChoice holds.
	SharesWithAdded bool

	judge               *Judge
	first, end          uint64 // the nonces that the casino signed for, if it counted
	counted             bool
	reached             uint64          // the highest nonce at which it signed for a client seed, so those below were used
	void                []ledger.Logged // see voidClaims
	shared              bool            // others bet on the same nonces, so the player's need not be in a row
	next                uint64
	begun               bool
	belowFirst          bool
	isDrawn, skipsGames bool // one round of a beacon salts all the nonces, and the record has not each from the first

	order       Order
	needsOrder  bool // a shared game does only if a beacon has drawn it: nothing else proves one
	isOutOfStep bool

	counter     string // who signed the count
	pinnedFrom  uint64 // see takenUpAt
	beginsAtPin bool   // the history has no bet before that
}

// Numbering starts on the nonces of the case's bets, which are of that game.
func (c *Case) Numbering(game *derive.Game) *Numbering {
	n := &Numbering{judge: c.judge, shared: c.IsShared(game), isDrawn: c.isDrawn(game) && !c.IsChain()}
	n.needsOrder = !n.shared || c.isDrawn(game)
	if c.Rules != nil {
		n.first = c.Rules.FirstNonce()
	}
	if c.seed != nil {
		bets, counted := c.seed.Served()
		n.end, n.counted = n.first+bets, counted
		n.counter = signatory(c.seed.Count())
		n.reached = c.highestStart()
		n.void = c.voidClaims()
		n.pinnedFrom = c.takenUpAt()
	}
	n.next = n.first
	return n
}

// IsShared reports whether a game, or every game if it is nil, has one outcome for all its players.
// Then a player may bet twice on a round, and sit others out.
func (c *Case) IsShared(game *derive.Game) bool {
	switch {
	case c.IsChain():
		return true
	case c.Rules == nil, c.isOwn, c.formula.holdsFor(game, (*derive.Game).UsesClientSeed):
		return false
	}
	return c.tag == "" || c.formula.holdsFor(game, (*derive.Game).UsesSalt)
}

// Mark says what is odd about a bet's nonce.
type Mark struct {
	Gap    derive.Range // the nonces that are missing before it, if HasGap
	HasGap bool
	Beyond bool
}

// Add takes the next bet, or several in a row.
func (n *Numbering) Add(nonces derive.Range) (mark Mark) {
	if n.counted && (nonces.First < n.first || nonces.Last >= n.end) {
		mark.Beyond = true
		n.Beyond += nonces.Last - nonces.First + 1 - overlap(nonces, n.first, n.end)
	}
	n.belowFirst = n.belowFirst || nonces.First < n.first
	if n.shared {
		n.skipsGames = n.skipsGames || (n.isDrawn && nonces.First > n.next)
		n.next = max(n.next, nonces.Last+1)
		return mark
	}
	if !n.begun {
		n.beginsAtPin = n.judge.hasHistory() && n.pinnedFrom > n.first && nonces.First >= n.pinnedFrom
	}
	until := nonces.First
	if n.counted {
		until = min(until, n.end)
	}
	mark.Gap, mark.HasGap = n.skipTo(until)
	n.next, n.begun = max(n.next, nonces.Last, nonces.Last+1), true // the sum may wrap around
	return mark
}

// Follow takes all the records of the next nonce, repeats too. It returns the files that date one before a bet with a lower nonce.
func (n *Numbering) Follow(records []Record) (outOfStep []int) {
	for _, r := range records {
		n.order.Add(r)
	}
	if outOfStep = n.order.EndStep(); !n.needsOrder {
		return nil
	}
	n.isOutOfStep = n.isOutOfStep || len(outOfStep) > 0
	return outOfStep
}

// overlap returns how many of the nonces lie from first up to end.
func overlap(nonces derive.Range, first, end uint64) uint64 {
	if nonces.Last < first || nonces.First >= end {
		return 0
	}
	return min(nonces.Last, end-1) - max(nonces.First, first) + 1
}

func (n *Numbering) skipTo(nonce uint64) (gap derive.Range, found bool) {
	if n.next >= nonce {
		return gap, false
	}
	gap = derive.Range{First: n.next, Last: nonce - 1}
	n.Missing += nonce - n.next
	n.next = nonce
	return gap, true
}

// Close returns the nonces that are missing after the last bet, by the casino's own count and starts.
func (n *Numbering) Close() (gap derive.Range, found bool) {
	if n.shared || !n.begun {
		return gap, false
	}
	return n.skipTo(max(n.end, n.reached))
}

// differsFrom reports whether the bets end elsewhere than a count says, or before a start.
func (n *Numbering) differsFrom(claim ledger.Logged) bool {
	if claim.Kind == api.KindStart {
		return n.begun && n.next < claim.Nonce
	}
	end := n.first + uint64(claim.Bets)
	return n.next > end || (n.begun && n.next < end)
}

// Checks says what the numbering comes to, once it is closed.
func (n *Numbering) Checks() Checks {
	var checks Checks
	if n.Beyond > 0 {
		checks.Doubtf(CheckCount, "%s signed that this seed served %s, from nonce %d on, and your record has %s outside that.",
			n.counter, words.Plural(n.end-n.first, "bet"), n.first, words.Grouped(n.Beyond)).Next = "Those may have been taken after the reveal. " + askWhy
	}
	if n.Reused > 0 {
		checks.Doubtf(CheckNonce, "Several bets have the same nonce, so the casino may have served a losing roll again.").Next = askWhy
	}
	if n.isOutOfStep {
		checks.Doubtf(CheckNonce,
			"The nonces are out of step with the times of your bets, so the casino may have chosen which bet got which roll.").
			Next = "A wrong clock would explain it, so this accuses nobody. " + askWhy
	}
	if n.beginsAtPin {
		checks.Doubtf(CheckNonce,
			"The casino took up your pinned seed at nonce %d, and you have no bet before that: it may have looked for a run of losses.",
			n.pinnedFrom).Next = checkExport
	}
	checks = append(checks, n.Skipped.Checks()...)
	switch {
	case n.skipsGames:
		checks.Openf(CheckNonce, "One draw decided several games, and your record skips some, so the casino may have chosen which your bet got.")
	case n.Missing+n.Beyond == 0 && slices.ContainsFunc(n.void, n.differsFrom):
		checks.Openf(CheckCount, voidCount).Next = checkExport
	case len(checks) > 0:
	case n.Missing > 0:
		check := checks.Openf(CheckNonce, "Your record lacks %s of this seed, so the casino may have skipped some that you would have won.",
			words.Plural(n.Missing, "roll"))
		if n.judge.hasHistory() {
			check.Next = checkExport
		} else {
			check.Advice = Advice{Step: AuditHistory}
		}
	case n.begun && n.SharesWithAdded:
		checks.Openf(CheckNonce, "Some nonces of this seed went to an added game that may suit the casino, so it may have chosen which were left for the others.")
	case n.begun && n.belowFirst:
		checks.Openf(CheckNonce, "These rules count from nonce %d, and your record begins below that.", n.first)
	case n.needsOrder && n.order.isOpen():
		checks.Openf(CheckNonce,
			"Neither the times of your bets nor their rows show the order of their nonces, so the casino may have chosen which got which roll.").
			Next = askForTimes
	case !n.begun:
	case n.order.isUndated() && n.next > n.first+1:
		checks.Provenf(CheckNonce,
			"The nonces run unbroken from the first. Your record has no times, so it takes your word that you bet in that order.")
	default:
		checks.Provenf(CheckNonce, "The nonces run unbroken from the first, so the casino could not choose which roll a bet got.")
	}
	return n.judge.advised(checks)
}
