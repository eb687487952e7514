package verify

import (
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
)

// MaxRolls is the most nonces that one verdict against a log covers.
const MaxRolls = 100_000

// Claim is a player's record of play under one seed. Only Hash is needed; each further field
// allows a further check.
type Claim struct {
	Hash     api.Hash // as the casino showed it; for a chain, the terminating hash
	Operator string
	Tag      string

	RulesID api.Hash        // of the rules that the player expects and accepts
	Rules   *derive.Rules   // in place of RulesID, where they are at hand
	Casino  *casino.Profile // without a log, it fills in the rules, the salt and the terminating hash

	ServerSeed string // as the casino showed it; for a chain, one game's hash
	SecretSalt string // revealed with it, under rules whose hash is salted
	ClientSeed *string
	Salt       string
	Round      uint64 // the beacon's, whose signature the salt is said to be
	PlayedAt   time.Time

	Nonces *derive.Range // for a chain, game numbers
	Game   string
	Params map[string]string
	Expect []string // the results that the casino showed, one for each nonce

	// A casino's link can fill a claim in. These say what the player has not typed themselves.
	TagIsLinked, BetIsLinked bool

	era           *casino.Era // of the casino
	isUnsure      bool        // that era, or its salt, may not be the one in force
	wantsRolls    bool
	hashIsDerived bool // see Subject
}

func (c *Claim) subject() Subject {
	subject := Subject{Hash: c.Hash, Operator: c.Operator, Tag: c.Tag, RulesID: c.RulesID, Rules: c.Rules, ServerSeed: c.ServerSeed}
	subject.SecretSalt, subject.Era = c.SecretSalt, c.era
	if c.Rules != nil {
		subject.RulesID = c.Rules.ID()
	}
	if c.TagIsLinked {
		subject.Tag, subject.OfferedTag = "", c.Tag
	}
	subject.ExpectsLog = c.Tag != "" // only a casino in a log has tags
	subject.HashIsDerived, subject.isTyped = c.hashIsDerived, !c.BetIsLinked
	return subject
}

// Spellings yields a server seed as it was shown and then, if it is hexadecimal, without a 0x and in either case.
// Only the one that opens the hash is the seed, so a casino gains no choice by them.
func Spellings(shown string) iter.Seq[string] {
	return func(yield func(string) bool) {
		digits := strings.TrimPrefix(strings.TrimPrefix(shown, "0x"), "0X")
		if !yield(shown) || strings.Trim(digits, "0123456789abcdefABCDEF") != "" {
			return
		}
		for _, other := range [...]string{strings.ToLower(digits), strings.ToUpper(digits)} {
			if other != shown && !yield(other) {
				return
			}
		}
	}
}

// respellSeed takes the server seed in the spelling that opens the hash, if one does.
func (c *Claim) respellSeed() {
	for seed := range Spellings(c.ServerSeed) {
		if derive.OpensInAnyEncoding(c.Hash, seed) {
			c.ServerSeed = seed
			return
		}
	}
}

// checkNonces checks the range against the results. One result may come without it: for a game
// that has no nonce, or for the game of a chain that its hash names.
func (c *Claim) checkNonces() error {
	var further uint64
	if c.Nonces != nil {
		if c.Nonces.Last < c.Nonces.First {
			return errors.New("the range of nonces runs backwards")
		}
		further = c.Nonces.Last - c.Nonces.First
	}
	if c.Nonces == nil && len(c.Expect) > 1 {
		return missing(InputNonce, "%d results need their range of nonces", len(c.Expect))
	}
	if len(c.Expect) > 0 && uint64(len(c.Expect)-1) != further {
		return fmt.Errorf("%s and %s were given: give one result for each nonce",
			words.Plural(further+1, "nonce"), words.Plural(len(c.Expect), "expected result"))
	}
	return nil
}

