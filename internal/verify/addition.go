package verify

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// A casino can add the games of other rules to its live seeds. It knows those seeds, so it could write
// a formula to suit one. It gains no such choice if the addition came before the commit, or before
// the player's client seed, which a pin makes from the additions that it saw.
//
// The first document that has a game defines it, whichever key signed that. If a dispute could put a
// definition aside, the casino could choose between two by claiming a theft.

// catalogue is the games of all seeds that have the same rules and the same additions.
type catalogue struct {
	rules  *derive.Rules // the seed's own, with the games of each addition that fits
	layers []layer       // one for each addition
}

// layer is one added document.
type layer struct {
	*formula
	games     []string      // those that it is the first to have
	upToHere  *derive.Rules // the seed's games with it, and with none that came later
	unfit     error         // why it adds none
	isEdition bool          // it keeps every game before it, so the seed has just the games that a commit under it would give
	isUnsure  bool          // an earlier document cannot be read, and may have these games too
}

func (j *Judge) catalogueOf(own *derive.Rules, seed *trust.Seed, additions []trust.Addition) *catalogue {
	key := seed.Commit.Rules.String()
	for _, added := range additions {
		key += fmt.Sprint(added.ID, added.Document == "")
	}
	found, _ := j.catalogues.get(key, func() (*catalogue, error) {
		all := &catalogue{rules: own}
		for _, added := range additions {
			all.add(own, j.addedFormula(added))
		}
		return all, nil
	})
	return found
}

func (j *Judge) addedFormula(added trust.Addition) *formula {
	if added.Document == "" && derive.BuiltinName(added.ID) == "" {
		return &formula{unreadable: errors.New("the log's answer leaves the document out")}
	}
	return j.loggedFormula(added.ID, added.Document)
}

func (all *catalogue) add(own *derive.Rules, f *formula) {
	l := layer{formula: f, unfit: f.unreadable}
	l.isUnsure = slices.ContainsFunc(all.layers, func(earlier layer) bool { return earlier.unreadable != nil })
	if l.unfit == nil {
		l.unfit = own.CheckAddition(f.rules)
	}
	if l.unfit == nil {
		l.games, l.isEdition = all.rules.Lacks(f.rules), keepsAll(f.rules, all.rules)
		all.rules = all.rules.With(f.rules)
	}
	l.upToHere = all.rules
	all.layers = append(all.layers, l)
}

func keepsAll(later, earlier *derive.Rules) bool {
	return !slices.ContainsFunc(earlier.Games(), func(name string) bool {
		game, _ := earlier.Game(name) // the rules have named it
		return !later.Keeps(game)
	})
}

// addition is a layer as one seed has it.
type addition struct {
	*layer
	id           api.Hash
	logged       time.Time
	isQuestioned bool
	isLate       bool // it followed a pair's reveal
}

// isOperatorsAddition reports whether a key that can accuse stands behind an addition.
func isOperatorsAddition(added trust.Addition) bool {
	return slices.ContainsFunc(added.Statements, func(l ledger.Logged) bool { return !IsQuestioned(&l) })
}

// takeAdditions gives an opened seed its added games.
func (c *Case) takeAdditions(o *Opened) {
	c.additions = c.seed.Additions()
	if len(c.additions) == 0 || o.Rules == nil {
		return
	}
	all := c.judge.catalogueOf(o.Rules, c.seed, c.additions)
	o.own, o.Rules = o.Rules, all.rules
	for i, added := range c.additions {
		first := &added.Statements[0]
		o.added = append(o.added, addition{
			layer: &all.layers[i], id: added.ID, logged: first.Time,
			isQuestioned: !isOperatorsAddition(added),
			isLate:       !c.IsChain() && c.seed.Reveal != nil && c.seed.Reveal.Before(first.Position),
		})
	}
}

// Game returns the seed's game of that name, added or not. The name may be "" if it was committed with only one.
func (o *Opened) Game(name string) (*derive.Game, error) {
	if name == "" && o.own != nil && len(o.own.Games()) == 1 {
		return o.own.Game("")
	}
	game, err := o.Rules.Game(name)
	if at := slices.IndexFunc(o.added, func(a addition) bool { return a.unfit != nil }); at >= 0 && errors.Is(err, derive.ErrUnknownGame) {
		return nil, fmt.Errorf("%w. Other rules that were added to this seed give it no game: %v", err, o.added[at].unfit) //nolint:errorlint // only the first is the cause
	}
	return game, err
}

