package verify

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/present/words"
)

// opens reports whether a pair's server seed is the one behind the hash. Without rules, either encoding will do.
func (c *Case) opens(seed, secretSalt string) bool {
	if envelope := c.envelope(); envelope.Commit != "" {
		return envelope.Opens(c.subject.Hash, seed, secretSalt)
	}
	return derive.OpensInAnyEncoding(c.subject.Hash, seed)
}

// envelope is zero if there is neither a logged seed nor rules.
func (c *Case) envelope() derive.Envelope {
	switch {
	case c.seed != nil:
		return c.seed.Envelope
	case c.formula.rules != nil:
		return c.formula.rules.Envelope()
	}
	return derive.Envelope{}
}

// IsChain reports whether the case is of a hash chain, and not of a seed pair.
func (c *Case) IsChain() bool { return c.envelope().Kind == derive.Chain }

// checkOpening asks whether a pair's hash has been opened, by the log or by the player's own files.
func (c *Case) checkOpening(checks *Checks, run Run, showsNeighbour bool) {
	if seed := c.seed; seed != nil {
		c.checkMismatches(checks)
		if seed.Reveal != nil {
			checks.Provenf(CheckReveal, "The seed that was revealed on %s (%s) matches the hash.",
				words.When(seed.Reveal.Time), seed.Cite(seed.Reveal))
		} else if !checks.Has(CheckMismatch, Failed) {
			c.checkUnrevealed(checks, "this seed")
		}
	}
	if c.subject.Hash != (api.Hash{}) {
		c.checkServerSeed(checks, run, showsNeighbour)
	}
	c.checkShape(checks, run.Game)
}

// checkShape is for a seed that opens its hash. Without a log no casino has promised a shape, so
// only one that left it a choice of results counts.
func (c *Case) checkShape(checks *Checks, game *derive.Game) {
	if c.serverSeed == "" || c.Rules == nil || c.subject.Hash == (api.Hash{}) {
		return
	}
	if risk := c.Rules.RiskOf(c.serverSeed, game); risk != nil && (c.seed != nil || errors.Is(risk, derive.ErrCapitals)) {
		checks.Doubtf(CheckShape, "The server seed does not have the shape that its rules demand, and %v.", risk)
	}
}

// checkServerSeed holds the seed that the casino showed against the hash, which needs no log.
func (c *Case) checkServerSeed(checks *Checks, run Run, showsNeighbour bool) {
	const notBehind = "The server seed that you were shown is not the one behind the hash."
	shown, secretSalt := run.ServerSeed, cmp.Or(run.SecretSalt, c.subject.SecretSalt)
	own, hash := c.subject.ServerSeed, c.subject.Hash
	isWrong := shown != "" && !c.opens(shown, secretSalt)
	lacksSalt := c.envelope().Salted() && secretSalt == ""
	switch {
	case c.opensOtherwise():
		checks.Doubtf(CheckRules, "These may be the wrong rules: %s.", derive.SaltedSlip(c.envelope(), hash, own, c.subject.SecretSalt)).
			Advice = Advice{Step: DetectRules}
	case lacksSalt && (isWrong || (own != "" && c.serverSeed == "")):
		checks.Doubtf(CheckServerSeed, "These rules hash the server seed with a secret salt, so without that it cannot be held against the hash.").
			Advice = Advice{Step: c.give(), Input: InputSecretSalt}
	case showsNeighbour:
		checks.Doubtf(CheckServerSeed, "What you gave as the server seed is the previous or the next seed of this channel, or its hash. That accuses nobody.").
			Next = "Give the seed that was revealed for this hash."
	case isWrong && c.Rules == nil && c.seed == nil:
		checks.Doubtf(CheckServerSeed, "The server seed that you were shown does not hash to this hash in any usual way.").
			Advice = Advice{Step: Give, Input: InputRules}
	case isWrong && !derive.OpensInAnyEncoding(hash, shown) && !c.isOtherSeed(run, secretSalt):
		checks.Doubtf(CheckServerSeed, "What you gave as the server seed does not open the hash, but may be a placeholder, or the seed cut short or respelt. "+
			"That accuses nobody.").Next = cmp.Or(words.Sentence(derive.SaltedSlip(c.envelope(), hash, shown, secretSalt)), "Ask the casino for the whole seed.")
	case isWrong && c.seed != nil && (derive.OpensInAnyEncoding(hash, shown) || c.isHashedOtherwise()): // the commit says how it is hashed
		checks.contradictf(c.onCommit, CheckServerSeed, YourRecord, notBehind).Next = words.Sentence(derive.CommitmentSlip(c.envelope(), hash, shown))
	case isWrong:
		checks.Failedf(CheckServerSeed, YourRecord, notBehind).Next = words.Sentence(derive.SaltedSlip(c.envelope(), hash, shown, secretSalt))
	case c.subject.HashIsDerived: // then its match says nothing
	case shown != "", c.seed == nil && c.serverSeed != "":
		checks.Provenf(CheckServerSeed, "The server seed that you were shown matches the hash.")
	case c.seed == nil && c.judge.Log == nil:
		checks.Doubtf(CheckReveal, "You have no server seed that matches this hash, so its bets cannot be checked yet.").
			Advice = Advice{Step: c.give(), Input: InputServerSeed}
	}
}

