package client_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

func (s seed) play(clientSeed string) client.Play {
	return client.Play{Hash: s.hash, Tag: "tag", ClientSeed: clientSeed}
}

// stands demands that the seed's last start is for that client seed, and that it has so many.
func (c *casino) stands(s seed, clientSeed string, count int) {
	c.Helper()
	starts := c.lookUp(s).Starts
	if len(starts) != count || starts[count-1].Client != api.ClientDigest("tag", s.hash, clientSeed) {
		c.Errorf("want %q as the last of %d starts, and got %v", clientSeed, count, starts)
	}
}

func TestAChangeBackToAClientSeedStands(t *testing.T) {
	c := newCasino(t)
	s, ctx := c.seeds(3), t.Context()
	warm, _ := c.operator()
	c.logged(warm.Commit(ctx, c.commitment(s[0], "tag")))
	c.logged(warm.Commit(ctx, c.commitment(s[1], "tag")))
	for i, clientSeed := range []string{"a", "b", "a", "b", "a"} {
		cold, _ := c.operator()
		first := c.logged([]*client.Operator{warm, cold}[i/2%2].Start(ctx, s[0].play(clientSeed)))
		if again := c.logged(warm.Start(ctx, s[0].play(clientSeed))); again != first {
			t.Errorf("change %d is in entry %d, and its repeat in %d", i, first, again)
		}
		c.stands(s[0], clientSeed, i+1)
	}

	c.logged(warm.Rotate(ctx, rotation(s[0], s[2], "tag")))
	c.logged(warm.Start(ctx, s[1].play("pinned")))
	c.logged(warm.Rotate(ctx, rotation(s[0], s[2], "tag")))
	c.stands(s[1], "pinned", 2)
}

// Whatever outages and restarts come between them, the last call stands, and no change is logged twice.
func TestChangesOfClientSeedSurviveAnyOutage(t *testing.T) {
	c := newCasino(t)
	path, ctx, random := c.newPath(), t.Context(), rand.New(rand.NewPCG(1, 2))
	b := c.open(path, patient, nil)
	for range 6 {
		s, changes, last := c.seeds(1)[0], 0, ""
		c.logged(b.Commit(ctx, c.commitment(s, "tag")))
		for range 7 {
			network := []func(*http.Request) (*http.Response, error){nil, down, loseReceipt}[random.IntN(3)]
			if random.IntN(3) == 0 {
				must(t, b.Close())
				b = c.open(path, patient, network)
			}
			b.set(network)
			clientSeed := fmt.Sprint(random.IntN(2))
			if _, err := b.Start(ctx, s.play(clientSeed)); !errors.Is(err, client.ErrPending) {
				must(t, err)
			}
			if clientSeed != last {
				changes, last = changes+1, clientSeed
			}
		}
		must(t, b.Close())
		b = c.open(path, patient, nil)
		c.drain(b)
		c.stands(s, last, changes)
	}
}

func TestAResendDoesNotUndoALaterChange(t *testing.T) {
	c := newCasino(t)
	path, s, ctx := c.newPath(), c.seeds(1)[0], t.Context()
	b := c.open(path, patient, nil)
	c.logged(b.Commit(ctx, c.commitment(s, "tag")))
	b.set(loseReceipt)
	c.fails(client.ErrPending)(b.Start(ctx, s.play("a")))
	must(t, b.Close())
	other, _ := c.operator()
	c.logged(other.Start(ctx, s.play("b")))
	c.drain(c.open(path, patient, nil))
	c.stands(s, "b", 2)
}

func TestAStartWithNoRoomHoldsUpNothing(t *testing.T) {
	c := newCasino(t)
	s, ctx, pending := c.seeds(3), t.Context(), c.fails(client.ErrPending)
	b := c.open(c.newPath(), patient, nil)
	for _, full := range s[:2] {
		c.logged(b.Commit(ctx, c.commitment(full, "tag")))
		var starts []api.Statement
		for nonce := range uint64(ledger.MaxStarts) {
			starts = append(starts, api.Start(full.hash, nonce, "tag", "x"))
		}
		for note := range slices.Chunk(starts, api.MaxStatements) {
			c.key.Send(note...)
		}
	}
	c.fails(api.CodeLimit)(b.Start(ctx, s[0].play("heard")))
	b.set(down)
	pending(b.Start(ctx, s[0].play("stored")))
	pending(b.Rotate(ctx, rotation(s[0], s[2], "tag")))
	b.set(nil)
	testenv.Eventually(t, "only the start is left", func() bool { return b.Status().Pending == 1 })
	c.logged(b.Reveal(ctx, s[1].opening()))
	if parked := b.Status().Parked; len(parked) != 1 || parked[0].Call != "start" || parked[0].Retrying || c.lookUp(s[0]).Reveal == nil {
		t.Errorf("parked: %+v", parked)
	}
	c.lookUp(s[2])
}

