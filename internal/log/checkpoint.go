package log

import (
	"encoding/base64"
	"fmt"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func sign(config Config, tree tiles.Tree) (trust.Checkpoint, error) {
	checkpoint := trust.Checkpoint{Origin: config.Key.Name, Size: tree.Size(), Root: tree.Root()}
	raw, err := note.Sign(&note.Note{Text: checkpoint.Text()}, config.Signer)
	if err != nil {
		return checkpoint, fmt.Errorf("signing the checkpoint: %w", err)
	}
	checkpoint.Raw = raw
	return checkpoint, nil
}

// Open returns the head's checkpoint, if the database is that of the key's log.
func (h Head) Open(key api.Key) (trust.Checkpoint, error) {
	checkpoint, err := OpenCheckpoint(key, h.Checkpoint)
	if h.Key == key.String() {
		return checkpoint, err
	}
	if other, parseErr := api.ParseKey(h.Key); parseErr == nil && err != nil {
		return checkpoint, fmt.Errorf("the database belongs to the log %s, and not to %s: "+
			"use the data folder and key that go with it", other, key)
	}
	return checkpoint, damaged("the log's key in it has been altered")
}

// OpenCheckpoint checks the log's own signature on a stored checkpoint.
func OpenCheckpoint(key api.Key, raw []byte) (trust.Checkpoint, error) {
	verifier, err := note.NewVerifier(key.String())
	if err != nil {
		return trust.Checkpoint{}, err
	}
	signed, err := note.Open(raw, note.VerifierList(verifier))
	if err != nil {
		return trust.Checkpoint{}, damaged("a stored checkpoint does not verify (%v)", err)
	}
	// Open overlooks a change in the spare bits at the end of the base64, and clients do not.
	if _, err := base64.StdEncoding.Strict().DecodeString(signed.Sigs[0].Base64); err != nil {
		return trust.Checkpoint{}, damaged("the signature of a stored checkpoint has been altered")
	}
	checkpoint, err := trust.ParseCheckpoint(raw)
	if err != nil || checkpoint.Origin != key.Name {
		return trust.Checkpoint{}, damaged("a stored checkpoint is not one of this log")
	}
	return checkpoint, nil
}
