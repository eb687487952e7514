package client_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
)

func TestCallsShareNotesAndMakeNoLookUp(t *testing.T) {
	c := newCasino(t)
	o, w := c.operator()
	const players, rotations = 100, 3
	var playing sync.WaitGroup
	for player := range players {
		playing.Go(func() {
			tag, seeds := fmt.Sprint("player-", player), c.seeds(2+rotations)
			for i, s := range seeds {
				call := func() (*api.Receipt, error) { return o.Commit(t.Context(), c.commitment(s, tag)) }
				if i >= 2 {
					call = func() (*api.Receipt, error) { return o.Rotate(t.Context(), rotation(seeds[i-2], s, tag)) }
				}
				receipt, err := call()
				if err != nil {
					t.Error(err)
					return
				}
				entry, want := string(receipt.Entry), fmt.Sprintf("commit %s %s %d ", s.hash, api.Channel("casino", tag), i)
				if i >= 2 {
					want = fmt.Sprintf("%s\n%s\n%s", api.Reveal(seeds[i-2].hash, seeds[i-2].secret, 3), api.Start(seeds[i-1].hash, 0, tag, "lucky\xff"), want)
				}
				if !strings.Contains(entry, want) {
					t.Errorf("the receipt's entry lacks\n%s", want)
				}
			}
		})
	}
	playing.Wait()
	if notes, calls := w.count("/v1/entries?"), players*(2+rotations); notes > calls/3 {
		t.Errorf("%d calls took %d notes", calls, notes)
	}
	if lookUps := w.count("/v1/seeds") + w.count("/channels/"); lookUps > 0 || w.count("lucky") > 0 {
		t.Errorf("there were %d look-ups, and %d requests with the client seed", lookUps, w.count("lucky"))
	}
}

func TestARepeatGetsItsFirstReceiptInAnyProcess(t *testing.T) {
	c := newCasino(t)
	s, ctx := c.seeds(6), t.Context()
	timed := c.commitment(s[4], "table")
	timed.RevealWithin = time.Hour
	calls := []func(*client.Operator) (*api.Receipt, error){
		func(o *client.Operator) (*api.Receipt, error) { return o.Commit(ctx, c.commitment(s[0], "tag")) },
		func(o *client.Operator) (*api.Receipt, error) { return o.Commit(ctx, c.commitment(s[1], "tag")) },
		func(o *client.Operator) (*api.Receipt, error) {
			return o.Start(ctx, client.Play{Hash: s[0].hash, Tag: "tag", ClientSeed: "x"})
		},
		func(o *client.Operator) (*api.Receipt, error) { return o.Rotate(ctx, rotation(s[0], s[2], "tag")) },
		func(o *client.Operator) (*api.Receipt, error) {
			return o.Rotate(ctx, client.Rotation{Reveal: s[1].opening(), Next: s[3].hash})
		},
		func(o *client.Operator) (*api.Receipt, error) {
			timed.RevealWithin += time.Hour // as if the clock had moved on
			return o.Commit(ctx, timed)
		},
		func(o *client.Operator) (*api.Receipt, error) { // with no seed committed ahead
			return o.Rotate(ctx, client.Rotation{Reveal: s[4].opening(), Next: s[5].hash})
		},
		func(o *client.Operator) (*api.Receipt, error) { return o.Reveal(ctx, s[2].opening()) },
		func(o *client.Operator) (*api.Receipt, error) { return o.Abandon(ctx, s[3].hash, api.Unused) },
	}
	var first []uint64
	for _, call := range calls {
		o, _ := c.operator()
		first = append(first, c.logged(call(o)))
	}
	one, _ := c.operator()
	for i, call := range calls {
		fresh, _ := c.operator()
		if a, b := c.logged(call(one)), c.logged(call(fresh)); a != first[i] || b != first[i] {
			t.Errorf("call %d was logged in entry %d, and its repeats in %d and %d", i, first[i], a, b)
		}
	}
	for i, want := range []uint64{0, 1, 2, 3, 0, 1} {
		if got := c.lookUp(s[i]).Commit.Seq; got != want {
			t.Errorf("seed %d is at %d, want %d", i, got, want)
		}
	}
	if commit := c.lookUp(s[4]).Commit; time.Unix(commit.RevealBy, 0).Sub(commit.Time).Round(time.Hour) != 2*time.Hour {
		t.Errorf("a seed committed at %s is due at %d", commit.Time, commit.RevealBy)
	}
}

