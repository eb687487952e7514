package verify

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const askForAnother = "Do not play with it. Ask the casino for a new seed."

// BeforePlay checks that a seed is fit to be played with, and returns the pin to keep for it. The
// pin is nil for a seed that is not on offer: one that is spent, disputed, someone else's, or not proven to be sealed.
func (j *Judge) BeforePlay(ctx context.Context, claim Claim) (*Verdict, *Pin, error) {
	c, err := j.openLogged(ctx, &claim)
	if err != nil {
		return nil, nil, err
	}
	checks := slices.Clone(c.checks)
	if err := c.checkSealed(ctx, &checks); err != nil {
		return nil, nil, err
	}
	if err := c.checkFirstPin(&checks); err != nil {
		return nil, nil, err
	}
	pin := &Pin{Operator: c.seed.Operator, Hash: c.seed.Hash, SavedAt: time.Now().UTC().Truncate(time.Second), Receipt: c.seed.Receipt()}
	pin.Added = c.pinnedAdded
	// A clock that is behind must not make a draw that is out seem to lie ahead.
	if byLog := c.seed.Complete.AsOf.UTC().Truncate(time.Second); c.draw != nil && byLog.After(pin.SavedAt) {
		pin.OwnTime, pin.SavedAt = pin.SavedAt, byLog
	}
	c.pin = cmp.Or(c.pin, pin)
	if c.isPinnedBeforeDraw() { // the pin shows which offers had ended
		if err := c.readOtherTables(ctx); err != nil {
			return nil, nil, err
		}
	}
	c.checkRoundToCome(&checks, pin.SavedAt)
	isRefusal := func(check Check) bool {
		isAboutOffer := check.ID == CheckLogged || check.ID == CheckChannel || check.ID == CheckSealed
		return check.Grade == GradeFailed || (check.Grade == GradeUnproven && isAboutOffer)
	}
	if !slices.ContainsFunc(checks, isRefusal) {
		c.checkProspects(&checks)
		c.noteAdditions(&checks)
	}
	tally := j.NewTally()
	tally.AddSealing(c.Sealing())
	tally.Add(j.advised(checks), 0)
	verdict := c.newVerdict(checks)
	verdict.Ruling = tally.rulingBeforePlay(c.formula.any((*derive.Game).UsesClientSeed))

	if slices.ContainsFunc(checks, isRefusal) {
		return verdict, nil, nil
	}
	verdict.TakesClientSeed = c.formula.any((*derive.Game).UsesClientSeed) && !c.formula.any(takesOnlyNumbers)
	return verdict, pin, nil
}

// checkFirstPin refuses a hash that was pinned as another commitment. A second pin would give the casino a second try.
func (c *Case) checkFirstPin(checks *Checks) error {
	first, err := c.judge.pinOf(c.seed.Hash)
	if first != nil && !c.IsPinned() {
		checks.Doubtf(CheckLogged, "You pinned this hash on %s, as a seed of %s. This is another commitment to it, under another name or in another log, "+
			"so the first pin stays.", words.When(first.SavedAt), words.Safe(first.Operator)).Next = askForAnother
	}
	return err
}

// takesOnlyNumbers reports whether a game's client seed is a number that is too small for a pinned one.
func takesOnlyNumbers(game *derive.Game) bool {
	takes := func(clientSeed string) bool {
		_, err := game.Roller(derive.Inputs{ServerSeed: api.Hash{}.String(), ClientSeed: clientSeed, Salt: "00"})
		return err == nil
	}
	return !takes(strings.Repeat("f", derivedLength)) && takes("10")
}

func (c *Checks) noPinnedClientFits() {
	c.Openf(CheckTuning, "These rules take only a small number as the client seed, so the pin gives none, and cannot show that the seed came first.").
		Next = "Choose a new random number yourself, now that you have the hash."
}