// placeOfAddition returns which addition brought a game, or -1 for one of the seed's own, or nil.
func (o *Opened) placeOfAddition(game *derive.Game) int {
	return slices.IndexFunc(o.added, func(a addition) bool { return game != nil && a.rules == game.Rules() })
}

// HasAdditions reports whether rules were added to the seed. Its games then differ in their checks.
func (o *Opened) HasAdditions() bool { return len(o.added) > 0 }

// RulesInPlay returns the rules with the games that the casino had added before the reveal, or nil.
func (o *Opened) RulesInPlay() *derive.Rules {
	for _, added := range slices.Backward(o.added) {
		if !added.isLate && !added.isQuestioned {
			return added.upToHere
		}
	}
	return cmp.Or(o.own, o.Rules)
}

// Predates reports whether a bet is dated before its game was added to the seed.
func (o *Opened) Predates(game *derive.Game, at Moment) bool {
	place := o.placeOfAddition(game)
	return place >= 0 && at.Unix != 0 && at.isWellBefore(o.added[place].logged)
}

// MayBeOtherGame reports whether a record names no game, and the seed may have gained some while it was in play.
func (o *Opened) MayBeOtherGame(name string) bool {
	return name == "" && slices.ContainsFunc(o.added, func(a addition) bool { return (len(a.games) > 0 || a.unreadable != nil) && !a.isLate })
}

// ForBet returns the footing of one bet's result, given the name of the game in its record.
func (o *Opened) ForBet(footing Footing, name string, at Moment) Footing {
	if len(o.added) == 0 {
		return footing
	}
	footing.mayBeOtherGame = o.MayBeOtherGame(name)
	footing.reservation = o.onAddition(footing.reservation, footing.Game, at)
	return footing
}

// onAddition adds the reasons why an added game's rules may not bind the casino for a bet.
func (o *Opened) onAddition(r reservation, game *derive.Game, at Moment) reservation {
	if place := o.placeOfAddition(game); place >= 0 {
		added := o.added[place]
		r.questioned = r.questioned || added.isQuestioned
		r.unbound = added.isLate || added.isUnsure || o.Predates(game, at)
	}
	return r
}

// namedAddition returns the added rules that the player names, or nil.
func (c *Case) namedAddition() *addition {
	for i := range c.added {
		if added := &c.added[i]; added.unfit == nil && added.rules.ID() == c.subject.RulesID {
			return added
		}
	}
	return nil
}

// unreadableNamed returns why the added rules that the player names cannot be read, or nil.
func (c *Case) unreadableNamed() error {
	for _, added := range c.added {
		if added.id == c.subject.RulesID {
			return added.unreadable
		}
	}
	return nil
}

// accepts reports whether the player names added rules which have the game just as the seed has it.
func (c *Case) accepts(game *derive.Game) bool {
	named := c.namedAddition()
	if named == nil {
		return false
	}
	keeps, _ := c.judge.kept.get(keptKey{named.rules, game}, func() (bool, error) { return named.rules.Keeps(game), nil })
	return keeps
}

type keptKey struct {
	rules *derive.Rules
	game  *derive.Game
}

// checkAdded asks whether the casino gained a choice by adding a run's game.
func (c *Case) checkAdded(checks *Checks, run Run) {
	if run.Game == nil || len(c.added) == 0 {
		return
	}
	if named := c.namedAddition(); named != nil && c.expectsOnlyTheNamed() && !c.accepts(run.Game) {
		if _, err := named.rules.Game(run.Game.Name()); err == nil {
			checks.Doubtf(CheckAdded, "The rules that you expected define %s anew, but this seed had that game already, and keeps it as it was.",
				run.Game.Name()).Advice = Advice{Step: ReadRules, About: api.Hash(run.Game.Rules().ID()).String()}
		}
	}
	if place := c.placeOfAddition(run.Game); place >= 0 {
		c.checkAddedWhen(checks, run, place)
		c.checkAddedFormula(checks, run, c.added[place])
	}
}

