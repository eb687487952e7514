package trust

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
)

// A seed that outlives its log has a part in each of several, and Join makes one history of them. It
// numbers the entries through the logs, so that whatever compares two positions holds as it does in one
// log: the bits above entryBits say which part an entry is from. Locate gives the log and the true index.
const entryBits = 53

// Joining is what only several logs together show of a seed.
type Joining struct {
	// Seq is the seed's number on its channel. That is its commit's, unless the channel began in an earlier log.
	Seq uint64
	// Conflict says how the logs disagree about the seed, or is "".
	Conflict string
	// Stranger is a log in which a key that the first log does not know speaks of the seed, or is "".
	// Of what that key signed, only a right reveal is in the history.
	Stranger string
	// Elsewhere has the answer of each log that was asked, and does not show the seed.
	Elsewhere []*Absence

	parts []*Seed // nil for the seed of one log
}

// Join makes one seed of what several logs show of an operator's hash, given the oldest log's part first.
//
// The first commit counts, whole: a later one can lend it no other time, channel or rules. All else adds
// up, so that nothing is left behind in a log.
func Join(parts []*Seed) *Seed {
	if len(parts) == 1 {
		return parts[0]
	}
	first := parts[0]
	if first.SeemsPlanted(parts[1]) {
		return withoutFirst(parts)
	}
	joined, history := *first, *first.History
	joined.History, joined.parts = &history, parts
	history.Starts, history.Recounts = slices.Clip(history.Starts), slices.Clip(history.Recounts)
	history.Rounds, history.Mismatches = slices.Clip(history.Rounds), slices.Clip(history.Mismatches)
	for rank := 1; rank < len(parts); rank++ {
		joined.add(parts[rank], uint64(rank)<<entryBits, speakersOf(parts[:rank+1]))
	}
	return &joined
}

// add takes in a later log's part, whose entries are numbered from an offset.
func (s *Seed) add(part *Seed, offset uint64, known speakers) {
	origin := part.Checkpoint.Origin
	s.Pending = s.Pending || part.Pending
	s.Complete = s.Complete.And(part.Complete)
	s.Conflict = cmp.Or(s.Conflict, s.conflictWith(part))
	if part.Commit.Rules != s.Commit.Rules { // it may be another kind of seed, so not even its reveals fit
		return
	}
	s.joinAdditions(part, offset, known)
	hadSalt, isStranger := s.Salt() != nil, false
	for _, l := range part.Statements() {
		isMismatch := part.IsMismatch(l)
		mayAccuse, isOwn := known[part.signerOf(&l).Key]
		isStranger = isStranger || !isOwn
		l.Entry += offset
		l.Foreign = !mayAccuse
		switch {
		case l.Kind == api.KindReveal && !isMismatch:
			l.Revoked = l.Revoked || !isOwn // the seed counts, and its count of bets does not
			s.addReveal(l)
		case !isOwn:
		case isMismatch:
			s.Mismatches = append(s.Mismatches, l)
		case l.Kind == api.KindRound:
			s.Rounds = append(s.Rounds, l)
		case l.Kind == api.KindStart:
			if hadSalt { // the chain was in play when it came to this log, but not when it was first logged
				l.LoggedFrom, l.Imported = 0, false
			}
			s.Starts = append(s.Starts, l)
		case l.Kind == api.KindAbandon && s.Abandon == nil:
			s.Abandon = &l
		}
	}
	phase := part.Phase
	if isStranger {
		s.Stranger, phase = origin, ledger.Next
	} else if len(part.retirers) > 0 && !slices.ContainsFunc(part.retirers, func(key ledger.Key) bool { return !known[key.Key] }) {
		s.MovedOn = true
	}
	// Once the seed is closed, only its own statements say whether it was skipped.
	isSkipped := func(in *Seed) bool { return in.Skipped && (in.Phase != ledger.Retired || !s.IsClosed()) }
	s.Skipped = len(s.Starts) == 0 && (isSkipped(s) || (isSkipped(part) && !isStranger))
	s.setPhase(phase)
}

func (s *Seed) addReveal(reveal ledger.Logged) {
	switch {
	case s.Envelope.Kind != derive.Chain && s.Reveal != nil:
		s.Recounts = append(s.Recounts, reveal)
	case s.Envelope.Kind != derive.Chain:
		s.Reveal = &reveal
	case s.Salt() == nil: // without a start, a link has no game
	case s.Reveal == nil:
		s.FirstLink, s.Reveal = &reveal, &reveal
	case reveal.Bets > s.Reveal.Bets:
		s.Reveal = &reveal
	}
}

// setPhase gives the seed the phase that its statements show, where another log has it in some phase.
func (s *Seed) setPhase(elsewhere ledger.Phase) {
	either := func(phase ledger.Phase) bool { return s.Phase == phase || elsewhere == phase }
	isOver := either(ledger.Retired) || either(ledger.Revealed)
	switch {
	case s.Reveal != nil && (s.Envelope.Kind != derive.Chain || isOver):
		s.Phase = ledger.Revealed
	case s.Abandon != nil:
		s.Phase = ledger.Abandoned
	case isOver:
		s.Phase = ledger.Retired
	case len(s.Starts) > 0 || either(ledger.Active):
		s.Phase = ledger.Active
	}
}

