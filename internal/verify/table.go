package verify

import (
	"context"
	"slices"
	"time"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// A fair draw is not enough: the casino must not have had several to pick from. This file holds a
// seed against the others of its table, which is its channel.
//
// A dated bet is proven on a draw only if nothing that is logged after the bet could prove it on another. So it
// must lie in that draw's turn, and a witness or a pin must have seen, by then, all that ended the earlier turns.
// The log's own clock settles nothing. Turns overlap only for a pin, in the drawMargin before a draw.
//
// Turns are not enough in two cases. A chain has games left after its draw, so where one opens a
// channel, only that chain is proven. An older log can always take more seeds, so each log's seeds are held against
// each other by its own numbers, and take only the bets of its tenure.

// pivots returns, rising, the numbers that a binary search for a seed would look at, and the next seed's.
// Of any two seeds, the earlier is or has a pivot that the later has too. So however a casino has ordered its
// rounds, only one seed can fit between its pivots at any time, and a few look-ups do for a whole channel.
func pivots(seq uint64) []uint64 {
	all := []uint64{seq + 1}
	for bit := range 40 { // a log holds 2^32 seeds
		if low := uint64(1)<<bit - 1; seq>>bit&1 == 1 {
			all = append(all, seq&^low-1)
		} else if seq|low != seq {
			all = append(all, seq|low)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// pivotsOnLine returns the pivots of the seed's number in its own log, as numbers along the channel's line.
func (c *Case) pivotsOnLine() []uint64 {
	own := c.seed.Commit.Seq
	all, shift := pivots(own), c.seed.Seq-own
	for i := range all {
		all[i] += shift
	}
	if own == 0 && shift > 0 {
		return slices.Insert(all, 0, shift-1)
	}
	return all
}

// table is how a seed stands among the others of its channel.
type table struct {
	isKnown       bool  // the logs prove all that follows
	opens, closes int64 // in that span of Unix seconds, this was the table's next draw
	previous      drawEnd
	front         uint64 // the seeds below it are retired, by those that were read in full
	rival         *turn  // one whose round is out of order with this
	isBehindChain bool
	tenure        tenure
	elsewhere     []offer // at the casino's other tables, by the player's pins

	// A log can backdate a statement, so these go by other clocks.
	settled  time.Time // when all was seen that opens rests on, and the seed's own commit and round
	numbered time.Time // when a chain's games were numbered from 0
}

func (c *Case) readTable(ctx context.Context) error {
	if c.draw == nil || c.judge.Log == nil || c.subject.IsAlone {
		return nil
	}
	c.table = table{isKnown: true, closes: c.draw.due.Unix(), front: c.seed.RetiresBelow(c.seed.Seq)}
	c.closeTurnBy(endingOf(c.seed, c.draw).at.Unix())
	earlier, err := c.readPivots(ctx)
	if err != nil {
		return err
	}
	if err := c.readPreviousDraw(ctx); err != nil {
		return err
	}
	if err := c.readOtherTables(ctx); err != nil {
		return err
	}
	if c.IsChain() {
		return c.dateNumbering(ctx)
	}
	if err := c.readBeginnings(ctx); err != nil {
		return err
	}
	return c.dateTurn(ctx, earlier)
}

// readPivots narrows the seed's turn down, and returns the pivots before it.
func (c *Case) readPivots(ctx context.Context) (earlier []*turn, _ error) {
	d, seq, due := c.draw, c.seed.Seq, c.draw.due.Unix()
	hasOneClock := len(c.judge.Logs().Each()) == 1
	for _, at := range c.pivotsOnLine() {
		if c.IsChain() && at+1 != seq { // reading a chain walks it, and only the first can be proven
			continue
		}
		other, isWhole, err := c.turnAt(ctx, at, false)
		if err != nil {
			return nil, err
		}
		c.table.isKnown = c.table.isKnown && isWhole && (other != nil || at > seq)
		if other == nil {
			break
		}
		c.table.isKnown = c.table.isKnown && !other.isAtOdds
		c.table.front = max(c.table.front, other.retires)
		isOutOfOrder := other.round >= d.named.Round
		if at < seq {
			c.table.opens = max(c.table.opens, other.over)
			earlier = append(earlier, other)
		} else {
			c.closeTurnBy(other.over)
			isOutOfOrder = other.named < due && other.round <= d.named.Round // a naming after this draw offered no choice
		}
		if isOutOfOrder && other.round != 0 && other.rules == c.seed.Commit.Rules {
			c.table.rival = other
		}
		if hasOneClock && at > seq && other.committed >= due { // and so were all after it
			break
		}
	}
	return earlier, nil
}

// closeTurnBy takes the end of this seed's turn, or of a later one's. Where that comes before this draw, a pin on a
// still later seed reaches back past it.
func (c *Case) closeTurnBy(over int64) {
	if over < c.draw.due.Unix() {
		c.table.closes = min(c.table.closes, over-marginSeconds)
	}
}

// readPreviousDraw finds the worst that became of a draw since the last that was kept: other seeds cost a casino nothing.
func (c *Case) readPreviousDraw(ctx context.Context) error {
	for back := uint64(1); back <= c.seed.Seq; back++ {
		if back > ledger.MaxAhead+1 { // an honest table calls off one queue at most
			c.table.isKnown = false
			break
		}
		other, isWhole, err := c.turnAt(ctx, c.seed.Seq-back, back > 1)
		c.table.isKnown = c.table.isKnown && isWhole && other != nil
		if err != nil || other == nil {
			return err
		}
		end := other.end
		if other.isOpen && other.seq < c.table.front { // until then, its game may still be running
			end = drawLeft
		}
		if end == drawKept {
			break
		}
		c.table.previous, c.table.front = max(c.table.previous, end), max(c.table.front, other.retires)
	}
	return nil
}

// dateTurn finds out from when nothing could make another draw the next.
func (c *Case) dateTurn(ctx context.Context, earlier []*turn) (err error) {
	t, witnessed, named := &c.table, c.draw.witnessed(), entryOf(c.seed, c.seed.FirstNaming())
	t.settled = c.seenBy(witnessed, entryOf(c.seed, &c.seed.Commit), named)
	if t.settled.Equal(never) || t.opens-marginSeconds >= t.closes { // no verdict rests on the rest
		return nil
	}
	for _, other := range earlier {
		if other.endedBy.isNoLaterThan(named) { // as it is wherever rounds are named in order
			continue
		}
		var endWitnessed time.Time
		if !witnessed.IsZero() {
			if endWitnessed, err = c.endSeenBy(ctx, other); err != nil {
				return err
			}
		}
		t.settled = Latest(t.settled, c.seenBy(endWitnessed, other.endedBy))
	}
	return nil
}

// seenBy returns when some entries were beyond backdating: the witnesses' time, which may be zero, or the pin's if that is earlier.
func (c *Case) seenBy(witnessed time.Time, entries ...logEntry) time.Time {
	if witnessed.IsZero() {
		witnessed = never
	}
	isPastPin := func(e logEntry) bool { return e.index >= c.pin.sizeIn(e.origin) }
	if c.isPinnedBeforeDraw() && !slices.ContainsFunc(entries, isPastPin) && c.pin.SavedAt.Before(witnessed) {
		return c.pin.SavedAt
	}
	return witnessed
}

func (c *Case) isPinnedBeforeDraw() bool {
	return c.draw != nil && c.draw.isPinnedInTime(c.pin, &c.seed.Commit)
}

func (c *Case) dateNumbering(ctx context.Context) (err error) {
	if c.isStarted() && c.firstGame() == 0 {
		c.table.numbered, err = c.judge.Logs().SeenBy(ctx, c.seed, c.seed.Salt())
	}
	return err
}

// timingInTurn holds the time of a bet against this draw's turn. Without a pin, every second that it may mean must lie
// there. With one, any such second will do, and the turn opens early, as a table may close its bets a little before a round.
func (c *Case) timingInTurn(at Moment) RoundTiming {
	t := c.table
	first, last := at.bounds()
	if c.isPinnedBeforeDraw() {
		first = max(first, min(last, t.closes-1))
		last = first
		t.opens -= marginSeconds
	} else if !at.isExact() {
		return roundOutOfTurn
	}
	switch {
	case first < t.opens, last >= t.closes, at.isWellBefore(c.seed.FirstNaming().Time):
		return roundOutOfTurn
	case first < t.settled.Unix(), first < t.tenure.from:
		return roundUnsettled
	case last >= t.tenure.until:
		return roundAfterMove
	}
	return roundNext
}

// checkChoiceOfDraw asks whether the casino could have shown the player another draw.
func (c *Case) checkChoiceOfDraw(checks *Checks, run Run) {
	switch t := c.table; {
	case t.rival != nil:
		checks.Doubtf(CheckPassedOver, "Seed %d of this channel has round %d, and seed %d has round %d. Rounds must rise, or the casino has a choice.",
			c.seed.Seq, c.draw.named.Round, t.rival.seq, t.rival.round).Next = askWhy
	case t.previous == drawDiscarded:
		checks.Doubtf(CheckPassedOver, "The casino abandoned a seed before this one when its round was out, so it may throw away draws that it dislikes.").
			Next = askAndMonitors
	case t.previous == drawLeft:
		checks.Openf(CheckPassedOver, "A draw before this one came out and was not played to its end, so the casino may have thrown it away.").
			Next = "A reveal may arrive late. Otherwise ask the casino why."
	case c.IsChain() && c.seed.Seq > 0:
		checks.Openf(CheckPassedOver, "This is not the first seed of its channel, and the casino chose when to leave the one before, whose results it knew.")
	case t.isBehindChain:
		checks.Openf(CheckPassedOver, "This channel began with a chain, whose results the casino knew, so it may have chosen between that and this draw.").
			Next = "Ask the casino to give this table a tag of its own."
	case !t.isKnown:
		checks.Openf(CheckPassedOver, "Nothing proves what the other seeds of this channel are, so the casino may have had several for one draw.").
			Next = askAgain
	}

	const picked = "so the casino may have picked this one from several whose results it knew."
	switch timing := c.RoundTiming(run); {
	case timing == roundOutOfTurn:
		checks.Openf(CheckOrder, "By your record you bet %s, when the game that you pinned was not the table's next draw, "+picked, run.At).
			Next = "Next time, bet on a game in its turn."
	case timing == roundAfterMove:
		checks.Openf(CheckOrder, "By your record you bet %s, when the table had gone on in a later log than this game's first, "+picked, run.At).
			Next = "A move to a new log does this to games that were queued without a round."
	case timing == roundUnsettled:
		check := checks.Openf(CheckOrder, "By your record you bet %s, and no pin or witness shows that this was the table's next draw by then, "+picked, run.At)
		if c.isPinnedBeforeDraw() {
			check.Next = "Next time, pin the game in its turn, and then bet."
		} else {
			check.Advice = Advice{Step: PinBeforeDraw}
		}
	case c.isPinnedBeforeDraw():
		checks.Provenf(CheckOrder, "You pinned this hash before its round was due, so the casino could not pick it by its result.")
	case c.isOwn && c.subject.Tag == "" && c.judge.hasHistory(): // then the game's public channel would pass as well
		checks.Openf(CheckOrder, "No pin shows that your bet was meant for your own channel and not for the game's public one, "+picked).
			Advice = Advice{Step: PinBeforeDraw}
	case timing == roundNext:
		checks.Provenf(CheckOrder, "By your record you bet %s, when this was the table's next draw.", run.At)
	case c.isOnlyChain(run.Game):
		checks.Provenf(CheckOrder, "It is the first chain under a tag that the casino could not choose, so there was no other to pick.")
	case c.IsChain():
		checks.Openf(CheckOrder, "You did not pin this chain before its round, and it is not the first under the game's own name as its tag, "+picked).
			Advice = Advice{Step: PinBeforeDraw}
	case c.pin != nil && run.At.Unix == 0:
		checks.Openf(CheckOrder, "Your pin is not from %d seconds or more before the round was due, "+picked, marginSeconds).
			Advice = Advice{Step: PinBeforeDraw}
	default:
		checks.Openf(CheckOrder, "No pin, and no time of your bet, shows that it was meant for the draw of %s, "+picked, words.When(c.draw.due)).
			Advice = Advice{Step: PinBeforeDraw}
	}
}

// checkChainNumbering is for the start that logs a chain's salt. It also numbers the games, and by then the casino knows them all.
func (c *Case) checkChainNumbering(checks *Checks, run Run) {
	if !c.IsChain() || !c.isStarted() {
		return
	}
	switch timing := c.RoundTiming(run); {
	case c.firstGame() > 1:
		checks.Openf(CheckNonce, "The casino numbered this chain's games from %d when it knew their results, so it may have chosen where play begins.",
			c.firstGame())
	case c.seed.LoggedFrom() != 0:
		checks.Openf(CheckNonce, "The casino called this chain imported when it knew its results, so it may have chosen where play begins.")
	case timing == roundToCome, timing == roundMuchLater:
		checks.Openf(CheckNonce, "By your record you bet before the chain's round, and the casino numbered its games only when it knew their results.")
	case slices.ContainsFunc(c.seed.Parts(), c.isNumberedOtherwise):
		checks.Openf(CheckNonce, "A key that is disputed or not vouched for numbered this chain's games otherwise, "+
			"so the casino may have chosen which game a bet got.")
	case c.firstGame() == 0 && timing != roundNumbered: // if both 0 and 1 passed, it could wait for the bets and pick one
		checks.Openf(CheckNonce, "The casino numbered this chain's games from 0 and not from 1, and nothing shows that it did so before your bet.").
			Next = "Give the time of your bet."
	case run.ByHash: // a game's number is known before the bet, and its hash only afterwards
		checks.Openf(CheckNonce, "Only its hash says which of the chain's games you bet on, so the casino may have passed over some after your bet.").
			Next = "Give each game's number, as the log counts them."
	}
}

// isNumberedOtherwise reports whether a chain's first start in one log is not the one that counts. Even a
// stranger's matters: the casino could have vouched for its key once it had seen the bets.
func (c *Case) isNumberedOtherwise(part *trust.Seed) bool {
	return len(part.Starts) > 0 && part.Starts[0].Nonce != c.firstGame()
}

// isOnlyChain is for a player who came after the draw, as most of a chain's do. Any other tag than their own or the
// game's name may be one of many, and announced once the results were known.
func (c *Case) isOnlyChain(game *derive.Game) bool {
	isItsName := func(game *derive.Game) bool { return isOnChannel(c.seed, game.Name()) }
	return c.IsChain() && c.seed.Seq == 0 && (c.isOwn || c.formula.holdsFor(game, isItsName))
}
