package audit

import (
	"context"
	"maps"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// findChains places the crash bets whose records name no chain: on the channel that bears the
// game's name, at the operator that the user named or that all their other seeds belong to.
func (a *Audit) findChains(ctx context.Context, operators map[string]bool, queue func(*seed, trust.Found)) error {
	operator := a.options.Operator
	if operator == "" && len(operators) == 1 {
		operator = slices.Collect(maps.Keys(operators))[0]
	}
	for _, game := range slices.Sorted(maps.Keys(a.byGame)) {
		chains, err := a.judge.Chains(ctx, operator, game)
		if err != nil {
			return err
		}
		parts := make([]seed, len(chains)+1) // the first is for the games that precede every chain
		for _, index := range a.byGame[game].bets {
			at := len(chains)
			for at > 0 && chains[at-1].Salt().Nonce > a.bets.at(index).nonce {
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
			queue(s, trust.Found{Seeds: logged})
		}
	}
	return nil
}

// gameOf returns a bet's place on its chain. Some sites put the salt where the game's hash belongs.
func (e *examiner) gameOf(s *seed, b *bet) verify.ChainGame {
	game, p := verify.ChainGame{Number: b.nonce}, e.playOf(b)
	if link, err := api.ParseHash(p.shown); err == nil && link != s.Hash && p.shown != p.salt && !s.opened.IsSalt(p.shown) {
		game.Link = link
	}
	return game
}

// trace finds the links of a chain's games.
func (e *examiner) trace(s *seed, c *verify.Case) {
	games := make([]verify.ChainGame, 0, len(s.bets))
	for _, index := range s.bets {
		if b := e.bets.at(index); b.is(hasNonce) {
			games = append(games, e.gameOf(s, b))
		}
	}
	c.Trace(games)
	if !s.presumed {
		return
	}
	// A chain that the records do not name is borne out by as many hashes on it as off it.
	lead := 0
	for _, game := range games {
		switch c.LinkState(game) {
		case verify.LinkShown:
			lead++
		case verify.LinkStray:
			lead--
		}
	}
	s.mayBeOtherChain = lead < 0
}

func (e *examiner) linkStateOf(s *seed, c *verify.Case, b *bet) verify.LinkState {
	if !s.isChain || !b.is(hasNonce) {
		return verify.LinkUnknown
	}
	state := c.LinkState(e.gameOf(s, b))
	if state == verify.LinkStray && s.mayBeOtherChain {
		return verify.LinkMaybeStray
	}
	return state
}
