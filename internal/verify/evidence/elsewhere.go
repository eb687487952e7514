package evidence

import (
	"cmp"
	"slices"

	"github.com/seedlog/seedlog/internal/beacon"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// MayBeAnsweredElsewhere reports whether a finding of this kind rests on something being absent
// that another log could hold.
func (k Kind) MayBeAnsweredElsewhere(disputed bool) bool {
	return k == Unrevealed || k == Reused || k == NeverSealed || k == SaltLate || (k == Mismatch && disputed) ||
		k == RoundLate || k == SignatureMissing || k == DrawDiscarded || k == Withheld
}

// IsAnsweredBy reports whether the operator's statements on the claim's seed in another log supply
// what is absent from this one.
func (c Claim) IsAnsweredBy(here, there *ledger.History, beacons beacon.Verifier) bool {
	if here.Envelope.Kind != there.Envelope.Kind || here.Envelope.Commit != there.Envelope.Commit {
		return false // a reveal there would not open the commitment here
	}
	switch c.Kind {
	case Unrevealed, Reused:
		if c.Kind == Unrevealed && isCalledOffAcross(here, there) {
			return true
		}
		return there.Reveal != nil && (here.Reveal == nil || (here.Envelope.Kind == derive.Chain && there.Reveal.Bets > here.Reveal.Bets))
	case Withheld:
		return endsUnused(there) || (there.Reveal != nil && there.Reveal.Bets > here.Reveal.Bets)
	case Mismatch:
		return slices.ContainsFunc(here.Mismatches, func(bad ledger.Logged) bool {
			return bad.Position == ledger.Position{Entry: c.Entry, Line: c.Line} && verify.IsQuestioned(&bad) &&
				verify.MakesGood(there.Reveal, &bad, here.Envelope)
		})
	case NeverSealed:
		return there.Commit.Time.Before(here.Commit.Time) && !there.WasNeverSealed()
	case SaltLate:
		salt, late := there.Salt(), verify.AtFaceValue(here).Salt()
		reveal := cmp.Or(verify.AtFaceValue(here).OwnReveal(), here.Reveal)
		return hasRound(there) || (salt != nil && salt.Salt == late.Salt && salt.Time.Before(reveal.Time) && !there.IsSaltLate())
	}
	return c.Kind.isDrawAnsweredBy(here, there, beacons)
}

// isCalledOffAcross reports whether a chain's parts in two logs show it called off, as they would in one.
func isCalledOffAcross(here, there *ledger.History) bool {
	return there.IsCalledOffWith(here, trust.ClockSkew) || (here.IsCalledOffWith(there, trust.ClockSkew) && here.Abandon.Speaks())
}
