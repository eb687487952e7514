package audit

import (
	"cmp"
	"context"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// runKey is all that a bet's checks depend on.
type runKey struct {
	client, shown, salt string
	game                *derive.Game // nil for the usual games, which hash the client seed and nothing else that is open
	guessed             records.Fields
	numbered            bool
	predatesGame        bool
	stretch             int
	timing              verify.Timing
	link                verify.LinkState
	round               verify.ShownRound
	roundTiming         verify.RoundTiming
}

func (e *examiner) runKeyOf(s *seed, c *verify.Case, b *bet) runKey {
	p, set := e.playOf(b), e.setupOf(s, b)
	key := runKey{
		client: e.clientSeedOf(s, b), salt: s.saltOf(p), numbered: b.is(hasNonce), guessed: p.guessed,
		stretch: c.Stretch(b.nonce), timing: c.Timing(b.moment(), b.nonces()), link: e.linkStateOf(s, c, b),
	}
	if p.round != 0 || b.is(lacksRound) {
		key.round = e.roundOf(b)
	}
	if !set.isUsual {
		key.roundTiming = c.RoundTiming(verify.Run{Game: set.game, Round: key.round, At: e.momentOf(b)})
	}
	if !s.isChain {
		key.shown = p.shown
	}
	if !set.isUsual {
		key.game, key.predatesGame = set.game, c.Predates(set.game, b.moment())
	}
	return key
}

// formRuns groups a seed's bets into runs, and has the judge check each.
func (e *examiner) formRuns(ctx context.Context, s *seed, c *verify.Case) error {
	var asked []verify.Run
	var firsts []*bet
	var places map[runKey]uint32 // made only for a seed with several runs
	var current runKey
	var at uint32
	for n, index := range s.bets {
		b := e.bets.at(index)
		if key := e.runKeyOf(s, c, b); n == 0 || key != current {
			if n > 0 {
				if places == nil {
					places = map[runKey]uint32{}
				}
				places[current] = at
			}
			var known bool
			current = key
			at, known = places[key]
			if !known {
				at = uint32(len(s.Runs))
				s.Runs = append(s.Runs, &Run{ClientSeed: key.client, FirstNonce: b.nonce, timing: key.timing})
				asked, firsts = append(asked, key.run(b.nonces(), e.momentOf(b))), append(firsts, b)
			}
		}
		b.run = at
		s.Runs[at].Bets++
		s.Runs[at].LastNonce = b.nonce
		asked[at].Game = cmp.Or(asked[at].Game, e.setupOf(s, b).game)
	}
	for i, run := range s.Runs {
		asked[i].ByHash = s.isNumberedByHashes
		if asked[i].Nonces != nil {
			asked[i].Nonces.Last = run.LastNonce
		}
		checks, err := c.Check(ctx, asked[i])
		if err != nil {
			return err
		}
		if e.playOf(firsts[i]).guessed != 0 {
			checks = checks.Excuse(func(id verify.CheckID) verify.Guess { return e.guessBehindCheck(s, firsts[i], id) })
		}
		run.Checks = e.shared(checks)
		run.ceiling = e.ceilingOf(s, run)
	}
	for _, index := range s.bets {
		b := e.bets.at(index)
		b.status = capped(b.status, s.Runs[b.run].ceiling)
	}
	return nil
}

// run starts the judge's view of a run, from its first bet.
func (k runKey) run(nonces *derive.Range, at verify.Moment) verify.Run {
	run := verify.Run{Nonces: nonces, ServerSeed: k.shown, Link: k.link, Salt: k.salt, Round: k.round, At: at}
	if k.client != "" {
		run.ClientSeed = &k.client
	}
	return run
}

// shared returns the last run's checks if these are the same, and otherwise a copy that shares
// their words where it can. A history may have a seed for every bet.
func (e *examiner) shared(checks verify.Checks) verify.Checks {
	if !slices.Equal(checks, e.lastChecks) {
		for i := range min(len(checks), len(e.lastChecks)) {
			if checks[i] == e.lastChecks[i] {
				checks[i] = e.lastChecks[i]
			}
		}
		e.lastChecks = slices.Clone(checks)
	}
	return e.lastChecks
}

// ceilingOf returns the best status that the judge's checks leave to a run's bets.
func (e *examiner) ceilingOf(s *seed, run *Run) Status {
	worst := run.Checks.Worst()
	isUnlogged := slices.ContainsFunc(run.Checks, func(check verify.Check) bool {
		return check.ID == verify.CheckLogged && check.Grade == verify.GradeUnproven
	})
	switch {
	case worst.Grade == verify.GradeFailed:
		return Mismatch
	case worst.Grade != verify.GradeUnproven:
		return Verified
	case worst.ID == verify.CheckReveal:
		return AwaitingReveal
	case worst.ID == verify.CheckRules && s.opened.Rules == nil:
		return Unsupported
	case isUnlogged && (e.lookUp != nil || s.Hash == api.Hash{}), worst.ID == verify.CheckCoverage,
		worst.ID == verify.CheckSealed, worst.ID == verify.CheckTime && run.timing == verify.BeforeCommit:
		return NotLogged
	}
	return InDoubt
}

// capped puts a run's ceiling on the status that a bet has by its result alone.
func capped(status, ceiling Status) Status {
	switch {
	case status == Repeated || ceiling == Verified:
		return status
	case ceiling == Mismatch, status == Verified, status == AwaitingReveal:
		return ceiling
	}
	return status // a result that differs does so whatever else is open
}
