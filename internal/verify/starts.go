package verify

import (
	"slices"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
)

// The ledger takes a start in any order, and this file says what the starts of a pair come to. For
// a nonce, the start with the highest nonce at or below it counts, and among equals the last. One
// that follows the reveal may confirm the player's client seed, and never counts against it. One
// under a disputed or contested key counts for nothing.

func (c *Case) findBorders() {
	for _, start := range c.seed.Starts {
		c.borders = append(c.borders, start.Nonce)
	}
	if c.IsChain() {
		c.borders = append(c.borders, c.seed.LoggedFrom())
		if from, isDeclared := c.unusedFrom(); isDeclared {
			c.borders = append(c.borders, from)
		}
	}
	slices.Sort(c.borders)
	c.borders = slices.Compact(c.borders)
}

// Stretch numbers the stretches of nonces of which the log says the same. The bets of a Run need
// not be in a row, as long as they lie in one stretch.
func (c *Case) Stretch(nonce uint64) int {
	passed, onBorder := slices.BinarySearch(c.borders, nonce)
	if onBorder {
		passed++
	}
	return passed
}

func (c *Case) isTimely(start *ledger.Logged) bool {
	return c.seed.Reveal == nil || start.Before(c.seed.Reveal.Position)
}

// startsAt returns the client seed's start that counts for a nonce, and the one that would if those
// after the reveal did too.
func (c *Case) startsAt(nonce uint64) (timely, latest *ledger.Logged) {
	for i := range c.seed.Starts {
		start := &c.seed.Starts[i]
		if start.Salt != "" || !start.Speaks() || start.Nonce > nonce {
			continue
		}
		if latest == nil || start.Nonce >= latest.Nonce {
			latest = start
		}
		if c.isTimely(start) && (timely == nil || start.Nonce >= timely.Nonce) {
			timely = start
		}
	}
	return timely, latest
}

func (c *Case) isPinnedClient(clientSeed *string) bool {
	return clientSeed != nil && c.pinnedClient != "" && *clientSeed == c.pinnedClient
}

// signedFor returns the start with which the casino signed for a client seed at a nonce. If there
// is none, it returns the start that says otherwise, if there is one of those.
func (c *Case) signedFor(clientSeed string, nonce uint64) (confirming, contrary *ledger.Logged) {
	digest := api.ClientDigest(c.tag, c.seed.Hash, clientSeed)
	timely, latest := c.startsAt(nonce)
	for _, start := range []*ledger.Logged{timely, latest} {
		if start != nil && start.Client == digest {
			return start, nil
		}
	}
	// Two agents may deliver two starts for one nonce in either order. Nobody enters a pinned
	// client seed and is then cheated by its use, so it stands wherever it is among them.
	if latest != nil && c.isPinnedClient(&clientSeed) {
		for i := range c.seed.Starts {
			if start := &c.seed.Starts[i]; start.Nonce == latest.Nonce && start.Client == digest && start.Speaks() {
				return start, nil
			}
		}
	}
	return nil, timely
}

// firstOfEachStretch returns one nonce for each stretch within a range, or for every start if the range is nil.
func (c *Case) firstOfEachStretch(nonces *derive.Range) []uint64 {
	if nonces == nil {
		return c.borders
	}
	return append([]uint64{nonces.First}, c.borders[c.Stretch(nonces.First):c.Stretch(nonces.Last)]...)
}

// AssumedClientSeed returns the client seed for bets whose record has none: the pinned one, but
// only where the casino has signed for it. A guess could accuse falsely.
func (c *Case) AssumedClientSeed(nonces *derive.Range) (clientSeed string, assumed bool) {
	if c.pinnedClient == "" || c.tag == "" || len(c.borders) == 0 {
		return "", false
	}
	for _, nonce := range c.firstOfEachStretch(nonces) {
		confirming, _ := c.signedFor(c.pinnedClient, nonce)
		if _, latest := c.startsAt(nonce); confirming == nil || latest.Client != confirming.Client {
			return "", false
		}
	}
	return c.pinnedClient, true
}

