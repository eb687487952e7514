package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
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
		return nil, withCaution(err, cautionAfter(statements))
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

// demandOwnCommits refuses the commits that were answered with a stranger's receipt. The log's owner can see a note, admit a
// key under its name and log the same line first. That key could then sign a wrong reveal, and fail the operator.
func (o *Operator) demandOwnCommits(ctx context.Context, signed []byte, sent []api.Statement, answer *api.Submitted) error {
	ownNote := sync.OnceValues(func() (*api.Note, error) { return api.ParseNote(signed) })
	keys := sync.OnceValues(func() (ledger.Operator, error) { return o.client.log.Unwitnessed().Operator(ctx, o.Name()) })
	var refusal api.Refusal
	for line := range sent {
		receipt := answer.Receipts[answer.ReceiptOf[line]]
		if sent[line].Kind != api.KindCommit || bytes.HasSuffix(receipt.Entry, signed) {
			continue
		}
		own, err := ownNote()
		if err != nil {
			return err
		}
		first, err := api.ParseEntry(receipt.Entry)
		if err != nil {
			return err
		}
		if first.KeyID == own.KeyID {
			continue
		}
		operator, err := keys()
		if err != nil {
			return err
		}
		if !operator.Trusts(own.KeyID, first.KeyID) {
			refusal.Add(line, api.CodeHashTaken, fmt.Sprintf("the key %s+%08x, which yours has not vouched for, committed this hash in entry %d: "+
				"vouch for that key if it is yours; if not, disown it, and never show this hash", o.Name(), first.KeyID, receipt.Index))
		}
	}
	return refusal.Err()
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
