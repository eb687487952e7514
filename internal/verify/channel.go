package verify

import (
	"context"
	"errors"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func isOnChannel(seed *trust.Seed, tag string) bool {
	return tag != "" && api.Channel(seed.Operator, tag) == seed.Commit.Channel
}

func (j *Judge) secretTag(operator string) string {
	if j.Secret == nil {
		return ""
	}
	return j.Secret.Tag(operator)
}

// place is what the logs have at one number of a channel.
type place struct {
	seed       *trust.Seed // nil if they show none, or none that their witnesses have seen
	mayHideOne bool
	isPending  bool // the log says that one waits for witnesses
}

func (j *Judge) placeAt(ctx context.Context, operator string, channel api.Hash, seq uint64) (place, error) {
	if j.Log == nil {
		return place{}, nil
	}
	seed, err := j.Logs().SeedAt(ctx, operator, channel, seq)
	if errors.Is(err, trust.ErrNotLogged) || errors.Is(err, trust.ErrUnwitnessed) {
		return place{mayHideOne: !trust.CompletenessOf(err).IsDated(), isPending: errors.Is(err, trust.ErrUnwitnessed)}, nil
	}
	return place{seed: seed}, err
}

// startOfChannel returns the first place of a tag's channel, at the seed's operator.
func (c *Case) startOfChannel(ctx context.Context, tag string) (place, error) {
	channel := api.Channel(c.seed.Operator, tag)
	return c.judge.channelStarts.get(channel, func() (place, error) { return c.judge.placeAt(ctx, c.seed.Operator, channel, 0) })
}

// TakesClientSeed reports whether any game of a logged seed does. If none does, the seed may serve a whole table.
func (j *Judge) TakesClientSeed(seed *trust.Seed) bool {
	return j.formulaOf(seed, Subject{}).any((*derive.Game).UsesClientSeed)
}

// confirm notes that the log's operator is the player's casino.
func (c *Case) confirm() { c.isUnconfirmed, c.onCommit.copycat = false, "" }

// checkChannel asks whether the seed was set aside for this player, or is one of many.
func (c *Case) checkChannel(ctx context.Context) error {
	if err := c.dropTagOfOtherSeeds(ctx); err != nil {
		return err
	}
	seed, subject, ownTag := c.seed, c.subject, c.judge.secretTag(c.seed.Operator)
	if ownTag != "" && subject.Tag == ownTag { // the player made it for this name
		c.confirm()
	}
	const onlyOne = "and the log allows no other at that place."
	switch {
	case isOnChannel(seed, subject.Tag), subject.Tag == "" && isOnChannel(seed, ownTag):
		c.tag = subject.Tag
		if c.tag == "" {
			c.tag = ownTag
		}
		c.isOwn = c.tag == ownTag
		if c.isOwn || !c.IsChain() { // a chain's tag is public, so a copycat can have it too
			c.confirm()
		}
		c.checks.Provenf(CheckChannel, "It is seed %d of your channel, "+onlyOne, seed.Seq)
		return c.checkWhomTagIsFor()
	case seed.IsCarriedAlone():
		c.checks.Doubtf(CheckChannel, "The casino brought this seed from an earlier log, and only that log can show whose seed it is.").
			Next = "Trust a policy that lists the earlier log too, below this one."
	case subject.Tag != "":
		if err := c.checkOffGivenChannel(ctx); err != nil {
			return err
		}
	case c.isOnPublicChannel():
		c.checks.Provenf(CheckChannel, "It is seed %d of this public game's channel, "+onlyOne, seed.Seq)
	default:
		if err := c.checkOffChannel(ctx, ownTag); err != nil {
			return err
		}
	}
	if c.isUnconfirmed {
		c.checks.Remarkf(CheckOperator, "Anyone can log a hash, and nothing of yours confirms that %s is the casino that you played at.",
			seed.Operator).
			Advice = Advice{Step: Give, Input: InputOperator}
	}
	return nil
}

// checkWhomTagIsFor notices a tag that the player made for another name than the seed's. Only their pins give names to try.
func (c *Case) checkWhomTagIsFor() error {
	j := c.judge
	if c.isOwn || c.subject.Operator != "" || j.Secret == nil || len(c.tag) != derivedLength {
		return nil
	}
	names, err := j.namesByTag.get(struct{}{}, j.indexPinnedNames)
	if name, isForAnother := names[c.tag]; isForAnother {
		c.checks.Openf(CheckOperator, "You made this tag for %s, but the seed is logged by %s, so the casino may have a line of seeds under each name.",
			name, c.seed.Operator).
			Advice = Advice{Step: Give, Input: InputOperator}
	}
	return err
}

func (j *Judge) indexPinnedNames() (map[string]string, error) {
	pins, err := j.allPins()
	names := map[string]string{}
	for _, pin := range pins {
		names[j.secretTag(pin.Operator)] = pin.Operator
	}
	return names, err
}

// dropTagOfOtherSeeds is for a history, which has one tag for the player's own seeds and for shared games alike.
func (c *Case) dropTagOfOtherSeeds(ctx context.Context) error {
	seed, subject := c.seed, &c.subject
	if !c.judge.hasHistory() || subject.Tag == "" || isOnChannel(seed, subject.Tag) {
		return nil
	}
	isSalted := seed.Salt() != nil || len(seed.Rounds) > 0
	if c.IsChain() || !c.judge.TakesClientSeed(seed) || (isSalted && subject.LacksClientSeed) {
		subject.Tag = ""
		if len(seed.Rounds) > 0 { // the tag may name their table, and the game's name would be a second
			subject.PublicTag = ""
		}
		return nil
	}
	start, err := c.startOfChannel(ctx, subject.Tag)
	if isOnChannel(seed, c.judge.secretTag(seed.Operator)) || (start.seed != nil && c.judge.isSharedGame(start.seed, subject.Tag)) {
		subject.Tag = ""
	}
	return err
}

// isSharedGame reports whether a seed is a shared game's, and the tag that game's name. The
// seed alone will not do, as a casino could begin a player's channel with such a one.
func (j *Judge) isSharedGame(seed *trust.Seed, tag string) bool {
	return !j.TakesClientSeed(seed) && j.formulaOf(seed, Subject{}).any(func(game *derive.Game) bool { return game.Name() == tag })
}

// checkOffGivenChannel is for a seed that the player's typed tag does not fit. A channel that began later excuses it.
func (c *Case) checkOffGivenChannel(ctx context.Context) error {
	const off = "This seed is not on the channel of the tag that you gave"
	start, err := c.startOfChannel(ctx, c.subject.Tag)
	if err != nil {
		return err
	}
	var check *Check
	switch first := start.seed; {
	case start.mayHideOne || start.isPending:
		check = c.checks.Doubtf(CheckChannel, off+", and the log has not proven whether that channel began later.")
		check.Next = askAgain
	case first == nil && c.judge.Log != nil && c.judge.hasHistory(): // the tag may be for another of its casinos, or games
		check = c.checks.Doubtf(CheckChannel, off+", and %s has no seed under that tag.", c.seed.Operator)
		check.Next = "If the tag is right, and was for this casino, the casino has ignored it: verify one of these bets with it."
	case c.judge.Log != nil && c.judge.Logs().LacksEarlier():
		check = c.checks.Doubtf(CheckChannel, off+", and only the earlier log can show which came first.")
		check.Next = "If you changed your tag, check the earlier bets under the earlier one."
	case first != nil && !c.judge.Logs().IsCommittedBefore(first, c.seed):
		check = c.checks.Doubtf(CheckChannel, off+", which began only after the seed was logged.")
		check.Next = "If you changed your tag, check the earlier bets under the earlier one."
	case first != nil && !c.judge.Logs().SpeaksFor(first, c.seed):
		check = c.checks.Doubtf(CheckChannel, off+", which was begun with a key that may not be the casino's.")
		check.Next = "If you changed your tag, check the earlier bets under the earlier one."
	case first != nil && c.judge.hasHistory() && !c.judge.TakesClientSeed(first):
		check = c.checks.Doubtf(CheckChannel, off+", which may be a shared table's.")
		check.Next = "Check your own seeds under your own tag."
	default:
		check = c.checks.contradictf(c.onCommit, CheckChannel, YourRecord, off+".")
		check.Next = "The casino gave you a seed that was not set aside for you, or you played it under another tag."
		if first == nil && c.judge.Log != nil {
			check.Next = "The log shows no seed under that tag: check its spelling. If it is right, the casino has ignored it."
		}
	}
	if isOnChannel(c.seed, strings.TrimSpace(c.subject.Tag)) {
		check.Next = "It fits without the white space around the tag."
	}
	return nil
}

// isOnPublicChannel reports whether the seed is a shared game's, under that game's name. A casino writes the
// records, so where a beacon could prove the game only the rules' spelling counts: each other would be one more table.
func (c *Case) isOnPublicChannel() bool {
	tag := c.subject.PublicTag
	isNamed := func(game *derive.Game) bool { return game.Name() == tag }
	return isOnChannel(c.seed, tag) && !c.formula.any((*derive.Game).UsesClientSeed) && (c.draw == nil || c.formula.any(isNamed))
}

// checkOffChannel is for a seed that no tag of the player's fits.
func (c *Case) checkOffChannel(ctx context.Context, ownTag string) error {
	seed := c.seed
	if ownTag != "" && c.formula.any((*derive.Game).UsesClientSeed) { // a shared game is on nobody's own channel
		start, err := c.startOfChannel(ctx, ownTag)
		if err != nil {
			return err
		}
		if start.mayHideOne && seed.Complete.IsDated() {
			c.checks.Doubtf(CheckChannel, "This seed is not on your channel, and the log has not proven that your channel is empty.").Next = askAgain
			return nil
		}
		first := start.seed
		if first != nil { // it has the player's tag
			c.confirm()
		}
		if first != nil && c.judge.Logs().IsCommittedBefore(first, seed) {
			c.checks.Doubtf(CheckChannel, "%s had your tag when it logged this seed, but did not set it aside for you, so it may be one of many.",
				seed.Operator).
				Next = "Ask the casino why, or give the other tag that you play under."
			return nil
		}
	}
	if isOnChannel(seed, c.subject.OfferedTag) {
		c.tag = c.subject.OfferedTag
		c.checks.Openf(CheckChannel, "The seed is on the channel of the tag in the link, but whoever made the link chose that tag.").
			Next = "If you knew this tag before you played, type it in yourself."
		return nil
	}
	c.checks.Openf(CheckChannel, "Nothing shows that this seed was set aside for you, so the casino may have picked it from many.").
		Advice = Advice{Step: UseTag, About: seed.Operator}
	return nil
}

// SecretTag returns the tag that names the seed's channel, if it is from the player's secret.
func (c *Case) SecretTag() string {
	if !c.isOwn {
		return ""
	}
	return c.tag
}

// WasPassedOver reports whether a seed was never played, given that a later one of its channel has a
// start. It needs no count of bets, which a casino that picks among seeds would leave out.
func WasPassedOver(seed *trust.Seed) bool {
	bets, _ := seed.Served()
	return seed.Skipped || (len(seed.Starts) == 0 && bets == 0)
}

// checkPassedOver looks at the seed before. A pinned client seed makes a choice blind, but for one among pinned seeds.
func (c *Case) checkPassedOver(ctx context.Context, checks *Checks, run Run) error {
	if c.isPinnedClient(run.ClientSeed) {
		return c.checkEarlierPin(ctx, checks)
	}
	seed := c.seed
	if seed == nil || c.isDrawn(run.Game) || c.tag == "" || seed.Seq == 0 || len(seed.Starts) == 0 {
		return nil
	}
	previous, err := c.judge.placeAt(ctx, seed.Operator, seed.Commit.Channel, seed.Seq-1)
	if previous.seed != nil && WasPassedOver(previous.seed) {
		checks.Openf(CheckPassedOver, "The seed before this one on your channel was never played, so the casino may have chosen between them.").
			Advice = Advice{Step: ListSeeds, About: seed.Operator}
	}
	return err
}
