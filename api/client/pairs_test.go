package client_test

import (
	"os"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
)

func TestARotationAfterARestartNeedsNoLookup(t *testing.T) {
	c, ctx, tag := newCasino(t), t.Context(), newTag()
	path, s := c.newPath(), c.seeds(8)
	b := c.open(path, patient, nil)
	restart := func() {
		must(t, b.Close())
		b = c.open(path, patient, nil)
	}
	first := c.commitment(s[0], tag)
	first.RevealWithin = time.Hour
	committed := c.logged(b.Commit(ctx, first))
	c.logged(b.Commit(ctx, c.commitment(s[1], tag)))
	for n := range 3 {
		restart()
		c.fails(client.ErrWrongTag)(b.Rotate(ctx, rotation(s[n], s[n+2], newTag())))
		if n == 0 && c.logged(b.Commit(ctx, first)) != committed {
			t.Error("a repeat has not kept its deadline")
		}
		c.logged(b.Rotate(ctx, rotation(s[n], s[n+2], tag)))
		if lookups := b.count("/v1/seeds") + b.count("/channels/"); lookups > 0 {
			t.Errorf("rotation %d took %d look-ups", n, lookups)
		}
	}
	if info, err := os.Stat(path + ".cache"); err != nil || info.Size() != 188 {
		t.Errorf("one channel's cache is %v (%v)", info, err)
	}

	// The file is out of date once another process has rotated, and a repeat of that call meets the old pair.
	theirs := c.logged(c.cold().Rotate(ctx, rotation(s[3], s[5], tag)))
	restart()
	if c.logged(b.Rotate(ctx, rotation(s[3], s[5], tag))) != theirs {
		t.Error("a repeat has another receipt")
	}
	c.logged(c.cold().Rotate(ctx, rotation(s[4], s[6], tag)))
	restart()
	c.logged(b.Rotate(ctx, rotation(s[5], s[7], tag)))
	for n := 1; n <= 6; n++ {
		seed := c.lookUp(s[n])
		if seed.Seq != uint64(n) || len(seed.Starts) != 1 || seed.Starts[0].Client != api.ClientDigest(tag, s[n].hash, "lucky\xff") {
			t.Errorf("seed %d has the number %d, and the starts %v", n, seed.Seq, seed.Starts)
		}
	}
}
