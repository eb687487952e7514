package verify

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

// Opened is all of a Case that its outcomes are derived from. It holds none of the log's entries,
// so an audit can keep one for every seed.
type Opened struct {
	Rules *derive.Rules // nil if there are none that this program can read. They have the added games too

	own   *derive.Rules // without those; nil if there are none
	added []addition

	serverSeed string              // of a pair, once it is known to open the hash
	links      map[uint64]api.Hash // of a chain, by game number
	salts      []string            // those in the log: the one that counts, then any that it was changed to
	saltLogged time.Time

	isLogged, saltQuestioned bool
	namesRules               bool        // the player has named the very rules that the log has
	onCommit                 reservation // which holds for all that rests on the commit
}

func (c *Case) open() *Opened {
	o, seed := &Opened{Rules: c.formula.rules}, c.seed
	if c.subject.Hash == (api.Hash{}) || (!c.IsChain() && c.opens(c.subject.ServerSeed, c.subject.SecretSalt)) {
		o.serverSeed = c.subject.ServerSeed
	}
	if seed == nil {
		return o
	}
	o.isLogged, o.onCommit.questioned, o.namesRules = true, IsQuestioned(&seed.Commit), c.subject.RulesID == seed.Commit.Rules
	c.takeAdditions(o)
	o.onCommit.incomplete = !seed.Complete.IsProven() && !c.judge.SupposesComplete
	if seed.Reveal != nil && !c.IsChain() {
		o.serverSeed = strings.Clone(seed.Reveal.Seed)
	}
	if salt := seed.Salt(); salt != nil && c.formula.any((*derive.Game).UsesSalt) {
		o.salts, o.saltLogged, o.saltQuestioned = []string{strings.Clone(salt.Salt)}, salt.Time, IsQuestioned(salt)
		if c.draw != nil { // a signature follows the bets, and the round's naming stands in for it
			o.saltLogged = time.Time{}
		}
		for _, changed := range c.changedSalts() {
			o.salts = append(o.salts, strings.Clone(changed.Salt))
		}
	}
	return o
}

// Link returns the hash of a chain's game, if that is known.
func (o *Opened) Link(number uint64) (api.Hash, bool) {
	link, known := o.links[number]
	return link, known
}

// IsSalt reports whether the log shows that text as a salt of this seed.
func (o *Opened) IsSalt(text string) bool { return slices.Contains(o.salts, text) }

// onSalt is the reservation for what rests on the salt, and so on a chain's numbering.
func (o *Opened) onSalt() reservation {
	r := o.onCommit
	r.questioned = r.questioned || o.saltQuestioned
	return r
}

// onOutcomes is the reservation for a game's outcomes. A copycat can pick the rules and the salt, but not the seed.
func (o *Opened) onOutcomes(game *derive.Game) reservation {
	if game.UsesSalt() || len(o.links) > 0 {
		return o.onSalt()
	}
	r := o.onCommit
	if o.namesRules {
		r.copycat = ""
	}
	return r
}

// ErrSealed means that an outcome cannot be derived, as its seed or link is not known. A check says why.
var ErrSealed = errors.New("the seed is not known")

// ResultError means that a claimed result cannot be read as one of its game's.
type ResultError struct{ error }

// Agreement is how a claimed result stands to the outcome.
type Agreement uint8

// The agreements.
const (
	NotCompared Agreement = iota
	Same
	SameInPart // the claim is a part of the outcome, such as the one mine that was hit
	Differs

	// These come only from [Opened.ReplayShown].
	Fits      // the claim is right under one reading of it, or one value of a choice that is not known
	Undecided // the claim may be a multiplier, and no table settles it
	OtherPath // the claim is a path to the right slot, by other turns

	// These differ from the outcome, and accuse nobody.
	Misshapen // the claim is no outcome of the game, so it may be a multiplier, a payout or a score
	Disguised // the claim may be the outcome, written in another way
	Inferred  // the claim is a bound, which was worked out from a bet
	StandIn   // the claim is 0, or the bet's own target or winnings
	Guarded   // the claim is what the client seed gives without the ' that guards a spreadsheet's cell
)

// Agrees reports whether the claim is what the seed gives, as far as can be told.
func (a Agreement) Agrees() bool { return a == Same || a == SameInPart || a == Fits }

// IsUnequal reports whether the claim, taken as it is written, is not what the seed gives. Only Differs accuses.
func (a Agreement) IsUnequal() bool {
	return a == Differs || a == Disguised || a == Inferred || a == Guarded
}

// Replay derives the outcomes of one game under one seed. It is not safe for concurrent use.
type Replay struct {
	Game *derive.Game

	opened *Opened
	inputs derive.Inputs
	roller *derive.Roller // nil for a chain, which needs one for each game
	shown  *shown         // nil if results are the outcomes themselves
}

// Replay prepares a game for the player's side of its inputs. The error is ErrSealed, a
// MissingError, or says what is wrong with a parameter.
func (o *Opened) Replay(game *derive.Game, clientSeed *string, salt string, params map[string]string) (*Replay, error) {
	r := &Replay{Game: game, opened: o, inputs: derive.Inputs{ServerSeed: o.serverSeed, Salt: salt, Params: params}}
	if clientSeed != nil {
		r.inputs.ClientSeed = *clientSeed
	}
	if len(o.salts) > 0 && !o.IsSalt(salt) {
		r.inputs.Salt = o.salts[0]
	}
	switch {
	case o.serverSeed == "" && len(o.links) == 0:
		return nil, ErrSealed
	case game.UsesClientSeed() && clientSeed == nil:
		return nil, missing(InputClientSeed, "the rolls need your client seed")
	case game.UsesSalt() && r.inputs.Salt == "":
		return nil, missing(InputSalt, "the rolls need the salt, which no log shows")
	}
	trial := r.inputs
	if o.serverSeed == "" {
		trial.ServerSeed = api.Hash{}.String() // any link shows whether the other inputs will do
	}
	roller, err := game.Roller(trial)
	if param, lacks := errors.AsType[*derive.MissingParamError](err); lacks {
		return nil, &MissingError{Input: InputParam, Name: param.Name, Why: err.Error()}
	}
	if o.serverSeed != "" {
		r.roller = roller
	}
	return r, err
}

