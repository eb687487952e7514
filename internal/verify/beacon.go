package verify

import (
	"fmt"
	"strings"
	"time"

	"github.com/seedlog/seedlog/internal/beacon"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
)

// ShownRound is the beacon's round that a player's record gives as the source of the salt.
type ShownRound struct {
	Number uint64 // 0 if the record gives none
	// Doubted means that nearly no salt of the history is its round, so a column may be misread.
	Doubted bool
	// LeftOut means that the record gives none, while others of its file do.
	LeftOut bool
}

// ShownSignature reads a salt as a person may have copied it. Outcomes follow only from its one spelling.
func ShownSignature(salt string) (beacon.Signature, bool) {
	signature, err := beacon.ParseSignature(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(salt)), "0x"))
	return signature, err == nil
}

// beaconOf returns the chain that salts a game or, where none is named, any game of the rules.
func (c *Case) beaconOf(game *derive.Game) (beacon.Chain, bool) {
	if !c.formula.holdsFor(game, (*derive.Game).UsesSalt) {
		return beacon.Chain{}, false
	}
	return c.Rules.Beacon()
}

// refuseIdleRound keeps a round that nothing would check from seeming to have passed.
func (c *Case) refuseIdleRound(run Run) error {
	if _, ok := c.beaconOf(run.Game); !ok && run.Round.Number != 0 && c.Rules != nil {
		return fmt.Errorf("the rules %s take no salt from a beacon, so there is no round to check: leave it out", c.Rules.Name())
	}
	return nil
}

// checkShownRound holds the salt, and the time of the bets, against the round that the player was shown.
func (c *Case) checkShownRound(checks *Checks, run Run) {
	chain, ok := c.beaconOf(run.Game)
	salt, round := run.Salt, run.Round.Number
	if salt == "" && len(c.salts) > 0 {
		salt = c.salts[0]
	}
	switch {
	case !ok, salt == "": // where a salt is missing, another check says so
	case run.Round.LeftOut && c.seed == nil:
		checks.Doubtf(CheckBeacon, "Some records lack the beacon's round that the others have, so their salts may be made up.").
			Next = "Ask the casino for the round of every game."
	case round == 0 && c.seed == nil:
		checks.Openf(CheckBeacon, "The salt was not held against a round of %s, so the casino may have made it up.", chain).
			Advice = Advice{Step: c.give(), Input: InputRound}
	case round != 0 && c.checkSignature(checks, chain, run.Round, salt):
		c.checkChoiceOfRound(checks, chain)
		c.checkRoundTiming(checks, chain, run)
	}
}

// checkSignature reports whether the salt is the round's signature.
func (c *Case) checkSignature(checks *Checks, chain beacon.Chain, round ShownRound, salt string) bool {
	const notTheRound = "The salt is not round %d of %s."
	signature, isSignature := ShownSignature(salt)
	var signed bool
	var err error
	if isSignature {
		signed, err = c.judge.IsSigned(chain, beacon.Round{Number: round.Number, Signature: signature})
	}
	switch {
	case err != nil:
		checks.Doubtf(CheckBeacon, "The salt could not be held against its round: %v.", err)
	case signed:
		checks.Provenf(CheckBeacon, "The salt is round %d of %s, which was due on %s.", round.Number, chain, words.When(chain.Due(round.Number)))
	case !isSignature && c.judge.hasHistory():
		checks.Doubtf(CheckBeacon, "A salt is not the 96 hex digits of a signature, so it cannot be held against its round.").
			Advice = Advice{Step: NameColumn, About: string(InputSalt)}
	case !isSignature, c.isStandIn(salt):
		checks.Doubtf(CheckBeacon, "The salt is no signature, so it cannot be held against round %d of %s.", round.Number, chain).
			Next = "Check that you gave the round's signature, which has 96 hex digits, and not its randomness."
	case round.Doubted:
		checks.Doubtf(CheckBeacon, "Nearly no salt is the round of %s that its record names: they are made up, or these are the wrong columns.", chain).
			Advice = Advice{Step: NameColumn, About: string(InputRound)}
	default:
		checks.contradictf(c.onSalt(), CheckBeacon, YourRecord, notTheRound, round.Number, chain).
			Next = "Compare both with the casino's page, then ask the casino."
	}
	return signed
}

// checkChoiceOfRound says what a true signature still leaves to the casino.
func (c *Case) checkChoiceOfRound(checks *Checks, chain beacon.Chain) {
	switch {
	case !c.Rules.TrustsBeacon(c.subject.RulesID == c.Rules.ID() || c.namedAddition() != nil):
		checks.Openf(CheckBeacon, "The rules name no public beacon, and the casino may hold the key of theirs.")
	case !chain.Public():
		checks.Remarkf(CheckBeacon, "The beacon is no known public chain. You accept it with the rules, and trust that the casino lacks its key.")
	}
	if c.seed == nil {
		checks.Openf(CheckBeacon, "Nothing shows that the seed and the round were fixed before that round was due, so the casino may have picked either.")
	}
}

// RoundTiming is how a bet's time stands to its beacon's round.
type RoundTiming uint8