// IsSuperseded reports whether the log shows a client seed for some of the seed's nonces, and another
// for some of these. A player who names one client seed for many bets may have forgotten the change.
func (c *Case) IsSuperseded(clientSeed string, nonces *derive.Range) bool {
	isConfirmed := func(nonce uint64) bool {
		confirming, _ := c.signedFor(clientSeed, nonce)
		return confirming != nil
	}
	isOther := func(nonce uint64) bool {
		_, latest := c.startsAt(nonce)
		return latest != nil && !isConfirmed(nonce)
	}
	if len(c.borders) < 2 {
		return false
	}
	if c.tag == "" { // then the log shows only that it changed
		return true
	}
	return slices.ContainsFunc(c.firstOfEachStretch(nonces), isOther) && slices.ContainsFunc(c.borders, isConfirmed)
}

func (c *Case) isPinnedStart(start *ledger.Logged) bool {
	return c.pinnedClient != "" && start.Client == api.ClientDigest(c.tag, c.seed.Hash, c.pinnedClient)
}

// lowestStart returns nil if no start that counts passes the test.
func (c *Case) lowestStart(passes func(*ledger.Logged) bool) (lowest *ledger.Logged) {
	for i := range c.seed.Starts {
		start := &c.seed.Starts[i]
		if start.Speaks() && (lowest == nil || start.Nonce < lowest.Nonce) && passes(start) {
			lowest = start
		}
	}
	return lowest
}

// checkClientSeed holds the player's client seed against the starts. It never fails: the results
// show which client seed was used, and an entry may be missing from the log's answer.
func (c *Case) checkClientSeed(checks *Checks, run Run) {
	switch {
	case c.Rules == nil:
		return
	case !c.formula.holdsFor(run.Game, (*derive.Game).UsesClientSeed):
		if run.ClientSeed != nil {
			checks.Openf(CheckClientSeed, "This game does not use your client seed, so it had no effect on the outcome.")
		}
		return
	case run.ClientSeed == nil:
		c.checkPinIsStarted(checks)
		return
	case c.tag == "":
		checks.Remarkf(CheckClientSeed, "Without the tag of this seed's channel, the log cannot show which client seed was used.")
		return
	}
	var confirmed, contrary *ledger.Logged
	var unsigned bool
	for _, nonce := range c.firstOfEachStretch(run.Nonces) {
		confirming, against := c.signedFor(*run.ClientSeed, nonce)
		if confirmed == nil {
			confirmed = confirming
		}
		if contrary == nil {
			contrary = against
		}
		unsigned = unsigned || confirming == nil
	}
	switch {
	case confirmed != nil && (!unsigned || run.Nonces == nil):
		checks.Provenf(CheckClientSeed, "The casino signed that it used your client seed from nonce %d on.", confirmed.Nonce)
	case contrary == nil:
		checks.Remarkf(CheckClientSeed, "The log does not show which client seed was used, so that rests on your results.")
	default:
		check := checks.Doubtf(CheckClientSeed, "From nonce %d on, the log shows another client seed than the one in your record.",
			contrary.Nonce)
		check.Next = "If you changed it, that may be logged late. Otherwise ask the casino which it used."
		if trimmed, _ := c.signedFor(strings.TrimSpace(*run.ClientSeed), contrary.Nonce); trimmed != nil {
			check.Next = "It fits without the white space around your client seed."
		} else if confirmed != nil {
			check.Next = "The client seed changed within these nonces: check each part with its own."
		}
	}
}

// checkPinIsStarted is for a player who pinned the seed, and names no client seed now.
func (c *Case) checkPinIsStarted(checks *Checks) {
	if c.pin == nil || c.tag == "" || c.pinnedClient == "" || c.seed.Reveal == nil {
		return
	}
	var contradicted bool
	for _, nonce := range c.borders {
		confirming, contrary := c.signedFor(c.pinnedClient, nonce)
		if confirming != nil {
			return
		}
		contradicted = contradicted || contrary != nil
	}
	if contradicted {
		checks.Doubtf(CheckClientSeed, "You pinned this seed, but the log shows another client seed than the one that the pin gave you.").
			Advice = Advice{Step: Give, Input: InputClientSeed}
	}
}
