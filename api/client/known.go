package client

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const (
	rememberedSeeds    = 1 << 18
	lookupsInFlight    = 8
	rememberedChannels = rememberedSeeds / 2
)

// known is what an operator has learnt from receipts and look-ups. Another process may have logged
// more since, so a channel's next number is only a guess, which the log corrects.
type known struct {
	seeds table[seedFacts]
	tips  table[tip] // by channel
	rules map[api.Hash]*rulesFacts
}

type seedFacts struct {
	channel   api.Hash
	seq       uint64
	revealBy  int64
	rules     *rulesFacts
	successor api.Hash // the channel's next seed, if known
	link      link     // of a chain: the last that was revealed
}

type tip struct {
	next uint64
	last api.Hash // the seed before next, if known
}

// rulesFacts never change once they are made.
type rulesFacts struct {
	id       api.Hash
	envelope derive.Envelope
	parsed   *derive.Rules // nil for logged rules that this program cannot read
	unusable error         // why nothing may be committed under them
}

// table is a bounded map. With a draft, writes go there and leave the rest as it was.
type table[V any] struct {
	settled *simplelru.LRU[api.Hash, V]
	draft   map[api.Hash]V
}

func newTable[V any](size int) table[V] {
	settled, _ := simplelru.NewLRU[api.Hash, V](size, nil) // fails only for a size below 1
	return table[V]{settled: settled}
}

func (t table[V]) get(key api.Hash) (V, bool) {
	if value, found := t.draft[key]; found {
		return value, true
	}
	return t.settled.Get(key)
}

func (t table[V]) put(key api.Hash, value V) {
	if t.draft != nil {
		t.draft[key] = value
	} else {
		t.settled.Add(key, value)
	}
}

func newKnown() known {
	return known{newTable[seedFacts](rememberedSeeds), newTable[tip](rememberedChannels), map[api.Hash]*rulesFacts{}}
}

// draft returns a view that can learn statements which the log has yet to take.
func (k known) draft() known {
	k.seeds.draft, k.tips.draft = map[api.Hash]seedFacts{}, map[api.Hash]tip{}
	return k
}

// isCommittedInDraft reports whether the seed's commit is among the statements that the log has yet to take.
func (k known) isCommittedInDraft(hash api.Hash) bool {
	_, drafted := k.seeds.draft[hash]
	return drafted && !k.seeds.settled.Contains(hash)
}

func (k known) learn(s *api.Statement) {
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
	case s.Kind == api.KindReveal && found && seed.rules.envelope.Kind == derive.Chain && s.Bets > seed.link.Position:
		hash, _ := api.ParseHash(s.Seed) // the envelope has checked its shape
		seed.link = link{hash, s.Bets}
		k.seeds.put(s.Hash, seed)
	}
}

func (k known) follow(hash, successor api.Hash) {
	if seed, found := k.seeds.get(hash); found {
		seed.successor = successor
		k.seeds.put(hash, seed)
	}
}

func (k known) learnLogged(seed *trust.Seed) {
	if id := seed.Commit.Rules; k.rules[id] == nil {
		if parsed, err := derive.Parse([]byte(seed.Rules.Document)); err == nil {
			k.rules[id] = factsOf(parsed)
		} else {
			unusable := api.Errorf(api.CodeBadRules, "this program cannot read the seed's rules: %v", err)
			k.rules[id] = &rulesFacts{id: id, envelope: seed.Envelope, unusable: unusable}
		}
	}
	k.learn(&seed.Commit.Statement)
	if seed.Reveal != nil {
		k.learn(&seed.Reveal.Statement)
	}
}

func factsOf(rules *derive.Rules) *rulesFacts {
	return &rulesFacts{id: rules.ID(), envelope: rules.Envelope(), parsed: rules, unusable: checkSafe(rules)}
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

// questions are the look-ups that a round needs.
type questions struct {
	seeds  map[api.Hash]bool
	tips   map[api.Hash]bool
	places map[place]bool // each asks for the seed there, and its successor

	repeats map[api.Hash]plan // starts that wait to hear of the others of their seed, which is in seeds
}

type place struct {
	channel api.Hash
	seq     uint64
}

func newQuestions() questions {
	return questions{seeds: map[api.Hash]bool{}, tips: map[api.Hash]bool{}, places: map[place]bool{}, repeats: map[api.Hash]plan{}}
}

func (q questions) count() int { return len(q.seeds) + len(q.tips) + len(q.places) }

// ask makes the look-ups side by side, and learns their answers.
func (o *Operator) ask(ctx context.Context, q questions) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(lookupsInFlight)
	log := o.client.log.Unwitnessed()
	group.Go(func() error {
		return log.EachSeed(ctx, o.Name(), slices.Collect(maps.Keys(q.seeds)), func(hash api.Hash, seeds []*trust.Seed) error {
			defer locked(&o.mu)()
			var starts []ledger.Logged
			for _, seed := range seeds {
				o.known.learnLogged(seed)
				starts = seed.Starts
			}
			if sent, found := q.repeats[hash]; found {
				o.resolveRepeat(sent, starts)
			}
			return nil
		})
	})
	for at := range q.places {
		group.Go(func() error {
			var first api.Hash
			for seed, err := range log.Channel(ctx, o.Name(), at.channel, at.seq) {
				if err != nil {
					return err
				}
				o.mu.Lock()
				o.known.learnLogged(seed)
				o.known.follow(first, seed.Hash)
				o.mu.Unlock()
				if seed.Commit.Seq > at.seq {
					break
				}
				first = seed.Hash
			}
			return nil
		})
	}
	for channel := range q.tips {
		group.Go(func() error {
			next, err := log.NextSeq(ctx, o.Name(), channel)
			defer locked(&o.mu)()
			if last, _ := o.known.tips.get(channel); err == nil && last.next != next {
				o.known.tips.put(channel, tip{next: next})
			}
			return err
		})
	}
	return group.Wait()
}

func locked(mu *sync.Mutex) (unlock func()) {
	mu.Lock()
	return mu.Unlock
}
