package audit

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// seed is one commitment, and the bets under it.
type seed struct {
	SeedReport
	bets       []uint32 // by nonce, once it has been examined
	hashShown  bool     // the records hold the hash, and not just the seed
	given      string   // a seed from the user's files that opens the hash
	secretSalt string   // shown with it
	presumed   bool     // it is a chain that the records do not name
	queued     bool
	house      *house

	// Without a log.
	rules    *derive.Rules // nil if none are known
	era      *casino.Era   // of a chain
	ruledOut uint64        // see conventionsKey

	// What its examiner has found.
	opened             *verify.Opened
	sealing            verify.Sealing
	inQueue            *verify.Queued
	turn               *verify.Turn
	tag                string // that of its channel, if it is from the player's secret
	pinnedClient       string // for the bets that assume it
	isChain            bool
	isShared           bool       // all players have the same outcomes
	isNumberedByHashes bool       // for some of its games, the record has no number, or another than the chain's
	isUnsure           bool       // its games may be misnumbered, or of another era
	numbersArePresumed bool       // nothing bears out that the records' ids number its games
	mayBeMisnumbered   bool       // some ids are out of step with the chain, and no published numbers say that they must not be
	laterLinks         []api.Hash // the user's hashes of other games that are on it
	learnt             []learnt
	tables             []tableUse
	results            []verify.Results
	skipped            verify.Skipped
	skippedIn          map[int]*verify.Skipped // by file, if it is in several
	disputed           int                     // see isDisputed
	listedRolls        int
	isOutOfStep        bool
	outOfStepFile      int // one whose times show that
	unlikeCurrencies   int // see mayDifferInCurrency
	identical          int // repeats that may be bets of their own
}

// examine checks one seed and the bets under it. It keeps nothing of the log's entries.
func (e *examiner) examine(ctx context.Context, s *seed, found trust.Found) error {
	e.sortByNonce(s)
	c, err := e.judge.Open(ctx, e.subjectOf(s, found.Seeds), found)
	if err != nil {
		return err
	}
	s.take(c)
	e.ruleOutEras(s)
	if s.isChain {
		e.trace(s, c)
	} else {
		e.assumeClientSeeds(s, c)
	}
	e.learnConventions(s)
	for _, index := range s.bets {
		e.decide(s, index)
		e.weighClientSeed(c, e.bets.at(index))
	}
	e.dropRepeats(s)
	if err := e.formRuns(ctx, s, c); err != nil {
		return err
	}
	e.countResults(s)
	e.countPayouts(s)
	e.followNonces(s, c)
	return nil
}

func (a *Audit) sortByNonce(s *seed) {
	slices.SortFunc(s.bets, func(i, j uint32) int {
		if x, y := a.bets.at(i).nonce, a.bets.at(j).nonce; x != y {
			return cmp.Compare(x, y)
		}
		return cmp.Compare(i, j)
	})
}

// subjectOf says what the user's files and options say of a seed.
func (e *examiner) subjectOf(s *seed, logged []*trust.Seed) verify.Subject {
	first := e.bets.at(s.bets[0])
	subject := verify.Subject{
		Hash: s.Hash, Operator: e.options.Operator, Tag: e.options.Tag, ServerSeed: s.given, SecretSalt: s.secretSalt, ExpectsLog: e.lookUp != nil,
		HashIsDerived: !s.hashShown && !s.presumed, PublicTag: strings.ToLower(e.kindOf(first).game), LacksClientSeed: e.playOf(first).client == "",
	}
	if e.lookUp == nil {
		if s.rules != nil {
			subject.Rules, subject.RulesID, subject.Era = s.rules, s.rules.ID(), s.era
		}
		return subject
	}
	if rules := e.options.Rules; rules != nil && !e.isBesideTheRules(s, logged) {
		subject.Rules, subject.RulesID = rules, rules.ID()
	}
	return subject
}

