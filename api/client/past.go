package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// An operator has moved if the log below its own in the policy is frozen. Its callers notice nothing: they
// go on numbering each channel as if there were one log. So do its plans, until they are put in a parcel.
// This file fits plans to what the frozen logs hold, and carry.go brings seeds over from them.
//
// Nothing of a move is stored. It all follows from the logs, so it survives a kill, and several processes agree on it.

// recheckInterval is how often an operator whose calls are stuck asks whether the log before its own has frozen.
const recheckInterval = 2 * time.Second

// past is the logs that an operator has left. Only the sender's goroutine changes it, once that runs.
type past struct {
	logs      []*remote.Log // the frozen ones that know the operator, the oldest first
	checkedAt time.Time
	checkTook time.Duration
	inherited string // the log for which stored calls were made, if that is another
	isStuck   bool   // a call lacks a commit, which may be in a log that has frozen since
	isInDoubt bool   // some log has not answered, which may be one of these
	silence   error  // why the operator is cut off from them: see cutoff.go
}

func (p *past) isCheckDue() bool {
	switch age := time.Since(p.checkedAt); {
	case p.checkedAt.IsZero():
		return true
	case p.isCutOff():
		return age > max(recheckInterval, 10*min(p.checkTook, silentLogTimeout))
	case p.logs == nil:
		return p.isStuck && age > recheckInterval
	}
	return p.isInDoubt
}

// recallPast finds out whether the operator has moved. With one log it makes no request.
func (o *Operator) recallPast() error {
	p := &o.past
	o.mu.Lock()
	isDue := p.isCheckDue()
	o.mu.Unlock()
	if !isDue {
		return nil
	}
	began := time.Now()
	ctx := o.ctx
	if p.isCutOff() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, silentLogTimeout)
		defer cancel()
	}
	logs, err := o.frozenLogs(ctx, p.inherited)
	defer locked(&o.mu)()
	isNeeded := p.checkedAt.IsZero() || p.logs != nil
	switch {
	case err == nil && p.logs == nil:
		o.adoptPast(logs, nil)
	case isNeeded && o.mayGoOnWithout(err):
		o.logger.Warn("an earlier log does not answer, so calls that need it are being stored", "error", err)
		o.adoptPast(nil, err)
	case p.checkedAt.IsZero():
		return err
	}
	p.checkedAt, p.checkTook = time.Now(), time.Since(began)
	p.isStuck, p.isInDoubt = false, false
	return nil
}

func (o *Operator) adoptPast(logs []*remote.Log, silence error) {
	p := &o.past
	if logs == nil && silence == nil && !p.isCutOff() {
		return
	}
	o.callOffCarries()
	o.mu.Unlock()
	_ = o.inquiries.Wait() // they read by the old logs, and never fail
	o.mu.Lock()
	o.lanes.stirAll()
	p.logs, p.silence = logs, silence
	o.lastKin.Store(nil)
	o.known.forgetSeeds() // their numbers rested on other logs
	if logs != nil {
		p.inherited = "" // it is frozen, so it has taken all that it will
		o.logger.Info("carrying on from a frozen log", "from", logs[len(logs)-1].Origin(), "to", o.client.Origin())
	}
}

// lacksPast reports whether channels may have begun in a log that cannot be asked.
func (o *Operator) lacksPast() bool {
	return o.past.isCutOff() || slices.ContainsFunc(o.client.log.Policy().Logs, func(l trust.Log) bool { return l.URL == "" })
}