func TestOneRefusalSparesTheRestOfItsNote(t *testing.T) {
	c := newCasino(t)
	o, _ := c.operator()
	var live []client.LiveSeed
	for i, s := range c.seeds(200) {
		live = append(live, client.LiveSeed{Commitment: c.commitment(s, fmt.Sprint(i), uint64(i%10/9))})
	}
	for i, err := range o.Import(t.Context(), live) {
		if bad := i%10 == 9; (err != nil) != bad || bad != api.HasCode(err, api.CodeSequenceGap) {
			t.Errorf("seed %d: %v", i, err)
		}
	}
}

func TestTwoProcessesNumberOneChannel(t *testing.T) {
	c := newCasino(t)
	a, _ := c.operator()
	b, _ := c.operator()
	var committing sync.WaitGroup
	for i, s := range c.seeds(150) {
		committing.Go(func() {
			if _, err := []*client.Operator{a, b}[i%2].Commit(t.Context(), c.commitment(s, "table")); err != nil {
				t.Error(err)
			}
		})
	}
	committing.Wait()
	if next, err := c.log.Remote.NextSeq(t.Context(), "casino", api.Channel("casino", "table")); next != 150 {
		t.Errorf("the channel has %d seeds (%v)", next, err)
	}
}

func TestMistakesNeverLeaveTheProcess(t *testing.T) {
	c := newCasino(t)
	warm, warmWire := c.operator()
	s, ctx := c.seeds(3), t.Context()
	c.logged(warm.Commit(ctx, c.commitment(s[0], "tag")))
	c.logged(warm.Commit(ctx, c.commitment(s[1], "tag")))
	cold, coldWire := c.operator()
	seedAsHash, _ := api.ParseHash(s[1].secret)
	c.fails(client.ErrSwapped)(warm.Start(ctx, client.Play{Hash: seedAsHash, Tag: "tag", ClientSeed: "x"}))
	for o, w := range map[*client.Operator]*wire{warm: warmWire, cold: coldWire} {
		for _, force := range []bool{false, true} {
			c.fails(client.ErrSwapped)(o.Reveal(ctx, client.Opening{Hash: seedAsHash, Seed: s[1].hash.String(), Force: force}))
		}
		offByOne := client.Opening{Hash: s[0].hash, Seed: s[1].secret, Bets: 5}
		c.fails(client.ErrMismatch)(o.Reveal(ctx, offByOne))
		c.fails(client.ErrMismatch)(o.Reveal(ctx, client.Opening{Hash: seedAsHash, Seed: s[0].secret}))
		c.fails(client.ErrMismatch)(o.Rotate(ctx, client.Rotation{Reveal: offByOne, Next: s[2].hash}))
		c.fails(client.ErrWrongTag)(o.Start(ctx, client.Play{Hash: s[0].hash, Tag: "other", ClientSeed: "x"}))
		c.fails(client.ErrWrongTag)(o.Rotate(ctx, rotation(s[0], s[2], "other")))
		c.fails(client.ErrOutOfTurn)(o.Rotate(ctx, rotation(s[1], s[2], "tag")))
		c.fails(client.ErrNotLogged)(o.Reveal(ctx, s[2].opening()))
		c.fails(api.CodeSyntax)(o.Start(ctx, client.Play{Hash: s[0].hash, Salt: "two words"}))
		if leaks := w.count(s[0].secret) + w.count(s[1].secret) + w.count(s[2].secret) + w.count("start "); leaks > 0 {
			t.Errorf("%d requests went out that should not have", leaks)
		}
	}
}