// runOf reads a claim's bets, and fills in what the player need not type.
func (c *Case) runOf(claim Claim) (run Run, err error) {
	run = Run{Nonces: claim.Nonces, ClientSeed: claim.ClientSeed, Salt: claim.Salt, Round: ShownRound{Number: claim.Round}}
	if !claim.PlayedAt.IsZero() {
		run.At = Moment{Unix: claim.PlayedAt.Unix(), HasZone: true, HasSeconds: true}
	}
	wantsRolls := claim.wantsRolls || claim.Nonces != nil || len(claim.Expect) > 0 || (c.IsChain() && claim.ServerSeed != "")
	if wantsRolls && c.Rules != nil {
		run.Game, err = c.Game(claim.Game)
		if errors.Is(err, derive.ErrSeveralGames) {
			return run, missing(InputGame, "%v", err)
		}
		if err != nil {
			return run, err
		}
	}
	if err := c.refuseIdleRound(run); err != nil {
		return run, err
	}
	if c.IsChain() {
		return run, c.placeOnChain(&run, claim)
	}
	if derive.IsHashAsSeed(c.envelope(), claim.Hash, claim.ServerSeed) {
		return run, errors.New(derive.CommitmentSlip(c.envelope(), claim.Hash, claim.ServerSeed))
	}
	run.ServerSeed = claim.ServerSeed
	if run.Game != nil {
		run.Nonces, err = noncesOf(run.Game, run.Nonces)
		if err != nil {
			return run, err
		}
	}
	if pinned, assumed := c.AssumedClientSeed(run.Nonces); assumed && run.ClientSeed == nil {
		run.ClientSeed = &pinned
	}
	return run, nil
}

func noncesOf(game *derive.Game, given *derive.Range) (*derive.Range, error) {
	first := game.Rules().FirstNonce()
	switch {
	case given == nil && game.UsesNonce():
		return nil, missing(InputNonce, "a result needs the nonce of its bet, which these rules count from %d", first)
	case given == nil:
		return &derive.Range{First: first, Last: first}, nil
	case !game.UsesNonce() && !given.Single():
		return nil, errors.New("these rules have one outcome for each server seed, so they take no range of nonces")
	}
	return given, nil
}

// placeOnChain traces the claim's games, and numbers one that is given by its hash alone.
func (c *Case) placeOnChain(run *Run, claim Claim) (err error) {
	if run.Game == nil || !c.isStarted() {
		return nil
	}
	if c.seed == nil || claim.ServerSeed != "" {
		if run.Nonces != nil && !run.Nonces.Single() {
			return errors.New("a game's hash decides one game, so it takes no range of numbers")
		}
	}
	if c.seed == nil && run.Nonces == nil {
		run.Nonces = &derive.Range{} // without a log, nothing numbers the games
	}
	if claim.Hash == (api.Hash{}) {
		return nil
	}
	shown, err := parseLink(claim)
	if err != nil {
		return err
	}
	if run.Nonces == nil {
		if claim.ServerSeed == "" {
			return missing(InputNonce, "a result needs its game: the game's number, or its hash as the server seed")
		}
		number, found := c.locate(shown)
		if !found {
			return nil
		}
		run.Nonces, run.ByHash = &derive.Range{First: number, Last: number}, true
	}
	var games []ChainGame
	for number := range run.Nonces.All() {
		games = append(games, ChainGame{number, shown})
	}
	c.Trace(games)
	run.Link = c.LinkState(games[len(games)-1])
	return nil
}

// parseLink returns the game's hash in a claim on a chain, or zero.
func parseLink(claim Claim) (link api.Hash, err error) {
	if claim.ServerSeed == "" {
		return link, nil
	}
	link, err = api.ParseHash(claim.ServerSeed)
	if err != nil {
		return link, fmt.Errorf("a chain's server seed is one game's hash: %w", err)
	}
	if link == claim.Hash {
		return link, errors.New("that is the chain's terminating hash, which decides no game: give a game's own hash")
	}
	return link, nil
}
