package ledger

import (
	"slices"

	"github.com/seedlog/seedlog/internal/tree/index"
)

// seed is all that the ledger knows of one. It holds no statement, only where each is and a
// fingerprint of it.
type seed struct {
	digest index.Digest
	usual
	*extra // never nil, and never changed: a change makes a new one
}

// usual is what nearly every seed has. It has no pointer, so many cost the garbage collector nothing.
type usual struct {
	channel               index.Digest
	operator              uint32
	seq                   uint32
	committed             uint32 // Unix seconds
	rules                 uint16
	flags                 flags
	commit, start, reveal event
}

type flags uint8

const (
	hasStart flags = 1 << iota
	hasReveal
	hasExtra
	servedNoBets
	revealedByRevokedKey
	wasPlayed // started, or revealed under a live key
	isAhead
)

// event is one logged statement. The zero event is none, as entry 0 is about no seed.
type event struct {
	entry uint32
	line  uint8
	print linePrint
}

// A linePrint is only ever compared with those of the same seed.
type linePrint [7]byte

func (e event) position() Position { return Position{uint64(e.entry), int(e.line)} }

// extra is the rarer statements of a seed.
type extra struct {
	rounds     []numbered
	starts     []numbered // after the first
	recounts   []numbered // a pair's good reveals after the first; the number is 1 for a count of 0
	mismatches []numbered
	affirms    []numbered // the number is the packed position of the statement that is affirmed
	abandon    numbered   // its number is 1 if the seed was never used

	// Of a chain's good reveals only the first and the last are kept. Their numbers are positions.
	firstLink, lastLink numbered
	link                [32]byte // the last
	revokedLinks        uint16   // how many a revoked key has signed
}

var noExtra extra

type numbered struct {
	event
	number uint64
}

func (e event) exists() bool { return e.entry != 0 }

func (s *seed) id() SeedID       { return s.commit.position().SeedID() }
func (s *seed) is(f flags) bool  { return s.flags&f != 0 }
func (s *seed) isRevealed() bool { return s.is(hasReveal) || s.lastLink.exists() }

// isSkipped reports whether the seed's own statements say that it was never played.
func (s *seed) isSkipped() bool {
	if s.is(hasReveal) {
		return !s.is(hasStart) && s.servedNoBets()
	}
	return !s.is(hasStart) && s.abandon.number == 1
}

// isClosed reports whether no further statement is to be expected.
func (s *seed) isClosed() bool { return s.is(hasReveal) || s.abandon.exists() }

// add takes in one of the seed's effects.
func (s *seed) add(e *effect) {
	if e.kind.showsPlay() {
		s.flags |= wasPlayed
	}
	switch {
	case e.kind == commitSeed:
		s.digest, s.extra = e.seed, &noExtra
		s.usual = usual{
			channel: e.channel, operator: e.operator, seq: uint32(e.number), committed: e.second, rules: e.rules, commit: e.event,
		}
		if e.ahead {
			s.flags |= isAhead
		}
	case e.kind == startSeed && !s.is(hasStart):
		s.start = e.event
		s.flags |= hasStart
	case e.kind == revealSeed:
		s.reveal = e.event
		s.flags |= hasReveal
		if e.number == 1 {
			s.flags |= servedNoBets
		}
	case e.kind == salvageSeed:
		s.reveal = e.event
		s.flags |= hasReveal | revealedByRevokedKey
	default:
		s.extra = s.with(e)
		s.flags |= hasExtra
	}
}

func (x extra) with(e *effect) *extra {
	added := numbered{e.event, e.number}
	switch e.kind {
	case nameRound:
		x.rounds = append(slices.Clip(x.rounds), added)
	case startSeed:
		x.starts = append(slices.Clip(x.starts), added)
	case recountSeed:
		x.recounts = append(slices.Clip(x.recounts), added)
	case recordMismatch:
		x.mismatches = append(slices.Clip(x.mismatches), added)
	case affirmStatement:
		x.affirms = append(slices.Clip(x.affirms), added)
	case abandonSeed:
		x.abandon = added
	case revealChainLink:
		if !x.firstLink.exists() {
			x.firstLink = added
		}
		x.lastLink, x.link, x.revokedLinks = added, e.link, e.revokedLinks
	}
	return &x
}

// allStarts returns the seed's starts, in the log's order.
func (s *seed) allStarts() []event {
	if !s.is(hasStart) {
		return nil
	}
	return appendEvents([]event{s.start}, s.starts)
}

// liveReveals returns a pair's good reveals under keys that were not revoked at the time.
func (s *seed) liveReveals() (reveals []event) {
	if s.is(hasReveal) && !s.is(revealedByRevokedKey) {
		reveals = append(reveals, s.reveal)
	}
	return appendEvents(reveals, s.recounts)
}

func appendEvents(events []event, more []numbered) []event {
	for _, e := range more {
		events = append(events, e.event)
	}
	return events
}

// servedNoBets reports whether a pair's newest count of bets is 0.
func (s *seed) servedNoBets() bool {
	if len(s.recounts) > 0 {
		return s.recounts[len(s.recounts)-1].number == 1
	}
	return s.is(servedNoBets)
}

// findLine finds a statement among those that the seed holds. A live key's reveal is no repeat of a
// revoked key's, since it makes the count of bets good.
func (s *seed) findLine(line linePrint, revoked bool) (Position, bool) {
	matches := func(e event) bool { return e.exists() && e.print == line }
	for _, e := range []event{s.commit, s.start, s.abandon.event, s.firstLink.event, s.lastLink.event} {
		if matches(e) {
			return e.position(), true
		}
	}
	if matches(s.reveal) && (revoked || !s.is(revealedByRevokedKey)) {
		return s.reveal.position(), true
	}
	for _, list := range [][]numbered{s.rounds, s.starts, s.recounts, s.mismatches, s.affirms} {
		for _, e := range list {
			if matches(e.event) {
				return e.position(), true
			}
		}
	}
	return Position{}, false
}