// frozenLogs fails while the log that is inherited, if any, is not frozen.
func (o *Operator) frozenLogs(ctx context.Context, inherited string) (frozen []*remote.Log, _ error) {
	all := o.client.log.Unwitnessed().All().Each()
	own := slices.IndexFunc(all, func(l *remote.Log) bool { return l.Origin() == o.client.Origin() })
	for _, log := range slices.Backward(all[:own]) {
		freezes, err := log.Freezes(ctx)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%w\nyour seeds may be in that log: if it is gone for good, remove its URL from your policy", err)
		case !freezes.IsFrozen() && log.Origin() == inherited:
			return nil, api.Errorf(api.CodeUnavailable,
				"the outbox holds calls for the log %s, which has logged no freeze: wait until it has, "+
					"or if it never can, remove its URL from your policy and import your live seeds", log.Origin())
		case !freezes.IsFrozen():
			return frozen, nil
		}
		if _, err := log.Operator(remote.ProvenBy(ctx, log), o.Name()); err == nil {
			frozen = slices.Insert(frozen, 0, log)
		} else if !errors.Is(err, trust.ErrNotLogged) {
			return nil, err
		}
	}
	return frozen, nil
}

// numbering is how a channel runs on in the operator's own log.
type numbering struct {
	first uint64 // the number of its first seed that is not from a frozen log
	shift uint64 // how much lower the own log's numbers are
}

// pastSeed is what the frozen logs hold on a seed. It never changes.
type pastSeed struct {
	lines   map[string]pastEntry
	reveal  *pastReveal // a pair's that stands, or a chain's last
	isEnded bool        // it cannot be abandoned any more
}

type pastReveal struct {
	seed string
	bets int64
	pastEntry
}

type pastEntry struct {
	origin string
	index  uint64
}

// pastOf takes the placed seed of the frozen logs.
func pastOf(seed *trust.Seed, keys kin) *pastSeed {
	past := &pastSeed{lines: map[string]pastEntry{}, isEnded: seed.Abandon != nil || (seed.Reveal != nil && !isChain(seed))}
	for _, l := range keys.ownDraw(seed).Statements() { // another's round or start is not carried, so it may be said again
		part, index := seed.Locate(&l)
		at := pastEntry{part.Checkpoint.Origin, index}
		switch {
		case l.Kind == api.KindCommit && keys[signerOf(seed, &seed.Commit)] == stranger:
			continue // see demandOwnCommits
		case l.Kind == api.KindCommit:
			l.Seq = seed.Seq
		case !l.IsOperatorsWord() && !isChain(seed):
			continue // it may be said again
		}
		past.lines[l.String()] = at
		if l.Kind == api.KindReveal && !seed.IsMismatch(l) {
			past.reveal = &pastReveal{strings.Clone(l.Seed), l.Bets, at}
		}
	}
	return past
}

// answer does for a statement what the frozen log would have done. It returns the entry that has it
// already, or a refusal, or neither if the statement is new.
func (past *pastSeed) answer(j *job, s *api.Statement, seed seedFacts) (*pastEntry, error) {
	// A client seed may be one that the player has changed back to, so it is said again wherever that takes no commit.
	if at, found := past.lines[s.String()]; found && (seed.isBehind || !j.startsClientSeed()) {
		return &at, nil
	}
	isChain := seed.rules.envelope.Kind == derive.Chain
	switch isRevealed := s.Kind == api.KindReveal && past.reveal != nil; {
	case s.Kind == api.KindCommit:
		return nil, refusalOf(api.CodeHashTaken, "this hash is committed in an earlier log, with other fields or by a stranger's key: a seed is used once")
	case isRevealed && isChain && j.chain != nil && s.Bets <= past.reveal.bets:
		return &past.reveal.pastEntry, nil // it follows from that link
	case isRevealed && !isChain && s.Seed == past.reveal.seed:
		return nil, refusalOf(api.CodeClosed, "the seed was revealed in an earlier log, with another count of bets")
	case s.Kind == api.KindAbandon && past.isEnded:
		return nil, refusalOf(api.CodeClosed, "the seed was revealed or abandoned in an earlier log")
	}
	return nil, nil
}

func refusalOf(code api.Code, cause string) error {
	var refusal api.Refusal
	refusal.Add(0, code, cause)
	return refusal.Err()
}

