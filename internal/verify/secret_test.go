package verify_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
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
	if got := fmt.Sprint(secret.OfflineClientSeeds(api.Hash{1})); got != "{erejvizsimardn3q 843618948283008}" {
		t.Error(got)
	}
	for _, typo := range []string{exported[:len(exported)-1], strings.Replace(exported, "01", "10", 1), exported[1:]} {
		if _, err := verify.ParseSecret(typo); err == nil {
			t.Errorf("%s is accepted", typo)
		}
	}
}

// FuzzSecret holds the parser to the format as it is written down. The fuzzer would never find a
// checksum, so it gives a key, and a slip to make in that key's text.
func FuzzSecret(f *testing.F) {
	f.Add([]byte("a key"), uint8(0), uint8(0), " \t")
	f.Add([]byte("a key"), uint8(0), uint8(7), "SEEDLOG")
	f.Add([]byte("a key"), uint8(20), uint8(1), "f")
	f.Add([]byte("a key"), uint8(88), uint8(2), "")
	f.Add([]byte("a key"), uint8(90), uint8(0), "00")
	format := regexp.MustCompile(`^seedlog-secret-v1-([0-9a-f]{64})([0-9a-f]{8})$`)
	checksum := func(key []byte) string { return fmt.Sprintf("%x", sha256.Sum256(key))[:8] }
	f.Fuzz(func(t *testing.T, key []byte, at, dropped uint8, typed string) {
		key = append(slices.Clone(key), make([]byte, 32)...)[:32]
		text := fmt.Sprintf("seedlog-secret-v1-%x%s", key, checksum(key))
		text = text[:min(int(at), len(text))] + typed + text[min(int(at)+int(dropped), len(text)):]

		parts := format.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
		if parts != nil {
			key, _ = hex.DecodeString(parts[1])
		}
		secret, err := verify.ParseSecret(text)
		if valid := parts != nil && parts[2] == checksum(key); valid != (err == nil) {
			t.Fatalf("%q gives %v", text, err)
		}
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte("seedlog/v1 tag\ncasino"))
		if want := hex.EncodeToString(mac.Sum(nil)[:16]); err == nil && secret.Tag("casino") != want {
			t.Fatalf("%q gives the tag %s, want %s", text, secret.Tag("casino"), want)
		}
	})
}
