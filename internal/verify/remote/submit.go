package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// versioned is a signer whose key service may have rotated the key since it was admitted.
type versioned interface {
	Admitted(liveKeys func() ([]api.Key, error)) (note.Signer, error)
}

// Sign makes a note for the log. Of a key with several versions, it uses the newest that the log takes.
func (l *Log) Sign(ctx context.Context, signer note.Signer, statements ...api.Statement) ([]byte, error) {
	if versions, ok := signer.(versioned); ok {
		admitted, err := versions.Admitted(func() ([]api.Key, error) { return l.liveKeys(ctx, signer.Name()) })
		if err != nil {
			return nil, err
		}
		signer = admitted
	}
	return api.Sign(signer, l.Origin(), statements...)
}

func (l *Log) liveKeys(ctx context.Context, name string) (live []api.Key, err error) {
	operator, err := l.Operator(ctx, name)
	if errors.Is(err, trust.ErrNotLogged) {
		return nil, nil
	}
	for _, key := range operator.Keys {
		if key.Revoked == nil {
			live = append(live, key.Key)
		}
	}
	return live, err
}

// Send signs statements as one note and submits it. It returns the last statement's receipt.
func (l *Log) Send(ctx context.Context, signer note.Signer, statements ...api.Statement) (*api.Receipt, error) {
	signed, err := l.Sign(ctx, signer, statements...)
	if err != nil {
		return nil, err
	}
	answer, err := l.Submit(ctx, signed)
	if err != nil {
		return nil, err
	}
	return answer.Receipts[answer.ReceiptOf[len(statements)-1]], nil
}

// Submit sends a signed note, and checks that the answer proves every statement to be logged under
// the signer's name. The receipts carry the log's signature only: witnesses come later.
//
// A refusal is an *api.Error. After any other error the note may or may not be logged, and
// sending it again is safe.
func (l *Log) Submit(ctx context.Context, signedNote []byte) (*api.Submitted, error) {
	body, err := l.Fetch(ctx, fmt.Sprintf("v1/entries?since=%d", l.Latest().Size), signedNote)
	if api.HasCode(err, api.CodeBehind) { // its checkpoint says so with a signature, which is kept as evidence
		_, shown := l.Unwitnessed().Checkpoint(ctx)
		return nil, cmp.Or(shown, err)
	}
	if err != nil {
		return nil, err
	}
	answer := new(api.Submitted)
	if err := json.Unmarshal(body, answer); err != nil {
		return nil, badAnswer(err)
	}
	if len(answer.Receipts) == 0 || slices.Contains(answer.Receipts, nil) {
		return nil, badAnswer(errors.New("it holds no receipt"))
	}
	checkpoint, err := l.Policy().WithoutQuorum().OpenCheckpoint(answer.Receipts[0].Checkpoint)
	for _, receipt := range answer.Receipts {
		if err == nil {
			receipt.Checkpoint, err = checkpoint.Raw, checkpoint.Includes(receipt.Inclusion)
		}
	}
	if err == nil {
		err = covers(answer, signedNote)
	}
	if err != nil {
		return nil, badAnswer(err)
	}
	if err := l.accept(ctx, checkpoint, answer.Consistency); err != nil {
		return nil, err
	}
	return answer, nil
}

// covers checks that each statement of the note is in the entry that the answer names for it.
func covers(answer *api.Submitted, signedNote []byte) error {
	text, _, _ := bytes.Cut(signedNote, []byte("\n\n"))
	if len(answer.ReceiptOf) != bytes.Count(text, []byte("\n")) {
		return errors.New("it has not one receipt for each statement")
	}
	logged := make([]*api.Note, len(answer.Receipts)) // nil where the entry is the very note that was sent
	for i, receipt := range answer.Receipts {
		_, raw, err := api.SplitEntry(receipt.Entry)
		if err == nil && !bytes.Equal(raw, signedNote) {
			logged[i], err = api.ParseNote(raw)
		}
		if err != nil {
			return err
		}
	}
	var sent *api.Note
	for line, at := range answer.ReceiptOf {
		if at < 0 || at >= len(logged) {
			return errors.New("it names a receipt that it does not hold")
		}
		if logged[at] == nil {
			continue
		}
		if sent == nil {
			var err error
			sent, err = api.ParseNote(signedNote)
			if err != nil {
				return err
			}
		}
		other := logged[at]
		if other.Origin != sent.Origin || other.Signer != sent.Signer || !slices.Contains(other.Lines, sent.Lines[line]) {
			return fmt.Errorf("the receipt for statement %d is for something else", line+1)
		}
	}
	return nil
}