// planMoved is plan for an operator that has moved.
func (p *planner) planMoved(j *job) (plan, error) {
	if err := p.demandCarried(j); err != nil {
		return plan{}, err
	}
	planned, err := p.plan(j)
	if err != nil {
		return plan{}, err
	}
	fitted, err := p.fit(planned)
	if api.HasCode(err, api.CodeRefused) && planned.guessed && j.commits() && j.attempt.guesses == 0 {
		j.attempt.guesses++
		j.attempt.outdated = true
		return p.planMoved(j)
	}
	return fitted, err
}

// demandCarried has a job's channel carried before anything is planned on it, if it is known to have begun in a frozen log.
func (p *planner) demandCarried(j *job) error {
	_, isNumbered := p.numberings.get(j.lane)
	if from, isLeft := p.leftAt.get(j.lane); isLeft && !isNumbered {
		p.questions.channels[j.lane] = from
		if j.Call == callCommit {
			p.questions.tips[j.lane] = true
		}
		if j.commits() && !j.attempt.askedPast { // shiftOf would ask next
			j.attempt.askedPast, p.questions.seeds[j.Commits] = true, true
		}
		return errAsk
	}
	// Another process may have carried the seed since it was looked up, and logged another client seed: see answer.
	if seed, _ := p.seeds.get(j.Hash); seed.isBehind && j.startsClientSeed() && !j.attempt.askedPast {
		j.attempt.askedPast, p.questions.seeds[j.Hash] = true, true
		return errAsk
	}
	return nil
}

// fit leaves out what the frozen logs have taken, and asks for what the rest needs in the operator's own.
func (p *planner) fit(planned plan) (plan, error) {
	j, statements := planned.job, planned.statements
	planned.statements = nil
	var repeated *pastEntry
	var toCarry []api.Hash
	for _, s := range statements {
		var at *pastEntry
		var err error
		seed, found := p.seeds.get(s.Hash)
		if seed.past != nil {
			at, err = seed.past.answer(j, &s, seed)
		} else if s.Kind == api.KindCommit {
			planned.shift, err = p.shiftOf(j, &s, found)
		}
		switch {
		case err != nil:
			return plan{}, err
		case at != nil:
			repeated = at
			continue
		case seed.isBehind && seed.awaitsSalt && s.Kind != api.KindReveal: // it needs no link
		case seed.isBehind && seed.awaitsSalt && j.attempt.askedSalt:
			return plan{}, trust.ErrNotLogged.Errorf("the frozen log has no start of this chain that is surely yours: start it again, with its salt and first game")
		case seed.isBehind:
			j.attempt.askedSalt = seed.awaitsSalt // another process may have started it
			toCarry = append(toCarry, s.Hash)
		}
		planned.statements = append(planned.statements, s)
	}
	for _, hash := range toCarry {
		p.questions.seeds[hash], p.questions.carries[hash] = true, true
	}
	switch {
	case toCarry != nil:
	case planned.statements != nil:
		return planned, nil
	case planned.partial:
		j.revealed = true
	default:
		p.questions.receipts[j] = *repeated
	}
	return plan{}, errAsk
}

// shiftOf returns how much lower the own log numbers a commit, once it is sure that the frozen logs leave room for it.
func (p *planner) shiftOf(j *job, commit *api.Statement, isKnown bool) (uint64, error) {
	numbers, isNumbered := p.numberings.get(commit.Channel)
	if !isNumbered {
		p.questions.tips[commit.Channel] = true
	}
	isUnchecked := !isKnown && !j.attempt.askedPast
	if isUnchecked {
		j.attempt.askedPast, p.questions.seeds[commit.Hash] = true, true
	}
	switch {
	case !isNumbered, isUnchecked:
		return 0, errAsk
	case commit.Seq < numbers.first:
		return 0, refusalOf(api.CodeSequenceTaken, fmt.Sprintf("sequence number %d of this channel is taken in an earlier log", commit.Seq))
	}
	return numbers.shift, nil
}
