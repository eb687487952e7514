package verify_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/transparency-dev/merkle/rfc6962"
	"github.com/transparency-dev/merkle/testonly"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func playedOut(t testing.TB) *forger {
	f, rules := newForger(t), builtin("classic")
	f.add(f.casino, rules)
	f.add(f.casino, commitAs("casino", tag, seedHash, 0, rules))
	f.add(f.casino, api.Start(seedHash, 0, tag, clientSeed))
	f.add(f.casino, api.Reveal(seedHash, serverSeed, 10))
	return f
}

func passes(policy *trust.Policy, file []byte) bool {
	report, err := new(verify.Judge).CheckFile(policy, file, nil)
	return err == nil && report.Grade.Status() == verify.StatusOK
}

func TestNoBitOfAReceiptCanChange(t *testing.T) {
	f := playedOut(t)
	receipt := f.bundle().Receipt(2).Marshal()
	if !passes(f.policy, receipt) || !passes(f.policy, bytes.ReplaceAll(receipt, []byte("\n"), []byte("\r\n"))) {
		t.Fatal("the receipt does not pass")
	}
	for i := range len(receipt) - 1 { // the last line break may be any white space
		for bit := range 8 {
			changed := bytes.Clone(receipt)
			if changed[i] ^= 1 << bit; passes(f.policy, changed) {
				t.Fatalf("it passes with bit %d of byte %d changed:\n%s", bit, i, changed)
			}
		}
		if passes(f.policy, receipt[:i]) {
			t.Fatalf("it passes when cut to %d bytes", i)
		}
	}
}

func TestALogCannotVouchForWhatTheLedgerForbids(t *testing.T) {
	rules := builtin("classic")
	commit := commitAs("casino", tag, seedHash, 0, rules)
	for name, c := range map[string]struct {
		forge func(*forger)
		want  error
	}{
		"a key that was never admitted": {func(f *forger) { f.add(testenv.Signer(t, "casino"), rules, commit) }, trust.ErrBadAnswer},
		"a key admitted by a usurper": {func(f *forger) {
			usurper, key := testenv.Signer(t, api.Registrar), testenv.Signer(t, "casino")
			f.add(usurper, api.Admit(usurper.Key), api.Admit(key.Key))
			f.add(key, rules, commit)
		}, trust.ErrBadAnswer},
		"a key admitted afterwards": {func(f *forger) {
			key := testenv.Signer(t, "casino")
			f.add(key, rules, commit)
			f.add(f.registrar, api.Admit(key.Key))
		}, trust.ErrBadAnswer},
		"a revoked key": {func(f *forger) {
			f.add(f.registrar, api.Revoke(f.casino.Key, api.MaxNumber))
			f.add(f.casino, rules, commit)
		}, trust.ErrBadAnswer}, // the revocation may have been taken back
		"a forged signature": {func(f *forger) {
			f.add(f.casino, rules, commitAs("casino", tag, seedHash, 1, rules))
			f.entries[1] = bytes.Replace(f.entries[1], []byte(" 1 "+rules.Rules.String()), []byte(" 0 "+rules.Rules.String()), 1)
		}, trust.ErrBrokenRules},
		"rules that were never published": {func(f *forger) { f.add(f.casino, commit) }, trust.ErrBadAnswer},
		"two seeds at one place": {func(f *forger) {
			f.add(f.casino, rules, commit)
			f.add(f.casino, commitAs("casino", tag, api.Hash{9}, 0, rules))
		}, trust.ErrBrokenRules},
		"one hash under two formulas": {func(f *forger) {
			f.add(f.casino, rules, builtin("stake"), commit, commitAs("casino", tag, seedHash, 1, builtin("stake")))
		}, trust.ErrBrokenRules},
	} {
		f := newForger(t)
		c.forge(f)
		if seeds, err := f.seeds(f.bundle(), seedHash); !errors.Is(err, c.want) {
			t.Errorf("%s: got %d seeds and %v, want %v", name, len(seeds), err, c.want)
		}
	}
}

