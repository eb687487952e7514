package audit

import (
	"math"

	"github.com/seedlog/seedlog/internal/derive"
)

// isPaidShare reports whether a bet's result is its payout over its stake, and the payout what the outcome was
// due. A cap or rounding can make that another outcome's multiplier.
func (e *examiner) isPaidShare(b *bet, c *comparison) bool {
	shown, isMultiplier := derive.ReadMultiplier(e.bets.result(b))
	if isMultiplier && shown == 0 && b.stake == 0 && b.payout == 0 { // a free bet
		return true
	}
	isShare := isMultiplier && b.stake > 0 && math.Abs(shown-b.payout/b.stake) < multiplierStep
	if !isShare {
		return false
	}
	due, ok := e.due(b, c, c.setup.teller)
	return ok && !e.isBelow(b, b.payout, due.least) && !e.isBelow(b, due.most, b.payout)
}
