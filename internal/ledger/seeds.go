package ledger

import (
	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

func (s *State) commit(st *step, own, other SeedID) *refusal {
	if own != 0 {
		return refuse(api.CodeHashTaken,
			"%s committed this hash in entry %d, with other fields: a seed is used once", st.signer.name, s.seed(own).commit.entry)
	}
	rules, known := st.signer.rulesAt[st.Rules]
	if !known {
		return refuse(api.CodeUnknownRules, "%s has not published the rules %s: publish them first", st.signer.name, st.Rules.Short())
	}
	var current channel
	channelID := s.channels.first(st.channel)
	if channelID != 0 {
		current = *s.channels.at(channelID)
	}
	next := uint64(current.next)
	switch {
	case st.Seq < next && s.holdsSeq(channelID, uint32(st.Seq)):
		return refuse(api.CodeSequenceTaken, "sequence number %d of this channel is taken: its next is %d", st.Seq, next)
	case st.Seq < next || st.Seq > maxCount || (st.Seq > next && !s.partial):
		return refuse(api.CodeSequenceGap, "sequence number %d skips ahead: this channel's next is %d", st.Seq, next)
	}
	st.outcome.CopyOf = other
	st.outcome.RulesChanged = current.last != 0 && s.seed(current.last).rules != rules
	s.accept(st, effect{
		kind: commitSeed, operator: st.signer.id, channel: channelID, number: st.Seq, rules: rules,
		seedKey: st.seed, channelKey: st.channel,
	})
	return nil
}

// holdsSeq is true for every number below the channel's next, unless the state is partial.
func (s *State) holdsSeq(channelID, seq uint32) bool {
	id := s.seedAt(channelID, seq)
	return id != 0 && s.seed(id).seq == seq
}

func (s *State) envelope(id SeedID) derive.Envelope {
	record := s.seed(id)
	return s.owner(record).rules[record.rules].Envelope
}

func (s *State) start(st *step, id SeedID) *refusal {
	isChain := s.envelope(id).Kind == derive.Chain
	switch {
	case isChain && st.Salt == "":
		return refuse(api.CodeSyntax, "a chain starts with a salt, not a client seed")
	case !isChain && (st.LoggedFrom != 0 || st.Imported):
		return refuse(api.CodeSyntax, `only a chain's start says "from" or "imported": for a pair, give the first nonce that is logged`)
	case !s.hasRoomForStart(id):
		return refuse(api.CodeLimit, "a seed has at most %d starts: rotate it", MaxStarts)
	}
	st.outcome.Restart = s.isStarted(id)
	s.accept(st, effect{kind: startSeed, seed: id, number: st.Nonce})
	return nil
}

// hasRoomForStart leaves the starts that are in doubt out of the count, so that a thief cannot use it up.
func (s *State) hasRoomForStart(id SeedID) bool {
	if 1+len(s.extraOf(id).starts) < MaxStarts {
		return true
	}
	starts := s.starts(id)
	return len(starts) < MaxStartsInAll && len(s.owner(s.seed(id)).beyondDoubt(starts)) < MaxStarts
}

func (s *State) reveal(st *step, id SeedID) *refusal {
	envelope := s.envelope(id)
	if envelope.Kind != derive.Chain && st.opens == envelope.Commit {
		return s.revealPair(st, id) // whatever its shape: players need the seed
	}
	if err := envelope.Fits(st.Seed); err != nil {
		return refuse(api.CodeSeedShape, "%v", err)
	}
	if envelope.Kind == derive.Chain {
		return s.revealLink(st, id, envelope.Commit)
	}
	return s.mismatch(st, id)
}

func (s *State) revealPair(st *step, id SeedID) *refusal {
	record := s.seed(id)
	isFirst := record.flags&hasReveal == 0
	switch {
	case isFirst && st.revoked:
		s.accept(st, effect{kind: salvageSeed, seed: id})
	case isFirst:
		s.accept(st, effect{kind: revealSeed, seed: id, number: bit(st.Bets == 0)})
	case !st.revoked && len(s.owner(record).beyondDoubt(s.liveReveals(id))) == 0:
		s.accept(st, effect{kind: recountSeed, seed: id, number: bit(st.Bets == 0)})
	default:
		return refuse(api.CodeClosed, "the seed was revealed in entry %d, with another count of bets", record.reveal.entry)
	}
	return nil
}

func (s *State) revealLink(st *step, id SeedID, encoding derive.Encoding) *refusal {
	anchor, from := [32]byte(st.Hash), int64(0)
	if more := s.extraOf(id); len(more.links) > 0 {
		anchor, from = more.lastLink, int64(more.links[len(more.links)-1].number)
	}
	switch {
	case !s.isStarted(id):
		return refuse(api.CodeOutOfOrder, "start the chain with its salt before revealing a link")
	case st.Bets <= from:
		return refuse(api.CodeOutOfOrder, "a link needs a position above %d, the chain's last", from)
	case st.Bets > MaxChainLength:
		return refuse(api.CodeLimit, "a chain has at most %d links", MaxChainLength)
	case st.Bets-from > MaxChainStep && !s.partial:
		return refuse(api.CodeLimit,
			"a link lies at most %d past the chain's last, which is at %d: reveal links in between", MaxChainStep, from)
	case st.revoked && s.extraOf(id).revokedLinks >= MaxRevokedLinks:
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
		return s.mismatch(st, id)
	case found.steps != steps:
		return refuse(api.CodeOpensAnother, "this link is at position %d of its chain, not %d", uint64(from)+found.steps, st.Bets)
	}
	kind := revealChainLink
	if st.revoked {
		kind = salvageLink
	}
	s.accept(st, effect{kind: kind, seed: id, number: uint64(st.Bets), hash: link})
	return nil
}

// mismatch records a reveal that does not open its commitment, unless it would publish another seed.
func (s *State) mismatch(st *step, id SeedID) *refusal {
	if st.revoked {
		return refuse(api.CodeRevokedKey, "this seed does not open the commitment, and a revoked key can only reveal one that does")
	}
	for _, encoding := range encodings {
		hash, ok := encoding.Hash(st.Seed)
		if other, _ := s.findSeed(st.signer, s.seedPrint(hash)); ok && other != 0 && other != id {
			return refuse(api.CodeOpensAnother,
				"this seed belongs to another commitment, in entry %d, which may be live: check for an off-by-one",
				s.seed(other).commit.entry)
		}
	}
	if len(s.extraOf(id).mismatches) >= MaxMismatches {
		return refuse(api.CodeLimit, "this seed does not open the commitment, and %d such reveals are on record already", MaxMismatches)
	}
	st.outcome.Mismatch = true
	s.accept(st, effect{kind: recordMismatch, seed: id})
	return nil
}

func (s *State) abandon(st *step, id SeedID) *refusal {
	if s.seed(id).flags&hasReveal != 0 || len(s.extraOf(id).abandons) > 0 {
		return refuse(api.CodeClosed, "the seed is already revealed or abandoned")
	}
	s.accept(st, effect{kind: abandonSeed, seed: id, number: bit(st.Reason == api.Unused)})
	return nil
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
