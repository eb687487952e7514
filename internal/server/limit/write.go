package limit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/pause"
)

const (
	// writeLaneBytes is the notes that are between their signature's check and their receipt. That is
	// enough for full rounds, and about a tenth of a second's work for one core.
	writeLaneBytes = 3 << 20
	writeOverhead  = 1 << 10 // what a submission weighs beyond its note
	// parsedNoteFactor is the memory of a parsed note, to its text.
	parsedNoteFactor = 4
	// indebtedTurns is how many submissions of indebted addresses are under way at once.
	indebtedTurns = 16
	// submitTimeout is how long a submission that has its turn waits for its receipt.
	submitTimeout = 30 * time.Second
	// operatorPatience is the longest that a walk, or new rules, wait for others of their operator.
	operatorPatience = 10 * time.Second
	// refusalUnit is the size of note and receipts that counts as one more refusal.
	refusalUnit = 16 << 10
	// maxDelay is the longest that an answer is held back, and about the deepest debt.
	maxDelay = 2 * time.Second
	// linksPerStatement is how many links of a hash chain cost as much as one statement.
	linksPerStatement = 25
	// revokedKeyRate is the most statements a second of a revoked key: a million open seeds take 17 minutes.
	revokedKeyRate = 1000
)

// Submit gives a submission its turn, and charges the address if it logs nothing. The note is not
// read if too many wait already, and not logged if its client goes while it waits.
//
// An honest operator may share its address with a flood, and only its signature tells them apart.
// So the submissions of an address in debt are still run, but few at a time. Those that again log
// nothing get their answers late, which holds the flood to the rate.
func (s *Sender) Submit(ctx context.Context, work Submission) error {
	t := &turn{sender: s, lane: s.guard.writes, isWrite: true}
	defer t.end()
	if s.refusals.debt() > 0 {
		t.lane = s.guard.indebted
	}
	if t.lane.isFullFor(s) {
		return refuseSlowly(ctx, busy())
	}
	note, err := work.Read()
	if err != nil {
		return err
	}
	t.requestSize = len(note)
	weight := 1
	if t.lane == s.guard.writes {
		weight = len(note) + writeOverhead
	}
	if err := t.take(ctx, t.lane, weight); err != nil {
		return err
	}

	// From here on, a client that hangs up must not escape its charge, nor free its connection for more work.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), submitTimeout)
	defer cancel()
	answer, logged, err := work.Log(withTurn(ctx, t), note)
	t.giveBack()
	if err == nil && t.lane == s.guard.repeats { // slow readers must not keep an operator from a single receipt
		err = t.holdIfRoom(len(answer))
	}
	if logged == 0 && !api.HasCode(err, api.CodeUnavailable) {
		err = cmp.Or(err, t.chargeRefusal(ctx, len(note)+len(answer)))
	}
	if err != nil {
		return err
	}
	return work.Send(answer)
}

// Submission is the steps of one, for Submit to call.
type Submission struct {
	Read func() (note []byte, err error)
	Log  func(ctx context.Context, note []byte) (answer []byte, logged int, err error)
	Send func(answer []byte) error
}

// chargeRefusal holds the answer of an address in debt back, within the memory for answers.
func (t *turn) chargeRefusal(ctx context.Context, size int) error {
	delay := t.sender.refusals.debt()
	if delay < maxDelay {
		t.sender.refusals.charge(1 + size/refusalUnit)
	}
	if delay == 0 {
		return nil
	}
	if err := t.holdIfRoom(size); err != nil {
		return err
	}
	pause.For(ctx, min(delay, maxDelay))
	return nil
}

// Operator holds the account of one operator.
type Operator struct {
	config         *Config
	name           string
	rate           uint
	statements     account
	walking, rules *semaphore.Weighted
}

// Operator returns the account of a name whose signature has been checked.
func (g *Guard) Operator(name string) *Operator { return g.account(name, g.config.OperatorRate) }

// RevokedKey returns the account of a revoked key, which can still reveal seeds.
func (g *Guard) RevokedKey(name string, id uint32) *Operator {
	rate := min(cmp.Or(g.config.OperatorRate, revokedKeyRate), revokedKeyRate)
	return g.account(fmt.Sprintf("the revoked key %s+%08x", name, id), rate)
}

func (g *Guard) account(name string, rate uint) *Operator {
	known, found := g.operators.Load(name)
	if !found {
		name = strings.Clone(name) // a substring would keep the whole note in memory
		known, _ = g.operators.LoadOrStore(name, &Operator{
			config: &g.config, name: name, rate: rate, statements: newAccount(rate),
			walking: semaphore.NewWeighted(1), rules: semaphore.NewWeighted(1),
		})
	}
	return known.(*Operator)
}

// Admit refuses an operator that is in debt.
func (o *Operator) Admit() error {
	if debt := o.statements.debt(); debt > 0 {
		return tooMany(debt, "%s logs more than %d statements a second: send this again shortly", o.name, o.rate)
	}
	return nil
}

// Charge charges for statements that were new.
func (o *Operator) Charge(logged int) { o.statements.charge(logged) }

// Walk runs the operator's walks along hash chains one at a time, and charges for their links.
func (o *Operator) Walk(ctx context.Context, walk func() (links uint64)) error {
	if t := turnOf(ctx); t != nil { // one operator's walks must not fill the lane of all
		t.giveBack()
		if err := t.holdIfRoom(parsedNoteFactor * t.requestSize); err != nil {
			return err
		}
	}
	if !await(ctx, o.walking) {
		return tooMany(time.Second, "the log is still hashing other chains of %s: send this again shortly", o.name)
	}
	defer o.walking.Release(1)
	if err := o.Admit(); err != nil {
		return err
	}
	o.Charge(int(walk() / linksPerStatement))
	return nil
}

// WithinQuota runs the submission of a note, unless its rules would take the operator past the
// quota. Published returns the ids of those that the operator has. Notes with new rules go one at
// a time, so that two cannot both take the last place.
func (o *Operator) WithinQuota(ctx context.Context, note *api.Note, published func() map[api.Hash]bool, submit func() error) error {
	isRules := func(statement api.Statement) bool { return statement.Kind == api.KindRules }
	if o.config.RulesQuota == 0 || !slices.ContainsFunc(note.Statements, isRules) {
		return submit()
	}
	ids := published()
	if !slices.ContainsFunc(note.Statements, func(s api.Statement) bool { return isRules(s) && !ids[s.Rules] }) {
		return submit()
	}
	if !await(ctx, o.rules) {
		return tooMany(time.Second, "other rules of %s are still being logged: send this again shortly", o.name)
	}
	defer o.rules.Release(1)
	ids = published()
	var refusal api.Refusal
	for i, statement := range note.Statements {
		if isRules(statement) && !ids[statement.Rules] {
			ids[statement.Rules] = true
			if quota := o.config.RulesQuota; uint(len(ids)) > quota {
				refusal.Add(i, api.CodeLimit, fmt.Sprintf("this log takes %d rules documents from one operator: ask its keeper for more", quota))
			}
		}
	}
	if err := refusal.Err(); err != nil {
		return err
	}
	return submit()
}

// await takes a semaphore, first come first served, and reports whether that came in time.
func await(ctx context.Context, one *semaphore.Weighted) bool {
	ctx, cancel := context.WithTimeout(ctx, operatorPatience)
	defer cancel()
	return one.Acquire(ctx, 1) == nil
}