// isBesideTheRules reports whether a seed's records are of another kind of game than the rules that
// the user named. A casino's chains, its other shared games and its players' own seeds cannot share their rules.
func (a *Audit) isBesideTheRules(s *seed, logged []*trust.Seed) bool {
	rules, isLogged := a.options.Rules, len(logged) > 0
	kind, isShared := derive.Chain, true // so a seed that the log lacks is beside them only if its records are plainly of a chain
	if isLogged {
		kind = logged[0].Envelope.Kind
		isShared = kind == derive.Chain || !a.judge.TakesClientSeed(logged[0])
	}
	claimsTheRules := func(index uint32) bool {
		b := a.bets.at(index)
		game, lacksClientSeed := a.kindOf(b).game, isLogged && a.playOf(b).client == ""
		if game == "" {
			return lacksClientSeed != isShared
		}
		_, err := rules.Game(game)
		looksShared := records.IsChainGame(game) || (isShared && lacksClientSeed)
		return err == nil || looksShared != isShared
	}
	isOtherKind := rules.Envelope().Kind != kind || takesClientSeed(rules) == isShared
	return isOtherKind && !slices.ContainsFunc(s.bets, claimsTheRules)
}

func (s *seed) take(c *verify.Case) {
	s.opened, s.sealing, s.tag = c.Opened, c.Sealing(), c.SecretTag()
	s.inQueue = c.Queued()
	s.turn = c.Turn()
	s.Rules, s.isChain, s.isShared = c.RulesName(), c.IsChain(), c.IsShared(nil)
	if logged := c.Seed(); logged != nil {
		s.Operator, s.Phase = strings.Clone(logged.Operator), logged.Phase
		if bets, counted := logged.Served(); counted {
			s.Served = &bets
		}
	}
}

// assumeClientSeeds is for the bets that have no client seed of their own.
func (e *examiner) assumeClientSeeds(s *seed, c *verify.Case) {
	given := e.options.Reading.Defaults[records.ClientSeed]
	takesOne := s.opened.Rules != nil && takesClientSeed(s.opened.Rules)
	stretch := -1
	var assumed flags
	for _, index := range s.bets {
		b := e.bets.at(index)
		if e.playOf(b).client != given {
			continue
		}
		if next := c.Stretch(b.nonce); next != stretch {
			stretch = next
			assumed = s.assumption(c, given, b.nonces())
		}
		b.flags |= assumed
		// The word that stands for none may be a client seed after all.
		b.setIf(guessesClient, assumed == 0 && e.playOf(b).blankClient != "" && takesOne)
	}
}

// assumption says what the client seed of a stretch rests on, if the user gave that one, or "", for all bets.
func (s *seed) assumption(c *verify.Case, given string, nonces *derive.Range) flags {
	if given != "" {
		if c.IsSuperseded(given, nonces) {
			return guessesClient
		}
		return 0
	}
	pinned, isSigned := c.AssumedClientSeed(nonces)
	if !isSigned {
		return 0
	}
	s.pinnedClient = pinned
	return assumesPin
}

func (a *Audit) clientSeedOf(s *seed, b *bet) string {
	p := a.playOf(b)
	switch {
	case b.is(assumesPin):
		return s.pinnedClient
	case b.is(guessesClient):
		return cmp.Or(p.client, p.blankClient)
	}
	return p.client
}

// countResults counts how the seed's results agree, on each footing.
func (e *examiner) countResults(s *seed) {
	for _, index := range s.bets {
		b := e.bets.at(index)
		if b.agreement == verify.NotCompared || b.status == Repeated || s.Runs[b.run].ceiling == Mismatch {
			continue
		}
		footing := e.footingOf(s, b)
		at := slices.IndexFunc(s.results, func(results verify.Results) bool { return results.Footing == footing })
		if at < 0 {
			at = len(s.results)
			s.results = append(s.results, verify.Results{Footing: footing})
		}
		s.results[at].Add(b.agreement)
		if b.agreement == verify.Differs {
			if c := e.compare(s, b); !c.setup.asMultiplier {
				s.results[at].Inspect(c.outcome, e.bets.result(b))
			}
		}
	}
}
