package evidence

import (
	"cmp"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify"
)

// A Draw is a seed whose rules take its salt from a beacon. Its methods pass over disputed statements.
type Draw struct {
	*ledger.History
	Chain beacon.Chain

	needsRound bool // the document itself names the chain. Older rules allow a salt without a round.
}

// DrawOf is false for a seed whose rules have no beacon, or cannot be read.
func DrawOf(seed *ledger.History) (Draw, bool) {
	rules, err := derive.Parse([]byte(seed.Rules.Document))
	if err != nil {
		return Draw{}, false
	}
	chain, ok := rules.Beacon()
	return Draw{seed, chain, rules.NamesBeacon()}, ok
}

// hasRound reports whether any key has named a beacon's round for the seed.
func hasRound(seed *ledger.History) bool {
	if len(seed.Rounds) == 0 {
		return false
	}
	_, isDraw := DrawOf(seed)
	return isDraw
}

// IsAboutDraw reports whether only a seed under rules with a beacon can give a finding of this kind.
func (k Kind) IsAboutDraw() bool {
	return slices.Contains([]Kind{RoundLate, RoundChanged, RoundOutOfOrder, FalseSignature, SignatureMissing, DrawDiscarded}, k)
}

// through returns the draw with another view of who may have signed what.
func (d Draw) through(view func(*ledger.History) *ledger.History) Draw {
	d.History = view(d.History)
	return d
}

// Due returns when the round that counts is due. The seed must have one.
func (d Draw) Due() time.Time { return d.Chain.Due(d.Round().Round) }

func (d Draw) isNamed() bool { return d.Round() != nil && !d.Round().Disputed }

func (d Draw) isSalted() bool { return d.Salt() != nil && !d.Salt().Disputed }

// servedNone takes the word even of a key that is now void, so that a dispute turns no honest call-off into a fault.
func servedNone(seed *ledger.History) bool {
	if seed.Envelope.Kind == derive.Chain {
		return seed.IsCalledOff()
	}
	if bets, counted := seed.Served(); counted {
		return bets == 0
	}
	reveal := cmp.Or(seed.OwnReveal(), seed.Reveal)
	return reveal != nil && reveal.Bets == 0
}

// isImported reports whether a chain was in play before it came to the log, so that its round is old.
func (d Draw) isImported() bool { return d.Salt() != nil && ledger.IsImport(&d.Salt().Statement) }

// isLate reports whether the round was named too late, or never. A slow log can make an honest naming
// late, and the operator then gives the seed up unplayed.
func (d Draw) isLate() bool {
	if servedNone(d.History) || d.isImported() || d.cameDrawn() {
		return false
	}
	return d.IsRoundLate(d.Chain.Due) || (d.needsRound && len(d.Rounds) == 0 && d.isSalted())
}

// cameDrawn reports whether the seed came to the log with a round from an earlier one, or was imported with its salt.
// This log then does not show when the round was named.
func (d Draw) cameDrawn() bool {
	if named := d.FirstNaming(); named != nil {
		return named.Carried && named.Entry == d.Commit.Entry
	}
	return d.Salt() != nil && d.Salt().Entry == d.Commit.Entry
}

// isDiscarded leaves out a seed that is abandoned before its round is named, and a chain that has revealed
// a link: those are only unrevealed.
func (d Draw) isDiscarded() bool {
	isChainInPlay := d.Envelope.Kind == derive.Chain && d.Reveal != nil
	return d.IsDrawDiscarded(d.Chain.Due) && d.FirstNaming().Before(d.Abandon.Position) && !isChainInPlay
}

// isSignedBy reports whether the starts hold a salt of the operator's own keys, which FalseSignature judges,
// or the true signature under any key: that proves itself, and the operator's own start may be a repeat of it.
func (d Draw) isSignedBy(starts []ledger.Logged, judge *verify.Judge) bool {
	return slices.ContainsFunc(starts, func(start ledger.Logged) bool {
		if !verify.IsStrangers(&start) {
			return start.Salt != ""
		}
		signature, isSigned := verify.ShownSignature(start.Salt)
		if isSigned {
			isSigned, _ = judge.IsSigned(d.Chain, beacon.Round{Number: d.Round().Round, Signature: signature}) // the judge remembers the error
		}
		return isSigned
	})
}

// lacksSignature reports whether the seed owes its round's signature, and nothing else would say so. A
// pair that is not revealed owes that first.
func (d Draw) lacksSignature(judge *verify.Judge) bool {
	reveal := d.OwnReveal()
	switch {
	case !d.isNamed() || d.isSignedBy(d.Starts, judge):
		return false
	case d.Envelope.Kind == derive.Chain:
		return d.Abandon == nil
	case reveal == nil || servedNone(d.History):
		return false
	}
	return reveal.Bets != api.Uncounted || !reveal.Time.Before(d.Due()) // or it was called off without a count
}

