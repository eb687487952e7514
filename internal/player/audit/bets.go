package audit

import (
	"regexp"
	"strings"

	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
)

// describe returns a bet for people to read. The seed is nil for a bet that has none.
func (e *examiner) describe(s *seed, index uint32) Bet {
	b := e.bets.at(index)
	bet := Bet{
		File: e.sources[e.sourceOf(index)].name, Line: int(b.line), ID: e.bets.id(b), ClientSeed: e.playOf(b).client,
		Game: e.kindOf(b).game, Status: b.status,
	}
	if b.is(hasNonce) {
		bet.Nonce = new(b.nonce)
	}
	if s == nil {
		return bet
	}
	c := e.compare(s, b)
	bet.Hash, bet.Derived, bet.Reason = s.Hash, c.outcome.String(), e.reasonOf(s, b, c)
	bet.ClientSeed = e.clientSeedOf(s, b)
	if game := c.setup.game; game != nil && gameKey(game.Name()) != gameKey(bet.Game) {
		bet.Game = game.Name()
	}
	if result := e.resultOf(s, b); b.status != BadRow && (b.agreement != verify.NotCompared || !mayBePrivate(result)) {
		bet.Result = tidy(result)
	}
	return bet
}

// mayBePrivate is for a cell that no game has read as a result. It may be a whole JSON object, or
// an address that has slipped into its place.
func mayBePrivate(cell string) bool {
	return strings.ContainsAny(strings.TrimPrefix(cell, ">="), ":=@") || dottedQuad.MatchString(cell)
}

var dottedQuad = regexp.MustCompile(`[0-9](\.[0-9]{1,3}){3}`)

var listMarks = strings.NewReplacer("],", " | ", "[", " ", "]", " ", ",", " ", `"`, " ")

// tidy puts a result on one line, and a JSON list in the form that outcomes print in.
func tidy(result string) string {
	if strings.HasPrefix(result, "[") {
		result = listMarks.Replace(result)
	}
	return strings.Join(strings.Fields(result), " ")
}

func (e *examiner) reasonOf(s *seed, b *bet, c comparison) string {
	switch run := s.Runs[b.run]; {
	case b.status == Repeated, b.status == Verified:
		return ""
	case run.ceiling == Mismatch:
		return run.Checks.Worst().Reason
	case c.agreement.IsUnequal():
		return words.Sentence(c.setup.replay.Difference(c.outcome, tidy(e.resultOf(s, b))))
	case c.agreement == verify.Misshapen:
		return "Its result is not written like the game's outcomes, and may be a multiplier, a payout or a score."
	case c.agreement == verify.StandIn:
		return "Its result is not the seed's, but is a filler such as 0, or the bet's own target or winnings, so it may not be meant as the outcome."
	case c.status == InDoubt && c.cause == nil:
		return "Its result may be a multiplier or a path that the rules and pay tables do not settle."
	case c.cause != nil:
		return words.Sentence(c.cause.Error())
	default:
		return run.Checks.Worst().Reason
	}
}
