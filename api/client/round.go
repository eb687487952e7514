package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// DefaultMargin is the time that a round leaves the log to take its naming, and witnesses to cosign that.
const DefaultMargin = 30 * time.Second

// Naming asks for a round of the rules' beacon to be the salt of a committed seed.
type Naming struct {
	Hash api.Hash
	// Round is by default the first that is due after NotBefore, after the margin, and after the
	// round of the channel's previous seed. It is chosen when the call is sent.
	Round     uint64
	NotBefore time.Time
	// Margin is the least time until the round is due, from a second on. By default it is DefaultMargin.
	Margin time.Duration
}

// Draw is a round that is logged as a seed's salt.
type Draw struct {
	Round   uint64
	Due     time.Time // close the bets before this
	Receipt *api.Receipt
}

// NameRound logs which round will be a seed's salt. Take bets only once it has returned that, and
// then give the round's signature to Start as the Salt. Name a channel's seeds in their order.
//
// A seed has one round: a repeat returns the first, even if that is due by now. A new one that is
// due, or within the margin, gives ErrTooLate. So does one that the log has taken only when it was due.
func (o *Operator) NameRound(ctx context.Context, n Naming) (*Draw, error) {
	result := o.Do(ctx, n)[0]
	return result.Draw, result.Err
}

func (n Naming) job(context.Context, *Operator) (*job, error) {
	switch {
	case n.Round > api.MaxNumber:
		return nil, checkSyntax(api.Round(n.Hash, n.Round))
	case n.Round != 0 && !n.NotBefore.IsZero():
		return nil, badRequest("give either a round, or a time that it must not come before")
	case n.Margin != 0 && n.Margin < time.Second:
		return nil, badRequest("the margin is at least a second")
	}
	return &job{request: request{Call: callRound, Hash: n.Hash, Round: n.Round, NotBefore: max(n.NotBefore.Unix(), 0), Margin: n.Margin}}, nil
}

// loggedDraw returns what a logged naming comes to. It fails if the log has dated that too late for any bet to count.
func loggedDraw(j *job, receipt *api.Receipt) (*Draw, error) {
	entry, err := api.ParseEntry(receipt.Entry)
	if err != nil {
		return nil, err
	}
	isFirstNaming := func(s api.Statement) bool { return s.Kind == api.KindRound && s.Hash == j.Hash && !s.Carried }
	if !entry.Time.Before(j.draw.Due) && slices.ContainsFunc(entry.Statements, isFirstNaming) {
		return nil, fmt.Errorf("%w: the log has dated its naming %s, when it was due, so take no bets and reveal the seed unplayed",
			ErrTooLate, entry.Time.Format(time.RFC3339))
	}
	return &Draw{Round: j.draw.Round, Due: j.draw.Due, Receipt: receipt}, nil
}

// beacon returns the chain that the rules name.
func (r *rulesFacts) beacon() (Beacon, error) {
	if r.parsed == nil {
		return Beacon{}, r.unusable
	}
	chain, ok := r.parsed.Beacon()
	if !ok {
		return Beacon{}, badRequest("the seed's rules name no beacon: commit a seed under rules that do, such as crash-beacon")
	}
	return Beacon{chain}, nil
}

// askAfresh looks a job's seed up once before each try, and reports whether that is still to come.
func (p *planner) askAfresh(j *job) bool {
	if j.attempt.askedAfresh {
		return false
	}
	j.attempt.askedAfresh, p.questions.seeds[j.Hash] = true, true
	return true
}

// planRound guesses that a seed has no round unless it is known to. The log refuses a second one.
func (p *planner) planRound(j *job, seed seedFacts) (plan, error) {
	source, err := seed.rules.beacon()
	if err != nil {
		return plan{}, err
	}
	if j.attempt.outdated {
		j.attempt.outdated, p.questions.seeds[j.Hash] = false, true
		return plan{}, errAsk
	}
	naming := seed.round.statement(j.Hash)
	switch {
	case naming.Round == 0:
		naming.Round, err = p.newRound(j, seed, source)
	case j.Round == 0 && seed.round.isQuestioned:
		err = refusalOf(api.CodeClosed, fmt.Sprintf(
			"a key that is disputed or not vouched for named round %d: give that round if it is yours, or else reveal the seed unplayed", naming.Round))
	case j.Round != 0 && j.Round != naming.Round:
		err = refusalOf(api.CodeClosed, fmt.Sprintf("round %d is named for this seed already, and the first counts", naming.Round))
	}
	if err != nil {
		if p.askAfresh(j) { // an earlier attempt, or another process, may have named it in time
			return plan{}, errAsk
		}
		return plan{}, err
	}
	j.draw = Draw{Round: naming.Round, Due: source.Due(naming.Round)}
	return plan{job: j, statements: []api.Statement{naming}, guessed: seed.round.number == 0}, nil
}

