package verify

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// formula is a rules document, and what is wrong with it.
type formula struct {
	rules      *derive.Rules // nil if there are none, or they cannot be read
	games      []*derive.Game
	unreadable error
	flaw       *derive.Problem // the worst that lint finds in rules that are not built in, notes apart
	outcomes   string          // what such rules give, by sampling
}

// Formulas remembers what follows from rules documents alone. The zero value is ready for use.
type Formulas struct{ memo[formulaKey, *formula] }

func (j *Judge) formulas() *Formulas { return cmp.Or(j.Formulas, &j.ownFormulas) }

type formulaKey struct {
	id       api.Hash
	isLogged bool
}

// RulesByID returns the rules with that id: built-in ones, or else the log's.
func RulesByID(ctx context.Context, log *remote.Log, id api.Hash) (*derive.Rules, error) {
	if rules, builtin := derive.BuiltinByID(id); builtin {
		return rules, nil
	}
	document, err := log.All().Rules(ctx, id)
	if err != nil {
		return nil, err
	}
	rules, err := derive.Parse([]byte(document))
	if err != nil {
		return nil, trust.ErrBadAnswer.Errorf("this program cannot read the rules %s: %w", id.Short(), err)
	}
	return rules, nil
}

// formulaOf returns the rules that a seed was committed under or, with no seed, those that the player names.
func (j *Judge) formulaOf(seed *trust.Seed, subject Subject) *formula {
	if seed != nil {
		return j.loggedFormula(seed.Commit.Rules, seed.Rules.Document)
	}
	id := subject.RulesID
	if subject.Rules != nil {
		id = subject.Rules.ID()
	}
	rules, builtin := derive.BuiltinByID(id)
	if !builtin {
		rules = subject.Rules
	}
	if rules == nil {
		return &formula{}
	}
	f, _ := j.formulas().get(formulaKey{id, false}, func() (*formula, error) { return newFormula(rules), nil })
	return f
}

// loggedFormula reads a document in a log, unless its id is that of built-in rules.
func (j *Judge) loggedFormula(id api.Hash, document string) *formula {
	f, _ := j.formulas().get(formulaKey{id, true}, func() (*formula, error) {
		if rules, builtin := derive.BuiltinByID(id); builtin {
			return newFormula(rules.AsCommitted()), nil
		}
		rules, err := derive.Parse([]byte(document))
		if err != nil {
			return &formula{unreadable: err}, nil //nolint:nilerr // a check says so
		}
		return newFormula(rules), nil
	})
	if f.rules != nil && f.rules.Envelope().Salted() { // the ledger has held its reveal against another hash function
		return &formula{unreadable: errors.New("they salt the seed's hash, which no log can check")}
	}
	return f
}

func gamesOf(rules *derive.Rules) (games []*derive.Game) {
	for _, name := range rules.Games() {
		game, _ := rules.Game(name) // the rules have named it
		games = append(games, game)
	}
	return games
}

func newFormula(rules *derive.Rules) *formula {
	f := &formula{rules: rules, games: gamesOf(rules)}
	if rules.IsBuiltin() {
		return f
	}
	if problems := rules.Lint(); len(problems) > 0 && problems[0].Severity != derive.SeverityNote {
		f.flaw = &problems[0]
	}
	const listed = 4
	var spreads []string
	for _, game := range f.games[:min(len(f.games), listed)] {
		if low, high, ok := game.Spread(); ok {
			spreads = append(spreads, game.Name()+" gives "+low+" to "+high)
		}
	}
	if len(spreads) > 0 {
		f.outcomes = " In a sample, " + strings.Join(spreads, ", ") + "."
	}
	return f
}

func (f *formula) any(is func(*derive.Game) bool) bool { return slices.ContainsFunc(f.games, is) }

// holdsFor asks a question of a game or, where none is named, of any game of the rules.
func (f *formula) holdsFor(game *derive.Game, is func(*derive.Game) bool) bool {
	if game != nil {
		return is(game)
	}
	return f.any(is)
}

// expectsOnlyTheNamed reports whether the player names rules, and other rules speak against the casino.
// A history may span several. Naming a casino's own accepts those, and says nothing against the rest.
func (c *Case) expectsOnlyTheNamed() bool {
	expected := c.subject.RulesID
	return expected != api.Hash{} && (derive.BuiltinName(expected) != "" || !c.judge.hasHistory())
}

func (c *Case) checkRules() {
	f, checks := c.formula, &c.checks
	if c.seed == nil {
		if f.flaw != nil { // no casino has signed for these rules
			checks.Doubtf(CheckRules, "These rules are flawed: %v.", f.flaw)
		}
		return
	}
	id, expected := c.seed.Commit.Rules, c.subject.RulesID
	read := func() Advice { return Advice{Step: ReadRules, About: id.String()} }
	isUnexpected := expected != id && c.expectsOnlyTheNamed() && c.namedAddition() == nil
	const unexpected = "The seed was committed under other rules than you expected: %s."
	switch {
	case isUnexpected && c.unreadableNamed() != nil:
		checks.Doubtf(CheckRules, "The rules that you expected were added to this seed, but this program cannot read them: %v.", c.unreadableNamed())
	case isUnexpected:
		checks.contradictf(c.onCommit, CheckRules, YourRecord, unexpected, c.RulesName()).Advice = read()
	case f.unreadable != nil:
		checks.Doubtf(CheckRules, "This program cannot read the rules that the seed was committed under: %v.", f.unreadable)
	case f.rules.IsBuiltin():
		checks.Provenf(CheckRules, "The formula was fixed along with the hash: the built-in rules %q.", f.rules.Name())
	case f.flaw != nil && f.flaw.Severity == derive.SeverityUnsafe:
		checks.contradictf(c.onCommit, CheckRules, Signed, "The seed was committed under unsafe rules: %v.", f.flaw).Advice = read()
	case f.flaw != nil:
		checks.Doubtf(CheckRules, "The casino wrote its own formula, and it is suspect: %v.%s", f.flaw, f.outcomes).Advice = read()
	case expected == id, !f.any(func(game *derive.Game) bool { return !c.accepts(game) }):
		checks.Provenf(CheckRules, "The formula was fixed along with the hash: the casino's own rules, which you accept.%s", f.outcomes)
	default:
		checks.Openf(CheckRules, "The casino wrote its own formula, which may be tilted in its favour.%s", f.outcomes).
			Advice = Advice{Step: AcceptRules, About: id.String()}
	}
}

// checkParameters is for hashed parameters. No statement fixes one, so it can be chosen last.
func (c *Case) checkParameters(checks *Checks, game *derive.Game) {
	if game == nil {
		return
	}
	if open := game.OpenParams(); len(open) > 0 {
		checks.Doubtf(CheckParameters,
			"The outcome also depends on %s, which nothing fixed in advance: whoever picks it last can pick the result.",
			strings.Join(open, " and "))
	}
}
