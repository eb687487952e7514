package verify

import (
	"context"
	"math"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// A fair draw is not enough: the casino must not have had several to pick from. This file holds a
// seed against the others of its table, which is its channel.

// turnsAtOnce is how many neighbours are fetched together, as a history has many in a row. It is a power of two.
const turnsAtOnce = 32

// turn is what is kept of another seed of the table.
type turn struct {
	seq       uint64
	rules     api.Hash
	committed int64 // like the next two, in Unix seconds
	named     int64 // when any key first named a round, or 0
	over      int64 // from when it could take no more bets
	round     uint64
	end       drawEnd
}

// drawEnd is what became of a draw that came out.
type drawEnd uint8

const (
	drawKept      drawEnd = iota // or called off in time, or still to come
	drawLeft                     // unplayed, or not revealed
	drawDiscarded                // abandoned
)

func (j *Judge) turnOf(seed *trust.Seed) turn {
	t := turn{seq: seed.Seq, rules: seed.Commit.Rules, committed: seed.Commit.Time.Unix()}
	d := drawOf(seed, j.formulaOf(seed, Subject{}))
	t.over = overAt(seed, d)
	if d == nil {
		return t
	}
	t.named = seed.Rounds[0].Time.Unix()
	if !IsQuestioned(d.named) {
		t.round = d.named.Round
	}
	switch {
	case Unquestioned(seed.History).IsDrawDiscarded(d.chain.Due) && (seed.Envelope.Kind != derive.Chain || seed.Reveal == nil):
		t.end = drawDiscarded
	case seed.Phase == ledger.Retired, seed.Skipped && seed.Reveal != nil && !seed.Reveal.Time.Before(d.due):
		t.end = drawLeft
	}
	return t
}

// overAt returns when a seed's turn ended: with its draw, or when it was closed without a round. That is never
// before the statement that ended it, so nothing that is logged after a bet decides which draw was next.
func overAt(seed *trust.Seed, d *draw) int64 {
	over := never
	for _, closing := range []*ledger.Logged{seed.FirstLink, seed.Reveal, seed.Abandon} {
		if closing != nil && closing.Time.Before(over) && (d == nil || closing.Before(seed.Rounds[0].Position)) {
			over = closing.Time
		}
	}
	if d != nil && over.Equal(never) {
		over = Latest(seed.Rounds[0].Time, d.chain.Due(seed.Rounds[0].Round))
	}
	return over.Unix()
}

type spanKey struct {
	operator string
	channel  api.Hash
	from     uint64
	count    int
}

type span struct {
	turns   []turn
	isWhole bool
}

// turnAt returns nil if the channel ends before that number. IsWhole is false if the logs may be hiding something.
func (c *Case) turnAt(ctx context.Context, seq uint64) (_ *turn, isWhole bool, _ error) {
	j, key := c.judge, spanKey{c.seed.Operator, c.seed.Commit.Channel, seq, 1}
	if j.hasHistory() && !c.IsChain() && seq/turnsAtOnce == c.seed.Seq/turnsAtOnce {
		key.from, key.count = seq-seq%turnsAtOnce, turnsAtOnce
	}
	found, err := j.spans.get(key, func() (span, error) {
		seeds, isWhole, err := j.Logs().Span(ctx, key.operator, key.channel, key.from, key.count)
		turns := make([]turn, len(seeds))
		for i, seed := range seeds {
			turns[i] = j.turnOf(seed)
		}
		return span{turns, isWhole}, err
	})
	if at := seq - key.from; at < uint64(len(found.turns)) {
		return &found.turns[at], found.isWhole, err
	}
	return nil, found.isWhole, err
}

// pivots returns, rising, the numbers that a binary search for a seed would look at, and the next seed's.
// Of any two seeds, the earlier is or has a pivot that the later has too. So however a casino has ordered its
// rounds, only one seed can fit between its pivots at any time, and a few look-ups do for a whole channel.
func pivots(seq uint64) []uint64 {
	all := []uint64{seq + 1}
	for bit := range 40 { // a log holds 2^32 seeds, and a channel may run through several
		if low := uint64(1)<<bit - 1; seq>>bit&1 == 1 {
			all = append(all, seq&^low-1)
		} else if seq|low != seq {
			all = append(all, seq|low)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// table is how a seed stands among the others of its channel.
type table struct {
	isKnown       bool  // the logs prove all that follows
	opens, closes int64 // in that span of Unix seconds, this was the table's next draw
	previous      drawEnd
	rival         *turn // one whose round is out of order with this
}

func (c *Case) readTable(ctx context.Context) error {
	d, seq := c.draw, c.seed.Seq
	if d == nil || c.judge.Log == nil || c.subject.IsAlone {
		return nil
	}
	due := d.due.Unix()
	c.table = table{isKnown: true, opens: math.MinInt64, closes: min(due, overAt(c.seed, d))}
	for _, at := range pivots(seq) {
		if c.IsChain() && at+1 != seq { // reading a chain walks it, and only the first can be proven
			continue
		}
		other, isWhole, err := c.turnAt(ctx, at)
		if err != nil {
			return err
		}
		c.table.isKnown = c.table.isKnown && isWhole && (other != nil || at > seq)
		if other == nil {
			break
		}
		isOutOfOrder := other.round >= d.named.Round
		if at < seq {
			c.table.opens = max(c.table.opens, other.over)
		} else {
			c.table.closes = min(c.table.closes, other.over)
			isOutOfOrder = other.named < due && other.round <= d.named.Round // a naming after this draw offered no choice
		}
		if isOutOfOrder && other.round != 0 && other.rules == c.seed.Commit.Rules {
			c.table.rival = other
		}
		if at+1 == seq {
			c.table.previous = other.end
		}
		if at > seq && other.committed >= due { // and so were all after it
			break
		}
	}
	return nil
}

// isNextAt reports whether a bet was made before this draw, and after every earlier one.
func (t table) isNextAt(at Moment) bool {
	return t.isKnown && at.isExact() && at.Unix >= t.opens && at.latest() < t.closes
}

// checkChoiceOfDraw asks whether the casino could have shown the player another draw.
func (c *Case) checkChoiceOfDraw(checks *Checks, run Run) {
	switch t := c.table; {
	case t.rival != nil:
		checks.Doubtf(CheckPassedOver, "Seed %d of this channel has round %d, and seed %d has round %d. Rounds must rise, or the casino has a choice.",
			c.seed.Seq, c.draw.named.Round, t.rival.seq, t.rival.round).Next = askAndMonitors
	case t.previous == drawDiscarded:
		checks.Doubtf(CheckPassedOver, "The casino abandoned the seed before this one when its round was out, so it may throw away draws that it dislikes.").
			Next = askAndMonitors
	case t.previous == drawLeft:
		checks.Openf(CheckPassedOver, "The draw before this one came out and was not played to its end, so the casino may have thrown it away.").
			Next = "A reveal may arrive late. Otherwise ask the casino why."
	case c.IsChain() && c.seed.Seq > 0:
		checks.Openf(CheckPassedOver, "This is not the first seed of its channel, and the casino chose when to leave the one before, whose results it knew.")
	case !t.isKnown:
		checks.Openf(CheckPassedOver, "Nothing proves what the other seeds of this channel are, so the casino may have had several for one draw.").
			Next = askAgain
	}

	const picked = "so the casino may have picked this one from several whose results it knew."
	switch {
	case c.draw.isPinnedInTime(c.pin, &c.seed.Commit):
		checks.Provenf(CheckOrder, "You pinned this hash before its round was due, so the casino could not pick it by its result.")
	case c.isOwn && c.subject.Tag == "" && c.judge.hasHistory(): // then the game's public channel would pass as well
		checks.Openf(CheckOrder, "No pin shows that your bet was meant for your own channel and not for the game's public one, "+picked).
			Advice = Advice{Step: PinBeforeDraw}
	case c.RoundTiming(run) == roundNext:
		checks.Provenf(CheckOrder, "By your record you bet %s, when this was the table's next draw.", run.At)
	case c.isOnlyChain(run.Game):
		checks.Provenf(CheckOrder, "It is the first chain under a tag that the casino could not choose, so there was no other to pick.")
	case c.IsChain():
		checks.Openf(CheckOrder, "You did not pin this chain before its round, and it is not the first under the game's own name as its tag, "+picked).
			Advice = Advice{Step: PinBeforeDraw}
	case c.pin != nil && run.At.Unix == 0:
		checks.Openf(CheckOrder, "Your pin is not from %d seconds or more before the round was due, "+picked, int(drawMargin.Seconds())).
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
	case c.firstSalt().Nonce != c.firstGame():
		checks.Openf(CheckNonce, "A key that is now disputed numbered this chain's games otherwise, so the casino may have chosen which game a bet got.")
	case c.firstGame() == 0 && timing != roundNumbered: // if both 0 and 1 passed, it could wait for the bets and pick one
		checks.Openf(CheckNonce, "The casino numbered this chain's games from 0 and not from 1, and nothing shows that it did so before your bet.").
			Next = "Give the time of your bet."
	case run.ByHash: // a game's number is known before the bet, and its hash only afterwards
		checks.Openf(CheckNonce, "Only its hash says which of the chain's games you bet on, so the casino may have passed over some after your bet.").
			Next = "Give each game's number, as the log counts them."
	}
}

// isOnlyChain is for a player who came after the draw, as most of a chain's do. Any other tag than their own or the
// game's name may be one of many, and announced once the results were known.
func (c *Case) isOnlyChain(game *derive.Game) bool {
	isItsName := func(game *derive.Game) bool { return isOnChannel(c.seed, game.Name()) }
	return c.IsChain() && c.seed.Seq == 0 && (c.isOwn || c.formula.holdsFor(game, isItsName))
}
