package ledger

import (
	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/tree/index"
)

func (s *State) commit(st *step) *refusal {
	var copyOf SeedID
	known, committed := s.heldSeed(st.seed)
	for _, earlier := range s.commitsOf(st.Hash, s.commitsUnder(st.seed.Key().Subject, st.unseenBelow)) {
		if earlier.seed == st.seed {
			known, committed = s.seed(st.seed)
		} else if copyOf == 0 {
			copyOf = earlier.position().SeedID()
		}
	}
	if committed {
		st.target = known
		if s.isRepeat(st) {
			return nil
		}
		return refuse(api.CodeHashTaken,
			"%s committed this hash in entry %d, with other fields: a seed is used once", st.signer.name, known.commit.entry)
	}
	rules, published := st.signer.rulesAt[st.Rules]
	if !published {
		return refuse(api.CodeUnknownRules, "%s has not published the rules %s: publish them first", st.signer.name, st.Rules.Short())
	}
	current := s.channel(st.channel)
	next := uint64(current.next)
	switch {
	case st.Seq < next && s.holdsSeq(st.channel, st.Seq):
		return refuse(api.CodeSequenceTaken, "sequence number %d of this channel is taken: its next is %d", st.Seq, next)
	case st.Seq < next || st.Seq > maxCount || (st.Seq > next && !s.partial):
		return refuse(api.CodeSequenceGap, "sequence number %d skips ahead: this channel's next is %d", st.Seq, next)
	case s.guardsQueue(st.signer, current) && !st.Ahead:
		return refuse(api.CodeLimit, "this would retire the queue of %d seeds on its channel: commit it ahead", current.unretired)
	case s.guardsQueue(st.signer, current) && current.unretired == MaxAhead:
		return refuse(api.CodeLimit, "a channel's queue has at most %d seeds: start or reveal those that are played", MaxAhead)
	}
	st.target, st.outcome.CopyOf, st.outcome.RulesChanged = known, copyOf, next > 0 && current.rules != rules
	s.acceptOnChannel(st, effect{kind: commitSeed, channel: st.channel, number: st.Seq, rules: rules, ahead: st.Ahead}, current)
	return nil
}

// guardsQueue reports whether a channel has a queue that no commit may retire, as that would be a slip. A
// thief's queue is not guarded, or it would close the channel.
func (s *State) guardsQueue(op *operator, c channel) bool {
	return !s.partial && c.unretired > 2 && c.last != 0 && !op.isInDoubt(event{entry: uint32(c.last.Commit().Entry)})
}

// holdsSeq is true for every number below the channel's next, unless the state is partial.
func (s *State) holdsSeq(channel index.Digest, seq uint64) bool {
	if !s.partial {
		return true
	}
	_, committed := s.seedAtAnyTime(channel, seq)
	return committed
}

func (st *step) seedShape() *derive.Envelope { return &st.signer.rules[st.target.rules].Envelope }

func (s *State) start(st *step) *refusal {
	isChain := st.seedShape().Kind == derive.Chain
	switch {
	case isChain && st.Salt == "":
		return refuse(api.CodeSyntax, "a chain starts with a salt, not a client seed")
	case !isChain && (st.LoggedFrom != 0 || st.Imported):
		return refuse(api.CodeSyntax, `only a chain's start says "from" or "imported": for a pair, give the first nonce that is logged`)
	case !st.hasRoomForStart():
		return refuse(api.CodeLimit, "a seed has at most %d starts: rotate it", MaxStarts)
	}
	st.outcome.Restart = st.target.is(hasStart)
	s.acceptOnSeed(st, effect{kind: startSeed, number: st.Nonce})
	return nil
}

// hasRoomForStart leaves the starts that are in doubt out of the count, so that a thief cannot use it up.
func (st *step) hasRoomForStart() bool {
	if 1+len(st.target.starts) < MaxStarts {
		return true
	}
	starts := st.target.allStarts()
	return len(starts) < MaxStartsInAll && len(st.signer.beyondDoubt(starts)) < MaxStarts
}

func (s *State) reveal(st *step) *refusal {
	envelope := st.seedShape()
	if envelope.Kind != derive.Chain && st.opens == envelope.Commit {
		return s.revealPair(st) // whatever its shape: players need the seed
	}
	if err := envelope.Fits(st.Seed); err != nil {
		return refuse(api.CodeSeedShape, "%v", err)
	}
	if envelope.Kind == derive.Chain {
		return s.revealLink(st, envelope.Commit)
	}
	return s.mismatch(st)
}

