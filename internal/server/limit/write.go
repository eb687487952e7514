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
)

const (
	// slowLaneWidth is how many submissions of indebted addresses are under way at once. So few
	// cannot fill the share of the sequencer's queue that belongs to the operator they replay.
	slowLaneWidth = 16
	// refusalUnit is the size of note and receipts that counts as one more refusal.
	refusalUnit = 16 << 10
	// maxDelay is the longest that an answer is held back, and about the deepest debt.
	maxDelay = 2 * time.Second
	// linksPerStatement is how many links of a hash chain cost as much as one statement.
	linksPerStatement = 25
	// revokedKeyRate is the most statements a second of a revoked key: a million open seeds take 17 minutes.
	revokedKeyRate = 1000
)

// Submit runs a submission of that many bytes, and charges the address if it logs nothing.
//
// An honest operator may share its address with a flood, and only its signature tells them apart.
// So the submissions of an address in debt are still run, but few at a time. Those that again log
// nothing get their answers late, which holds the flood to the rate.
func (s *Sender) Submit(ctx context.Context, size int, submit func() (*api.Submitted, error)) (*api.Submitted, error) {
	answer, err := s.inLane(ctx, submit)
	if api.HasCode(err, api.CodeUnavailable) || (err == nil && answer.Logged > 0) {
		return answer, err
	}
	held := ReceiptsSize(answer)
	delay := s.refusals.debt()
	if delay < maxDelay {
		s.refusals.charge(1 + (size+held)/refusalUnit)
	}
	if delay == 0 {
		return answer, err
	}
	// While the answer is held back, it counts against the memory for answers.
	delayErr := s.guard.Send(Answer{Size: held, Send: func() error {
		select {
		case <-ctx.Done():
		case <-time.After(min(delay, maxDelay)):
		}
		return nil
	}})
	return answer, cmp.Or(err, delayErr)
}

// ReceiptsSize returns the bytes of the entries in the answer to a submission, which may be nil.
func ReceiptsSize(answer *api.Submitted) (size int) {
	if answer != nil {
		for _, receipt := range answer.Receipts {
			size += len(receipt.Entry)
		}
	}
	return size
}

func (s *Sender) inLane(ctx context.Context, submit func() (*api.Submitted, error)) (*api.Submitted, error) {
	if s.refusals.debt() > 0 {
		if !await(ctx, s.guard.slowLane, 1) {
			return nil, tooMany(time.Second, "too many submissions from your address log nothing: send this one again shortly")
		}
		defer s.guard.slowLane.Release(1)
	}
	return submit()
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
	if !await(ctx, o.walking, 1) {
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
	if !await(ctx, o.rules, 1) {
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
