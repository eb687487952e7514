package testenv

import (
	"crypto/rand"
	"testing"

	"golang.org/x/mod/sumdb/note"
)

// Signer returns a new key in memory, and its verifier key.
func Signer(t testing.TB, name string) (signer note.Signer, vkey string) {
	t.Helper()
	private, vkey, err := note.GenerateKey(rand.Reader, name)
	if err == nil {
		signer, err = note.NewSigner(private)
	}
	if err != nil {
		t.Fatal(err)
	}
	return signer, vkey
}
