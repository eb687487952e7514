package client

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// sendNow logs statements past any outbox.
func (o *Operator) sendNow(ctx context.Context, statements ...api.Statement) (*api.Receipt, error) {
	if fork := o.halted(); fork != nil {
		return nil, fork
	}
	answer, err := o.submit(ctx, statements...)
	if err != nil {
		return nil, err
	}
	return answer.Receipts[answer.ReceiptOf[len(statements)-1]], nil
}

// Vouch logs that a later key of the operator's name is its own. Do so before the registrar admits it:
// while an earlier key is live and has not vouched for it, the new key's seeds are unproven.
func (o *Operator) Vouch(ctx context.Context, key api.Key) (*api.Receipt, error) {
	return o.sendNow(ctx, api.Vouch(key))
}

// Disown logs that a key under the operator's name, which it has not vouched for, is someone else's.
// That revokes the key for good, and disputes all that it has signed.
func (o *Operator) Disown(ctx context.Context, key api.Key) (*api.Receipt, error) {
	return o.sendNow(ctx, api.Disown(key))
}

// DisputedSeeds lists an operator's seeds that have disputed statements. Those that are open are due.
// It does not wait for witnesses. An error ends the list.
func (c *Client) DisputedSeeds(ctx context.Context, operator string) iter.Seq2[*Seed, error] {
	return func(yield func(*Seed, error) bool) {
		for seed, err := range c.log.Unwitnessed().DisputedSeeds(ctx, operator) {
			if !yield(seedOf(seed), err) {
				return
			}
		}
	}
}

// Disputed returns the seed's statements that Affirm can stand behind.
func (s *Seed) Disputed() []Logged {
	if !s.isUsable() {
		return nil
	}
	return allLogged(s.seed, remote.Affirmable(s.seed.History))
}

// Affirm stands behind disputed statements, which then count as this key's. Affirm only those that
// you know to be your own. Repeating a call does so by itself.
func (o *Operator) Affirm(ctx context.Context, disputed ...Logged) error {
	for part := range slices.Chunk(disputed, api.MaxStatements) {
		affirms := make([]api.Statement, len(part))
		for i, s := range part {
			if s.Log != o.client.Origin() {
				return badRequest("a statement can be affirmed only in the log that took it")
			}
			affirms[i] = api.Affirm(s.Hash, s.Entry, s.Line)
		}
		if _, err := o.sendNow(ctx, affirms...); err != nil {
			return err
		}
	}
	return nil
}

// affirmRepeats stands behind the statements that were answered with disputed receipts: by sending
// them, the operator has just said them again. A refusal names the lines of those statements.
func (o *Operator) affirmRepeats(ctx context.Context, sent []api.Statement, answer *api.Submitted) error {
	var affirms []api.Statement
	for _, number := range answer.Disputed {
		if number < 1 || number > len(sent) || len(affirms) == len(sent) || sent[number-1].Kind == api.KindAffirm {
			return trust.ErrBadAnswer.Errorf("the log calls statement %d disputed, which cannot be", number)
		}
		statement, receipt := sent[number-1], answer.Receipts[answer.ReceiptOf[number-1]]
		entry, err := api.ParseEntry(receipt.Entry)
		if err != nil {
			return err
		}
		affirms = append(affirms, api.Affirm(statement.Hash, receipt.Index, slices.Index(entry.Lines, statement.String())))
	}
	if len(affirms) == 0 {
		return nil
	}
	_, err := o.submit(ctx, affirms...)
	if refusal, refused := errors.AsType[*api.Error](err); refused {
		for i := range refusal.Lines {
			line := &refusal.Lines[i]
			if line.Line >= 1 && line.Line <= len(affirms) {
				line.Line, line.Cause = answer.Disputed[line.Line-1], "a disputed key logged this, and it cannot be affirmed: "+line.Cause
			}
		}
	}
	return err
}
