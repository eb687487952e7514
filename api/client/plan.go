package client

import (
	"errors"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// plan is a job's statements for one attempt.
type plan struct {
	job        *job
	statements []api.Statement
	// guessed says that a field rests on knowledge which may be out of date. A hash is logged once
	// at most, so a wrong guess is refused and can be corrected without harm.
	guessed bool
	partial bool // a step along a chain, with more to follow
}

// asked records which look-ups have been made for a job's current attempt.
type asked struct{ opened, seed, successor bool }

// errAsk says that a job cannot be planned until the planner's questions are answered.
var errAsk = errors.New("the log has to be asked first")

// planner turns jobs into statements. It is the only place where they are made.
type planner struct {
	known     // a draft
	questions questions
	now       time.Time

	isLiveSeed func(api.Hash) bool
}

func (p *planner) plan(j *job) (plan, error) {
	if j.Call == callCommit {
		return p.planCommit(j)
	}
	seed, found := p.seeds.get(j.Hash)
	if !found && (!j.reveals() || j.Force) {
		if err := p.ruleOutLiveSeed(j); err != nil {
			return plan{}, err
		}
	}
	if (!found && !j.asked.seed) || (j.outdated && j.Call == callReveal) {
		j.asked.seed, j.outdated, p.questions.seeds[j.Hash] = true, false, true
		return plan{}, errAsk
	}
	if !found {
		return plan{}, trust.ErrNotLogged.Errorf("the log shows no commitment to this hash under your name: commit it first")
	}
	if err := j.fits(seed); err != nil {
		return plan{}, err
	}
	switch j.Call {
	case callStart:
		start, err := j.start(j.Hash, seed.rules)
		return plan{job: j, statements: []api.Statement{start}}, err
	case callReveal:
		return planReveal(j, seed), nil
	case callRotate:
		return p.planRotation(j, seed)
	}
	return plan{job: j, statements: []api.Statement{api.Abandon(j.Hash, j.Reason)}}, nil
}

// ruleOutLiveSeed comes before the look-up of a hash that no seed of the caller's vouches for. It
// asks about the commitments that the hash would open, which gives nothing away.
func (p *planner) ruleOutLiveSeed(j *job) error {
	if !j.asked.opened {
		for _, opened := range openedBy(j.Hash) {
			j.asked.opened, p.questions.seeds[opened] = true, true
		}
		return errAsk
	}
	if p.isLiveSeed(j.Hash) {
		return ErrSwapped
	}
	return nil
}

func (p *planner) planCommit(j *job) (plan, error) {
	if j.outdated {
		j.outdated, p.questions.seeds[j.Hash], p.questions.tips[j.Channel] = false, true, true
		return plan{}, errAsk
	}
	last, _ := p.tips.get(j.Channel)
	commit, isNew := p.commit(j, place{j.Channel, last.next}, j.Rules)
	planned := plan{job: j, statements: []api.Statement{commit}, guessed: isNew && (!j.Seq.Given || j.RevealWithin != 0)}
	if !j.Starts {
		return planned, nil
	}
	start, err := j.start(j.Hash, j.rules)
	planned.statements = append(planned.statements, start)
	return planned, err
}

// commit fills in what the caller left open: as it was logged, if this is known to be a repeat.
func (p *planner) commit(j *job, at place, rules api.Hash) (commit api.Statement, isNew bool) {
	commit = api.Commit(j.Commits, at.channel, at.seq, rules, time.Time{})
	logged, found := p.seeds.get(j.Commits)
	if j.Seq.Given {
		commit.Seq = j.Seq.Value
	} else if found && j.Call == callCommit {
		commit.Seq = logged.seq
	}
	switch {
	case j.RevealWithin == 0:
		commit.RevealBy = j.RevealBy
	case found && logged.revealBy != 0:
		commit.RevealBy = logged.revealBy
	default:
		commit.RevealBy = p.now.Add(j.RevealWithin + time.Second - 1).Unix()
	}
	return commit, !found
}

func (j *job) start(hash api.Hash, rules *rulesFacts) (api.Statement, error) {
	start := api.Statement{Kind: api.KindStart, Hash: hash, Nonce: j.Nonce.Value, Client: j.Client, Salt: j.Salt}
	if j.Call == callRotate {
		start = api.Start(hash, 0, j.tag, j.clientSeed)
	}
	if !j.Nonce.Given {
		if rules.parsed == nil {
			return start, rules.unusable
		}
		start.Nonce = rules.parsed.FirstNonce()
	}
	return start, nil
}

func planReveal(j *job, seed seedFacts) plan {
	if seed.rules.envelope.Kind == derive.Chain && j.chain != nil {
		for i, step := range j.chain.Links {
			if step.Position-seed.link.Position <= ledger.MaxChainStep {
				reveal := api.Reveal(j.Hash, step.Hash.String(), step.Position)
				return plan{job: j, statements: []api.Statement{reveal}, guessed: i > 0, partial: i > 0}
			}
		}
	}
	return plan{job: j, statements: []api.Statement{api.Reveal(j.Hash, j.Seed, j.Bets)}}
}

func (p *planner) planRotation(j *job, old seedFacts) (plan, error) {
	active, hasActive := p.seeds.get(old.successor)
	needsActive := j.Starts || (j.rules == nil && j.Seq.Value > old.seq+1)
	if j.outdated || (needsActive && !hasActive && !j.asked.successor) {
		if j.RevealWithin != 0 { // the call may be a repeat, which keeps its first deadline
			p.questions.seeds[j.Commits] = true
		}
		j.asked.successor, j.outdated, p.questions.places[place{old.channel, old.seq}] = true, false, true
		return plan{}, errAsk
	}
	statements := append(make([]api.Statement, 0, 3), api.Reveal(j.Hash, j.Seed, j.Bets))
	previous := old
	if hasActive && old.successor != j.Commits {
		previous = active
	} else if j.Starts {
		return plan{}, trust.ErrNotLogged.Errorf("no seed is committed after this one, so none can start: commit the next seed ahead of the rotation")
	}
	if j.Starts {
		start, err := j.start(old.successor, active.rules)
		if err != nil {
			return plan{}, err
		}
		statements = append(statements, start)
	}
	rules := previous.rules.id
	if j.rules != nil {
		rules = j.Rules
	}
	commit, isNew := p.commit(j, place{old.channel, previous.seq + 1}, rules)
	guessed := (!hasActive && !j.Seq.Given) || (isNew && j.RevealWithin != 0)
	return plan{job: j, statements: append(statements, commit), guessed: guessed}, nil
}
