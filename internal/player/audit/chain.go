package audit

import (
	"context"
	"maps"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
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
		parts := make([]seed, len(chains)+1) // the first is for the games that fit no chain
		for _, index := range a.byGame[game].bets {
			at := a.chainOf(a.bets.at(index), chains) + 1
			parts[at].bets = append(parts[at].bets, index)
		}
		for at := range parts {
			s, logged := &parts[at], chains[max(0, at-1):at:at]
			if len(s.bets) == 0 {
				continue
			}
			s.house = a.byGame[game].house
			if at > 0 {
				s.Hash, s.presumed = logged[0].Hash, true
				s.isUnsure = slices.ContainsFunc(chains[:at-1], func(earlier *trust.Seed) bool { return reaches(earlier, logged[0]) })
			}
			a.seeds = append(a.seeds, s)
			queue(s, trust.Found{Seeds: logged})
		}
	}
	return nil
}

// chainOf returns the place of the last chain that has a bet's number and, if the bet shows one, its salt. It is -1 if there is none.
func (a *Audit) chainOf(b *bet, chains []*trust.Seed) int {
	p := a.playOf(b)
	hasSalt := func(chain *trust.Seed) bool {
		return slices.ContainsFunc(chain.Starts, func(start ledger.Logged) bool { return start.Salt != "" && p.showsSalt(start.Salt) })
	}
	saltTells := p.salt != "" || slices.ContainsFunc(chains, hasSalt)
	for at, chain := range slices.Backward(chains) {
		if (!b.is(hasNonce|hasNumber) || chain.Salt().Nonce <= b.nonce) && (!saltTells || hasSalt(chain)) {
			return at
		}
	}
	return -1
}

// showsSalt takes a beacon's signature in any spelling.
func (p *play) showsSalt(salt string) bool {
	if p.salt == salt || p.shown == salt {
		return true
	}
	if p.salt == "" {
		return false
	}
	signature, isSignature := verify.ShownSignature(p.salt)
	return isSignature && signature.String() == salt
}

// mayBeOnOtherChain reports whether a bet's chain is presumed, and its own record does not bear that out. Other
// bets that fit say nothing of it, as a player may sit at two tables. Without a log, the casino's profile names its one chain.
func (e *examiner) mayBeOnOtherChain(s *seed, b *bet) bool {
	if !s.presumed {
		return false
	}
	if own := e.gameOf(s, b).Link; own != (api.Hash{}) {
		link, _ := s.opened.Link(b.nonce)
		return own != link
	}
	p := e.playOf(b)
	return e.lookUp != nil && p.salt == "" && !s.opened.IsSalt(p.shown)
}

// reaches reports whether a chain's games go up to the first number of a later one, as where each counts from 1.
func reaches(earlier, later *trust.Seed) bool {
	last := earlier.Salt().Nonce
	if earlier.Reveal != nil {
		last += uint64(earlier.Reveal.Bets) - 1
	}
	return last >= later.Salt().Nonce
}

// gameOf returns a bet's place on its chain. Some sites put the salt where the game's hash belongs.
func (e *examiner) gameOf(s *seed, b *bet) verify.ChainGame {
	game, p := verify.ChainGame{Number: b.nonce}, e.playOf(b)
	if link, err := api.ParseHash(p.shown); err == nil && link != s.Hash && p.shown != s.saltOf(p) && !s.opened.IsSalt(p.shown) {
		game.Link = link
	}
	return game
}

// saltOf returns a play's own salt, or else the one that the casino has published for the chain.
func (s *seed) saltOf(p *play) string {
	if p.salt == "" && s.era != nil {
		return s.era.Salt
	}
	return p.salt
}

// survey has the judge place the hashes that the files hold, and numbers the games whose records do not.
func (e *examiner) survey(s *seed, c *verify.Case) {
	survey := verify.Survey{Later: e.later}
	for _, index := range s.bets {
		b := e.bets.at(index)
		if game := e.gameOf(s, b); game.Link != (api.Hash{}) {
			survey.Own = append(survey.Own, verify.ShownLink{ChainGame: game, HasNumber: b.is(hasNonce | hasNumber), IsPresumed: !b.is(hasNonce)})
		} else if b.is(hasNonce | hasNumber) {
			survey.Latest, survey.HasLatest = max(survey.Latest, b.nonce), true
		}
	}
	placing := c.Survey(survey)
	s.isUnsure = s.isUnsure || placing.IsGuess
	for _, later := range e.later {
		_, isOnChain := placing.Numbers[later.Link]
		if isOnChain || (s.era != nil && slices.Contains(slices.Collect(maps.Values(s.era.Links)), later.Link)) {
			s.laterLinks = append(s.laterLinks, later.Link)
		}
	}
	offset, areNumbers := idOffset(survey.Own, placing.Numbers)
	for _, index := range s.bets {
		b := e.bets.at(index)
		if b.is(hasNonce) {
			continue
		}
		link := e.gameOf(s, b).Link
		number, isOnChain := placing.Numbers[link]
		switch {
		case b.is(hasNumber) && areNumbers:
			b.nonce, b.flags = b.nonce-offset, b.flags|hasNonce
			s.isNumberedByHashes = s.isNumberedByHashes || offset != 0
			if link != (api.Hash{}) && number != b.nonce && (!placing.IsPublished || offset != 0) {
				s.isUnsure, s.mayBeMisnumbered = true, true
			}
		case isOnChain:
			b.nonce, b.flags = number, b.flags|hasNonce
			s.isNumberedByHashes = true
		case b.is(hasNumber) && link == api.Hash{}:
			b.flags |= hasNonce
			s.numbersArePresumed = true
		}
	}
	e.sortByNonce(s)
}

// idOffset reports whether some games' ids go in step with their places on the chain, as most of them or most
// neighbours do, and by how much they are ahead. Then a game that is out of step has the wrong hash.
func idOffset(games []verify.ShownLink, numbers map[api.Hash]uint64) (offset uint64, areNumbers bool) {
	votes := map[uint64]int{}
	voters, steady, last := 0, 0, uint64(0)
	for _, game := range games {
		number, isOnChain := numbers[game.Link]
		if !isOnChain || !game.HasNumber || !game.IsPresumed {
			continue
		}
		own := game.Number - number
		steady += count(voters > 0 && own == last)
		voters, last = voters+1, own
		if votes[own]++; votes[own] > votes[offset] {
			offset = own
		}
	}
	isAlone := voters == 1 && offset != 0
	return offset, !isAlone && (2*votes[offset] > voters || 2*steady > voters)
}

// trace finds the links of a chain's games.
func (e *examiner) trace(s *seed, c *verify.Case) {
	e.survey(s, c)
	games := make([]verify.ChainGame, 0, len(s.bets))
	for _, index := range s.bets {
		if b := e.bets.at(index); b.is(hasNonce) {
			games = append(games, e.gameOf(s, b))
		}
	}
	c.Trace(games)
}

func (e *examiner) linkStateOf(s *seed, c *verify.Case, b *bet) verify.LinkState {
	if !s.isChain || !b.is(hasNonce) {
		return verify.LinkUnknown
	}
	state := c.LinkState(e.gameOf(s, b))
	if state == verify.LinkStray && (s.presumed || s.mayBeMisnumbered) {
		return verify.LinkMaybeStray
	}
	return state
}
