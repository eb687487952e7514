package ledger

import (
	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

func (s *State) commit(st *step, own, other SeedID) *refusal {
	if own != 0 {
		return refuse(api.CodeHashTaken, "%s committed this hash in entry %d, with other fields: a seed is used once", st.signer.name, s.seed(own).commit.entry)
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

// starts returns how many starts the seed has, and the nonce of the last.
func (s *State) starts(id SeedID) (count int, lastNonce uint64) {
	if record := s.seed(id); record.flags&hasStart != 0 {
		count, lastNonce = 1, uint64(record.startNonce)
	}
	if more := s.extraOf(id).starts; len(more) > 0 {
		count, lastNonce = count+len(more), more[len(more)-1].number
	}
	return count, lastNonce
}

func (s *State) start(st *step, id SeedID) *refusal {
	switch count, lastNonce := s.starts(id); {
	case s.envelope(id).Kind == derive.Chain && st.Salt == "":
		return refuse(api.CodeSyntax, "a chain starts with a salt, not a client seed")
	case count > 0 && st.Nonce <= lastNonce:
		return refuse(api.CodeOutOfOrder, "the seed was already started at nonce %d: a later start needs a higher nonce", lastNonce)
	// A first start may arrive after the reveal. Another would change a verdict that was final.
	case count > 0 && s.seed(id).flags&hasReveal != 0:
		return refuse(api.CodeOutOfOrder, "the seed is revealed, so its client seed can no longer change")
	case s.isRevealedGame(id, st.Nonce):
		return refuse(api.CodeOutOfOrder, "game %d of the chain is revealed, so its salt can no longer change", st.Nonce)
	case count >= MaxStarts:
		return refuse(api.CodeLimit, "a seed has at most %d starts: rotate it", MaxStarts)
	}
	s.accept(st, effect{kind: startSeed, seed: id, number: st.Nonce})
	return nil
}

// isRevealedGame reports whether a chain's links reach the game with that number.
func (s *State) isRevealedGame(id SeedID, number uint64) bool {
	record, more := s.seed(id), s.extraOf(id)
	if len(more.links) == 0 {
		return false
	}
	first := uint64(record.startNonce)
	if record.flags&hasStart == 0 {
		first = more.starts[0].number
	}
	return number < first+more.links[len(more.links)-1].number
}

func (s *State) reveal(st *step, id SeedID) *refusal {
	envelope := s.envelope(id)
	if err := envelope.Fits(st.Seed); err != nil {
		return refuse(api.CodeSeedShape, "%v", err)
	}
	switch record := s.seed(id); {
	case envelope.Kind == derive.Chain:
		return s.revealLink(st, id, envelope.Commit)
	case st.opens != envelope.Commit:
		return s.mismatch(st, id)
	case record.flags&hasReveal != 0:
		return refuse(api.CodeClosed, "the seed was revealed in entry %d, with another count of bets", record.reveal.entry)
	}
	s.accept(st, effect{kind: revealSeed, seed: id, number: bit(st.Bets == 0)})
	return nil
}

func (s *State) revealLink(st *step, id SeedID, encoding derive.Encoding) *refusal {
	anchor, from := [32]byte(st.Hash), int64(0)
	if more := s.extraOf(id); len(more.links) > 0 {
		anchor, from = more.lastLink, int64(more.links[len(more.links)-1].number)
	}
	switch count, _ := s.starts(id); {
	case count == 0:
		return refuse(api.CodeOutOfOrder, "start the chain with its salt before revealing a link")
	case st.Bets <= from:
		return refuse(api.CodeOutOfOrder, "a link needs a position above %d, the chain's last", from)
	case st.Bets > MaxChainLength:
		return refuse(api.CodeLimit, "a chain has at most %d links", MaxChainLength)
	case st.Bets-from > MaxChainStep && !s.partial:
		return refuse(api.CodeLimit, "a link lies at most %d past the chain's last, which is at %d: reveal links in between", MaxChainStep, from)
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
	s.accept(st, effect{kind: revealChainLink, seed: id, number: uint64(st.Bets), hash: link})
	return nil
}

// mismatch records a reveal that does not open its commitment, unless it would publish another seed.
func (s *State) mismatch(st *step, id SeedID) *refusal {
	for _, encoding := range encodings {
		hash, ok := encoding.Hash(st.Seed)
		if other, _ := s.findSeed(st.signer, s.seedPrint(hash)); ok && other != 0 && other != id {
			return refuse(api.CodeOpensAnother, "this seed belongs to another commitment, in entry %d, which may be live: check for an off-by-one", s.seed(other).commit.entry)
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
