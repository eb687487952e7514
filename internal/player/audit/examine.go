package audit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// examiner derives bets' outcomes. Each goroutine has its own.
type examiner struct {
	*Audit
	lastChecks verify.Checks // those of the last run that it formed

	seed    *seed // the one that setups are for
	setups  map[setupKey]*setup
	last    *setup // most bets are like the one before
	lastBet bet
}

func (a *Audit) newExaminer() *examiner { return &examiner{Audit: a, setups: map[setupKey]*setup{}} }

type setupKey struct {
	kind         uint32
	client, salt string
	assumed      bool
}

// setup is a game that is ready to roll one kind of bet, or the reason why it is not.
type setup struct {
	game    *derive.Game // nil if the rules lack it
	isUsual bool         // see runKey
	terms   terms
	params  map[string]string
	replay  *verify.Replay
	footing verify.Footing

	status Status // of its bets, if there is no replay
	cause  error  // nil where a check gives the reason
}

func (e *examiner) setupOf(s *seed, b *bet) *setup {
	if s != e.seed {
		e.seed = s
		clear(e.setups)
	} else if b.kind == e.lastBet.kind && b.play == e.lastBet.play && b.is(assumesClient) == e.lastBet.is(assumesClient) {
		return e.last
	}
	key := setupKey{b.kind, e.clientSeedOf(s, b), e.playOf(b).salt, b.is(assumesClient)}
	set := e.setups[key]
	if set == nil {
		set = e.newSetup(s, key)
		e.setups[key] = set
	}
	e.last, e.lastBet = set, *b
	return set
}

var (
	errOtherKind = &verify.MissingError{Input: verify.InputRules, Why: "games on a hash chain need an audit of their own, with its rules"}
	errNoGame    = &verify.MissingError{Input: verify.InputGame, Why: "the records do not name their game"}
	errNoNonce   = &verify.MissingError{Input: verify.InputNonce, Why: "the records have no nonce"}
)

func (e *examiner) newSetup(s *seed, key setupKey) *setup {
	rules, k := s.opened.Rules, &e.kinds.values[key.kind]
	if rules == nil {
		if e.lookUp == nil && s.Hash != (api.Hash{}) {
			return &setup{status: Unsupported, cause: errOtherKind}
		}
		return &setup{status: AwaitingReveal}
	}
	name := cmp.Or(k.game, s.unnamed)
	game, err := s.opened.Game(name)
	switch {
	case err != nil && name == "":
		return &setup{status: Unsupported, cause: errNoGame}
	case err != nil:
		return &setup{status: Unsupported, cause: fmt.Errorf("the rules %s have no game %.40q", s.Rules, name)}
	}
	set := &setup{game: game, terms: termsOf(game)}
	set.isUsual = game.UsesClientSeed() && !game.UsesSalt() && game.OpenParams() == nil && !s.opened.HasAdditions()
	if k.layout == records.Opaque {
		set.status, set.cause = Unsupported, fmt.Errorf("these %s records hold their result in a form that this program cannot read", game.Name())
		return set
	}
	if params := game.Params(); len(params) > 0 {
		given := k.settings()
		set.params = map[string]string{}
		for _, param := range params {
			set.params[param.Name] = given.Get(param.Name)
		}
	}
	var clientSeed *string
	if key.client != "" {
		clientSeed = &key.client
	}
	replay, err := s.opened.Replay(game, clientSeed, key.salt, set.params)
	lack, lacks := errors.AsType[*verify.MissingError](err)
	switch {
	case err == nil:
		set.replay, set.footing = replay, replay.Footing()
		set.footing.Presumed, set.footing.Assumed = s.presumed || k.layout != records.Certain, key.assumed
	case errors.Is(err, verify.ErrSealed):
		set.status = AwaitingReveal
	case lacks && lack.Input != verify.InputParam:
		set.status, set.cause = NoSeedData, err
	default:
		set.status, set.cause = Unsupported, err
	}
	return set
}

func (e *examiner) footingOf(s *seed, b *bet) verify.Footing {
	return s.opened.ForBet(e.setupOf(s, b).footing, e.kindOf(b).game, b.moment())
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
		return c
	}
	if set.replay == nil {
		return c
	}
	var err error
	c.outcome, c.agreement, err = set.replay.Compare(b.nonce, e.resultOf(s, b))
	switch {
	case err == nil && c.agreement == verify.Differs:
		c.status = Mismatch
	case err == nil:
		c.status = Verified
	case errors.Is(err, verify.ErrSealed):
		c.status = AwaitingReveal
	case errors.As(err, new(verify.ResultError)):
		c.status, c.cause = BadRow, unreadable(e.bets.result(b), set.game)
	default:
		c.status, c.cause = Unsupported, fmt.Errorf("the rules give no outcome: %w", err)
	}
	return c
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
	if !s.fromZero || e.kindOf(b).layout != records.AnyBase {
		return result
	}
	tiles := strings.FieldsFunc(result, func(r rune) bool { return r < '0' || r > '9' })
	for i, tile := range tiles {
		number, _ := strconv.Atoi(tile) // too large a one matches nothing either way
		tiles[i] = strconv.Itoa(number + 1)
	}
	return strings.Join(tiles, " ")
}

// decide compares a bet, and keeps the answer.
func (e *examiner) decide(s *seed, index uint32) {
	b := e.bets.at(index)
	c := e.compare(s, b)
	b.status, b.agreement = c.status, c.agreement
	direction := e.kindOf(b).direction
	if c.status == BadRow || !(b.stake > 0) || !c.setup.terms.won(e.rollOf(b, c), b.target, direction) {
		return
	}
	switch {
	case b.payout <= 0, math.IsNaN(b.payout) && !b.is(badAmount) && e.sources[e.sourceOf(index)].hasPayouts:
		b.flags |= unpaid
	case c.setup.terms.isShort(b, direction):
		b.flags |= paidShort
	}
}

// learnConventions settles what the records leave unsaid, once for the whole seed so that a casino
// cannot have it both ways: the reading under which most of a sample of its bets match.
func (e *examiner) learnConventions(s *seed) {
	if s.opened.Rules == nil {
		return
	}
	const sampleSize = 32
	var unnamed, anyBase []*bet
	for _, index := range s.bets {
		b := e.bets.at(index)
		if k := e.kindOf(b); k.game == "" && len(unnamed) < sampleSize {
			unnamed = append(unnamed, b)
		} else if k.layout == records.AnyBase && len(anyBase) < sampleSize {
			anyBase = append(anyBase, b)
		}
	}
	mostMatch := func(sample []*bet) bool {
		matched := 0
		for _, b := range sample {
			if e.compare(s, b).status == Verified {
				matched++
			}
		}
		e.seed = nil // the setups were for a trial
		return matched > 0 && 2*matched >= len(sample)
	}
	if len(anyBase) > 0 {
		s.fromZero = true
		s.fromZero = mostMatch(anyBase)
	}
	if len(unnamed) > 0 && len(s.opened.Rules.Games()) > 1 {
		s.unnamed = "dice" // only dice is guessed: its rolls are too many to match by chance
		if !mostMatch(unnamed) {
			s.unnamed = ""
		}
	}
}
