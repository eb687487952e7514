package client_test

import (
	"cmp"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
)

func TestLinksOnTheWayDoNotBackdateAnImportedChain(t *testing.T) {
	const played = ledger.MaxChainStep + 500
	c, ctx := newCasino(t), t.Context()
	rules, err := client.LoadRules("stake-crash")
	must(t, err)
	for tag, from := range map[string]*uint64{"unsaid": nil, "said": new(uint64(700))} {
		link := api.Channel("any", tag)
		hash, o := derive.Text.Walk(link, played), c.cold()
		play := &client.Play{Salt: "block", Nonce: new(uint64(1)), LoggedFrom: from}
		must(t, o.Import(ctx, []client.LiveSeed{{Commitment: client.Commitment{Hash: hash, Rules: rules, Tag: tag}, Play: play}})[0])
		c.logged(o.Reveal(ctx, client.Opening{Hash: hash, Seed: link.String(), Bets: played}))
		seeds, err := c.log.Remote.Seeds(ctx, "casino", hash)
		must(t, err)
		if got, want := seeds[0].LoggedFrom(), *cmp.Or(from, new(uint64(played+1))); got != want || seeds[0].Reveal.Bets != played {
			t.Errorf("%s: it counts as logged from game %d, want %d", tag, got, want)
		}
	}
}
