package client_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// under returns the commitment to a new seed under built-in rules.
func (c *casino) under(name, tag string, seq ...uint64) client.Commitment {
	rules, err := client.LoadRules(name)
	must(c, err)
	commitment := c.commitment(c.seeds(1)[0], tag, seq...)
	commitment.Rules = rules
	return commitment
}

func (c *casino) cold() *client.Operator {
	o, _ := c.operator()
	return o
}

func TestTagsThatNoPlayerCanHave(t *testing.T) {
	c := newCasino(t)
	o, w := c.operator()
	own, err := client.ParseRules(bytes.ReplaceAll(c.under("d6", "").Rules.Document(), []byte(`"dice":`), []byte(`"aviator":`)))
	must(t, err)
	o.Reserve(own)
	secret, tag := client.NewSecret().Export(), client.NewSecret().Tag("casino")
	for _, bad := range []string{
		" ", "\t\u00a0", secret, " " + strings.ToUpper(secret), "my " + secret[:40], strings.TrimPrefix(secret, "seedlog-secret-v1-"),
		"crash", "Crash", " crash\n", "Roulette", "table:7", "TABLE:vip", "aviator", "carried " + c.seeds(1)[0].hash.String(),
	} {
		_, err := o.Commit(t.Context(), c.under("classic", bad))
		if !errors.Is(err, client.ErrBadTag) || strings.Contains(err.Error(), secret[20:40]) || client.CheckTag(bad) == nil {
			t.Errorf("the tag %q gives %v", bad, err)
		}
	}
	for _, typed := range []string{"table-1", strings.ToUpper(tag), tag + " ", tag[1:]} {
		commitment := c.under("d6", typed)
		commitment.Player = true
		c.fails(client.ErrBadTag)(o.Commit(t.Context(), commitment))
	}
	if w.count("/v1/") > 0 {
		t.Error("the log was asked")
	}
	commitment := c.under("d6", tag)
	commitment.Player = true
	c.logged(o.Commit(t.Context(), commitment))
}

func TestAPlayerAndAPublicGameNeverShareAChannel(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	warm, bad := c.cold(), c.fails(client.ErrBadTag)
	chain := c.under("bustabit", "moon")
	c.logged(warm.Commit(ctx, chain))
	c.logged(warm.Commit(ctx, c.under("d6", "table-1")))
	for _, intruder := range []client.Commitment{
		c.under("classic", "moon"), c.under("classic", "moon", 1), c.under("d6", "moon"), c.under("stake", "table-1"),
	} {
		bad(warm.Commit(ctx, intruder))
		bad(c.cold().Commit(ctx, intruder))
	}
	c.logged(c.cold().Commit(ctx, c.under("d6-beacon", "table-1")))
	c.logged(c.cold().Commit(ctx, c.under("d6", "table-1", 2)))

	// A stored call of a player's does not hold up the game.
	b := c.open(c.newPath(), patient, down)
	player := c.under("classic", "moon")
	b.Do(ctx, player, client.Play{Hash: player.Hash, Tag: "moon", ClientSeed: "x"}, c.under("bustabit", "moon"))
	b.set(nil)
	testenv.Eventually(t, "the next chain is logged", func() bool { return b.Status().Pending == 2 })
	if seeds, next, err := warm.Seeds(ctx, "moon", nil, 5); err != nil || next != 2 || seeds[1].Commit.Rules != chain.Rules.ID() {
		t.Errorf("the channel has %d seeds (%v)", next, err)
	}

	// A game that comes after a player gets the name once their seed is revealed, and they do not get it back.
	s := c.seeds(2)
	c.logged(warm.Commit(ctx, c.commitment(s[0], "rocket")))
	bad(warm.Commit(ctx, c.under("bustabit", "rocket")))
	c.logged(c.cold().Reveal(ctx, s[0].opening()))
	c.logged(warm.Commit(ctx, c.under("bustabit", "rocket")))
	bad(c.cold().Commit(ctx, c.commitment(s[1], "rocket")))
	bad(c.cold().Rotate(ctx, client.Rotation{Reveal: s[0].opening(), Tag: "rocket", Next: s[1].hash, Seq: new(uint64(2)), Rules: c.classic}))
}

func TestChannelsFromBeforeTheChecksGoOn(t *testing.T) {
	c := newCasino(t)
	rules := c.key.Publish("classic")
	for _, tag := range []string{" ", "crash", client.NewSecret().Export()} {
		s := c.seeds(3)
		c.key.Send(c.key.Commit(s[0].hash, tag, 0, rules), c.key.Commit(s[1].hash, tag, 1, rules))
		c.logged(c.cold().Start(t.Context(), client.Play{Hash: s[0].hash, Tag: tag, ClientSeed: "x"}))
		c.logged(c.cold().Rotate(t.Context(), rotation(s[0], s[2], tag)))
		if c.lookUp(s[2]).Commit.Channel != api.Channel("casino", tag) {
			t.Errorf("the tag %q has another channel now", tag)
		}
	}
}

func TestAPlayersOwnTagCostsNoLookup(t *testing.T) {
	c := newCasino(t)
	tag := client.NewSecret().Tag("casino")
	c.logged(c.cold().Commit(t.Context(), c.under("classic", tag, 0)))
	o, w := c.operator()
	c.logged(o.Commit(t.Context(), c.under("classic", tag, 1)))
	if requests := w.count("/v1/"); requests != 1 {
		t.Errorf("the commit took %d requests", requests)
	}
}
