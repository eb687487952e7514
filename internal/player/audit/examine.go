package audit

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// examiner derives bets' outcomes. Each goroutine has its own.
type examiner struct {
	*Audit
	rollsNothing bool          // so its setups need only their readings, and a seed for each bet costs far less
	lastChecks   verify.Checks // those of the last run that it formed

	seed    *seed // the one that setups are for
	setups  map[setupKey]*setup
	last    *setup // most bets are like the one before
	lastBet bet

	odds     map[oddsKey]odds
	lastOdds oddsOfWager
	wager    derive.Wager // the last that was read
	picks    []int64      // room for its lists
	chips    []derive.Chip
}

func (a *Audit) newExaminer() *examiner {
	return &examiner{Audit: a, setups: map[setupKey]*setup{}, odds: map[oddsKey]odds{}}
}

type setupKey struct {
	kind         uint32
	client, salt string
	assumed      bool
}

// setup is a game that is ready to roll one kind of bet, or the reason why it is not.
type setup struct {
	*reading
	isUsual bool // see runKey
	replay  *verify.Replay
	footing verify.Footing

	status Status // of its bets, if there is no replay
	cause  error  // nil where a check gives the reason

	reported    *derive.Reporter
	hasReporter bool // one was asked for
}

// reporter returns nil if the game or its parameters are not known.
func (set *setup) reporter() *derive.Reporter {
	if !set.hasReporter && set.game != nil {
		set.hasReporter = true
		if reporter, err := set.game.Reporter(set.params); err == nil {
			set.reported = reporter
		}
	}
	return set.reported
}

// canRead reports whether some outcome of the game gives that result.
func (set *setup) canRead(result string) bool {
	if set.asMultiplier {
		return set.teller != nil && set.teller.CouldShow(result)
	}
	if set.reporter() == nil {
		return false
	}
	_, ok := set.reporter().Read(result)
	return ok
}

func (e *examiner) setupOf(s *seed, b *bet) *setup {
	if s != e.seed {
		e.seed = s
		clear(e.setups)
	} else if b.kind == e.lastBet.kind && b.play == e.lastBet.play && b.is(assumesClient) == e.lastBet.is(assumesClient) {
		return e.last
	}
	key := setupKey{b.kind, e.clientSeedOf(s, b), s.saltOf(e.playOf(b)), b.is(assumesClient)}
	set := e.setups[key]
	if set == nil {
		set = e.newSetup(s, key)
		e.setups[key] = set
	}
	e.last, e.lastBet = set, *b
	return set
}

var (
	errOtherKind  = &verify.MissingError{Input: verify.InputCasino, Why: "some records are of games that these rules do not cover, such as those on a hash chain"}
	errNoCasino   = &verify.MissingError{Input: verify.InputCasino, Why: "nothing in the files shows which casino they are from, and no known formula gives their results"}
	errNoNonce    = &verify.MissingError{Input: verify.InputNonce, Why: "the records have no nonce"}
	errUnsettled  = errors.New("some bets are marked as cancelled or not over, and do not have the result that their seed gives")
	errNoSuchGame = errors.New("some numbers are those of no game that their seed served, so they may count the table's games and not be nonces")
	noRules       = new(reading)
)

func (e *examiner) newSetup(s *seed, key setupKey) *setup {
	switch {
	case s.opened.Rules != nil:
	case e.lookUp != nil, !s.house.isKnown() && s.given == "": // with the seed, the results may show the casino
		return &setup{reading: noRules, status: AwaitingReveal}
	case s.house.isKnown():
		return &setup{reading: noRules, status: Unsupported, cause: errOtherKind}
	default:
		return &setup{reading: noRules, status: Unsupported, cause: errNoCasino}
	}
	set := &setup{reading: e.readingOf(s, key.kind)}
	game := set.game
	if game == nil || e.rollsNothing {
		set.status, set.cause = Unsupported, set.reading.cause
		return set
	}
	set.isUsual = game.UsesClientSeed() && !game.UsesSalt() && game.OpenParams() == nil && !s.opened.HasAdditions()
	if e.kindAt(key.kind).certainty == records.Opaque {
		set.status, set.cause = Unsupported, fmt.Errorf("these %s records hold their result in a form that this program cannot read", game.Name())
		return set
	}
	var clientSeed *string
	if key.client != "" {
		clientSeed = &key.client
	}
	replay, err := s.opened.Replay(game, clientSeed, key.salt, set.params)
	lack, lacks := errors.AsType[*verify.MissingError](err)
	switch {
	case err == nil:
		if set.asMultiplier {
			replay.ReadMultipliers(set.teller)
		} else {
			replay.ReadPaths()
		}
		set.replay, set.footing = replay, replay.Footing()
		set.footing.Presumed = set.isPresumed || s.isPresumed(key.salt)
		set.footing.Unsure = set.isUnsure || s.isUnsure || (s.era != nil && s.era.Unsure)
		set.footing.Site, set.footing.Assumed, set.footing.Guessed = s.house.site, key.assumed && game.UsesClientSeed(), set.isGuess
	case errors.Is(err, verify.ErrSealed):
		set.status = AwaitingReveal
	case lacks && lack.Input != verify.InputParam:
		set.status, set.cause = NoSeedData, err
	default:
		set.status, set.cause = Unsupported, err
	}
	return set
}

// isPresumed reports whether the chain, its games' numbers or that salt of it are a guess.
func (s *seed) isPresumed(salt string) bool {
	isOfAnotherChain := s.era != nil && salt != "" && salt == s.era.Salt && s.Hash != s.era.Hash
	return s.presumed || s.numbersArePresumed || isOfAnotherChain || (s.era != nil && s.era.Presumed)
}