// showsNeighbour reports whether a run's server seed is the one before or after on the channel, or its hash. Pages show those side by side.
func (c *Case) showsNeighbour(ctx context.Context, run Run) (bool, error) {
	shown, secretSalt := run.ServerSeed, cmp.Or(run.SecretSalt, c.subject.SecretSalt)
	if c.seed == nil || shown == "" || shown == c.serverSeed || c.opens(shown, secretSalt) {
		return false, nil
	}
	asHash, _ := api.ParseHash(shown) // zero if it is none
	opened, _ := c.envelope().Commitment(shown, secretSalt)
	for seq := max(c.seed.Seq, 1) - 1; seq <= c.seed.Seq+1; seq++ {
		if seq == c.seed.Seq {
			continue
		}
		at, err := c.judge.placeAt(ctx, c.seed.Operator, c.seed.Commit.Channel, seq)
		if err != nil || (at.seed != nil && (at.seed.Commit.Hash == asHash || at.seed.Commit.Hash == opened)) {
			return err == nil, err
		}
	}
	return false, nil
}

// isOtherSeed is the rule for accusing by a seed that does not open the hash: it could be one under the rules,
// and is neither a filler nor the true seed, or another of the record's values, in some guise.
func (c *Case) isOtherSeed(run Run, secretSalt string) bool {
	envelope, hash, shown := c.envelope(), c.subject.Hash, run.ServerSeed
	isClientSeed := run.ClientSeed != nil && *run.ClientSeed == shown
	return envelope.CouldBeSeed(shown, c.serverSeed) && !isClientSeed && !c.isStandIn(shown, c.serverSeed, hash.String()) &&
		(!envelope.Salted() || !c.isStandIn(secretSalt)) && derive.OpeningSlip(hash[:], shown, secretSalt) == ""
}

// isStandIn reports whether a seed, hash or salt may only stand in the place of one, or be a known one in another
// guise. Files and links fill what they lack, but a player who types a value means it.
func (c *Case) isStandIn(shown string, known ...string) bool {
	return derive.IsGuiseOf(shown, known...) || (!c.subject.isTyped && derive.IsFiller(shown))
}

// opensOtherwise reports whether the player's seed opens a hash that is in no log, but not as their rules say.
func (c *Case) opensOtherwise() bool {
	if c.seed != nil || c.serverSeed != "" || c.Rules == nil {
		return false
	}
	_, found := derive.FindOpening(c.subject.Hash[:], c.subject.ServerSeed, c.subject.SecretSalt)
	return found
}

// checkMismatches reports the reveals that did not open the commitment. After a good one they stay
// on record, but no longer put a result in doubt.
func (c *Case) checkMismatches(checks *Checks) {
	const reason = "On %s (%s) %s signed a reveal that does not match the hash: a mismatch."
	for _, bad := range c.seed.Mismatches {
		when, operator := words.When(bad.Time), c.seed.Operator
		madeGood := MakesGood(c.seed.Reveal, &bad, c.seed.Envelope)
		switch {
		case IsStrangers(&bad):
			checks.Remarkf(CheckMismatch, "On %s (%s) a key that %s has not vouched for signed a wrong reveal, which says nothing of the casino.",
				when, c.seed.Cite(&bad), operator)
		case IsQuestioned(&bad) && madeGood:
			checks.Remarkf(CheckMismatch, reason+" The key that signed it is disputed or not vouched for.", when, c.seed.Cite(&bad), operator)
		case IsQuestioned(&bad):
			checks.Doubtf(CheckMismatch, reason+" The key that signed it is disputed or not vouched for. The casino still owes the right seed.",
				when, c.seed.Cite(&bad), operator).Next = "Ask the casino to reveal it: any of its keys can."
		case madeGood:
			checks.Openf(CheckMismatch, reason+" It stays on record beside the right one.", when, c.seed.Cite(&bad), operator)
		default:
			checks.contradictf(c.onCommit, CheckMismatch, Signed, reason, when, c.seed.Cite(&bad), operator).
				Advice = Advice{Step: KeepBundle, About: c.seed.Hash.String()}
		}
	}
}

// checkUnrevealed says why there is no reveal.
func (c *Case) checkUnrevealed(checks *Checks, what string) {
	seed, parts := c.seed, c.seed.Parts()
	none := what + seed.Complete.OfNone()
	switch last := parts[len(parts)-1]; {
	case seed.Pending:
		checks.Doubtf(CheckReveal, "The log has newer statements on %s, which its witnesses have not cosigned yet.", what).
			Next = "Try again shortly."
	case seed.Phase == ledger.Abandoned && !IsQuestioned(seed.Abandon):
		checks.Doubtf(CheckReveal, "On %s the casino declared %s %s, so no result under it can be checked.",
			words.When(seed.Abandon.Time), what, seed.Abandon.Reason).Next = "If you played with it, ask the casino why."
	case !last.Frozen.IsZero() && !c.judge.followsPast(last):
		check := checks.Doubtf(CheckReveal, "The log %s was frozen on %s, so the casino cannot reveal %s there.",
			last.Checkpoint.Origin, words.When(last.Frozen), what)
		if check.Advice = c.judge.adviceOn(last.Successor); check.Advice.Step == 0 {
			check.Next = "Check again later, under a policy that lists the log's successor too."
		}
	case seed.Phase == ledger.Retired:
		checks.Doubtf(CheckReveal, "The casino has moved on to other seeds, but the log shows no reveal of %s.", none).
			Next = "A reveal may arrive late. If it stays away, ask the casino: monitors report such seeds."
	case seed.Commit.RevealBy != 0:
		checks.Doubtf(CheckReveal, "The log shows no reveal of %s. The casino promised one by %s.",
			none, words.When(time.Unix(seed.Commit.RevealBy, 0)))
	case c.IsChain():
		checks.Doubtf(CheckReveal, "The log shows no reveal of %s.", none).
			Next = "Give the game's own hash as the server seed, or try again later."
	case c.draw != nil:
		checks.Doubtf(CheckReveal, "The log shows no reveal of %s.", none).Next = "Check again once the game is over."
	default:
		checks.Doubtf(CheckReveal, "The log shows no reveal of %s.", none).Next = "Rotate your seed at the casino, then check again."
	}
}