func TestAFailedCallHasNoReceiptAndCanBeRepeated(t *testing.T) {
	c := newCasino(t)
	o, w := c.operator()
	s := c.seeds(3)
	c.logged(o.Commit(t.Context(), c.commitment(s[0], "tag")))
	w.set(loseAnswer)
	c.fails(client.ErrUnreachable)(o.Commit(t.Context(), c.commitment(s[1], "tag")))

	ctx, cancel := context.WithCancel(t.Context())
	returned := make(chan struct{})
	w.set(func(r *http.Request) (*http.Response, error) {
		cancel()
		<-returned
		w.set(nil)
		return http.DefaultTransport.RoundTrip(r)
	})
	c.fails(context.Canceled)(o.Commit(ctx, c.commitment(s[2], "tag")))
	close(returned)
	for seq := range s {
		c.logged(o.Commit(t.Context(), c.commitment(s[seq], "tag")))
		if c.lookUp(s[seq]).Commit.Seq != uint64(seq) {
			t.Errorf("seed %d has moved", seq)
		}
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	c := newCasino(t)
	o, w := c.operator()
	var refusedAt, pause atomic.Int64
	w.set(func(r *http.Request) (*http.Response, error) {
		if refusedAt.CompareAndSwap(0, time.Now().UnixNano()) {
			return &http.Response{StatusCode: http.StatusServiceUnavailable, Header: http.Header{"Retry-After": {"1"}}, Body: http.NoBody}, nil
		}
		pause.CompareAndSwap(0, time.Now().UnixNano()-refusedAt.Load())
		return http.DefaultTransport.RoundTrip(r)
	})
	c.logged(o.Commit(t.Context(), c.commitment(c.seeds(1)[0], "tag")))
	if time.Duration(pause.Load()) < time.Second {
		t.Errorf("the next request came after %s", time.Duration(pause.Load()))
	}
}

func TestAFarLinkIsRevealedInSteps(t *testing.T) {
	c := newCasino(t)
	rules, err := client.LoadRules("bustabit")
	must(t, err)
	const far = ledger.MaxChainStep + 50
	walk, last := derive.Bytes.Walk, c.seeds(1)[0].hash
	near := api.Hash(walk(last, far-10))
	chain, ctx := seed{hash: walk(near, 10)}, t.Context()
	o, _ := c.operator()
	c.logged(o.Commit(ctx, client.Commitment{Hash: chain.hash, Rules: rules, Tag: "crash"}))
	c.fails(api.CodeBadRequest)(o.Start(ctx, client.Play{Hash: chain.hash, Tag: "crash", ClientSeed: "x"}))
	c.logged(o.Start(ctx, client.Play{Hash: chain.hash, Salt: "block"}))
	c.fails(client.ErrMismatch)(o.Reveal(ctx, client.Opening{Hash: chain.hash, Seed: near.String(), Bets: 9}))
	other, _ := c.operator()
	c.logged(other.Reveal(ctx, client.Opening{Hash: chain.hash, Seed: api.Hash(walk(last, far-70)).String(), Bets: 70}))
	// To this one, which has missed that, the last link is out of a single step's reach.
	c.logged(o.Reveal(ctx, client.Opening{Hash: chain.hash, Seed: last.String(), Bets: far}))
	if found := c.lookUp(chain); found.Reveal.Bets != far || len(found.Mismatches) > 0 {
		t.Errorf("the chain is at %d, with %d mismatches", found.Reveal.Bets, len(found.Mismatches))
	}
}

func TestUnsafeRulesAreNotPublished(t *testing.T) {
	c := newCasino(t)
	unsafe, err := client.ParseRules([]byte(strings.Replace(string(c.classic.Document()), `"max":64`, `"max":128`, 1)))
	must(t, err)
	o, _ := c.operator()
	c.fails(api.CodeBadRules)(o.Commit(t.Context(), client.Commitment{Hash: c.seeds(1)[0].hash, Rules: unsafe, Tag: "tag"}))
	c.fails(api.CodeBadRules)(o.Publish(t.Context(), unsafe))

	salted, err := client.LoadRules("skinclub")
	must(t, err)
	c.fails(api.CodeBadRules)(o.Commit(t.Context(), client.Commitment{Hash: c.seeds(1)[0].hash, Rules: salted, Tag: "tag"}))
}

func TestNewSeedFitsEveryBuiltin(t *testing.T) {
	for _, name := range derive.BuiltinNames() {
		rules, err := client.LoadRules(name)
		must(t, err)
		secret, hash := client.NewSeed(rules)
		if opened, err := rules.Hash(secret); rules.CheckSeed(secret) != nil || (opened != hash && !errors.Is(err, derive.ErrSalted)) {
			t.Errorf("%s: %s does not fit", rules.Name(), secret)
		}
	}
}

func TestUnmadeRulesAndSecretsAreRefused(t *testing.T) {
	c := newCasino(t)
	o, _ := c.operator()
	s := c.seeds(1)[0]
	c.fails(api.CodeBadRequest)(o.Publish(t.Context(), nil))
	c.fails(api.CodeBadRequest)(o.Publish(t.Context(), new(client.Rules)))
	c.fails(api.CodeBadRequest)(o.Commit(t.Context(), client.Commitment{Hash: s.hash, Tag: "tag", Rules: new(client.Rules)}))

	c.logged(o.Commit(t.Context(), c.commitment(s, "tag")))
	log, _ := c.connect()
	claim := client.Claim{Hash: s.hash, Secret: new(client.Secret)}
	_, _, pinErr := log.Pin(t.Context(), claim)
	_, verifyErr := log.Verify(t.Context(), claim)
	if pinErr == nil || verifyErr == nil {
		t.Errorf("with a zero secret, Pin gives %v and Verify gives %v", pinErr, verifyErr)
	}
}

func TestNoZeroValueSignsAFalsehood(t *testing.T) {
	c := newCasino(t)
	o, w := c.operator()
	s, ctx := c.seeds(5), t.Context()
	for i := range 3 {
		c.logged(o.Commit(ctx, c.commitment(s[i], "tag")))
	}
	c.fails(api.CodeBadRequest)(o.Start(ctx, client.Play{Hash: s[0].hash, Tag: "tag"}))
	inPlay := client.LiveSeed{Commitment: c.commitment(s[3], "other"), Play: &client.Play{ClientSeed: "x"}}
	if errs := o.Import(ctx, []client.LiveSeed{inPlay}); !api.HasCode(errs[0], api.CodeBadRequest) || w.count("start ") > 0 {
		t.Errorf("a start went out with no client seed, or no nonce: %v", errs)
	}
	c.logged(o.Start(ctx, client.Play{Hash: s[0].hash, Tag: "tag", EmptyClientSeed: true}))
	c.stands(s[0], "", 1)

	c.logged(o.Reveal(ctx, client.Opening{Hash: s[0].hash, Seed: s[0].secret}))
	c.logged(o.Rotate(ctx, client.Rotation{Reveal: client.Opening{Hash: s[1].hash, Seed: s[1].secret}, Next: s[4].hash}))
	c.logged(o.Reveal(ctx, client.Opening{Hash: s[2].hash, Seed: s[2].secret, Counted: true}))
	for i, want := range []bool{false, false, true} {
		if _, counted := c.lookUp(s[i]).Bets(); counted != want || c.lookUp(s[i]).Skipped != want {
			t.Errorf("seed %d has the reveal %v", i, c.lookUp(s[i]).Reveal)
		}
	}
}

func TestASeedOfAnyShapeIsRevealedIfItOpensItsHash(t *testing.T) {
	c := newCasino(t)
	warm, _ := c.operator()
	hex := c.seeds(1)[0].secret
	for i, secret := range []string{"3f2504e0-4f89-41d3-9a0c-0305e82c3301", strings.ToUpper(hex), hex + hex} {
		hash, err := c.classic.Hash(secret)
		must(t, err)
		s, tag := seed{secret, hash}, fmt.Sprint(i)
		c.logged(warm.Commit(t.Context(), c.commitment(s, tag)))
		cold, _ := c.operator()
		c.logged(cold.Rotate(t.Context(), client.Rotation{Reveal: s.opening(), Next: c.seeds(1)[0].hash}))
		c.logged(warm.Reveal(t.Context(), s.opening()))
		if found := c.lookUp(s); c.classic.CheckSeed(secret) == nil || found.Phase != client.Revealed {
			t.Errorf("%s is %s", secret, found.Phase)
		}
	}
}
