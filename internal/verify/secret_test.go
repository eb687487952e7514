package verify_test

import (
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
)

func TestSecret(t *testing.T) {
	// The expected values were computed with Python's hmac from docs/protocol.md.
	const exported = "seedlog-secret-v1-000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f630dcd29"
	secret, err := verify.ParseSecret(" " + strings.ToUpper(exported) + "\r\n")
	logtest.Must(t, err)
	if got := secret.Tag("casino.example") + " " + secret.ClientSeed("casino.example", api.Hash{1}, api.Hash{2}); got != "bdc810f394608362e1364b99edf3d631 5775aa750a97b8172c6f6721c7d31f96" {
		t.Error(got)
	}
	for _, typo := range []string{exported[:len(exported)-1], strings.Replace(exported, "01", "10", 1), exported[1:]} {
		if _, err := verify.ParseSecret(typo); err == nil {
			t.Errorf("%s is accepted", typo)
		}
	}
}

func FuzzSecret(f *testing.F) {
	f.Add(verify.NewSecret().Export())
	f.Fuzz(func(t *testing.T, text string) {
		if secret, err := verify.ParseSecret(text); err == nil && !strings.EqualFold(secret.Export(), strings.TrimSpace(text)) {
			t.Fatalf("%q reads back as %q", text, secret.Export())
		}
	})
}
