package testenv

import (
	"crypto/rand"
	"errors"
	"testing"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
)

// Party is someone who signs: a log, a registrar or an operator.
type Party struct {
	note.Signer
	Key api.Key
}

// Signer returns a party with a new key in memory.
func Signer(t testing.TB, name string) Party {
	t.Helper()
	private, public, err := note.GenerateKey(rand.Reader, name)
	if err != nil {
		t.Fatal(err)
	}
	signer, signerErr := note.NewSigner(private)
	key, keyErr := api.ParseKey(public)
	if err := errors.Join(signerErr, keyErr); err != nil {
		t.Fatal(err)
	}
	return Party{signer, key}
}