// Whatever a server leaves out, a false result must not pass, and a true record must not fail.
func TestWithheldEntriesNeitherProveNorAccuse(t *testing.T) {
	f, rules := newForger(t), builtin("classic")
	f.add(f.casino, rules)
	f.add(f.casino, commitAs("casino", tag, seedHash, 0, rules))
	f.add(f.casino, api.Start(seedHash, 0, tag, "the site's default"))
	f.add(f.casino, api.Start(seedHash, 0, tag, clientSeed))
	f.add(f.casino, api.Reveal(seedHash, serverSeed, 10))
	whole := f.bundle()
	for shown := range 1 << len(whole.Entries) {
		part := *whole
		part.Entries = slices.DeleteFunc(slices.Clone(whole.Entries), func(e api.Inclusion) bool { return shown>>e.Index&1 == 0 })
		seeds, err := f.seeds(&part, seedHash)
		if err != nil && !errors.Is(err, trust.ErrBadAnswer) {
			t.Fatalf("entries %05b: %v", shown, err)
		}
		if len(seeds) == 0 {
			continue
		}
		for expect, forbidden := range map[string]verify.Status{roll0: verify.StatusFailed, "12.34": verify.StatusOK} {
			verdict, err := f.judgeOver(&part).Verify(t.Context(), honestClaim(func(c *verify.Claim) { c.Expect = []string{expect} }))
			if err != nil || verdict.Grade.Status() == forbidden {
				t.Errorf("entries %06b, result %s: %+v, %v", shown, expect, verdict, err)
			}
		}
	}
}

func TestForkEvidenceHoldsForForksOnly(t *testing.T) {
	f := newForger(t)
	const size, split = 21, 9
	honest, forked := testonly.New(rfc6962.DefaultHasher), testonly.New(rfc6962.DefaultHasher)
	for i := range size {
		honest.AppendData(fmt.Append(nil, i))
		forked.AppendData(fmt.Append(nil, i*map[bool]int{true: -1, false: 1}[i == split]))
	}
	for larger := uint64(1); larger <= size; larger++ {
		for smaller := uint64(1); smaller <= larger; smaller++ {
			path, _ := forked.InclusionProof(smaller-1, larger)
			proof := &api.LeafProof{Leaf: forked.LeafHash(smaller - 1), Path: path}
			file, err := json.Marshal(trust.NewFork(f.checkpoint(honest, smaller), f.checkpoint(forked, larger), proof))
			logtest.Must(t, err)
			if passes(f.policy, file) != (smaller > split) {
				t.Fatalf("sizes %d and %d: the evidence passes: %v", smaller, larger, smaller <= split)
			}
			// An honest log cannot be framed with another tree's proof, or with none.
			for _, proof := range []*api.LeafProof{proof, nil} {
				if f.policy.CheckFork(trust.NewFork(f.checkpoint(honest, smaller), f.checkpoint(honest, larger), proof)) == nil {
					t.Fatalf("sizes %d and %d of one history pass as a fork", smaller, larger)
				}
			}
		}
	}
}

func FuzzCheckFile(f *testing.F) {
	log := playedOut(f)
	f.Add(log.bundle().Marshal())
	f.Add(log.bundle().Receipt(2).Marshal())
	f.Add(fmt.Appendf(nil, `{"format":%q,"smaller":%q,"larger":%[2]q,"proof":{}}`, trust.ForkFormat, log.bundle().Checkpoint))
	f.Add(fmt.Appendf(nil, `{"format":%q,"hash":"%s","bundle":%q}`, verify.AbsenceFormat, api.Hash{1}, log.bundle().Marshal()))
	stranger := newForger(f).policy
	f.Fuzz(func(t *testing.T, file []byte) {
		if report, err := new(verify.Judge).CheckFile(log.policy, file, nil); passes(stranger, file) || (err == nil && report.Kind == "fork") {
			t.Fatalf("%q proves what it cannot", file)
		}
	})
}