// Inputs returns those of the last roll.
func (r *Replay) Inputs() derive.Inputs { return r.inputs }

// Roll returns an outcome, which is valid until the next roll.
func (r *Replay) Roll(nonce uint64) (derive.Outcome, error) {
	if r.roller != nil {
		return r.roller.Roll(nonce)
	}
	link, known := r.opened.links[nonce]
	if !known {
		return derive.Outcome{}, ErrSealed
	}
	r.inputs.ServerSeed = link.String()
	return r.rollUnder(r.inputs, nonce)
}

func (r *Replay) rollUnder(inputs derive.Inputs, nonce uint64) (derive.Outcome, error) {
	roller, err := r.Game.Roller(inputs)
	if err != nil {
		return derive.Outcome{}, err
	}
	return roller.Roll(nonce)
}

// Compare is Roll that holds the outcome against a claimed result.
func (r *Replay) Compare(nonce uint64, result string) (derive.Outcome, Agreement, error) {
	outcome, err := r.Roll(nonce)
	if err != nil {
		return outcome, NotCompared, err
	}
	agreement, err := r.read(outcome, r.inputs, nonce, result)
	if agreement.IsUnequal() && r.agreesUnguarded(nonce, result) {
		return outcome, Guarded, nil
	}
	if !agreement.IsUnequal() || len(r.opened.salts) < 2 {
		return outcome, agreement, err
	}
	// A changed salt is a doubt of its own. A result that one of the salts gives is not false too.
	inputs := r.inputs
	for _, salt := range r.opened.salts {
		inputs.Salt = salt
		if other, err := r.rollUnder(inputs, nonce); err == nil {
			switch under, _ := r.read(other, inputs, nonce, result); under {
			case Same, SameInPart, Disguised:
				return other, under, nil
			}
		}
	}
	return outcome, agreement, nil
}

func (r *Replay) agreesUnguarded(nonce uint64, result string) bool {
	inputs := r.inputs
	if inputs.ClientSeed = derive.Unguarded(inputs.ClientSeed); inputs.ClientSeed == r.inputs.ClientSeed {
		return false
	}
	outcome, err := r.rollUnder(inputs, nonce)
	if err != nil {
		return false
	}
	agreement, _ := r.read(outcome, inputs, nonce, result) // what cannot be read does not agree
	return agreement.Agrees() || agreement == Disguised
}

func (r *Replay) read(outcome derive.Outcome, inputs derive.Inputs, nonce uint64, result string) (Agreement, error) {
	switch {
	case r.shown == nil:
		return r.agreement(outcome, result)
	case r.shown.isColumn:
		return r.columnAgreement(outcome, result)
	}
	return r.shownAgreement(outcome, inputs, nonce, result)
}

// agreement is outcomeAgreement for a result that nobody has said to be the outcome.
func (r *Replay) agreement(outcome derive.Outcome, result string) (Agreement, error) {
	agreement, err := r.outcomeAgreement(outcome, result)
	if agreement == Differs && r.Game.MayBeSteps(outcome, result) {
		return Disguised, nil
	}
	return agreement, err
}

// outcomeAgreement holds the rule for accusing: a result differs only if it is stated outright, is an
// outcome that the game could have given, and is not the true one in another guise.
func (r *Replay) outcomeAgreement(outcome derive.Outcome, result string) (Agreement, error) {
	switch same, err := matches(outcome, result, r.roller == nil); {
	case errors.Is(err, derive.ErrPartial):
		return SameInPart, nil
	case err != nil:
		return NotCompared, ResultError{err}
	case same:
		return Same, nil
	case IsBound(result):
		return Inferred, nil
	case outcome.IsGuise(result):
		return Disguised, nil
	case !r.Game.CouldGive(r.inputs.Params, outcome, result):
		return Misshapen, nil
	}
	return Differs, nil
}

// matches also takes the bounds that a crash bet gives in place of the round's multiplier.
func matches(outcome derive.Outcome, result string, isChain bool) (bool, error) {
	if point, isNumber := outcome.Number(); isChain && isNumber {
		if text, found := strings.CutPrefix(result, "<"); found {
			bound, err := parseBound(text)
			return point <= bound, err // sites differ on who wins a tie
		}
		if text, found := strings.CutPrefix(result, ">="); found {
			bound, err := parseBound(text)
			return point >= bound-0.011, err // it comes from a rounded payout
		}
	}
	return outcome.Matches(result)
}

func parseBound(text string) (float64, error) {
	bound, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(bound) || math.IsInf(bound, 0) {
		return 0, fmt.Errorf("%.40q is no multiplier: write a bound as <2.5 or >=2.5", text)
	}
	return bound, nil
}

// IsBound reports whether a result is one of those bounds.
func IsBound(result string) bool {
	return strings.HasPrefix(result, "<") || strings.HasPrefix(result, ">=")
}
