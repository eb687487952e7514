package beacon_test

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/seedlog/seedlog/internal/beacon"
)

func TestSchedule(t *testing.T) {
	quicknet := beacon.Quicknet()
	if due := quicknet.Due(123).Unix(); due != 1692803733 {
		t.Errorf("round 123 is due at %d", due)
	}
	if quicknet.Has(0) || !quicknet.Has(1) || quicknet.Has(math.MaxUint64) || quicknet.Due(math.MaxUint64).Year() != 9999 {
		t.Error("rounds must run from 1 to the year 9999")
	}
	rapid.Check(t, func(t *rapid.T) {
		chain := beacon.Chain{Genesis: rapid.Int64Range(1, 2e9).Draw(t, "genesis"), Period: rapid.Int64Range(1, 60).Draw(t, "period")}
		at := time.UnixMilli(chain.Genesis*1000 + rapid.Int64Range(-5000, 1e9).Draw(t, "offset"))
		round := chain.After(at)
		if !chain.Due(round).After(at) || round > 1 && chain.Due(round-1).After(at) {
			t.Fatalf("round %d is not the first after %v", round, at)
		}
	})
}

func TestAPublicKeyOnAnotherScheduleIsNotPublic(t *testing.T) {
	later, slower := beacon.Quicknet(), beacon.Quicknet()
	later.Genesis++
	slower.Period++
	if !beacon.Quicknet().Public() || later.Public() || slower.Public() || strings.Contains(later.String(), "quicknet") {
		t.Error("only quicknet itself may pass for quicknet")
	}
}

func FuzzASignatureHasOneSpelling(f *testing.F) {
	for _, salt := range []string{strings.Repeat("ab", 48), strings.Repeat("aB", 47) + "ab", "0x" + strings.Repeat("ab", 47), strings.Repeat("ab", 96), ""} {
		f.Add(salt)
	}
	f.Fuzz(func(t *testing.T, salt string) {
		if signature, err := beacon.ParseSignature(salt); err == nil && signature.String() != salt {
			t.Errorf("%q is read as %s", salt, signature)
		}
	})
}

func FuzzParseNumber(f *testing.F) {
	f.Add(" 27798178\n")
	f.Add("0")
	f.Fuzz(func(t *testing.T, text string) {
		number, err := beacon.ParseNumber(text)
		if err == nil && strings.TrimLeft(strings.TrimSpace(text), "0") != strconv.FormatUint(number, 10) {
			t.Fatalf("%q is read as %d", text, number)
		}
	})
}
