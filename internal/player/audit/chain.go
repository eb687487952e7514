package audit

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// findChains places the crash bets whose records name no chain: on the channel that bears the
// game's name, at the operator that the user named or that all their other seeds belong to.
func (a *Audit) findChains(ctx context.Context, operators map[string]bool, hear func(*seed, []*trust.Seed)) error {
	operator := a.options.Operator
	if operator == "" && len(operators) == 1 {
		operator = slices.Collect(maps.Keys(operators))[0]
	}
	for _, game := range slices.Sorted(maps.Keys(a.byGame)) {
		chains, err := a.chainsOf(ctx, operator, game)
		if err != nil {
			return err
		}
		parts := make([]seed, len(chains)+1) // the first is for the games that precede every chain
		for _, index := range a.byGame[game].bets {
			at := len(chains)
			for at > 0 && chains[at-1].Starts[0].Nonce > a.bets.at(index).nonce {
				at--
			}
			parts[at].bets = append(parts[at].bets, index)
		}
		for at := range parts {
			s, logged := &parts[at], chains[max(0, at-1):at:at]
			if len(s.bets) == 0 {
				continue
			}
			if at > 0 {
				s.Hash, s.presumed = logged[0].Hash, true
			}
			a.seeds = append(a.seeds, s)
			hear(s, logged)
		}
	}
	return nil
}

func (a *Audit) chainsOf(ctx context.Context, operator, game string) (chains []*trust.Seed, err error) {
	if a.options.Log == nil || operator == "" {
		return nil, nil
	}
	for logged, err := range a.options.Log.Channel(ctx, operator, api.Channel(operator, game), 0) {
		if err != nil || logged.Envelope.Kind != derive.Chain {
			return nil, err
		}
		if len(logged.Starts) > 0 {
			chains = append(chains, logged)
		}
	}
	return chains, nil
}

// anchor is a link that is known to be on the chain. Every earlier game follows from it.
type anchor struct {
	number uint64
	link   api.Hash
	checks verify.Checks
}

// chainHearing is one chain being checked.
type chainHearing struct {
	*examiner
	s      *seed
	claim  verify.Claim
	first  uint64            // the number of the chain's first game
	strays map[api.Hash]bool // hashes past the last reveal that were not at their place on the chain
}

// hearChain finds the latest game that is known to be on the chain, and walks back from it once.
func (e *examiner) hearChain(s *seed, logged *trust.Seed, claim verify.Claim) {
	s.links = map[uint64]api.Hash{}
	c := &chainHearing{examiner: e, s: s, claim: claim, strays: map[api.Hash]bool{}}
	if logged != nil {
		// The player's own tag says nothing about a public game.
		c.claim.Tag, c.claim.Secret = "", nil
		if client := e.playOf(e.bets.at(s.bets[0])).client; client != "" {
			c.claim.ClientSeed = &client // for the check that says that it had no effect
		}
		c.claim.PlayedAt, _ = e.timesOf(s.bets)
		for _, tag := range []string{claim.Tag, strings.ToLower(e.kindOf(e.bets.at(s.bets[0])).game)} {
			if api.Channel(logged.Operator, tag) == logged.Commit.Channel {
				c.claim.Tag = tag
			}
		}
		if len(logged.Starts) == 0 || s.rules == nil {
			e.addRun(s, s.bets, &Run{Checks: c.checks(nil, "")})
			return
		}
		c.first = logged.Starts[0].Nonce
	}
	top := c.findAnchor()
	c.walk(top)

	type key struct{ problem, salt, shownSalt string }
	groups := map[key][]uint32{}
	for _, index := range s.bets {
		b := e.bets.at(index)
		k := key{c.problemOf(b), c.saltOf(b), e.playOf(b).salt}
		groups[k] = append(groups[k], index)
	}
	for _, k := range slices.SortedFunc(maps.Keys(groups), func(x, y key) int { return cmp.Compare(groups[x][0], groups[y][0]) }) {
		bets := groups[k]
		e.addRun(s, bets, &Run{salt: k.salt, Checks: c.checksFor(k.problem, e.bets.at(bets[0]), top)})
	}
}

