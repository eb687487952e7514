// Package signer loads an operator's key for package client. It is apart so that only its users
// link sigstore: any Ed25519 note.Signer serves as well.
package signer

import (
	"context"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/keys"
)

// Load returns the key at a reference, to sign as the named operator. The reference is what logcli
// takes: the path of a PEM file, hashivault://KEY, or NAME://KEY for the plugin sigstore-kms-NAME.
// An encrypted file's passphrase comes from $SEEDLOG_PASSPHRASE, or else from the terminal.
func Load(ctx context.Context, reference, operator string) (note.Signer, error) {
	if err := api.CheckName(operator); err != nil {
		return nil, err
	}
	key, err := keys.Load(ctx, reference, operator)
	if err != nil {
		return nil, err
	}
	return key, nil
}