// conflictWith says how a later log's part fails to carry the seed on, or returns "".
func (s *Seed) conflictWith(part *Seed) string {
	origin := part.Checkpoint.Origin
	bets, counted := s.Served()
	otherBets, recounted := part.Served()
	isAfterMove := func(l ledger.Logged) bool { return l.Time.After(part.Commit.Time.Add(ClockSkew)) }
	switch {
	case part.Commit.Rules != s.Commit.Rules:
		return fmt.Sprintf("the log %s has it under other rules", origin)
	case part.Commit.Channel != s.Commit.Channel && !part.IsCarriedAlone():
		return fmt.Sprintf("the log %s has it on another channel", origin)
	case counted && recounted && bets != otherBets:
		return fmt.Sprintf("the log %s has another count of its bets", origin)
	case s.Envelope.Kind == derive.Chain && s.Salt() != nil && part.Salt() != nil && s.Salt().Nonce != part.Salt().Nonce:
		return fmt.Sprintf("the log %s numbers its games otherwise", origin)
	case slices.ContainsFunc(s.Statements(), isAfterMove):
		return fmt.Sprintf("it went on in an earlier log after it had come to the log %s", origin)
	}
	return ""
}

// IsCarriedAlone reports whether the commit says that the seed is from an earlier log, where its channel has left it behind.
func (s *Seed) IsCarriedAlone() bool {
	return s.Commit.Channel == api.CarriedChannel(s.Operator, s.Hash)
}

// Parts returns the seed as each log has it, the oldest log's first.
func (s *Seed) Parts() []*Seed {
	if s.parts == nil {
		return []*Seed{s}
	}
	return s.parts
}

// In returns the seed as one log has it, or nil.
func (s *Seed) In(origin string) *Seed {
	for _, part := range s.Parts() {
		if part.Checkpoint.Origin == origin {
			return part
		}
	}
	return nil
}

// Locate returns the part that holds one of the seed's statements, and the index of its entry in that log.
func (s *Seed) Locate(l *ledger.Logged) (part *Seed, index uint64) {
	return s.Parts()[l.Entry>>entryBits], l.Entry & (1<<entryBits - 1)
}

// Cite names a statement's entry for a reader: with its log, if the seed is in several.
func (s *Seed) Cite(l *ledger.Logged) string {
	part, index := s.Locate(l)
	if s.parts == nil {
		return fmt.Sprintf("entry %d", index)
	}
	return fmt.Sprintf("entry %d of %s", index, part.Checkpoint.Origin)
}

// Placed returns a copy of the seed with its number on a channel that runs through several logs.
func (s *Seed) Placed(seq uint64) *Seed {
	placed, history := *s, *s.History
	placed.History, placed.Seq = &history, seq
	return &placed
}

// IsInPlay reports whether the seed is in use, or waits for its turn.
func (s *Seed) IsInPlay() bool { return s.Phase == ledger.Next || s.Phase == ledger.Active }

// Precede applies the ledger's rule to a Placed seed and a later one of its channel, which another answer has shown.
func (s *Seed) Precede(next *Seed) {
	if s.Seq >= next.RetiresBelow(next.Seq) {
		return
	}
	s.setPhase(ledger.Retired)
	next = next.Parts()[0]
	mayAccuse := speakersOf(slices.Concat(s.Parts(), []*Seed{next}))
	isOwn := func(l ledger.Logged) bool { return !l.Disputed && mayAccuse[next.signerOf(&l).Key] }
	s.MovedOn = s.MovedOn || (next.Complete.IsDated() && isOwn(next.Commit) && slices.ContainsFunc(next.Plays(), isOwn))
}

// PassedOverBy returns the statement by which the operator played another seed of the channel in a
// later log, after this seed's log had frozen, or nil. It is disputed only if all such statements are.
func (s *Seed) PassedOverBy(next *Seed) (play *ledger.Logged) {
	if next.Hash == s.Hash || next.Commit.Channel != s.Commit.Channel || s.Frozen.IsZero() {
		return nil
	}
	mayAccuse := speakersOf([]*Seed{s, next})
	for _, l := range next.Plays() {
		counts := mayAccuse[next.signerOf(&l).Key] && !l.Time.Before(s.Frozen)
		if counts && (play == nil || (play.Disputed && !l.Disputed)) {
			play = &l
		}
	}
	return play
}

// JoinAll joins the parts of each seed. It takes what each log shows, the oldest log's first, and keeps
// the seeds in the order of their first commits.
func JoinAll(shown ...[]*Seed) []*Seed {
	var order []owned
	parts := map[owned][]*Seed{}
	for _, part := range slices.Concat(shown...) {
		seed := owned{part.Operator, part.Hash}
		if parts[seed] == nil {
			order = append(order, seed)
		}
		parts[seed] = append(parts[seed], part)
	}
	var joined []*Seed
	for _, seed := range order {
		joined = append(joined, Join(parts[seed]))
	}
	return joined
}
