package verify

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
)

// This file compares a result as players see it: a multiplier or a path, where the rules give a slot.

// outcomePrefix marks a claimed number as the outcome itself, and no multiplier.
const outcomePrefix = "outcome:"

// Without a table, only its name tells that a game's players see a multiplier in place of its outcome.
var multiplierGames = []string{"plinko", "wheel", "pump", "chicken", "snakes", "diamonds"}

// ReplayShown is Replay for results as players see them. The settings may hold the choices of the
// pay table, which may be nil.
func (o *Opened) ReplayShown(game *derive.Game, table *derive.PayTable, clientSeed *string, salt string, settings map[string]string) (*Replay, error) {
	params, chosen := map[string]string{}, false
	maps.Copy(params, settings)
	if table != nil {
		maps.Copy(params, table.Implied(settings))
		for _, choice := range table.Choices() {
			chosen = chosen || params[choice] != ""
			delete(params, choice)
		}
		if _, err := table.Teller(settings); errors.As(err, new(*derive.ChoiceError)) {
			return nil, err
		}
	}
	r, err := o.Replay(game, clientSeed, salt, params)
	if err != nil {
		return nil, err
	}
	r.shown = &shown{chosen: chosen}
	r.shown.turns, _ = game.Turns()
	switch {
	case game.Display().Kind == derive.ShowMultiplier, game.Display().Places > 0: // the outcome is what players see
	case table == nil:
		r.shown.asMultiplier = slices.ContainsFunc(multiplierGames, func(name string) bool { return strings.Contains(game.Name(), name) })
	case table.ShowsMultiplier():
		r.shown.asMultiplier, r.shown.isOwn = true, table == game.PayTable()
		r.shown.binds = r.shown.isOwn || (!o.isLogged && table.Confirmed())
		r.shown.teller, err = table.Teller(settings)
	}
	return r, err
}

// shown is how a game's results appear to its players.
type shown struct {
	turns        *derive.Game // nil unless the outcome is the end of a path
	asMultiplier bool
	inHistory    bool
	isColumn     bool           // every result is a multiplier
	teller       *derive.Teller // nil unless a table gives that multiplier
	chosen       bool           // the player gave one of the table's choices
	isOwn        bool           // the table is in the rules
	binds        bool           // the casino can be held to the table
}

// shownAgreement reads a result as the outcome, and failing that, as what players see of it.
func (r *Replay) shownAgreement(outcome derive.Outcome, inputs derive.Inputs, nonce uint64, result string) (Agreement, error) {
	if bare, marked := strings.CutPrefix(result, outcomePrefix); marked {
		return r.outcomeAgreement(outcome, bare)
	}
	if turns, rights, isPath := derive.ReadPath(result); isPath && r.shown.turns != nil {
		return r.shown.pathAgreement(outcome, inputs, nonce, result, turns, rights)
	}
	agreement, err := r.agreement(outcome, result)
	if agreement == Differs && !r.shown.inHistory && outcome.IsRenumbered(result) { // only a history can show how its casino counts
		agreement = Disguised
	}
	multiplier, isNumber := derive.ReadMultiplier(result)
	isWhole := !strings.ContainsAny(result, "xX×.,")
	if !isNumber || !r.shown.asMultiplier || (agreement == Same && isWhole) {
		return agreement, err
	}
	return r.multiplierAgreement(outcome, result, multiplier, isWhole, agreement), nil
}

func (s *shown) pathAgreement(outcome derive.Outcome, inputs derive.Inputs, nonce uint64, path string, turns, rights int) (Agreement, error) {
	roller, err := s.turns.Roller(inputs)
	if err != nil {
		return NotCompared, err
	}
	derived, err := roller.Roll(nonce)
	if err != nil {
		return NotCompared, err
	}
	if rows := len(derived.Values()); turns != rows {
		return NotCompared, ResultError{fmt.Errorf("the path has %s and the game has %d: check the game's parameters", words.Plural(turns, "turn"), rows)}
	}
	if outcome.Values()[0] != int64(rights) {
		return Differs, nil
	}
	if same, _ := derived.Matches(path); same { // it has been read as a path
		return Same, nil
	}
	return OtherPath, nil
}

// multiplierAgreement fails a number only if no reading of it is honest. A whole number may be meant as the outcome.
func (r *Replay) multiplierAgreement(outcome derive.Outcome, result string, multiplier float64, isWhole bool, asOutcome Agreement) Agreement {
	s := r.shown
	if s.teller == nil {
		if asOutcome == Same || asOutcome == SameInPart {
			return Fits
		}
		return Undecided
	}
	settled := s.teller.Missing() == nil
	switch shows := s.teller.Shows(outcome, result); {
	case shows && settled && (s.isOwn || !r.opened.isLogged) && (s.chosen || !isWhole):
		return Same
	case shows, asOutcome == Same && !s.chosen: // a spreadsheet writes slot 3 as 3.0
		return Fits
	case asOutcome == SameInPart && isWhole:
		return SameInPart
	case !s.binds, asOutcome == Same, asOutcome == Disguised:
		return Undecided
	case slices.ContainsFunc(s.teller.Prizes(outcome), func(due derive.Prize) bool { return derive.IsShortened(result, due.Multiplier) }):
		return Undecided
	case (multiplier == 0 || multiplier == 1) && s.teller.Table().HasSteps(): // the player may have gone a step too far, or taken none
		return Undecided
	case (s.isOwn || settled) && s.teller.CouldShow(result): // any other multiplier may be a payment, after a cap, rounding or a bonus
		return Differs
	case isWhole && asOutcome == Differs && !s.teller.CouldShow(result): // no table pays it, so it is meant as the outcome
		return Differs
	}
	return Undecided
}