func (s *State) revealPair(st *step) *refusal {
	switch isFirst := !st.target.is(hasReveal); {
	case isFirst && st.revoked:
		s.acceptOnSeed(st, effect{kind: salvageSeed})
	case isFirst:
		s.acceptOnSeed(st, effect{kind: revealSeed, number: bit(st.Bets == 0)})
	case !st.revoked && len(st.signer.beyondDoubt(st.target.liveReveals())) == 0:
		s.acceptOnSeed(st, effect{kind: recountSeed, number: bit(st.Bets == 0)})
	default:
		return refuse(api.CodeClosed, "the seed was revealed in entry %d, with another count of bets", st.target.reveal.entry)
	}
	return nil
}

func (s *State) revealLink(st *step, encoding derive.Encoding) *refusal {
	chain := &st.target
	anchor, from := [32]byte(st.Hash), int64(chain.lastLink.number)
	if chain.lastLink.exists() {
		anchor = chain.link
	}
	switch {
	case !chain.is(hasStart):
		return refuse(api.CodeOutOfOrder, "start the chain with its salt before revealing a link")
	case st.Bets <= from:
		return refuse(api.CodeOutOfOrder, "a link needs a position above %d, the chain's last", from)
	case st.Bets > MaxChainLength:
		return refuse(api.CodeLimit, "a chain has at most %d links", MaxChainLength)
	case st.Bets-from > MaxChainStep && !s.partial:
		return refuse(api.CodeLimit,
			"a link lies at most %d past the chain's last, which is at %d: reveal links in between", MaxChainStep, from)
	case st.revoked && chain.revokedLinks >= MaxRevokedLinks:
		return refuse(api.CodeLimit, "revoked keys reveal at most %d links of a chain: sign with a live key", MaxRevokedLinks)
	}

	link, _ := api.ParseHash(st.Seed) // the envelope has checked its shape
	steps := uint64(st.Bets - from)
	w := walk{encoding, link, anchor, steps + chainSlipMargin}
	switch found, walked := st.batch.walks[w]; {
	case !walked:
		// Carry on as if it were good, to learn of the other walks that this entry needs.
		st.batch.wanted = append(st.batch.wanted, w)
	// A partial state may walk past the link where the log stopped, and so find a link that the log
	// rightly took for a mismatch.
	case !found.reached, s.partial && found.steps != steps:
		return s.mismatch(st)
	case found.steps != steps:
		return refuse(api.CodeOpensAnother, "this link is at position %d of its chain, not %d", uint64(from)+found.steps, st.Bets)
	}
	s.acceptOnSeed(st, effect{
		kind: revealChainLink, number: uint64(st.Bets), link: link, revokedLinks: chain.revokedLinks + uint16(bit(st.revoked)),
	})
	return nil
}

// mismatch records a reveal that does not open its commitment, unless it would publish another seed.
func (s *State) mismatch(st *step) *refusal {
	if st.revoked {
		return refuse(api.CodeRevokedKey, "this seed does not open the commitment, and a revoked key can only reveal one that does")
	}
	for _, encoding := range encodings {
		hash, ok := encoding.Hash(st.Seed)
		if other, committed := s.seed(index.Seed(st.signer.name, hash)); ok && committed && other.digest != st.seed {
			return refuse(api.CodeOpensAnother,
				"this seed belongs to another commitment, in entry %d, which may be live: check for an off-by-one", other.commit.entry)
		}
	}
	if len(st.target.mismatches) >= MaxMismatches {
		return refuse(api.CodeLimit, "this seed does not open the commitment, and %d such reveals are on record already", MaxMismatches)
	}
	st.outcome.Mismatch = true
	s.acceptOnSeed(st, effect{kind: recordMismatch})
	return nil
}

func (s *State) abandon(st *step) *refusal {
	if st.target.isClosed() {
		return refuse(api.CodeClosed, "the seed is already revealed or abandoned")
	}
	s.acceptOnSeed(st, effect{kind: abandonSeed, number: bit(st.Reason == api.Unused)})
	return nil
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
