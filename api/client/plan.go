package client

import (
	"errors"
	"slices"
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
	partial bool // more is to follow: it is a step along a chain, or a rotation's reveal alone

	shift uint64 // how much lower the log numbers its commit: see past.go
}

// errAsk says that a job cannot be planned until the planner's questions are answered.
var errAsk = errors.New("the log has to be asked first")

// planner turns jobs into statements. It is the only place where they are made.
type planner struct {
	known // a draft
	scope
	questions questions // of the job in hand
	now       time.Time

	isLiveSeed func(api.Hash) bool

	// After a move:
	lacksPast bool // the caller's sequence numbers may be higher than the log's, by an unknown amount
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
	if (!found && !j.attempt.askedSeed) || (j.attempt.outdated && j.Call == callReveal) {
		j.attempt.askedSeed, j.attempt.outdated = true, false
		p.questions.seeds[j.Hash] = true
		return plan{}, errAsk
	}
	if !found {
		return plan{}, trust.ErrNotLogged.Errorf("the log shows no commitment to this hash under your name: commit it first")
	}
	if err := j.fits(seed); err != nil {
		return plan{}, err
	}
	if err := p.demandSalt(j, seed); err != nil {
		return plan{}, err
	}
	switch j.Call {
	case callRound:
		return p.planRound(j, seed)
	case callStart:
		return p.planStart(j, seed)
	case callReveal:
		return p.planReveal(j, seed)
	case callRotate:
		return p.planRotation(j, seed)
	}
	return plan{job: j, statements: []api.Statement{api.Abandon(j.Hash, j.Reason)}}, nil
}

// ruleOutLiveSeed comes before the look-up of a hash that no seed of the caller's vouches for. It
// asks about the commitments that the hash would open, which gives nothing away.
func (p *planner) ruleOutLiveSeed(j *job) error {
	if !j.attempt.askedOpened {
		j.attempt.askedOpened = true
		for _, opened := range openedBy(j.Hash) {
			p.questions.seeds[opened] = true
		}
		return errAsk
	}
	if p.isLiveSeed(j.Hash) {
		return ErrSwapped
	}
	return nil
}

