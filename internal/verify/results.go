package verify

import (
	"strconv"
	"strings"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
)

// Footing is what the outcomes of a game rest on. Results on one footing are weighed together.
type Footing struct {
	Game        *derive.Game
	Presumed    bool   // how the records lay the result out, or which chain they are on, is a guess
	Unsure      bool   // the formula, or the games' places on their chain, may be wrong for any one of them
	Site        string // results from several casinos are weighed apart
	Assumed     bool   // the records have no client seed, and one stands in that may not have been in force
	Guessed     bool   // the records do not single the game out, and it was picked by their results
	MasksClient bool   // the client seed looks as if a page or an export had changed it
	Column      Guess  // one of those that the outcomes rest on

	logged         bool
	mayBeOtherGame bool // the record names none, and the seed has gained some
	reservation    reservation
	missingChoice  string       // of the pay table
	defaulted      derive.Param // one whose default stands in for what the player set; zero if there is none
}

// Footing returns the footing of the replay's outcomes.
func (r *Replay) Footing() Footing {
	o := r.opened
	defaulted, _ := r.Game.Defaulted(r.inputs.Params)
	return Footing{
		Game: r.Game, logged: o.isLogged, reservation: o.onOutcomes(r.Game), missingChoice: r.missingChoice(), defaulted: defaulted,
		MasksClient: r.Game.UsesClientSeed() && derive.IsMasked(r.inputs.ClientSeed),
	}
}

// Results counts how the claimed results on one footing stand to their outcomes.
type Results struct {
	Footing
	Same, SameInPart, Differ              int
	Fits, Undecided, OtherPath, Misshapen int
	Disguised, Inferred                   int
	StandIn, Guarded                      int
	// Of those that differ: how many are a guise of the outcome that is padded with zeros, and how many count it from another number.
	reformatted, renumbered int
	// Selected means that the bets were picked for differing, so their share says nothing.
	Selected bool

	First string // the first difference, in words
	Hint  string // a usual slip that would explain it
	// PinnedClient is the client seed that was assumed for the first difference, if that is the pinned one.
	PinnedClient string
}

// Add counts one result.
func (r *Results) Add(agreement Agreement) {
	switch agreement {
	case Same:
		r.Same++
	case SameInPart:
		r.SameInPart++
	case Differs:
		r.Differ++
	case Fits:
		r.Fits++
	case Undecided:
		r.Undecided++
	case OtherPath:
		r.OtherPath++
	case Misshapen:
		r.Misshapen++
	case Disguised:
		r.Disguised++
	case Inferred:
		r.Inferred++
	case StandIn:
		r.StandIn++
	case Guarded:
		r.Guarded++
	}
}

// Inspect looks at a result that differs, from a file, for signs that its column is written in another way.
func (r *Results) Inspect(outcome derive.Outcome, result string) {
	if outcome.IsRenumbered(result) {
		r.renumbered++
	}
	if claimed, isNumber := PlainNumber(result); isNumber && outcome.IsGuise(strconv.FormatFloat(claimed, 'f', -1, 64)) {
		r.reformatted++
	}
}

// PlainNumber reads a result that is one number, whatever its game.
func PlainNumber(result string) (float64, bool) {
	number, err := strconv.ParseFloat(strings.Replace(strings.Trim(result, "xX× "), ",", ".", 1), 64)
	return number, err == nil
}

// Merge adds the counts of other results on the same footing.
func (r *Results) Merge(other Results) {
	r.Same += other.Same
	r.SameInPart += other.SameInPart
	r.Differ += other.Differ
	r.Fits += other.Fits
	r.Undecided += other.Undecided
	r.OtherPath += other.OtherPath
	r.Misshapen += other.Misshapen
	r.Disguised += other.Disguised
	r.Inferred += other.Inferred
	r.reformatted += other.reformatted
	r.renumbered += other.renumbered
	r.StandIn += other.StandIn
	r.Guarded += other.Guarded
}

// agree returns how many results the seed gives, wholly or as far as they go.
func (r *Results) agree() int { return r.Same + r.SameInPart + r.Fits }

// unsettled returns how many results neither agree nor differ.
func (r *Results) unsettled() int {
	return r.Undecided + r.OtherPath + r.Misshapen + r.Disguised + r.Inferred + r.StandIn + r.Guarded
}

// NearlyAll reports whether so many of so many things are wrong that the fault is more likely in
// the rules or columns that were chosen than with the casino.
func NearlyAll(wrong, total int) bool {
	const many = 5
	return wrong >= many && 10*wrong >= 9*total
}