func TestACommitAndItsRevealNeverShareAnEntry(t *testing.T) {
	c := newCasino(t)
	s, ctx, pending := c.seeds(5), t.Context(), c.fails(client.ErrPending)
	b := c.open(c.newPath(), patient, down)
	pending(b.Commit(ctx, c.commitment(s[0], "table")))
	pending(b.Reveal(ctx, s[0].opening()))
	pending(b.Commit(ctx, c.commitment(s[1], "tag")))
	for i := 1; i < 4; i++ {
		pending(b.Rotate(ctx, client.Rotation{Reveal: s[i].opening(), Next: s[i+1].hash}))
	}
	b.set(nil)
	c.drain(b)
	for i := range 4 {
		if found := c.lookUp(s[i]); found.Reveal.Entry <= found.Commit.Entry {
			t.Errorf("seed %d has the statements %v", i, found.Statements())
		}
	}
}

// The rotation may pass the commit that waits for it, and must not pass the salt on its way.
func TestASaltStaysAheadOfItsReveal(t *testing.T) {
	c := newCasino(t)
	s, ctx, pending := c.seeds(3), t.Context(), c.fails(client.ErrPending)
	b := c.open(c.newPath(), patient, nil)
	c.logged(b.Commit(ctx, c.commitment(s[0], "table", 0)))
	b.set(down)
	pending(b.Commit(ctx, c.commitment(s[2], "table", 2)))
	pending(b.Start(ctx, client.Play{Hash: s[0].hash, Salt: "block"}))
	pending(b.Rotate(ctx, client.Rotation{Reveal: s[0].opening(), Next: s[1].hash, Seq: new(uint64(1))}))
	b.set(nil)
	c.drain(b)
	if order := c.lookUp(s[0]).Statements(); len(order) != 3 || order[1].Salt != "block" {
		t.Errorf("the seed has the statements %v", order)
	}
}

func TestALinkWaitsForASaltInAnotherOutbox(t *testing.T) {
	c := newCasino(t)
	rules, err := client.LoadRules("bustabit")
	must(t, err)
	link, hash := client.NewSeed(rules)
	b, ctx := c.open(c.newPath(), hasty, nil), t.Context()
	other, _ := c.operator()
	c.logged(other.Commit(ctx, client.Commitment{Hash: hash, Rules: rules, Tag: "crash"}))
	c.fails(client.ErrPending)(b.Reveal(ctx, client.Opening{Hash: hash, Seed: link, Bets: 1}))
	testenv.Eventually(t, "it waits", func() bool { return len(b.Status().Parked) == 1 })
	c.logged(other.Start(ctx, client.Play{Hash: hash, Salt: "block", LoggedFrom: new(uint64(7))}))
	c.drain(b)
	if found := c.lookUp(seed{hash: hash}); found.Reveal == nil || found.Starts[0].LoggedFrom != 7 {
		t.Errorf("the chain has the statements %v", found.Statements())
	}
}

func TestARevokedKeyStillReveals(t *testing.T) {
	c := newCasino(t)
	path, s, ctx, pending := c.newPath(), c.seeds(7), t.Context(), c.fails(client.ErrPending)
	b := c.open(path, patient, nil)
	for i, tag := range []string{"tag", "tag", "a", "b", "c", "salted"} {
		c.logged(b.Commit(ctx, c.commitment(s[i], tag)))
	}
	c.log.Register(api.Revoke(c.key.Key, api.MaxNumber))
	plain, _ := c.operator()
	c.fails(api.CodeRevokedKey)(plain.Rotate(ctx, rotation(s[0], s[6], "tag")))
	c.logged(plain.Reveal(ctx, s[2].opening()))
	if c.lookUp(s[0]).Reveal != nil {
		t.Fatal("a rotation that failed has revealed its seed")
	}

	b.set(down)
	pending(b.Start(ctx, s[0].play("x")))
	pending(b.Rotate(ctx, rotation(s[0], s[6], "tag")))
	pending(b.Reveal(ctx, s[2].opening())) // a repeat, beside new ones
	pending(b.Reveal(ctx, s[3].opening()))
	pending(b.Start(ctx, client.Play{Hash: s[5].hash, Salt: "block"}))
	pending(b.Reveal(ctx, s[5].opening()))
	b.set(nil)
	testenv.Eventually(t, "the reveals are out", func() bool { return b.Status().Pending == 4 && c.lookUp(s[0]).Reveal != nil })
	testenv.Eventually(t, "the status names the key", func() bool { return strings.Contains(b.Status().Outage, "revoked") })
	if c.lookUp(s[3]).Reveal == nil || c.lookUp(s[5]).Reveal != nil || len(b.Status().Parked) > 0 {
		t.Errorf("a reveal was held back, or has passed its salt: %+v", b.Status())
	}

	must(t, b.Close())
	c.key = c.log.Admit("casino")
	c.drain(c.open(path, patient, nil))
	if bets, counted := c.lookUp(s[0]).Bets(); !counted || bets != 3 || c.lookUp(s[6]).Commit.Seq != 2 {
		t.Errorf("the new key has not finished the rotation: %d bets, counted: %t", bets, counted)
	}
}
