package log

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
)

// Authenticate parses a note and checks that an admitted key signed it. The error is an *api.Error,
// unless the context has ended.
func (l *Log) Authenticate(ctx context.Context, signedNote []byte) (*ledger.Batch, error) {
	note, err := api.ParseNote(signedNote)
	if err != nil {
		return nil, err
	}
	key, err := l.signingKey(note)
	if l.config.Poll > 0 && api.HasCode(err, api.CodeUnknownKey) { // another process may just have admitted it
		err = l.Refresh(ctx)
		if err == nil {
			key, err = l.signingKey(note)
		}
	}
	if err != nil {
		return nil, err
	}
	batch, err := l.state.PrepareSigned(note, key)
	if err != nil {
		return nil, err
	}
	return batch, cmp.Or(api.CheckAdmissions(note.Statements), l.checkNewNames(note), checkUnsalted(note))
}

// checkUnsalted refuses rules whose reveals the ledger cannot check. Unpublished, they take no commit.
func checkUnsalted(note *api.Note) error {
	var refused api.Refusal
	for i := range note.Statements {
		if statement := &note.Statements[i]; statement.Kind == api.KindRules && derive.SaysSalted([]byte(statement.Document)) {
			refused.Add(i, api.CodeBadRules, derive.ErrSalted.Error())
		}
	}
	return refused.Err()
}

func (l *Log) signingKey(note *api.Note) (key api.Key, err error) {
	view := l.Ledger()
	key = l.config.Key // the ledger takes the log's own notes on trust, so this is their only check
	if note.Signer != api.TheLog {
		key, err = view.SigningKey(note, view.Size())
	}
	if err == nil && view.Size() == 0 && key != l.config.Registrar {
		err = api.Errorf(api.CodeUnknownKey, "only the log's own registrar key can sign its first entry")
	}
	return key, err
}

// Submit logs an authenticated batch, and returns its receipts once they are durable. With a since
// above 0 it adds the proof that their tree extends the tree of that size, or refuses if the log is smaller.
//
// A reveal may need a long walk along a hash chain, which the caller rations: pace either refuses,
// or runs walk and learns from it how many links that may have taken.
func (l *Log) Submit(ctx context.Context, batch *ledger.Batch, since uint64, pace func(walk func() uint64) error) (*api.Submitted, error) {
	r := &request{batch: batch, since: since}
	err := l.await(ctx, r)
	for errors.Is(err, ledger.ErrWalk) {
		if err := pace(func() uint64 { return batch.Walk(derive.Encoding.Distance) }); err != nil {
			return nil, err
		}
		r = &request{batch: batch, since: since}
		err = l.await(ctx, r)
	}
	if err != nil {
		return nil, err
	}

	var indexes []uint64
	for _, line := range r.result.Lines {
		indexes = append(indexes, line.First.Entry)
	}
	indexes = sortedSet(indexes)
	now := l.published.Load()
	entries := [][]byte{r.entry}
	if r.entry == nil || len(indexes) > 1 {
		entries, err = l.readEntries(ctx, now, indexes)
		if err != nil {
			return nil, err
		}
	}
	bundle, err := l.prove(ctx, now, now.checkpoint, indexes, entries, since)
	if err != nil {
		return nil, err
	}
	answer := &api.Submitted{ReceiptOf: make([]int, len(r.result.Lines)), Logged: r.result.Logged, Consistency: bundle.Consistency}
	for _, included := range bundle.Entries {
		answer.Receipts = append(answer.Receipts, &api.Receipt{Inclusion: included, Checkpoint: bundle.Checkpoint})
	}
	for i, line := range r.result.Lines {
		answer.ReceiptOf[i], _ = slices.BinarySearch(indexes, line.First.Entry)
	}
	answer.Disputed, err = l.disputedRepeats(ctx, batch.Note, r.result.Lines)
	return answer, err
}

func (l *Log) await(ctx context.Context, r *request) error {
	done, err := l.queue.join(r)
	if err != nil {
		return err
	}
	select {
	case <-done:
		return r.err
	case <-ctx.Done():
		return ctx.Err()
	case <-l.stopped:
		return unavailable("the log has stopped: send this again later")
	}
}
