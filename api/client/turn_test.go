package client_test

import (
	"testing"

	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

func TestARotationCannotEndTheNextSeed(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	warm, w := c.operator()
	s := c.seeds(4)
	c.logged(warm.Commit(ctx, c.commitment(s[0], "tag")))
	c.logged(warm.Commit(ctx, c.commitment(s[1], "tag")))
	for _, slip := range []client.Rotation{
		{Reveal: s[1].opening(), Next: s[2].hash},
		{Reveal: s[1].opening(), Next: s[2].hash, Seq: new(uint64(2))},
		rotation(s[1], s[2], "tag"),
	} {
		c.fails(client.ErrOutOfTurn)(warm.Rotate(ctx, slip))
		c.fails(client.ErrOutOfTurn)(c.cold().Rotate(ctx, slip))
	}
	c.fails(client.ErrNotLogged)(warm.Rotate(ctx, client.Rotation{Reveal: s[1].opening(), Next: s[3].hash, Seq: new(uint64(3))}))
	if w.count(s[1].secret) > 0 || c.lookUp(s[1]).Phase != client.Next {
		t.Fatal("the next seed was sent")
	}
	c.logged(c.cold().Rotate(ctx, client.Rotation{Reveal: s[0].opening(), Next: s[2].hash}))
	c.logged(warm.Rotate(ctx, client.Rotation{Reveal: s[1].opening(), Next: s[3].hash}))
}

func TestAChannelWithOneLiveSeedRotates(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	warm, s := c.cold(), c.seeds(5)
	c.logged(warm.Commit(ctx, c.commitment(s[0], "tag")))
	c.fails(client.ErrNotLogged)(warm.Rotate(ctx, rotation(s[0], s[1], "tag"))) // it has no seed to start
	for n, o := range []*client.Operator{warm, warm, c.cold(), warm} {
		c.logged(o.Rotate(ctx, client.Rotation{Reveal: s[n].opening(), Next: s[n+1].hash}))
	}
}

func TestAStoredRotationOfTheNextSeedIsParkedWithoutIt(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	b, s := c.open(c.newPath(), patient, nil), c.seeds(3)
	c.logged(b.Commit(ctx, c.commitment(s[0], "tag")))
	c.logged(b.Commit(ctx, c.commitment(s[1], "tag")))
	b.set(down)
	// The right rotation must not make the wrong one's seed the active one, and so let it out.
	c.fails(client.ErrPending)(b.Rotate(ctx, rotation(s[1], s[2], "tag")))
	c.fails(client.ErrPending)(b.Rotate(ctx, rotation(s[0], s[2], "tag")))
	b.set(nil)
	testenv.Eventually(t, "the call is parked", func() bool { return b.Status().ParkedCount == 1 })
	parked := b.pending(t, client.Selection{Standing: client.Held})[0]
	must(t, b.Drop(parked.ID))
	c.drain(b)
	if parked.Seed != "" || b.count(s[1].secret) > 0 || c.lookUp(s[1]).Phase != client.Active {
		t.Errorf("the live seed got out: %+v", parked)
	}
}