// checkSealed asks whether a seed is still to be played. A right reveal is a fact whoever signed it.
func (c *Case) checkSealed(ctx context.Context, checks *Checks) error {
	const isOver = "This seed is %s: its turn on its channel is over."
	seed, complete, err := c.confirmTurn(ctx)
	if err != nil {
		return err
	}
	r := c.onCommit
	r.incomplete = r.incomplete || !seed.Complete.IsDated()
	switch {
	case seed.Phase == ledger.Revealed && !c.IsChain() && c.draw != nil: // a table does not wait for a slow player
		checks.Doubtf(CheckSealed, "This game is over: its seed was revealed on %s. That accuses nobody.", words.When(seed.Reveal.Time)).
			Next = pinNextGame
	case seed.Phase == ledger.Revealed && !c.IsChain(): // a chain has that phase once any key retires it
		checks.Failedf(CheckSealed, Signed, "This seed was already revealed, on %s.", words.When(seed.Reveal.Time)).Next = askForAnother
	case slices.ContainsFunc(seed.Mismatches, func(bad ledger.Logged) bool { return !IsQuestioned(&bad) }):
		checks.contradictf(r, CheckSealed, Signed, "%s has already tried to reveal this seed, with one that does not match.", seed.Operator).
			Next = askForAnother
	case !seed.IsInPlay() && c.IsChain() && seed.Abandon == nil: // the next chain's salt retires it, and may be announced early
		checks.Doubtf(CheckSealed, "The casino has readied a later seed on this channel, so this chain may be over.").
			Next = "If it is still played, check your games afterwards. Pin the next chain."
	case !seed.IsInPlay() && !seed.MovedOn && (seed.Abandon == nil || IsQuestioned(seed.Abandon)):
		checks.Doubtf(CheckSealed, isOver+" Nothing proves that the casino's own key ended it, so that accuses nobody.", seed.Phase).Next = askForAnother
	case !seed.IsInPlay():
		checks.contradictf(r, CheckSealed, Signed, isOver, seed.Phase).Next = askForAnother
	case len(seed.Mismatches) > 0:
		checks.Doubtf(CheckSealed, "A key that is disputed or not vouched for has signed a wrong reveal of this seed.").Next = askForAnother
	case seed.Pending:
		checks.Doubtf(CheckSealed, "The log has newer statements on this seed, which its witnesses have not cosigned yet.").
			Next = "Try again shortly."
	case !complete.IsDated():
		checks.Doubtf(CheckSealed, "The log shows no reveal of this seed, but has not proven that there is none.").Next = whyUndated(complete)
	case complete.Level != trust.Current:
		checks.Doubtf(CheckSealed, "The log's answer dates from %s, so this seed may have been revealed since.", words.When(complete.AsOf)).
			Next = checkClock
	case c.seed.Reveal != nil:
		checks.Provenf(CheckSealed, "The log shows no reveal of this chain past game %d%s.", c.lastRevealedGame(), complete.OfNone())
	default:
		checks.Provenf(CheckSealed, "The log shows no reveal of this seed%s.", complete.OfNone())
	}
	return nil
}

// confirmTurn asks each log that has the seed for its neighbours too, which a seed's own answer need not show.
// It returns the seed as it then stands, and how far the logs prove that nothing more has happened.
func (c *Case) confirmTurn(ctx context.Context) (_ *trust.Seed, complete trust.Completeness, _ error) {
	seed, logs := c.seed, c.judge.Logs().Each()
	if seed.IsClosed() || seed.MovedOn {
		return seed, seed.Complete, nil
	}
	var parts []*trust.Seed
	for _, log := range logs {
		if part := seed.In(log.Origin()); part != nil {
			again, err := log.WithNeighbours(ctx, part)
			if err != nil {
				return nil, complete, err
			}
			parts = append(parts, again)
		}
	}
	again, last := trust.Join(parts), parts[len(parts)-1]
	if again.IsInPlay() && slices.ContainsFunc(parts, func(part *trust.Seed) bool { return !part.IsInPlay() }) {
		again.Phase = ledger.Retired // Join passes over a log in which a stranger speaks of the seed
	}
	complete = last.Complete
	if !again.Complete.IsDated() {
		complete = again.Complete
	}
	if c.judge.followsPast(last) { // it may have gone on there
		complete = complete.And(seed.Complete)
	}
	if seed.IsInPlay() || !again.IsInPlay() {
		seed = again
	}
	return seed, complete, nil
}

// checkProspects says beforehand what will keep bets under this seed from being proven.
func (c *Case) checkProspects(checks *Checks) {
	f := c.formula
	ignoresPlayer := func(game *derive.Game) bool { return !game.UsesClientSeed() }
	switch {
	case f.rules == nil:
	case c.draw != nil && !f.any(takesNoInput):
	case !f.any((*derive.Game).UsesClientSeed):
		checks.Openf(CheckTuning, noInput)
	case f.any(takesOnlyNumbers):
		checks.noPinnedClientFits()
	case f.any(ignoresPlayer):
		checks.Openf(CheckTuning, "Some games of these rules take nothing from you, so the casino may have picked a seed that suits it in those.")
	}
	if c.draw != nil {
		c.checkSalt(checks, Run{})
		c.checkDraw(checks, Run{})
	} else if f.any((*derive.Game).UsesSalt) {
		if c.seed.Salt() == nil {
			checks.Openf(CheckSalt, "The results also depend on a salt, which the casino has yet to log and may choose.").Next = c.saltSource()
		} else {
			c.checkSalt(checks, Run{})
		}
	}
	// One game with a hashed parameter spoils no other, so it is a doubt only if all have one.
	hasOpenParams := func(game *derive.Game) bool { return len(game.OpenParams()) > 0 }
	if at := slices.IndexFunc(f.games, hasOpenParams); at >= 0 {
		if f.any(func(game *derive.Game) bool { return !hasOpenParams(game) }) {
			checks.Openf(CheckParameters, "In %s, the outcome also depends on a parameter that nothing fixes in advance.", f.games[at].Name())
		} else {
			c.checkParameters(checks, f.games[at])
		}
	}
}