func (c *Case) checkAddedWhen(checks *Checks, run Run, place int) {
	added, first, name := c.added[place], &c.additions[place].Statements[0], run.Game.Name()
	when := words.When(first.Time) + " (" + c.seed.Cite(first) + ")"
	switch {
	case added.isQuestioned:
		checks.Doubtf(CheckAdded, "The game %s was added to this seed on %s, but by a key that is disputed or not vouched for.", name, when).
			Next = "Someone else may have signed it. Ask the casino."
	case added.isUnsure:
		checks.Doubtf(CheckAdded, "This program cannot read rules that were added to this seed earlier, and they may define %s too.", name).
			Next = "Check again with the newest version."
	case added.isLate, c.IsChain() && c.revealedBy(run.Nonces).Before(first.Time):
		checks.Doubtf(CheckAdded, "The game %s was added on %s, after the seed was revealed, so its formula may have been made up afterwards.",
			name, when).Next = askWhy
	case c.Predates(run.Game, run.At):
		checks.Doubtf(CheckAdded, "By your record you played %s %s, before it was added to this seed on %s, so its formula may have been made up afterwards.",
			name, run.At, when).Next = mayBeClock
	case first.Before(c.seed.Commit.Position) && !c.mayFollowPin(run, place):
		checks.Provenf(CheckAdded, "The game %s was added to these rules on %s, before the seed was committed.", name, when)
	case !run.Game.UsesClientSeed():
		checks.Openf(CheckAdded, "The casino added %s on %s, when it knew the seed, so it may have picked a formula that suits it.", name, when).
			Next = "That does not hold for the seeds that it has committed since."
	case c.isPinnedClient(run.ClientSeed) && c.pinCovers(place):
		checks.Provenf(CheckAdded, "The game %s was added on %s. Your client seed was made from that addition, so the formula came first.", name, when)
	default:
		checks.Openf(CheckAdded, "The casino added %s on %s, when it may have known your client seed, so it may have picked a formula that suits it.",
			name, when).Next = "Before you play a new game, rotate your seed once, and pin the next."
	}
}

// mayFollowPin reports whether an addition that the player's pin did not see is in one of several logs. The older log's
// commit counts, and the casino can make that one last.
func (c *Case) mayFollowPin(run Run, place int) bool {
	return len(c.seed.Parts()) > 1 && c.isPinnedClient(run.ClientSeed) && !c.pinCovers(place)
}

func (c *Case) checkAddedFormula(checks *Checks, run Run, added addition) {
	name, id := run.Game.Name(), api.Hash(added.rules.ID()).String()
	read, accept := Advice{Step: ReadRules, About: id}, Advice{Step: AcceptRules, About: id}
	switch flaw := added.flawIn(name); {
	case flaw != nil && flaw.Severity == derive.SeverityUnsafe:
		checks.contradictf(c.onAddition(c.onCommit, run.Game, run.At), CheckAdded, Signed, "The game was added under unsafe rules: %v.", flaw).Advice = read
	case added.flaw != nil:
		checks.Doubtf(CheckAdded, "The casino wrote its own formula for %s, and its rules are suspect: %v.", name, added.flaw).Advice = read
	case c.accepts(run.Game):
		checks.Provenf(CheckAdded, "The formula of %s is in rules that you accept.", name)
	case added.rules.IsBuiltin() && added.isEdition:
		checks.Provenf(CheckAdded, "The formula of %s is that of the built-in rules %q.", name, added.rules.Name())
	case added.rules.IsBuiltin():
		checks.Openf(CheckAdded, "The casino took %s from the built-in rules %q and other games from elsewhere, so it may have two formulas for one game.",
			name, added.rules.Name()).Advice = accept
	default:
		checks.Openf(CheckAdded, "The casino wrote its own formula for %s, which may be tilted in its favour.%s", name, added.outcomes).Advice = accept
	}
}

// flawIn returns the formula's flaw if it concerns that game.
func (f *formula) flawIn(game string) *derive.Problem {
	if f.flaw == nil || (f.flaw.Games != nil && !slices.Contains(f.flaw.Games, game)) {
		return nil
	}
	return f.flaw
}

// LeavesChoice reports whether a game was added, and a run's checks leave the casino a choice in it. All games of a seed draw on
// one line of nonces, so it could then have sent to that game the nonces that would have won in another.
func (o *Opened) LeavesChoice(game *derive.Game, checks Checks) bool {
	return o.placeOfAddition(game) >= 0 && checks.Has(CheckAdded, Open)
}

// noteAdditions tells a player who pins a seed which games it has gained.
func (c *Case) noteAdditions(checks *Checks) {
	var covered, later []string
	for place, added := range c.added {
		if c.pinCovers(place) {
			covered = append(covered, added.games...)
		} else {
			later = append(later, added.games...)
		}
	}
	if covered != nil {
		checks.Provenf(CheckAdded, "Your pin also fixes the games that were added to this seed: %s.", strings.Join(covered, ", "))
	}
	if later != nil {
		checks.Remarkf(CheckAdded, "These games were added since you first pinned this seed, so bets on them cannot be proven: %s.", strings.Join(later, ", ")).
			Next = "Before you play them, rotate your seed once, and pin the next."
	}
}