func (p *planner) planCommit(j *job) (plan, error) {
	if j.attempt.outdated {
		j.attempt.outdated = false
		p.questions.seeds[j.Hash] = true
		p.questions.tips[j.Channel] = true
		return plan{}, errAsk
	}
	last, _ := p.tips.get(j.Channel)
	commit, isNew := p.commit(j, place{j.Channel, last.next}, j.Rules)
	if isNew {
		if err := p.checkKind(j, &commit); err != nil {
			return plan{}, err
		}
	}
	planned := plan{job: j, statements: []api.Statement{commit}, guessed: isNew && (!j.Seq.Given || j.keepsFirstFields())}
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
	commit.Ahead = j.Ahead
	logged, found := p.seeds.get(j.Commits)
	if j.Seq.Given {
		commit.Seq = j.Seq.Value
	} else if found && j.Call == callCommit {
		commit.Seq = logged.seq
	}
	if found && j.AnyVersion && logged.rules.parsed != nil && logged.rules.parsed.Name() == j.rules.parsed.Name() {
		commit.Rules = logged.rules.id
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

func (p *planner) planStart(j *job, seed seedFacts) (plan, error) {
	if err := p.demandRound(j, seed); err != nil {
		return plan{}, err
	}
	start, err := j.start(j.Hash, seed.rules)
	planned := plan{job: j, statements: []api.Statement{start}}
	if err == nil && j.repeat.answer != nil {
		p.questions.seeds[j.Hash] = true
		p.questions.repeats[j.Hash] = planned
		return plan{}, errAsk
	}
	if j.statesRound(seed) {
		planned.statements = slices.Insert(planned.statements, 0, seed.round.statement(j.Hash))
	}
	return planned, err
}

func (j *job) start(hash api.Hash, rules *rulesFacts) (api.Statement, error) {
	start := api.Statement{
		Kind: api.KindStart, Hash: hash, Nonce: j.Nonce.Value, Client: j.Client, Salt: j.Salt,
		Again: j.repeat.again, LoggedFrom: j.LoggedFrom, Imported: j.Imported,
	}
	if j.Call == callRotate {
		start = api.Start(hash, 0, j.tag, j.clientSeed)
	}
	if !j.Nonce.Given {
		if rules.parsed == nil {
			return start, rules.unusable
		}
		start.Nonce = rules.parsed.FirstNonce()
		if rules.envelope.Kind == derive.Chain && rules.parsed.NamesBeacon() {
			start.Nonce = 1 // any other number may have been picked once the games were known
		}
	}
	return start, nil
}

func (p *planner) planReveal(j *job, seed seedFacts) (plan, error) {
	if seed.rules.envelope.Kind == derive.Chain && j.chain != nil {
		for i, step := range j.chain.Links {
			if step.Position-seed.link.Position > ledger.MaxChainStep {
				continue
			}
			reveal := api.Reveal(j.Hash, step.Hash.String(), step.Position)
			planned := plan{job: j, statements: []api.Statement{reveal}, guessed: i > 0, partial: i > 0}
			if planned.partial && seed.link.Position == 0 && !p.revealsOnly {
				return p.dateImport(planned, seed)
			}
			return planned, nil
		}
	}
	return plan{job: j, statements: []api.Statement{api.Reveal(j.Hash, j.Seed, j.Bets)}}, nil
}

// dateImport is for a chain's first link, if that is only a step towards the caller's. An imported chain
// counts as logged from its first link on, so it must say that the caller's is meant.
func (p *planner) dateImport(planned plan, seed seedFacts) (plan, error) {
	j := planned.job
	if !j.attempt.askedSeed {
		j.attempt.askedSeed, p.questions.seeds[j.Hash] = true, true
		return plan{}, errAsk
	}
	if seed.undatedImport != nil {
		start := *seed.undatedImport
		start.LoggedFrom = min(start.Nonce+uint64(j.Bets), api.MaxNumber)
		planned.statements = slices.Insert(planned.statements, 0, start)
	}
	return planned, nil
}

func (p *planner) planRotation(j *job, old seedFacts) (plan, error) {
	if err := p.checkTurn(j, old); err != nil {
		return plan{}, err
	}
	statements := append(make([]api.Statement, 0, 3), api.Reveal(j.Hash, j.Seed, j.Bets))
	if p.revealsOnly {
		return plan{job: j, statements: statements, partial: true}, nil
	}
	active, hasActive := p.seeds.get(old.successor)
	needsActive := j.Starts || ((j.rules == nil || p.lacksPast) && j.Seq.Value > old.seq+1)
	if j.attempt.outdated || (needsActive && !hasActive && !j.attempt.askedSuccessor) {
		if j.keepsFirstFields() { // the call may be a repeat
			p.questions.seeds[j.Commits] = true
		}
		j.attempt.askedSuccessor, j.attempt.outdated = true, false
		p.questions.places[place{old.channel, old.seq}] = true
		return plan{}, errAsk
	}
	previous := old
	if hasActive && old.successor != j.Commits {
		previous = active
	} else if j.Starts {
		return plan{}, trust.ErrNotLogged.Errorf("no seed is committed after this one, so none can start: " +
			"commit the next seed ahead of the rotation")
	}
	isUnclaimed := previous.isUnclaimed(old)
	wouldAdopt := isUnclaimed && previous.past != nil // a start would carry it
	if j.Starts && !j.withoutStart && !wouldAdopt {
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
	if p.lacksPast && hasActive {
		commit.Seq = min(commit.Seq, previous.seq+1)
	}
	if isNew && isUnclaimed && j.rules == nil && rules != old.rules.id {
		return plan{}, refusalOf(api.CodeBadRules, "a key that may not be yours committed the next seed, under other rules: name the rules of the new seed")
	}
	if isNew {
		if err := p.checkKind(j, &commit); err != nil {
			return plan{}, err
		}
	}
	guessed := (!hasActive && !j.Seq.Given) || (isNew && j.keepsFirstFields())
	return plan{job: j, statements: append(statements, commit), guessed: guessed}, nil
}

// checkTurn keeps back a rotation that ends the next seed in place of the active one. That would publish a seed
// which the player has yet to play, and retire the active one unrevealed.
func (p *planner) checkTurn(j *job, ending seedFacts) error {
	before, found := p.seeds.get(ending.predecessor)
	switch {
	case ending.hadTurn, ending.seq == 0, ending.successor != api.Hash{}, before.isOver:
		return nil
	case !j.attempt.askedSuccessor: // another process may have moved the channel on
		j.attempt.askedSuccessor, p.questions.places[place{ending.channel, ending.seq}] = true, true
		return errAsk
	case !j.attempt.askedPredecessor:
		j.attempt.askedPredecessor, p.questions.places[place{ending.channel, ending.seq - 1}] = true, true
		return errAsk
	case !found: // it is in a log that does not answer
		return nil
	case j.Seq.Value > ending.seq+1: // the rotation before it may be in another outbox
		return trust.ErrNotLogged.Errorf("the log shows the seed before this one in play, so this one was not sent: " +
			"it waits for that seed's rotation, so drop it if it names the wrong seed")
	}
	return ErrOutOfTurn
}