func (e *examiner) footingOf(s *seed, b *bet) verify.Footing {
	footing := e.setupOf(s, b).footing
	footing.Unsure = footing.Unsure || e.mayBeOnOtherChain(s, b)
	footing.Column = e.guessBehindResult(s, b, footing.Game)
	footing.MasksClient = footing.MasksClient || (b.is(respeltClient) && footing.Game.UsesClientSeed())
	return s.opened.ForBet(footing, e.gameName(e.kindOf(b)), b.moment())
}

// comparison is what a bet's result alone comes to.
type comparison struct {
	status    Status
	cause     error // why it was not compared, unless a check says so
	agreement verify.Agreement
	outcome   derive.Outcome // valid until the next roll; empty if there was none
	setup     *setup
}

// compare holds a bet against its seed. It gives the same answer every time.
func (e *examiner) compare(s *seed, b *bet) comparison {
	set := e.setupOf(s, b)
	c := comparison{status: set.status, cause: set.cause, setup: set}
	if set.game != nil && !b.is(hasNonce) && (set.game.UsesNonce() || s.isChain) {
		c.status, c.cause = NoSeedData, errNoNonce
		if s.isChain && e.playOf(b).shown != "" { // its hash would have numbered it, and a check says why it did not
			c.status, c.cause = AwaitingReveal, nil
		}
		return c
	}
	if set.replay == nil {
		return c
	}
	var err error
	c.outcome, c.agreement, err = set.replay.Compare(b.nonce, e.resultOf(s, b))
	if set.asMultiplier {
		c.agreement = e.heldAgainstSteps(b, &c)
	}
	if set.asMultiplier && !c.agreement.Agrees() && err == nil && e.isPaidShare(b, &c) {
		c.agreement = verify.Fits
	}
	switch {
	case err == nil && c.agreement == verify.Differs && e.kindOf(b).isUnsettled: // its result may be a filler
		c.status, c.agreement, c.cause = InDoubt, verify.NotCompared, errUnsettled
	case err == nil && c.agreement == verify.Differs && !set.asMultiplier && e.mayStandIn(b, c.outcome):
		c.status, c.agreement = InDoubt, verify.StandIn
	case err == nil && c.agreement == verify.Differs && s.lacksSharedGame(set.game, b.nonce):
		c.status, c.agreement, c.cause = InDoubt, verify.NotCompared, errNoSuchGame
	case err == nil && c.agreement == verify.Differs:
		c.status = Mismatch
	case err == nil && c.agreement.Agrees():
		c.status = Verified
	case err == nil:
		c.status = InDoubt
	case errors.Is(err, verify.ErrSealed):
		c.status = AwaitingReveal
	case errors.As(err, new(verify.ResultError)):
		c.status, c.cause = BadRow, unreadable(e.bets.result(b), set.game)
	default:
		c.status, c.cause = Unsupported, fmt.Errorf("the rules give no outcome: %w", err)
	}
	return c
}

// mayStandIn reports whether a bet's result is 0, as a filler is, or repeats the bet's own target or winnings.
// So may 1 be, where the outcome too is below the target.
func (e *examiner) mayStandIn(b *bet, outcome derive.Outcome) bool {
	const lessThanACent = 0.0099
	shown, isNumber := verify.PlainNumber(e.bets.result(b))
	others := []float64{b.target, float64(b.multiplier), b.profit, b.payout, b.payout - b.stake, b.payout / b.stake}
	if rolled, ok := outcome.Number(); ok && shown == 1 && b.target > max(1, rolled) {
		return true
	}
	return isNumber && (shown == 0 || slices.ContainsFunc(others, func(other float64) bool { return math.Abs(shown-other) < lessThanACent }))
}

// lacksSharedGame reports whether a table's seed, by the casino's signed count, had no game with that nonce.
func (s *seed) lacksSharedGame(game *derive.Game, nonce uint64) bool {
	isNumberedBySeed := !s.isChain && game.UsesNonce() && !game.UsesClientSeed()
	return isNumberedBySeed && s.Served != nil && nonce >= s.opened.Rules.FirstNonce()+*s.Served
}

var errNoNumber = errors.New("its result is not a number")

// unreadable does not quote the cell, which may be anything that slipped into its place.
func unreadable(result string, game *derive.Game) error {
	switch {
	case result == "":
		return errors.New("it has no result")
	case game.Display().Depth > 0:
		return errors.New("its result is not one of " + game.Name() + " with these parameters")
	case strings.Contains(result, ","):
		return errors.New("the comma in its result is ambiguous: write it with a decimal point and no grouping")
	}
	return errNoNumber
}

// resultOf returns a bet's result in the numbering of the rules.
func (e *examiner) resultOf(s *seed, b *bet) string {
	result := e.bets.result(b)
	if shift := e.setupOf(s, b).shift; shift != 0 && !strings.ContainsAny(result, ".xX×") { // a multiplier is no list of tiles
		return shifted(result, shift)
	}
	return result
}

func shifted(list string, shift int) string {
	tiles := strings.FieldsFunc(list, func(r rune) bool { return r < '0' || r > '9' })
	for i, tile := range tiles {
		number, _ := strconv.Atoi(tile) // too large a one matches nothing either way
		tiles[i] = strconv.Itoa(number + shift)
	}
	return strings.Join(tiles, " ")
}

// decide compares a bet, and keeps the answer.
func (e *examiner) decide(s *seed, index uint32) {
	b := e.bets.at(index)
	c := e.compare(s, b)
	b.status, b.agreement = c.status, c.agreement
	e.settle(s, index, &c)
}