// missingChoice names a choice that would settle what an outcome pays, or is "".
func (r *Replay) missingChoice() string {
	if r.shown == nil || r.shown.teller == nil {
		return ""
	}
	if missing := r.shown.teller.Missing(); missing != nil {
		return missing[0]
	}
	return ""
}

// Pays returns what the outcome pays under each value of the choices that were not given, or nil if
// that is unknown or depends on a wager.
func (r *Roll) Pays() []derive.Prize {
	if r.shown == nil || r.shown.teller == nil {
		return nil
	}
	return r.shown.teller.Prizes(r.Outcome)
}

// PaysText is Pays in words, such as "pays 3x at risk=low, 4x at risk=high", or "".
func (r *Roll) PaysText() string { return r.shown.paysText(r.Outcome) }

// AsksPay reports whether the claim speaks of what is paid: by a choice such as the risk, or by a multiplier as its result.
func (r *Roll) AsksPay() bool {
	if r.shown == nil || r.shown.teller == nil {
		return false
	}
	_, isNumber := derive.ReadMultiplier(r.Expected)
	isOutcome, _ := r.Outcome.Matches(r.Expected) // what cannot be read is not the outcome
	return r.shown.chosen || (isNumber && !isOutcome)
}

func (s *shown) paysText(outcome derive.Outcome) string {
	if s == nil || s.teller == nil {
		return ""
	}
	var parts []string
	for _, prize := range s.teller.Prizes(outcome) {
		part := strconv.FormatFloat(prize.Multiplier, 'f', -1, 64) + "x"
		if prize.Choices != "" {
			part += " at " + prize.Choices
		}
		parts = append(parts, part)
	}
	switch {
	case parts == nil:
		return ""
	case s.teller.Table().HasSteps():
		return "pays up to " + strings.Join(parts, ", ")
	}
	return "pays " + strings.Join(parts, ", ")
}

// example words the first result that is unequal, unless a difference has been given those words.
func (r *Results) example() string {
	if r.Differ > 0 || r.First == "" {
		return ""
	}
	return " " + r.First
}

// checkShown says what is left open by results that were given as players see them.
func (r *Results) checkShown(checks *Checks) {
	if r.Fits+r.unsettled() == 0 {
		return
	}
	game := r.Game.Name()
	advise := func(check *Check, otherwise string) {
		if r.missingChoice == "" {
			check.Next = otherwise
		} else {
			check.Advice = Advice{Step: Give, Input: InputParam, About: r.missingChoice}
		}
	}
	const markIt = `Write a multiplier as "3x", and the outcome itself as "` + outcomePrefix + `3".`
	if r.Fits > 0 {
		advise(checks.Openf(CheckResults, "A %s result fits the seed, but it may be a multiplier, and what you were due is not certain.", game), markIt)
	}
	if r.Undecided > 0 {
		advise(checks.Doubtf(CheckResults, "A %s result may be a multiplier, and no pay table settles whether it is right. That accuses nobody.", game),
			`Give the outcome itself, as in "`+outcomePrefix+`3".`)
	}
	if r.Misshapen > 0 {
		checks.Doubtf(CheckResults, "A %s result is not written like the game's outcomes, so it may be a multiplier, a payout or a score. That accuses nobody.", game).
			Next = "Give the whole outcome, such as the roll or all the tiles or cards."
	}
	if r.Disguised > 0 {
		checks.Doubtf(CheckResults, "A %s result is not the seed's as it is written, but may be that with fewer digits, in another order or in part. "+
			"That accuses nobody.%s", game, r.example()).Next = "Give the whole outcome, with every digit and in the order drawn, or ask the casino for it."
	}
	if r.Inferred > 0 {
		checks.Doubtf(CheckResults, "A %s bet's target, cash-out or payout does not fit its round, but the record does not say where the round ended. "+
			"That accuses nobody.%s", game, r.example()).Next = "Ask the casino for the round's multiplier, and how it settled the bet."
	}
	if r.StandIn > 0 {
		checks.Doubtf(CheckResults, "A %s result is not the seed's, but is a filler such as 0, or the bet's own target or winnings, so it may not be meant as the outcome. "+
			"That accuses nobody.", game).Next = "Ask the casino for the bet's outcome, and whether the bet stood."
	}
	if r.Guarded > 0 {
		checks.Doubtf(CheckResults, "A %s result is the seed's only without the ' before your client seed, which exports add for spreadsheets. "+
			"That accuses nobody.", game).Next = "If you played without the ', remove it and check again."
	}
	if r.OtherPath > 0 {
		checks.Doubtf(CheckResults, "A %s path ends in the right slot, but by other turns than the seed's. This game's rules fix only the slot.", game).
			Next = "If the rules have a game for the path, check it under that."
	}
}