// WasCalledOffBefore reports whether a seed was given up unplayed before a later one's round could be
// known, so that the operator had no choice between them.
func WasCalledOffBefore(earlier *ledger.History, later Draw) bool {
	if !servedNone(earlier) || later.Round() == nil {
		return false
	}
	callOff := cmp.Or(earlier.Reveal, earlier.Abandon)
	return callOff.Before(later.FirstNaming().Position) || callOff.Time.Before(later.Due())
}

// Dated returns the statement whose time in the log a finding of this kind rests on, or nil. The
// round's due time goes with it.
func (k Kind) Dated(seed *ledger.History) (*ledger.Logged, time.Time) {
	d, isDraw := DrawOf(seed)
	if !isDraw || len(seed.Rounds) == 0 {
		return nil, time.Time{}
	}
	switch k {
	case RoundLate:
		d, _, _ = d.shown(Draw.isLate)
		return d.FirstNaming(), d.Due()
	case DrawDiscarded:
		d, _, _ = d.shown(Draw.isDiscarded)
		return d.Abandon, d.Due()
	}
	return nil, time.Time{}
}

// shown returns the view of the draw that has a fault: by the operator's own word, or else at face value.
func (d Draw) shown(hasFault func(Draw) bool) (view Draw, isShown, isDisputed bool) {
	if view = d.through(verify.Unquestioned); !view.Commit.Disputed && hasFault(view) {
		return view, true, false
	}
	view = d.through(verify.AtFaceValue)
	return view, hasFault(view), true
}

// IsShownOfDraw reports whether a seed's history bears out a finding of the kind RoundLate, RoundChanged,
// FalseSignature, SignatureMissing or DrawDiscarded, be that by disputed statements or not. It leaves clocks aside.
func (k Kind) IsShownOfDraw(seed *ledger.History, beacons beacon.Verifier) bool {
	d, isDraw := DrawOf(seed)
	if isDraw {
		_, isDraw, _ = d.shown(k.fault(&verify.Judge{Beacons: beacons}))
	}
	return isDraw
}

func (k Kind) fault(judge *verify.Judge) func(Draw) bool {
	switch k {
	case RoundLate:
		return Draw.isLate
	case RoundChanged:
		return func(d Draw) bool { return len(d.ChangedRounds()) > 0 }
	case DrawDiscarded:
		return Draw.isDiscarded
	case SignatureMissing:
		return func(d Draw) bool { return d.lacksSignature(judge) }
	}
	return func(d Draw) bool {
		forged, _ := judge.FalseSignatures(d.History, d.Chain) // what cannot be checked is not among them
		return len(forged) > 0
	}
}

// suppliesRoundOf reports whether this part of a seed has the naming that its part in another log lacks, or has too late.
// As in one log, any key's naming dates a round.
func (d Draw) suppliesRoundOf(other *ledger.History) bool {
	late := verify.AtFaceValue(other).Round()
	if late == nil {
		return len(d.Rounds) > 0
	}
	isInTime := func(l ledger.Logged) bool { return l.Round == late.Round && l.Time.Before(d.Chain.Due(l.Round)) }
	// A log can hold back a naming that it refuses, and take it late, after a retry in its successor has picked another round.
	hasMovedUnplayed := other.Salt() == nil && other.Reveal == nil && other.Commit.Time.Before(d.Commit.Time)
	return slices.ContainsFunc(d.Rounds, isInTime) || (hasMovedUnplayed && d.isNamed() && !d.IsRoundLate(d.Chain.Due))
}

// isDrawAnsweredBy is IsAnsweredBy for the findings about draws.
func (k Kind) isDrawAnsweredBy(here, there *ledger.History, beacons beacon.Verifier) bool {
	d, isDraw := DrawOf(verify.AtFaceValue(there))
	if !isDraw {
		return false
	}
	switch k {
	case RoundLate:
		isPairUnplayed := here.Envelope.Kind != derive.Chain && here.Reveal == nil && servedNone(d.History)
		return d.suppliesRoundOf(here) || isPairUnplayed || isCalledOffAcross(here, there) || (here.Salt() == nil && d.isImported())
	case SignatureMissing:
		own, isDraw := DrawOf(verify.AtFaceValue(here))
		return d.IsCalledOff() || (isDraw && own.Round() != nil && own.isSignedBy(there.Starts, &verify.Judge{Beacons: beacons}))
	case DrawDiscarded:
		wasAbandonedInTime := d.isNamed() && d.Abandon != nil && d.Abandon.Time.Before(d.Due())
		return d.Reveal != nil || wasAbandonedInTime
	}
	return false
}
