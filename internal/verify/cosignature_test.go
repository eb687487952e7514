package verify_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"testing"
	"time"

	"filippo.io/torchwood"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func TestAMisdatedCosignatureNeitherProvesNorFails(t *testing.T) {
	f, rules := newForger(t), builtin("classic")
	f.add(f.casino, rules, commitAs("casino", tag, seedHash, 0, rules))
	f.add(f.casino, api.Reveal(seedHash, serverSeed, 1))
	_, key, _ := ed25519.GenerateKey(nil)
	witness, err := torchwood.NewCosignatureSigner("w.example", key)
	logtest.Must(t, err)
	f.policy, err = trust.ParsePolicy(fmt.Appendf(nil, "log %s\nwitness w %s\nquorum w\n", f.log.Key, witness.Verifier()))
	logtest.Must(t, err)

	early, inTime, late := epoch.Add(-48*time.Hour), epoch.Add(90*time.Minute), epoch.Add(48*time.Hour)
	for _, c := range []struct {
		played, cosigned time.Time
		want             verify.Grade
	}{{early, late, unproven}, {early, early, matches}, {inTime, early, matches}, {inTime, late, matches}, {late, early, unproven}} {
		bundle := f.bundle()
		cosign(t, bundle, "w.example", key, c.cosigned)
		verdict, err := f.judgeOver(bundle).Verify(t.Context(), honestClaim(func(claim *verify.Claim) { claim.PlayedAt = c.played }))
		if err != nil || verdict.Grade != c.want {
			t.Errorf("played %v and cosigned %v: got %+v, %v, want %v", c.played, c.cosigned, verdict, err, c.want)
		}
	}
}

func cosign(t *testing.T, bundle *api.Bundle, name string, key ed25519.PrivateKey, at time.Time) {
	witness, err := torchwood.NewCosignatureSigner(name, key)
	logtest.Must(t, err)
	checkpoint, err := trust.ParseCheckpoint(bundle.Checkpoint)
	logtest.Must(t, err)
	signature := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(nil, witness.KeyHash()), uint64(at.Unix()))
	signature = append(signature, ed25519.Sign(key, fmt.Appendf(nil, "cosignature/v1\ntime %d\n%s", at.Unix(), checkpoint.Text()))...)
	bundle.Checkpoint = fmt.Appendf(bundle.Checkpoint, "— %s %s\n", name, base64.StdEncoding.EncodeToString(signature))
}

func TestALogCannotFreshenWhatItsQuorumCosignedLongAgo(t *testing.T) {
	f, rules := newForger(t), builtin("classic")
	f.add(f.casino, rules, commitAs("casino", tag, seedHash, 0, rules))
	bundle, now := f.bundle(), time.Now().Truncate(time.Second)
	listed := fmt.Sprintf("log %s\n", f.log.Key)
	for name, age := range map[string]time.Duration{"a": time.Hour, "b": time.Second, "c": 2 * time.Hour} {
		_, key, _ := ed25519.GenerateKey(nil)
		witness, err := torchwood.NewCosignatureSigner(name, key)
		logtest.Must(t, err)
		listed += fmt.Sprintf("witness %s %s\n", name, witness.Verifier())
		cosign(t, bundle, name, key, now.Add(-age))
	}
	for threshold, age := range map[string]time.Duration{"any": time.Second, "2": time.Hour, "all": 2 * time.Hour} {
		var err error
		f.policy, err = trust.ParsePolicy(fmt.Appendf(nil, "%sgroup g %s a b c\nquorum g\n", listed, threshold))
		logtest.Must(t, err)
		verdict, pin, err := f.judgeOver(bundle).BeforePlay(t.Context(), verify.Claim{Hash: seedHash})
		logtest.Must(t, err)
		if asOf := verdict.Seed.Complete.AsOf; !asOf.Equal(now.Add(-age)) || (pin != nil) != (threshold == "any") {
			t.Errorf("with %s of three witnesses it is complete as of %s ago: %s", threshold, now.Sub(asOf), verdict.Line())
		}
	}
}

func TestACosignatureIsDatedNoLaterThanTheYear9999(t *testing.T) {
	f := playedOut(t)
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	witness, err := torchwood.NewCosignatureSigner("w", key)
	logtest.Must(t, err)
	f.policy, err = trust.ParsePolicy(fmt.Appendf(nil, "log %s\nwitness w %s\nquorum w\n", f.log.Key, witness.Verifier()))
	logtest.Must(t, err)
	for year, isTaken := range map[int]bool{9999: true, 10000: false} {
		bundle := f.bare()
		cosign(t, bundle, "w", key, time.Date(year, 6, 1, 0, 0, 0, 0, time.UTC))
		if _, err := f.policy.OpenCheckpoint(bundle.Checkpoint); (err == nil) != isTaken {
			t.Errorf("in the year %d: %v", year, err)
		}
	}
}
