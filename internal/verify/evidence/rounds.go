package evidence

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// The findings in this file show that an operator kept a choice that the beacon should have taken
// from it. A seed has at most one of each kind.

// DateSlack is how far after another clock's sighting a log may date an entry, and still be believed.
const DateSlack = 5 * time.Second

// IsMisdated reports whether a clock that had seen an entry by some time contradicts the log, which says
// that it came when its round was due or later.
func IsMisdated(dated, due, seen time.Time) bool {
	return seen.Before(due) || dated.Sub(seen) > DateSlack
}

// drawAtFault returns the claim's seed, and the view of it that bears the claim out.
func (e *examination) drawAtFault(hasFault func(Draw) bool) (*trust.Seed, Draw, error) {
	seed, err := e.joinedSeed()
	if err != nil {
		return nil, Draw{}, err
	}
	d, isDraw := DrawOf(seed.History)
	if !isDraw {
		return nil, d, unfounded("the rules of %s name no beacon", e.Hash.Short())
	}
	d, isShown, isDisputed := d.shown(hasFault)
	if !isShown {
		return nil, d, unfounded("the statements of %s about %s do not show %s", e.Operator, e.Hash.Short(), e.Kind)
	}
	e.disputed = e.disputed || isDisputed
	return seed, d, nil
}

// believeDate refuses a claim on the log's time for a statement if a witness of the file contradicts that.
func (e *examination) believeDate(l *ledger.Logged, d Draw) error {
	if slices.ContainsFunc(e.checkpoint.Cosignatures, func(c trust.Cosignature) bool { return IsMisdated(l.Time, d.Due(), c.Time) }) {
		return unfounded("a witness had seen entry %d before the time that the log gives it", l.Entry)
	}
	return nil
}

func (e *examination) roundLate() (string, error) {
	_, d, err := e.drawAtFault(Draw.isLate)
	if err != nil {
		return "", err
	}
	var shown string
	if named := d.FirstNaming(); named == nil {
		shown = fmt.Sprintf("%s logged a salt for %s in entry %d, and had named no round of %s for it.",
			e.Operator, e.Hash.Short(), d.Salt().Entry, d.Chain)
	} else {
		if err := e.believeDate(named, d); err != nil {
			return "", err
		}
		shown = fmt.Sprintf("%s named round %d of %s for %s in entry %d, which the log dates %s. That round was due on %s.",
			e.Operator, named.Round, d.Chain, e.Hash.Short(), named.Entry, words.When(named.Time), words.When(d.Due()))
	}
	e.checks.Provenf(verify.CheckLogged, "%s", shown)
	e.signed()
	e.restOnNoCallOff(d.History)
	e.absent("the round was not named earlier, and the seed was not given up unplayed")
	e.absentElsewhere("an earlier naming", true)
	// A signature alone is no sign of play: a pair's count of bets, or a chain's link, is yet to come.
	bets, _ := d.Served()
	isPlayed := bets > 0 || (d.isSalted() && d.Reveal != nil && (d.Envelope.Kind == derive.Chain || d.OwnReveal() != nil))
	if e.isBlameless = !isPlayed; e.isBlameless {
		return shown + " A slow log would explain it, if the seed is now given up unplayed.", nil
	}
	if d.FirstNaming() == nil {
		return shown + " The seed was played, and its operator could know the result when it chose the round.", nil
	}
	return shown + " The seed was played. If the log's clock was right, its operator could know the result when the round was logged.", nil
}

func (e *examination) roundChanged() (string, error) {
	seed, d, err := e.drawAtFault(e.Kind.fault(nil))
	if err != nil {
		return "", err
	}
	first, other := d.Round(), &d.ChangedRounds()[0]
	summary := e.proven("%s named round %d for %s in %s, and round %d in %s. Whoever has two rounds can choose between two results.",
		e.Operator, first.Round, e.Hash.Short(), seed.Cite(first), other.Round, seed.Cite(other))
	e.signedBeyondDispute()
	return summary, nil
}

func (e *examination) falseSignature() (string, error) {
	judge := &verify.Judge{Beacons: e.beacons}
	seed, d, err := e.drawAtFault(e.Kind.fault(judge))
	if failure := judge.BeaconError(); err != nil && failure != nil {
		e.checks.Doubtf(verify.CheckBeacon, "The salt could not be held against its round: %v.", failure)
		return fmt.Sprintf("%s is said to have logged a false signature for %s.", e.Operator, e.Hash.Short()), nil
	} else if err != nil {
		return "", err
	}
	forged, _ := judge.FalseSignatures(d.History, d.Chain)
	summary := e.proven("%s named round %d of %s for %s in %s, and in %s logged a salt that is not its signature. "+
		"Whoever can choose a salt can choose results.",
		e.Operator, d.Round().Round, d.Chain, e.Hash.Short(), seed.Cite(d.Round()), seed.Cite(&forged[0]))
	e.signedBeyondDispute()
	return summary, nil
}

