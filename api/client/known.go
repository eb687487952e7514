package client

import (
	"slices"
	"strings"
	"sync"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const (
	rememberedSeeds    = 1 << 18
	rememberedChannels = rememberedSeeds / 2
)

// known is what an operator has learnt from receipts and look-ups. Another process may have logged
// more since, so a channel's next number is only a guess, which the log corrects.
type known struct {
	seeds table[seedFacts]
	tips  table[tip] // by channel
	rules map[api.Hash]*rulesFacts

	lostSalts table[struct{}] // seeds for which a call with a salt has ended without a receipt

	// By channel, after a move:
	numberings table[numbering] // once nothing is left to carry
	leftAt     table[uint64]    // if it began in a frozen log: a guess at the number of its first seed in play
}

type seedFacts struct {
	channel     api.Hash
	seq         uint64
	revealBy    int64
	rules       *rulesFacts
	successor   api.Hash // the channel's next seed, if known
	predecessor api.Hash // and the one before
	round       namedRound
	hadTurn     bool // it is started, revealed, abandoned or retired
	hasSalt     bool // the operator has logged one
	isOver      bool // it is revealed or abandoned
	link        link // of a chain: the last that was revealed

	byOther       *committer     // nil if the operator has committed it
	undatedImport *api.Statement // of a chain that does not say yet from which game it is logged: its salt

	past       *pastSeed // if it is from a frozen log
	isBehind   bool      // it has yet to be carried from there
	awaitsSalt bool      // only its links are behind, and they cannot follow until a call starts it
}

// namedRound is the round statement that counts for a seed.
type namedRound struct {
	number       uint64 // 0 if none is known
	isInstead    bool
	isCarried    bool
	isQuestioned bool // it may not be the operator's own
	isElsewhere  bool // this very line is not known to be in the own log
	isLeftBehind bool // only a frozen log has it, and carrying the seed does not name it again
}

func (r namedRound) statement(hash api.Hash) api.Statement {
	naming := api.Round(hash, r.number)
	naming.Instead, naming.Carried = r.isInstead, r.isCarried
	return naming
}

type tip struct {
	next uint64
	last api.Hash // the seed before next, if known
}

// rulesFacts never change once they are made.
type rulesFacts struct {
	id          api.Hash
	envelope    derive.Envelope
	parsed      *derive.Rules // nil for logged rules that this program cannot read
	publicGames []string      // folded names; none if the rules are for players' own seeds
	unusable    error         // why nothing may be committed under them
}

func newKnown() known {
	k := known{rules: map[api.Hash]*rulesFacts{}, numberings: newTable[numbering](rememberedChannels), leftAt: newTable[uint64](rememberedChannels)}
	k.lostSalts = newTable[struct{}](rememberedSeeds)
	k.forgetSeeds()
	return k
}

func (k *known) forgetSeeds() {
	k.seeds, k.tips = newTable[seedFacts](rememberedSeeds), newTable[tip](rememberedChannels)
}

// draft returns a view that can learn statements which the log has yet to take. It ends any earlier one.
func (k known) draft() known {
	k.seeds, k.tips = k.seeds.drafted(), k.tips.drafted()
	return k
}

// isCommittedInDraft reports whether the seed's commit is among the statements that the log has yet to take.
func (k known) isCommittedInDraft(hash api.Hash) bool {
	return k.seeds.draft.find(hash) != nil && k.seeds.settled.find(hash) == nil
}

func (k known) change(hash api.Hash, change func(*seedFacts)) {
	if seed := k.seeds.edit(hash); seed != nil {
		change(seed)
	}
}

func (k known) learnTurn(hash api.Hash) {
	k.change(hash, func(seed *seedFacts) { seed.hadTurn = true })
}

func (k known) learnEnd(hash api.Hash) {
	k.change(hash, func(seed *seedFacts) { seed.hadTurn, seed.isOver = true, true })
}

func (k known) learn(s *api.Statement) {
	switch s.Kind {
	case api.KindStart:
		k.change(s.Hash, func(seed *seedFacts) {
			seed.hadTurn, seed.awaitsSalt, seed.hasSalt = true, false, seed.hasSalt || s.Salt != ""
		})
	case api.KindReveal, api.KindAbandon:
		k.learnEnd(s.Hash)
	}
	seed, found := k.seeds.get(s.Hash)
	switch {
	case s.Kind == api.KindCommit && !found:
		k.seeds.put(s.Hash, seedFacts{channel: s.Channel, seq: s.Seq, revealBy: s.RevealBy, rules: k.rules[s.Rules]})
		if last, _ := k.tips.get(s.Channel); last.next <= s.Seq {
			if last.next == s.Seq {
				k.follow(last.last, s.Hash)
			}
			k.tips.put(s.Channel, tip{s.Seq + 1, s.Hash})
		}
	case s.Kind == api.KindRound && found:
		seed.round = namedRound{number: s.Round, isInstead: s.Instead, isCarried: s.Carried}
		k.seeds.put(s.Hash, seed)
	case s.Kind == api.KindReveal && found && seed.rules.envelope.Kind == derive.Chain && s.Bets > seed.link.Position:
		hash, _ := api.ParseHash(s.Seed) // the envelope has checked its shape
		seed.link = link{hash, s.Bets}
		k.seeds.put(s.Hash, seed)
	}
}

func (k known) follow(hash, successor api.Hash) {
	k.change(hash, func(seed *seedFacts) { seed.successor = successor })
	k.change(successor, func(seed *seedFacts) { seed.predecessor = hash })
}

// learnLogged takes a seed with the number that its operator's callers know it by, and the keys whose word they may sign anew.
func (k known) learnLogged(seed *trust.Seed, seq uint64, keys kin) {
	isOwn := func(l ledger.Logged) bool { return keys.isOwnWord(seed, &l) }
	if id := seed.Commit.Rules; k.rules[id] == nil {
		if parsed, err := derive.Parse([]byte(seed.Rules.Document)); err == nil {
			k.rules[id] = factsOf(parsed)
		} else {
			unusable := api.Errorf(api.CodeBadRules, "this program cannot read the seed's rules: %v", err)
			k.rules[id] = &rulesFacts{id: id, envelope: seed.Envelope, unusable: unusable}
		}
	}
	commit := seed.Commit.Statement
	commit.Seq = seq
	k.learn(&commit)
	if named := seed.Round(); named != nil {
		k.change(seed.Hash, func(facts *seedFacts) {
			facts.round = namedRound{number: named.Round, isInstead: named.Instead, isCarried: named.Carried, isQuestioned: !isOwn(*named)}
		})
	}
	isImported := slices.ContainsFunc(seed.Starts, func(start ledger.Logged) bool { return start.Imported && isOwn(start) })
	k.change(seed.Hash, func(facts *seedFacts) {
		facts.byOther, facts.undatedImport = keys.otherCommitter(seed), nil
		salt := seed.Salt()
		facts.hasSalt = salt != nil && isOwn(*salt)
		if facts.hasSalt && isImported && seed.LoggedFrom() == api.MaxNumber {
			facts.undatedImport = new(api.StartSalted(seed.Hash, salt.Nonce, strings.Clone(salt.Salt)))
		}
	})
	if slices.ContainsFunc(seed.Starts, isOwn) || !seed.IsInPlay() {
		k.learnTurn(seed.Hash)
	}
	if last, _ := k.tips.get(commit.Channel); last.next <= seq+1 { // the tip may have had only its number
		k.tips.put(commit.Channel, tip{seq + 1, seed.Hash})
	}
	if seed.Abandon != nil {
		k.learnEnd(seed.Hash)
	}
	if seed.Reveal != nil {
		k.learn(&seed.Reveal.Statement)
	}
}

// builtinOrSeen returns the rules with that id, or nil if only the log has them.
func (k known) builtinOrSeen(id api.Hash) *rulesFacts {
	if facts := k.rules[id]; facts != nil {
		return facts
	}
	if rules, isBuiltin := derive.BuiltinByID(id); isBuiltin {
		k.rules[id] = factsOf(rules)
	}
	return k.rules[id]
}

func factsOf(rules *derive.Rules) *rulesFacts {
	return &rulesFacts{id: rules.ID(), envelope: rules.Envelope(), parsed: rules, publicGames: publicGames(rules), unusable: checkSafe(rules)}
}

// ownDocument returns what a store needs to make the facts again, which is nothing for built-in rules.
func (r *rulesFacts) ownDocument() string {
	if r == nil || r.parsed.IsBuiltin() {
		return ""
	}
	return string(r.parsed.Document())
}

// safeRules checks a document the first time that it is seen.
func (o *Operator) safeRules(rules *derive.Rules) (*rulesFacts, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	facts := o.known.rules[rules.ID()]
	if facts == nil {
		facts = factsOf(rules)
		o.known.rules[facts.id] = facts
	}
	return facts, facts.unusable
}

func locked(mu *sync.Mutex) (unlock func()) {
	mu.Lock()
	return mu.Unlock
}
