package verify

import (
	"cmp"
	"slices"
	"time"

	"github.com/seedlog/seedlog/internal/beacon"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// drawMargin is how long before its round a clock must have seen a naming. Times are cut to whole
// seconds, and neither a witness's clock, the player's nor the beacon's is exact.
const (
	drawMargin    = 5 * time.Second
	marginSeconds = int64(drawMargin / time.Second)
)

// draw is the round of a beacon that a logged seed has named as its salt.
type draw struct {
	seed  *trust.Seed
	chain beacon.Chain
	named *ledger.Logged // the statement that counts
	due   time.Time
}

// drawOf returns nil unless a game takes its salt from a beacon, and the seed has a round.
func drawOf(seed *trust.Seed, f *formula) *draw {
	if seed == nil || len(seed.Rounds) == 0 || !f.any((*derive.Game).UsesSalt) {
		return nil
	}
	chain, ok := f.rules.Beacon()
	if !ok {
		return nil
	}
	named := seed.Round()
	return &draw{seed, chain, named, chain.Due(named.Round)}
}

// isDrawn reports whether the seed's round salts a game or, where none is named, any game of the rules.
func (c *Case) isDrawn(game *derive.Game) bool {
	return c.draw != nil && c.formula.holdsFor(game, (*derive.Game).UsesSalt)
}

func (d *draw) isWellBefore(t time.Time) bool { return !t.IsZero() && !t.Add(drawMargin).After(d.due) }

// witnessed returns when a quorum had seen both the commit and the naming, which may be in two logs, or zero.
func (d *draw) witnessed() time.Time {
	return Latest(d.seed.SeenBy(&d.seed.Commit), d.seed.SeenBy(d.seed.FirstNaming()))
}

// Latest returns the latest of some times.
func Latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// isPinnedInTime reports whether a pin holds a statement, and was made before the round was due. A pin that
// holds the salt too, or is dated well before the statement, shows only that the player's clock was behind.
func (d *draw) isPinnedInTime(pin *Pin, l *ledger.Logged) bool {
	if pin == nil || !pin.holds(d.seed, l) || !d.isWellBefore(pin.SavedAt) {
		return false
	}
	salt := d.seed.Salt()
	return (salt == nil || !pin.holds(d.seed, salt)) && !pin.SavedAt.Add(drawMargin).Before(l.Time)
}

// loggedRound returns the round with the salt that counts, if that has the form of a signature.
func (d *draw) loggedRound() (beacon.Round, bool) {
	salt := d.seed.Salt()
	if salt == nil {
		return beacon.Round{}, false
	}
	signature, err := beacon.ParseSignature(salt.Salt)
	return beacon.Round{Number: d.named.Round, Signature: signature}, err == nil
}

// FalseSignatures returns the undisputed starts whose salt is, in no spelling, any round that was named for the seed. The
// true signature of a second round is only that change's. With an error, it leaves out those that could not be checked.
func (j *Judge) FalseSignatures(seed *ledger.History, chain beacon.Chain) (forged []ledger.Logged, failure error) {
	forged = seed.FalseSignatures(func(_ uint64, salt string) bool {
		signature, isSignature := ShownSignature(salt)
		return isSignature && slices.ContainsFunc(seed.Rounds, func(named ledger.Logged) bool {
			signed, err := j.IsSigned(chain, beacon.Round{Number: named.Round, Signature: signature})
			failure = cmp.Or(failure, err)
			return signed || err != nil
		})
	})
	return forged, failure
}

// CheckDraws checks the logged signatures of many seeds at once, which is far quicker than Open and Check are
// for each. Where that fails, each seed's own check says why.
func (j *Judge) CheckDraws(seeds []*trust.Seed) {
	byChain := map[beacon.Chain][]beacon.Round{}
	for _, seed := range seeds {
		if len(seed.Rounds) == 0 {
			continue
		}
		if d := drawOf(seed, j.formulaOf(seed, Subject{})); d != nil {
			round, ok := d.loggedRound()
			if _, known, err := j.signatures.recall(d.chain, round); ok && !known && err == nil {
				byChain[d.chain] = append(byChain[d.chain], round)
			}
		}
	}
	for chain, rounds := range byChain {
		_, _ = j.AreSigned(chain, rounds) // the judge remembers the answer, and the error
	}
}

// checkDraw asks whether the beacon had the last word: that nobody knew the salt while the casino had a choice.
func (c *Case) checkDraw(checks *Checks, run Run) {
	c.checkLoggedSignature(checks)
	c.checkChoiceOfRound(checks, c.draw.chain)
	if c.checkNaming(checks) {
		c.checkNamedInTime(checks)
		c.checkChoiceOfDraw(checks, run)
		c.checkOtherTables(checks, run)
		c.checkChainNumbering(checks, run)
	}
}

// checkLoggedSignature holds the logged salts against the round. Where there is none, checkSalt says so.
func (c *Case) checkLoggedSignature(checks *Checks) {
	d := c.draw
	if d.seed.Salt() == nil {
		return
	}
	round, signed := d.loggedRound()
	forged, err := c.judge.FalseSignatures(Unquestioned(d.seed.History), d.chain)
	if signed && err == nil {
		signed, err = c.judge.IsSigned(d.chain, round)
	}
	switch {
	case err != nil:
		checks.Doubtf(CheckBeacon, "The salt could not be held against its round: %v.", err)
	case len(forged) > 0:
		checks.contradictf(c.onCommit, CheckBeacon, Signed, "The casino named round %d of %s, and then signed a salt that is not that round (%s).",
			d.named.Round, d.chain, d.seed.Cite(&forged[0])).Advice = Advice{Step: KeepBundle, About: d.seed.Hash.String()}
	case signed && d.seed.Salt().Time.Add(clockSlack).Before(d.due):
		checks.Doubtf(CheckBeacon, "The casino logged round %d long before it was due on %s: it knows rounds in advance, or the log's clock is behind.",
			round.Number, words.When(d.due))
	case signed:
		checks.Provenf(CheckBeacon, "The salt is round %d of %s, which was due on %s.", round.Number, d.chain, words.When(d.due))
	case d.seed.HasOneRound(): // or else checkNaming says what is wrong
		checks.Doubtf(CheckBeacon, "The logged salt is not round %d of %s in its one spelling, so the casino may have chosen it.",
			d.named.Round, d.chain)
	}
}

// checkNaming reports whether one round was named, by the casino, and in time by the log's clock.
func (c *Case) checkNaming(checks *Checks) bool {
	d, seed := c.draw, c.seed
	switch first := seed.FirstNaming(); {
	case !seed.HasOneRound():
		other := seed.Rounds[slices.IndexFunc(seed.Rounds, func(l ledger.Logged) bool { return l.Round != d.named.Round })]
		checks.Doubtf(CheckBeacon, "Both round %d and round %d (%s) were named for this seed, so the casino may have had a choice of results.",
			d.named.Round, other.Round, seed.Cite(&other)).Next = askWhy
	case !d.named.Speaks():
		checks.Doubtf(CheckBeacon, "The round was named with a key that is disputed or not vouched for.")
	case seed.IsRoundLate(d.chain.Due):
		checks.Doubtf(CheckBeacon, "Round %d was due on %s, and the log took its naming only on %s, so the casino may have known the result.",
			d.named.Round, words.When(d.due), words.When(first.Time)).Next = "A slow log would explain it, so this accuses nobody. Ask the casino."
	default:
		return true
	}
	return false
}

// checkNamedInTime needs a clock that is neither the log's nor the casino's.
func (c *Case) checkNamedInTime(checks *Checks) {
	const unknown = " before that round was due, so nobody knew the result."
	d := c.draw
	switch seen := d.witnessed(); {
	case d.isWellBefore(seen):
		checks.Provenf(CheckBeacon, "Witnesses had seen the hash and its round by %s,"+unknown, words.When(seen))
	case d.isPinnedInTime(c.pin, c.seed.FirstNaming()):
		checks.Provenf(CheckBeacon, "You pinned the hash and its round on %s,"+unknown, words.When(c.pin.SavedAt))
	case seen.IsZero():
		checks.Openf(CheckBeacon, "Only the log's clock says that the round was named before it was due, so the casino may have known the result.").
			Advice = Advice{Step: PinBeforeDraw}
	default:
		checks.Openf(CheckBeacon, "Witnesses are shown to have seen the round's naming only by %s, and it was due on %s. "+
			"So only the log's clock puts it first, which accuses nobody.", words.When(seen), words.When(d.due)).
			Advice = Advice{Step: PinBeforeDraw}
	}
}

// checkShownDraw holds the player's record against the round that the log has.
func (c *Case) checkShownDraw(checks *Checks, run Run) {
	d, shown := c.draw, run.Round.Number
	if shown != 0 && shown != d.named.Round {
		checks.Doubtf(CheckBeacon, "Your record gives round %d, and the casino named round %d for this seed.", shown, d.named.Round).
			Next = "Compare both with the casino's page, then ask the casino."
	}
	c.checkRoundTiming(checks, d.chain, run)
}

const pinNextGame = "Do not bet on it. Pin the next game."

// checkRoundToCome is for a pin: a game on a beacon is on offer only between its round's naming and its draw.
func (c *Case) checkRoundToCome(checks *Checks, now time.Time) {
	switch d := c.draw; {
	case d == nil && c.Rules != nil && c.Rules.NamesBeacon():
		checks.Doubtf(CheckSealed, "The casino has not named the beacon's round for this seed yet, and could pick one after your bet.").
			Next = "Do not bet yet. Try again shortly."
	case d != nil && !c.IsChain() && (!now.Before(d.due) || c.seed.Salt() != nil):
		checks.Doubtf(CheckSealed, "This game is already drawn, by the round of %s, so the casino may know the result.", words.When(d.due)).
			Next = pinNextGame
	}
}

// drawnIn returns what a file shows of a seed's round: what is so, and any wrongs.
func (j *Judge) drawnIn(seed *trust.Seed) (facts, wrongs Checks) {
	if len(seed.Rounds) == 0 {
		return nil, nil
	}
	d := drawOf(seed, j.formulaOf(seed, Subject{}))
	own, hash := Unquestioned(seed.History), seed.Hash.Short()
	if d == nil || own.Commit.Disputed {
		return nil, nil
	}
	if changed := own.ChangedRounds(); len(changed) > 0 {
		wrongs.Provenf(CheckBeacon, "In %s, %s changed the round that it had named for %s.", seed.Cite(&changed[0]), seed.Operator, hash)
	}
	switch forged, err := j.FalseSignatures(own, d.chain); {
	case err != nil:
		facts.Doubtf(CheckBeacon, "The salt of %s could not be held against its round: %v.", hash, err)
	case len(forged) > 0:
		wrongs.Provenf(CheckBeacon, "In %s, %s signed a salt for %s that is not the round which it had named.", seed.Cite(&forged[0]), seed.Operator, hash)
	}
	const named = "Round %d of %s, due on %s, was named for %s"
	switch seen, due := d.witnessed(), words.When(d.due); {
	case seed.IsRoundLate(d.chain.Due):
		facts.Remarkf(CheckBeacon, named+" too late by the log's clock.", d.named.Round, d.chain, due, hash)
	case d.isWellBefore(seen):
		facts.Provenf(CheckBeacon, named+" in time: witnesses had seen that by %s.", d.named.Round, d.chain, due, hash, words.When(seen))
	default:
		facts.Remarkf(CheckBeacon, named+" in time, but only by the log's clock.", d.named.Round, d.chain, due, hash)
	}
	return facts, wrongs
}