// newRound chooses or checks the round of a seed that has none.
func (p *planner) newRound(j *job, seed seedFacts, source Beacon) (uint64, error) {
	if seed.hadTurn {
		return 0, fmt.Errorf("%w, so it was not sent: the seed is already started, revealed or left behind", ErrTooLate)
	}
	previous, err := p.previousDraw(j, seed)
	if err != nil {
		return 0, err
	}
	margin := cmp.Or(j.Margin, DefaultMargin)
	safe := source.chain.After(time.Now().Add(margin))
	round := cmp.Or(j.Round, max(safe, source.chain.After(previous), source.chain.After(time.Unix(j.NotBefore, 0))))
	switch {
	case !source.chain.Has(round):
		return 0, badRequest(fmt.Sprintf("%s has no round %d", source, round))
	case round < safe:
		return 0, fmt.Errorf("%w, so it was not sent: round %d is due at %s, and the log and its witnesses need %s: name round %d or later, or leave the round out",
			ErrTooLate, round, source.Due(round).Format(time.RFC3339), margin, safe)
	case !source.Due(round).After(previous):
		return 0, refusalOf(api.CodeOutOfOrder, "rounds must rise along a channel, and that of an earlier seed is due at "+previous.Format(time.RFC3339))
	}
	return round, nil
}

// previousDraw returns when the nearest earlier seed that has a round is drawn, or zero. Its rules do not
// matter: a table plays in order, and a round that fell back under other rules would hide a later one.
// Nor does a call-off: monitors excuse that, but players read only a few seeds of a channel, and rely on rising rounds.
func (p *planner) previousDraw(j *job, seed seedFacts) (time.Time, error) {
	rules := seed.rules.id
	for steps := 1; steps <= ledger.MaxAhead && seed.seq > 0; steps++ {
		before, found := p.seeds.get(seed.predecessor)
		if (before.round.number == 0 || before.round.isQuestioned) && j.attempt.askedBack < steps {
			j.attempt.askedBack, p.questions.draws[place{seed.channel, seed.seq - 1}] = steps, true
			return time.Time{}, errAsk
		}
		if !found {
			return time.Time{}, trust.ErrNotLogged.Errorf("seed %d of this channel cannot be found, and its round has to come first", seed.seq-1)
		}
		source, noBeacon := before.rules.beacon()
		takesRound := noBeacon == nil && (before.rules.parsed.NamesBeacon() || before.rules.id == rules)
		switch {
		case noBeacon == nil && before.round.number != 0:
			return source.Due(before.round.number), nil
		case takesRound && !before.hadTurn:
			return time.Time{}, refusalOf(api.CodeOutOfOrder, fmt.Sprintf("seed %d of this channel has no round yet: name that first", before.seq))
		case !takesRound && before.hadTurn: // it has retired all before it
			return time.Time{}, nil
		}
		seed = before
	}
	return time.Time{}, nil
}

// demandRound keeps back a salt that should be a signature until it has been held against the seed's round.
func (p *planner) demandRound(j *job, seed seedFacts) error {
	if !j.startsSalt() || j.Force || seed.round.number != 0 {
		return nil
	}
	if _, err := seed.rules.beacon(); err != nil {
		return nil //nolint:nilerr // without a beacon any salt will do
	}
	switch {
	case p.askAfresh(j):
		return errAsk
	case seed.rules.parsed.NamesBeacon():
		return refusalOf(api.CodeOutOfOrder, "no round is named for this seed, so no salt can be its signature: name one first")
	}
	return nil
}

// statesRound reports whether a start goes with the round whose true signature it gives.
//
// If the own log has that round, this is a repeat. But a retry may have signed two namings, and a log that took
// both could then show the first beside this salt, as a false signature. Readers refuse this note beside any other round.
//
// If the own log lacks it, this makes the round the caller's own word. Without it the salt would seem to be picked freely.
func (j *job) statesRound(seed seedFacts) bool {
	if !j.startsSalt() {
		return false
	}
	if !seed.round.isLeftBehind {
		return seed.round.number != 0 && j.draw.Round == seed.round.number && !seed.round.isQuestioned && !seed.round.isElsewhere
	}
	source, err := seed.rules.beacon()
	return err == nil && source.Verify(seed.round.number, j.Salt) == nil
}

// checkSignature holds a salt against the seed's round, if that is known. It does the arithmetic once.
func (j *job) checkSignature(seed seedFacts) error {
	if !j.startsSalt() || j.Force || seed.round.number == 0 || j.draw.Round == seed.round.number {
		return nil
	}
	source, err := seed.rules.beacon()
	if err != nil {
		return nil //nolint:nilerr // a round means nothing under rules with no beacon
	}
	if err := source.Verify(seed.round.number, j.Salt); err != nil {
		return err
	}
	j.draw.Round = seed.round.number
	return nil
}