// checks returns the log's checks of the chain, for one game if there is a number.
func (c *chainHearing) checks(number *uint64, link string) (checks verify.Checks) {
	claim := c.claim
	if claim.ServerSeed = link; number != nil {
		claim.Nonces, claim.Game = &derive.Range{First: *number, Last: *number}, c.s.rules.Games()[0]
	}
	verdict, err := c.judge.Verdict(c.logged, claim)
	if err != nil {
		checks.Uncheckedf("logged", "The game cannot be placed on the chain: %v.", err)
		return checks
	}
	return slices.DeleteFunc(verdict.Checks, func(check verify.Check) bool { return check.ID == "results" })
}

func (c *chainHearing) saltOf(b *bet) string {
	if c.logged != nil {
		if start := c.logged.StartAt(b.nonce); start != nil {
			return start.Salt
		}
	}
	return c.playOf(b).salt
}

// linkOf returns the game's hash, if the record has one. Some sites put the salt in its place.
func (c *chainHearing) linkOf(b *bet) (api.Hash, bool) {
	shown := c.playOf(b).shown
	link, err := api.ParseHash(shown)
	return link, err == nil && shown != c.saltOf(b) && link != c.s.Hash && b.hasNonce && b.nonce >= c.first
}

func (c *chainHearing) findAnchor() (top *anchor) {
	if c.logged != nil && c.logged.Reveal != nil {
		link, _ := api.ParseHash(c.logged.Reveal.Seed) // the ledger has checked it
		top = &anchor{c.first + uint64(c.logged.Reveal.Bets) - 1, link, c.checks(nil, "")}
	}
	attempts := 3 // each is a long walk
	for _, index := range slices.Backward(c.s.bets) {
		b := c.bets.at(index)
		link, shown := c.linkOf(b)
		if attempts == 0 || (top != nil && b.nonce <= top.number) {
			break
		} else if !shown {
			continue
		}
		attempts--
		if c.logged != nil {
			checks := c.checks(&b.nonce, link.String())
			if hasCheck(checks, "server-seed", verify.Proven) {
				return &anchor{b.nonce, link, checks}
			}
			c.strays[link] = hasCheck(checks, "server-seed", verify.Failed)
		} else if position, found := c.s.rules.Envelope().Commit.Distance(link, c.s.Hash, verify.UnrevealedReach); found {
			top = &anchor{b.nonce, link, c.checksWithoutLog()}
			c.first = b.nonce - min(b.nonce, position-1)
			top.checks.Provenf("server-seed", "The hash of game %d leads to the terminating hash in %d steps.", b.nonce, position)
			return top
		}
	}
	return top
}

func (c *chainHearing) walk(top *anchor) {
	if top == nil {
		return
	}
	number, link := top.number, top.link
	for _, index := range slices.Backward(c.s.bets) {
		if b := c.bets.at(index); b.hasNonce && b.nonce >= c.first && b.nonce <= number {
			number, link = b.nonce, c.s.rules.Envelope().Commit.Walk(link, number-b.nonce)
			c.s.links[number] = link
		}
	}
}

// problemOf returns the id of the check that stands in a bet's way, or "".
func (c *chainHearing) problemOf(b *bet) string {
	derived, known := c.s.links[b.nonce]
	link, shown := c.linkOf(b)
	switch salt := c.playOf(b).salt; {
	case !b.hasNonce || b.nonce < c.first:
		return "coverage"
	case !known && (!shown || !c.strays[link]):
		return "reveal"
	case shown && link != derived:
		return "server-seed"
	case salt != "" && salt != c.saltOf(b):
		return "salt"
	}
	return ""
}

func (c *chainHearing) checksFor(problem string, first *bet, top *anchor) (checks verify.Checks) {
	switch {
	case problem == "reveal" && c.logged != nil:
		return c.checks(&first.nonce, "")
	case top != nil:
		checks = slices.DeleteFunc(slices.Clone(top.checks), func(check verify.Check) bool { return check.ID == "salt" })
	}
	if c.logged != nil { // the anchor's game may have another salt
		checks = append(checks, c.judge.Salt(c.logged, derive.Range{First: first.nonce, Last: first.nonce})...)
	}
	switch problem {
	case "coverage":
		checks.Uncheckedf(problem, "These records have no game number, or one from before the chain's first game.")
	case "reveal":
		checks.Uncheckedf(problem, "No hash of these games, or of a later one, leads to the terminating hash.")
	case "server-seed":
		checks.Failedf(problem, verify.YourRecord, "The hash that you were shown is not the chain's link for the game with that number.")
	case "salt":
		checks.Failedf(problem, verify.YourRecord, "The operator signed for another salt than the one in your records.")
	}
	return checks
}