// The timings.
const (
	roundInTime    RoundTiming = iota // or undated
	roundNext                         // before a logged round, and after the table's earlier ones
	roundUnsettled                    // the same, but by statements that may have followed the bet
	roundAfterMove                    // the same, but on a seed of a log that the table had left
	roundOutOfTurn                    // on a pinned game, when another was next
	roundMuchLater
	roundToCome   // for a logged chain, whose games were not numbered yet
	roundNumbered // for a logged chain, once they were
	roundMaybeOut // when the bet was made, but the clocks or the meaning of the record's time may explain it
	roundOut
)

// roundOf returns the round that the log has for the seed, or else the record's.
func (c *Case) roundOf(run Run) uint64 {
	if c.draw != nil {
		return c.draw.named.Round
	}
	return run.Round.Number
}

// RoundTiming places the time of a run's bet.
func (c *Case) RoundTiming(run Run) RoundTiming {
	if c.roundOf(run) == 0 || run.At.Unix == 0 {
		return roundInTime
	}
	chain, ok := c.beaconOf(run.Game)
	if !ok {
		return roundInTime
	}
	byRound := c.timingByRound(run, chain.Due(c.roundOf(run)))
	if c.IsChain() || !c.table.isKnown || byRound == roundOut || byRound == roundMaybeOut {
		return byRound
	}
	if inTurn := c.timingInTurn(run.At); inTurn != roundOutOfTurn || c.isPinnedBeforeDraw() {
		return inTurn
	}
	return byRound
}

// timingByRound holds the time of a bet against its own round alone.
func (c *Case) timingByRound(run Run, due time.Time) RoundTiming {
	at, isExact := run.At, run.At.isExact()
	switch {
	case at.isWellBefore(due):
		return roundMuchLater
	case c.IsChain() && c.draw != nil && isExact && at.Unix < due.Unix():
		return roundToCome
	case c.IsChain() && c.draw != nil && isExact && c.isStarted() && at.Unix > Latest(c.seed.Salt().Time, c.table.numbered).Unix():
		return roundNumbered
	case c.IsChain() || c.formula.holdsFor(run.Game, (*derive.Game).UsesNonce):
		return roundInTime // one round may salt many bets that follow it, which accuses nobody
	case at.isWellAfter(due), isExact && at.IsPlacing && at.Unix > due.Unix()+concurrentSlack:
		return roundOut
	case isExact && at.Unix >= due.Unix():
		return roundMaybeOut
	}
	return roundInTime
}

func (c *Case) checkRoundTiming(checks *Checks, chain beacon.Chain, run Run) {
	const played = "By your record you played %s, "
	timing := c.RoundTiming(run)
	if timing != roundOut && timing != roundMaybeOut && timing != roundMuchLater {
		return
	}
	round, due := c.roundOf(run), words.When(chain.Due(c.roundOf(run)))
	switch {
	case timing == roundOut:
		checks.Doubtf(CheckTime, played+"after round %d came out on %s, so the casino may have known the result when it took the bet.",
			run.At, round, due).Next = mayBeClock
	case timing == roundMaybeOut:
		checks.Openf(CheckTime, played+"and round %d came out on %s, so nothing shows that the bet came first.", run.At, round, due).
			Next = "That may be when the game ended. Use a record of when the bet was placed."
	case !c.IsChain() && c.isPinnedBeforeDraw(): // the player chose to bet that far ahead
	case c.Rules.IsBuiltin(): // their games end within moments, as a lottery's need not
		checks.Doubtf(CheckTime, played+"long before round %d came out on %s, so the casino may have waited for one that suits it.",
			run.At, round, due).Next = mayBeClock
	}
}

// IsNear reports whether the moment may be that time, by clocks that are a little out.
func (m Moment) IsNear(t time.Time) bool {
	return m.Unix != 0 && !m.isWellBefore(t) && !m.isWellAfter(t)
}

// isRoundAlone reports whether a claim asks only whether a salt is a round.
func (c *Claim) isRoundAlone() bool {
	return c.Round != 0 && c.ServerSeed == "" && c.Hash == [32]byte{} && len(c.Expect) == 0
}

func (c *Case) verdictOnRound(claim Claim) (*Verdict, error) {
	run := Run{Salt: claim.Salt, Round: ShownRound{Number: claim.Round}}
	switch err := c.refuseIdleRound(run); {
	case err != nil:
		return nil, err
	case c.Rules == nil:
		return nil, missing(InputRules, "the rules say which beacon the round is of")
	case claim.Salt == "":
		return nil, missing(InputSalt, "a round is checked against its signature, which is the salt")
	}
	var checks Checks
	c.checkShownRound(&checks, run)
	if checks.Has(CheckBeacon, Proven) {
		checks.Openf(CheckResults, "The salt is that round, but without the server seed this says nothing of any bet.").
			Advice = Advice{Step: Give, Input: InputServerSeed}
	}
	v, tally := c.newVerdict(checks), c.judge.NewTally()
	tally.Add(checks, 0)
	v.Ruling = tally.Ruling()
	return v, nil
}

// OnRound returns the checks of a round that the claim gave, if its salt passed them.
func (v *Verdict) OnRound() (checks Checks) {
	for _, check := range v.Checks {
		if check.ID == CheckBeacon && v.Checks.Has(CheckBeacon, Proven) {
			checks = append(checks, check)
		}
	}
	return checks
}
