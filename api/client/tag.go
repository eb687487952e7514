package client

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
)

// A player's tag and a public game's name give a channel in the same way, and players choose their own tags.
// Three rules keep the two apart. None rests on what one process has seen, so they hold after a restart and
// between processes.
//
//  1. A tag of 32 lower-case hex digits is a player's, and is never a game's name.
//  2. Under rules that take a client seed, a tag is a player's too. It may not be a name that is kept for public games.
//  3. With any other tag, a commit must be of the same kind as the seed before it. The log takes one seed for each
//     number, so that one cannot change.

// playerTagLength is that of the tags which Secret.Tag gives.
const playerTagLength = 32

func isPlayersTag(tag string) bool {
	isOther := func(c rune) bool { return (c < '0' || c > '9') && (c < 'a' || c > 'f') }
	return len(tag) == playerTagLength && !strings.ContainsFunc(tag, isOther)
}

// CheckTag gives ErrBadTag unless a text that a player has typed is a tag as logcli tag gives it: 32 lower-case
// hex digits. No such tag names a public game's channel. Commitment.Player makes the same check.
func CheckTag(tag string) error {
	if isPlayersTag(tag) {
		return nil
	}
	if err := checkAnyTag(tag); err != nil {
		return err
	}
	return fmt.Errorf("%w: a player's tag is %d lower-case hex digits with no white space, as logcli tag prints it", ErrBadTag, playerTagLength)
}

func checkAnyTag(tag string) error {
	switch folded := foldTag(tag); {
	case folded == "":
		return fmt.Errorf("%w: it is blank", ErrBadTag)
	case verify.IsShapedLikeSecret(tag):
		return fmt.Errorf("%w: it looks like a player's secret, which no casino should have: ask for what logcli tag prints", ErrBadTag)
	case strings.HasPrefix(folded, "carried "): // see api.CarriedChannel
		return fmt.Errorf("%w: those that start with the word carried are kept for seeds from an earlier log", ErrBadTag)
	}
	return nil
}

// foldTag is for comparisons alone. A casino may trim or fold a tag later, and must not land on a game's name then.
func foldTag(tag string) string { return strings.ToLower(strings.TrimSpace(tag)) }

// tablePrefix starts names that are kept for public games, whatever their rules call them.
const tablePrefix = "table:"

var builtinPublicGames = sync.OnceValue(func() (names []string) {
	for _, rules := range derive.Builtins() {
		names = append(names, publicGames(rules)...)
	}
	return names
})

// publicGames returns the folded names of the games, unless the rules are for players' own seeds.
func publicGames(rules *derive.Rules) (names []string) {
	for _, name := range rules.Games() {
		if game, err := rules.Game(name); err != nil || game.UsesClientSeed() {
			return nil
		}
		names = append(names, foldTag(name))
	}
	return names
}

// Reserve keeps the names of these rules' public games from players' tags, before any seed is committed under them.
// Those of the built-in rules are always kept, and so is every name that starts with "table:".
func (o *Operator) Reserve(rules ...*Rules) {
	for _, r := range rules {
		if r.isUsable() {
			facts, _ := o.safeRules(r.rules) // a commit under unsafe ones hears of that
			o.mu.Lock()
			o.reserved = append(o.reserved, facts.publicGames...)
			o.mu.Unlock()
		}
	}
}

// checkTag applies the rules that need no log to the tag of a commit.
func (o *Operator) checkTag(c Commitment, rules *rulesFacts) error {
	if c.Player || isPlayersTag(c.Tag) {
		return CheckTag(c.Tag)
	}
	if err := checkAnyTag(c.Tag); err != nil || !rules.isForPlayers() {
		return err
	}
	folded := foldTag(c.Tag)
	isKept := strings.HasPrefix(folded, tablePrefix) || slices.Contains(builtinPublicGames(), folded)
	defer locked(&o.mu)()
	if isKept || slices.Contains(o.reserved, folded) {
		return fmt.Errorf("%w: it is a public game's name, and these rules are for a player's seeds", ErrBadTag)
	}
	return nil
}

func (r *rulesFacts) isForPlayers() bool { return r.parsed != nil && len(r.publicGames) == 0 }

// isShared reports whether the rules make sense only for a game that many play together.
func (r *rulesFacts) isShared() bool {
	return r.envelope.Kind == derive.Chain || (r.parsed != nil && r.parsed.NamesBeacon())
}

// checkKind holds a new commit against the seed before it, unless its tag can only be a player's.
func (p *planner) checkKind(j *job, commit *api.Statement) error {
	last, _ := p.tips.get(commit.Channel)
	if !j.MayBeName || commit.Seq == 0 || last.next > commit.Seq {
		return nil
	}
	var misfit error
	before, found := p.seeds.get(last.last)
	found = found && last.next == commit.Seq
	if found {
		misfit = mayFollow(p.rules[commit.Rules], before)
	}
	if (!found || misfit != nil) && !j.attempt.askedBefore {
		j.attempt.askedBefore, p.questions.places[place{commit.Channel, commit.Seq - 1}] = true, true
		return errAsk
	}
	return misfit // if the log has no seed before it, the log refuses the gap
}

func mayFollow(rules *rulesFacts, before seedFacts) error {
	if rules.parsed == nil || before.rules.parsed == nil {
		return nil
	}
	isSameGame := slices.ContainsFunc(rules.publicGames, func(name string) bool { return slices.Contains(before.rules.publicGames, name) })
	switch {
	case rules.isForPlayers() && !before.rules.isForPlayers():
		return fmt.Errorf("%w: it names a public game's channel, and these rules are for a player's seeds", ErrBadTag)
	case !rules.isForPlayers() && before.rules.isForPlayers() && !before.isOver:
		return fmt.Errorf("%w: a player's seeds are on its channel: choose another name, or give that player another tag and reveal them", ErrBadTag)
	case before.rules.isShared() && !before.rules.isForPlayers() && !rules.isShared() && !isSameGame:
		return fmt.Errorf("%w: it names the channel of another public game", ErrBadTag)
	}
	return nil
}