// checks says what the results come to.
func (r *Results) checks() (checks Checks) {
	switch {
	case r.Differ > 0:
		r.checkDifference(&checks)
	case r.defaulted.Name != "" && r.agree() > 0: // a casino could roll by the default whenever that suits it
		checks.Openf(CheckResults, "The seed gives what you were shown if %s was %s. That is only the default, and you may have set another.",
			r.defaulted.Name, r.defaulted.Default).Advice = r.giveDefaulted()
	case r.Same < r.agree()+r.unsettled():
	case r.Same == 1:
		checks.Provenf(CheckResults, "The result that you were shown is what the seed gives.")
	case r.Same > 0:
		checks.Provenf(CheckResults, "All %s results that you were shown are what the seed gives.", words.Grouped(r.Same))
	}
	if r.SameInPart > 0 {
		checks.Openf(CheckResults, "Only a part of a %s result was given. It agrees, but the rest was not compared.", r.Game.Name()).
			Next = "Give the whole result, and check the game's parameters."
	}
	r.checkShown(&checks)
	return checks
}

func (f Footing) giveDefaulted() Advice {
	return Advice{Step: Give, Input: InputParam, About: f.defaulted.Name}
}

// mayBeOtherColumn reports whether most results are not the outcome, and show signs of being something else.
func (r *Results) mayBeOtherColumn() bool {
	hasSigns := r.Misshapen > 0 || 3*r.StandIn >= r.Differ
	return hasSigns && r.Differ+r.Misshapen+r.StandIn > r.agree() && !r.Selected
}

func (r *Results) checkDifference(checks *Checks) {
	reason, total := r.First, r.agree()+r.Disguised+r.Differ
	if r.Differ > 1 {
		reason += " " + words.Grouped(r.Differ) + " " + r.Game.Name() + " results differ."
	}
	switch {
	case r.defaulted.Name != "":
		checks.Doubtf(CheckResults, "%s That takes %s for its default, %s, and you may have set another.", reason, r.defaulted.Name, r.defaulted.Default).
			Advice = r.giveDefaulted()
	case r.Presumed && r.Differ > r.agree():
		checks.Doubtf(CheckResults, "Most of these %s records do not match, but how they are laid out is only presumed, so that accuses nobody.",
			r.Game.Name()).Next = "Check one of the bets on its own."
	case r.Column != Guess{}:
		r.Column.doubt(checks, CheckResults, reason)
	case r.Unsure:
		checks.Doubtf(CheckResults, "%s It is not certain which formula, pay table or chain was in force, so that accuses nobody.", reason).Next = r.Hint
	case r.reformatted == r.Differ && r.Differ > r.agree() && r.Differ > 1 && !r.Selected:
		checks.Doubtf(CheckResults, "Your records write %s results with other digits than the rules do, so they cannot be compared. %s",
			r.Game.Name(), r.First).
			Next = "Use the file as it was downloaded, with every decimal of each result."
	case r.renumbered == r.Differ && r.Differ > r.agree() && !r.Selected:
		checks.Doubtf(CheckResults, "%s Your records may count from another number than the rules do, so that accuses nobody.", reason).
			Next = "Check on the casino's board how it counts."
	case r.mayBeOtherColumn():
		checks.Doubtf(CheckResults, "Most %s results differ, and by their values that column may hold the winnings or a score.", r.Game.Name()).
			Advice = Advice{Step: NameColumn, About: string(InputResult)}
	case r.mayBeOtherGame:
		checks.Doubtf(CheckResults, "%s That takes the game for %s, but others were added to this seed.", reason, r.Game.Name()).
			Advice = Advice{Step: Give, Input: InputGame}
	case r.Guessed:
		checks.Doubtf(CheckResults, "%s That takes the game for %s, but the bet may be of another game.", reason, r.Game.Name()).
			Advice = Advice{Step: GiveForHistory, Input: InputGame}
	case r.PinnedClient != "":
		checks.Doubtf(CheckResults, "%s That takes the client seed from your pin, %s. If you played with it, that fails the casino.", reason, r.PinnedClient).
			Advice = Advice{Step: Give, Input: InputClientSeed}
	case r.MasksClient:
		checks.Doubtf(CheckResults, "%s Your record's client seed may be cut short or respelt, so that accuses nobody.", reason).Next = "Give the whole client seed."
	case r.Assumed:
		checks.Doubtf(CheckResults, "%s One client seed was taken for all these bets, and you may have used another.", reason).
			Next = "Give each bet's own client seed, or check it on its own."
	case !r.logged && r.Game.Rules().IsBuiltin() && !r.Game.Confirmed():
		checks.Doubtf(CheckResults, "%s No published result confirms this formula, so the fault may be the formula's.", reason).Next = r.Hint
	case !r.logged && !r.Selected && NearlyAll(r.Differ, total):
		check := checks.Doubtf(CheckResults, "Nearly all %s results differ, so these may be the wrong rules or columns. %s",
			r.Game.Name(), r.First)
		check.Next = r.Hint
		if r.Hint == "" {
			check.Advice = Advice{Step: DetectRules}
		}
	default:
		checks.contradictf(r.reservation, CheckResults, YourRecord, "%s", reason).Next = r.Hint
	}
}
