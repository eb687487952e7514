package verify

import (
	"math"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
)

// Once a casino has the client seed it knows every roll, so it must have no say in which bet gets
// which nonce. This file holds the nonces of a seed's bets against that.

// concurrentSlack is how many seconds bets that were placed together may be out of order.
const concurrentSlack = 5

// Numbering follows the nonces of one seed's bets, in rising order.
type Numbering struct {
	Missing   uint64 // nonces that the record lacks, counted from the rules' first
	Beyond    uint64 // bets outside the count that the casino signed
	OutOfStep int    // bets that are dated before one with a lower nonce
	Reused    int    // bets that have the nonce of another
	Skipped   Skipped

	judge      *Judge
	first, end uint64 // the nonces that the casino signed for, if it counted
	counted    bool
	shared     bool // others bet on the same nonces, so the player's need not be in a row
	next       uint64
	begun      bool
	belowFirst bool

	latestZoned, latestLocal int64 // the latest times so far, which cannot be held against each other
}

// Numbering starts on the nonces of the case's bets, which are of that game.
func (c *Case) Numbering(game *derive.Game) *Numbering {
	n := &Numbering{judge: c.judge, shared: c.IsShared(game)}
	if c.Rules != nil {
		n.first = c.Rules.FirstNonce()
	}
	if c.seed != nil {
		bets, counted := c.seed.Served()
		n.end, n.counted = n.first+bets, counted
	}
	n.next = n.first
	return n
}

// IsShared reports whether a game, or every game if it is nil, has one outcome for all its players.
// Then a player may bet twice on a round, and sit others out.
func (c *Case) IsShared(game *derive.Game) bool {
	if c.Rules == nil {
		return c.IsChain()
	}
	return c.IsChain() || (!c.isOwn && !c.formula.holdsFor(game, (*derive.Game).UsesClientSeed))
}

// Mark says what is odd about a bet's nonce.
type Mark struct {
	Gap       derive.Range // the nonces that are missing before it, if HasGap
	HasGap    bool
	Beyond    bool
	OutOfStep bool
}

// Add takes the next bet, or several in a row.
func (n *Numbering) Add(nonces derive.Range, at Moment) (mark Mark) {
	if n.counted && (nonces.First < n.first || nonces.Last >= n.end) {
		mark.Beyond = true
		n.Beyond += nonces.Last - nonces.First + 1 - overlap(nonces, n.first, n.end)
	}
	n.belowFirst = n.belowFirst || nonces.First < n.first
	if n.shared {
		return mark
	}
	until := nonces.First
	if n.counted {
		until = min(until, n.end)
	}
	mark.Gap, mark.HasGap = n.skipTo(until)
	n.next, n.begun = max(n.next, nonces.Last, nonces.Last+1), true // the sum may wrap around
	mark.OutOfStep = n.isOutOfStep(at)
	return mark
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

func (n *Numbering) isOutOfStep(at Moment) bool {
	if at.Unix == 0 || at.Days > 0 {
		return false
	}
	latest := &n.latestLocal
	if at.HasZone {
		latest = &n.latestZoned
	}
	if at.Unix+concurrentSlack < *latest {
		n.OutOfStep++
		return true
	}
	*latest = max(*latest, at.Unix)
	return false
}

// Close returns the nonces that are missing after the last bet, by the casino's own count.
func (n *Numbering) Close() (gap derive.Range, found bool) {
	if n.shared || !n.counted || !n.begun {
		return gap, false
	}
	return n.skipTo(n.end)
}

// Checks says what the numbering comes to, once it is closed.
func (n *Numbering) Checks() Checks {
	var checks Checks
	const askWhy = "Ask the casino why."
	if n.Beyond > 0 {
		checks.Doubtf(CheckCount, "The casino signed that this seed served %s, from nonce %d on, and your record has %s outside that.",
			words.Plural(n.end-n.first, "bet"), n.first, words.Grouped(n.Beyond)).Next = "Those may have been taken after the reveal. " + askWhy
	}
	if n.Reused > 0 {
		checks.Doubtf(CheckNonce, "Several bets have the same nonce, so the casino may have served a losing roll again.").Next = askWhy
	}
	if n.OutOfStep > 0 {
		checks.Doubtf(CheckNonce, "The nonces are out of step with the times of your bets, so the casino may have chosen which bet got which roll.").
			Next = "A wrong clock would explain it, so this accuses nobody. " + askWhy
	}
	checks = append(checks, n.Skipped.Checks()...)
	switch {
	case !n.begun || len(checks) > 0:
	case n.Missing > 0:
		checks.Openf(CheckNonce, "Your record lacks %s of this seed, so the casino may have skipped some that you would have won.",
			words.Plural(n.Missing, "roll")).Advice = Advice{Step: AuditHistory}
	case n.belowFirst:
		checks.Openf(CheckNonce, "These rules count from nonce %d, and your record begins below that.", n.first)
	default:
		checks.Provenf(CheckNonce, "The nonces run unbroken from the first, so the casino could not choose which roll a bet got.")
	}
	return n.judge.advised(checks)
}

// Luck counts how often missing nonces would have won, had they gone to the bet next to them.
type Luck struct {
	Rolls, Wins int
	Expected    float64 // the sum of their chances
}

// Add counts one roll.
func (l *Luck) Add(won bool, chance float64) {
	l.Rolls++
	l.Expected += chance
	if won {
		l.Wins++
	}
}

func (l *Luck) merge(other Luck) {
	l.Rolls += other.Rolls
	l.Wins += other.Wins
	l.Expected += other.Expected
}

// isBeyondChance reports whether chance gives so many wins less than once in a million. Unequal
// chances make that rarer than their mean does (Hoeffding, 1956), so the binomial tail is a bound.
func (l *Luck) isBeyondChance() bool {
	const threshold = 1e-6
	if float64(l.Wins) < l.Expected+1 {
		return false
	}
	n, k := float64(l.Rolls), float64(l.Wins)
	p := l.Expected / n
	logFactorial := func(x float64) float64 {
		value, _ := math.Lgamma(x + 1)
		return value
	}
	term := math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) + k*math.Log(p) + (n-k)*math.Log1p(-p))
	tail := 0.0
	for ; k <= n && term > threshold*1e-9; k++ {
		tail += term
		term *= (n - k) / (k + 1) * p / (1 - p)
	}
	return tail < threshold
}

// Skipped is the luck of the missing nonces. Those between bets are also weighed alone, as a casino
// could drown a few skipped wins in a long gap before the first bet or after the last.
type Skipped struct{ Between, Outside Luck }

// Merge adds the luck of another seed.
func (s *Skipped) Merge(other Skipped) {
	s.Between.merge(other.Between)
	s.Outside.merge(other.Outside)
}

// Checks returns a doubt if the missing nonces hold wins beyond chance.
func (s *Skipped) Checks() (checks Checks) {
	all := s.Between
	all.merge(s.Outside)
	for _, luck := range []Luck{all, s.Between} {
		if luck.isBeyondChance() {
			checks.Doubtf(CheckNonce, "You would have won %s of %s that your records lack, where chance gives %.0f: the casino may have skipped your wins.",
				words.Grouped(luck.Wins), words.Plural(luck.Rolls, "nonce"), luck.Expected).Next = "Check that the export is complete, then ask the casino why."
			break
		}
	}
	return checks
}