func (e *examination) drawDiscarded() (string, error) {
	seed, d, err := e.drawAtFault(Draw.isDiscarded)
	if err == nil {
		err = e.believeDate(d.Abandon, d)
	}
	if err != nil {
		return "", err
	}
	shown := e.checks.Provenf(verify.CheckLogged, "%s abandoned %s in entry %d, which the log dates %s. Its round, %d of %s, was due on %s.",
		e.Operator, e.Hash.Short(), d.Abandon.Entry, words.When(d.Abandon.Time), d.Round().Round, d.Chain, words.When(d.Due())).Reason
	e.signed()
	e.absent("the seed was neither abandoned earlier nor revealed")
	e.unrevealedElsewhere(seed)
	return shown + " If the log's clock was right, the operator could know the result that it withheld.", nil
}

func (e *examination) signatureMissing() (string, error) {
	judge := &verify.Judge{Beacons: e.beacons}
	seed, d, err := e.drawAtFault(func(d Draw) bool { return d.lacksSignature(judge) && e.hasComeInTime(d.Due(), time.Time{}) })
	if err != nil {
		return "", err
	}
	if !e.hasComeInTime(d.Due(), seed.Frozen) {
		return "", unfounded("the log was frozen before the round was due")
	}
	since := verify.Latest(d.Due(), d.Round().Time)
	if d.Envelope.Kind != derive.Chain {
		since = verify.Latest(since, d.OwnReveal().Time)
	}
	due := e.checks.Provenf("due", "%s named round %d of %s for %s in entry %d, and has owed its signature since %s.",
		e.Operator, d.Round().Round, d.Chain, e.Hash.Short(), d.Round().Entry, words.When(since)).Reason
	e.signed()
	if failure := judge.BeaconError(); failure != nil {
		e.checks.Doubtf(verify.CheckBeacon, "The salt that another key logged could not be held against the round: %v.", failure)
	}
	if seed.Frozen.IsZero() {
		e.absentElsewhere("the signature", true)
	} else {
		e.unproven("The log was frozen on %s, so the signature may be in its successor.", words.When(seed.Frozen))
	}
	return e.missing("signature", due, fmt.Sprintf("%s The log's first %d entries do not hold it.", due, e.checkpoint.Size), since)
}

func (e *examination) roundOutOfOrder() (string, error) {
	found, err := e.lookUp(e.Operator, e.Earlier)
	if err != nil {
		return "", err
	}
	if len(found[e.Earlier]) == 0 {
		return "", errors.New("the evidence does not hold the earlier seed")
	}
	earlier := found[e.Earlier][0].History
	var rival *ledger.History
	views := []func(*ledger.History) *ledger.History{verify.Unquestioned, verify.AtFaceValue}
	_, d, err := e.drawAtFault(func(d Draw) bool {
		return slices.ContainsFunc(views, func(view func(*ledger.History) *ledger.History) bool {
			rival = view(earlier)
			return isOutOfOrder(d, rival)
		})
	})
	if err != nil {
		return "", err
	}
	// A key that has nothing to do with the seed's can put one of its own on the channel.
	if !e.key(earlier.Commit.KeyID).IsRelatedTo(e.key(d.Commit.KeyID)) && !e.key(d.Commit.KeyID).IsRelatedTo(e.key(earlier.Commit.KeyID)) {
		return "", unfounded("the keys that committed the two seeds have not vouched for each other")
	}
	for _, l := range earlier.Statements() {
		if l.Position == earlier.Commit.Position || l.Position == rival.Round().Position {
			if err := e.restOn(&l); err != nil {
				return "", err
			}
		}
	}
	summary := e.proven("%s named round %d for %s, seed %d of its channel, and round %d for %s, seed %d. "+
		"Rounds must rise, or the operator can choose which seed a draw falls to.",
		e.Operator, rival.Round().Round, e.Earlier.Short(), rival.Commit.Seq, d.Round().Round, e.Hash.Short(), d.Commit.Seq)
	e.signed()
	e.restOnNoCallOff(earlier)
	e.absent("the keys were undisputed, and the earlier seed was not called off in time")
	e.absentElsewhere("the reveal that called it off", false)
	// Until its round is due, the earlier seed can still be called off.
	if e.isBlameless = !e.asOf().IsZero() && e.asOf().Before(d.Due()); e.isBlameless {
		summary += " The earlier seed could still be called off in time."
	}
	return summary, nil
}

func isOutOfOrder(d Draw, earlier *ledger.History) bool {
	isEarlier := earlier.Commit.Channel == d.Commit.Channel && earlier.Commit.Seq < d.Commit.Seq
	return isEarlier && !earlier.Commit.Disputed && d.IsRoundOutOfOrder(earlier) && !WasCalledOffBefore(earlier, d)
}

// drawn returns the debt of a pair whose round has come, by the statements that a view leaves undisputed.
func (e *examination) drawn(seed *trust.Seed, view func(*ledger.History) *ledger.History) (debt, bool) {
	if len(seed.Rounds) == 0 || seed.Envelope.Kind == derive.Chain || seed.Reveal != nil {
		return debt{}, false
	}
	d, isDraw := DrawOf(view(seed.History))
	if !isDraw || !d.isNamed() || !e.hasComeInTime(d.Due(), seed.Frozen) {
		return debt{}, false
	}
	reason := fmt.Sprintf("owes the seed since its round, %d of %s, came on %s", d.Round().Round, d.Chain, words.When(d.Due()))
	return debt{reason, verify.Latest(d.Due(), d.Round().Time)}, true
}
