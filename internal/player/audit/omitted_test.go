package audit_test

import (
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify"
)

func TestSeedsThatAHistoryOmits(t *testing.T) {
	const skips, dropped, wrong = "Your records skip the seed", "may have dropped seeds", "does not match the hash"
	type verdict struct {
		grade verify.Grade
		says  string
	}
	fine, hole, discard, mismatch := verdict{proven, ""}, verdict{matches, skips}, verdict{matches, dropped}, verdict{failed, wrong}
	unpinned := func(c *careful, bets int64) {
		s := c.commit()
		c.Send(api.Reveal(s.hash, s.text, bets))
	}
	for name, test := range map[string]struct {
		omit                   func(*careful)
		before, between, after verdict
	}{
		"none":             {func(*careful) {}, fine, fine, fine},
		"played":           {func(c *careful) { c.revealed(10) }, fine, hole, fine},
		"uncounted":        {func(c *careful) { c.revealed(api.Uncounted) }, fine, hole, fine},
		"played, unpinned": {func(c *careful) { unpinned(c, 10) }, fine, hole, fine},
		"unused, unpinned": {func(c *careful) { unpinned(c, 0) }, fine, fine, fine},
		"discarded":        {func(c *careful) { c.revealed(0) }, discard, discard, fine},
		"discarded, and then a spacer": {func(c *careful) {
			c.revealed(0)
			unpinned(c, 0)
		}, discard, discard, fine},
		"never started": {func(c *careful) {
			s, _ := c.pinned()
			c.Send(api.Reveal(s.hash, s.text, api.Uncounted))
		}, discard, discard, fine},
		"abandoned": {func(c *careful) {
			s, _ := c.started()
			c.Send(api.Abandon(s.hash, api.Lost))
		}, discard, hole, fine},
		"abandoned as unused, and then counted": {func(c *careful) {
			s, _ := c.started()
			c.Send(api.Abandon(s.hash, api.Unused))
			c.Send(api.Reveal(s.hash, s.text, 3))
		}, discard, hole, fine},
		"wrongly revealed": {func(c *careful) {
			s, _ := c.started()
			c.Send(api.Reveal(s.hash, strings.Repeat("0", 64), 10))
		}, mismatch, mismatch, mismatch},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCareful(t)
			first, firstClient := c.revealed(1)
			test.omit(c)
			last, lastClient := c.revealed(1)
			c.expectVerdict(header+last.rows(lastClient, 0), test.before.grade, test.before.says)
			c.expectVerdict(header+first.rows(firstClient, 0)+last.rows(lastClient, 0), test.between.grade, test.between.says)
			c.expectVerdict(header+first.rows(firstClient, 0), test.after.grade, test.after.says)
			if line := c.verify(last, lastClient, 0).Line(); strings.Contains(line, dropped) != (test.before != fine) {
				t.Error(line)
			}
		})
	}
}

func TestPinnedSeedsAtACasinoThatLogsNoStarts(t *testing.T) {
	c := newCareful(t)
	first, firstClient := c.pinned()
	c.Send(api.Reveal(first.hash, first.text, api.Uncounted))
	last, lastClient := c.pinned()
	c.Send(api.Reveal(last.hash, last.text, 1))
	c.expectVerdict(header+last.rows(lastClient, 0), matches, "audit with the earlier bets too")
	c.expectVerdict(header+first.rows(firstClient, 0)+last.rows(lastClient, 0), proven, "")
	if verdict := c.verify(last, lastClient, 0); verdict.Grade != matches {
		t.Error(verdict.Line())
	}
}
