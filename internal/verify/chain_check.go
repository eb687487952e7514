package verify

import (
	"cmp"

	"github.com/seedlog/seedlog/api"
)

const stray = "The hash that you were shown is not the chain's link for the game with that number."

// checkLink asks whether a run's games are on the chain.
func (c *Case) checkLink(checks *Checks, run Run) {
	if c.seed != nil {
		c.checkMismatches(checks)
	}
	if c.isEndless() {
		c.checkEndlessLink(checks, run)
	}
	if !c.isStarted() || c.subject.Hash == (api.Hash{}) {
		return // other checks say so
	}
	if era := c.chain.era; era != nil && run.Link != LinkRefused && era.Salt != "" && cmp.Or(run.Salt, era.Salt) != era.Salt {
		checks.Doubtf(CheckSalt, "These games have another salt than the one that %s published for this chain.", era.Casino).
			Next = "The casino may have picked it once it knew the chain. Ask where it was announced."
	}
	isKnown := run.Link == LinkDerived || run.Link == LinkShown
	switch {
	case run.Link == LinkRefused:
		checks.Doubtf(CheckRules, "%s.", c.chain.refusal)
	case run.Link == LinkStray:
		checks.contradictf(c.onSalt(), CheckServerSeed, YourRecord, stray).
			Next = "Check that you copied it whole, that the game belongs to this chain, and its number."
	case run.Link == LinkStandIn:
		checks.Doubtf(CheckServerSeed, stray+" It may be a placeholder, so that accuses nobody.").
			Next = "Ask the casino for the game's own hash."
	case run.Link == LinkMaybeStray:
		checks.Doubtf(CheckServerSeed, stray+" Which chain and numbers your records go by is only presumed, so that accuses nobody.").
			Advice = Advice{Step: GiveForHistory, Input: InputHash}
	case isKnown && c.seed == nil && !c.chain.byOwnHash:
		checks.Provenf(CheckServerSeed, "These games follow from the published hash of game %d, which leads to %s's terminating hash.",
			c.chain.anchor.Number, c.chain.era.Casino)
	case isKnown && c.seed == nil:
		checks.Provenf(CheckServerSeed, "A game's hash from your record leads to the terminating hash, in %d links.", c.chain.anchorAt)
	case isKnown && c.chain.byOwnHash:
		checks.Provenf(CheckServerSeed, "The hash that you were shown for game %d is on the committed chain, and earlier games follow from it.",
			c.chain.anchor.Number)
	case c.revealedLinks() > 0 && (isKnown || (run.Nonces == nil && c.chain.searchedTo == 0)):
		checks.Provenf(CheckReveal, "The chain is revealed up to game %d (%s), and that link hashes to the commitment.",
			c.lastRevealedGame(), c.seed.Cite(c.seed.Reveal))
		if run.Link == LinkShown {
			checks.Provenf(CheckServerSeed, "The hash that you were shown is the chain's link for its game.")
		}
	case c.chain.lacksNumber:
		checks.Doubtf(CheckReveal, "One of your hashes leads to the terminating hash, but nothing says which game it is of.").
			Advice = Advice{Step: GiveLaterHash}
	case c.seed == nil && c.chain.searchedTo > 0:
		checks.Doubtf(CheckServerSeed, "The game's hash does not lead to the terminating hash within %d links.", c.chain.searchedTo).
			Advice = Advice{Step: WalkFurther}
	case c.seed == nil:
		checks.Doubtf(CheckReveal, "You have no hash of these games, or of a later one, that leads to the terminating hash.").
			Advice = Advice{Step: GiveLaterHash}
	case run.Nonces == nil && c.chain.searchedTo > 0:
		checks.Doubtf(CheckServerSeed, "The game's hash is not among the first %d links of the committed chain.", c.chain.searchedTo).
			Advice = Advice{Step: Give, Input: InputNonce}
	case run.Nonces == nil || run.Nonces.Last >= c.firstGame():
		c.checkUnrevealed(checks, "this part of the chain")
	}
}

// isEndless reports whether the case is of a history's games on a chain for which no terminating hash is known.
func (c *Case) isEndless() bool {
	return c.IsChain() && c.subject.Hash == api.Hash{} && c.judge.Log == nil && c.judge.hasHistory()
}

// checkEndlessLink has only the games' own hashes to go by. Each of those is a commitment to all later ones.
func (c *Case) checkEndlessLink(checks *Checks, run Run) {
	giveEnd := Advice{Step: GiveForHistory, Input: InputHash}
	switch isKnown := run.Link == LinkDerived || run.Link == LinkShown; {
	case run.Link == LinkStray, run.Link == LinkMaybeStray, run.Link == LinkStandIn:
		checks.Doubtf(CheckServerSeed, stray+" With no terminating hash, the casino may have begun a new chain.").Advice = giveEnd
	case isKnown && c.chain.hasLinkedGames:
		checks.Openf(CheckLogged, "These games' hashes follow from each other, but no terminating hash is known, "+
			"so nothing shows that the chain was fixed before the first of them.").Advice = giveEnd
	case isKnown:
		checks.Doubtf(CheckLogged, "There is no terminating hash to check against, so the casino may have made the chain up afterwards.").
			Advice = giveEnd
	case c.chain.searchedTo > 0:
		checks.Doubtf(CheckServerSeed, "The hashes of some games are not on one chain with the rest, as far as %d links show.", c.chain.searchedTo).
			Next = "If the casino began a new chain, check each chain's games on their own."
	default:
		checks.Doubtf(CheckReveal, "You have no hash of these %s games, or of a later one.", c.Rules.Games()[0]).Advice = Advice{Step: GiveLaterHash}
	}
}
