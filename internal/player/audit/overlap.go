package audit

import (
	"slices"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
)

// One file may fill the gaps of another with bets that were never placed, so each file's gaps still count.

// stretch is the nonces of a seed from a file's first bet to its last.
type stretch struct {
	file   int
	nonces derive.Range
	games  []*derive.Game
}

// stretches follows a seed's rising nonces.
type stretches struct{ ahead, begun []stretch }

func (e *examiner) hasSeveralFiles(s *seed) bool {
	return len(e.sources) > 1 && slices.ContainsFunc(s.bets, func(index uint32) bool { return e.sourceOf(index) != e.sourceOf(s.bets[0]) })
}

// hasPlace reports whether it is known which of its seed's rounds a bet is on.
func (e *examiner) hasPlace(s *seed, b *bet) bool { return b.is(hasNonce) || e.isNonceless(s, b) }

// stretchesOf returns nil for a seed that one file holds.
func (e *examiner) stretchesOf(s *seed) *stretches {
	if !e.hasSeveralFiles(s) {
		return nil
	}
	var files table[int, stretch]
	for _, index := range s.bets {
		b := e.bets.at(index)
		if !e.hasPlace(s, b) {
			continue
		}
		_, covered := files.find(e.sourceOf(index), func(file int) (int, stretch) {
			return file, stretch{file: file, nonces: derive.Range{First: b.nonce}}
		})
		covered.nonces.Last = b.nonce
		if game := e.setupOf(s, b).game; game != nil && !slices.Contains(covered.games, game) {
			covered.games = append(covered.games, game)
		}
	}
	return &stretches{ahead: files.values}
}

// isDisputed takes the copies of the next bet, and reports whether a file lacks it that covers its nonce and has its game.
func (e *examiner) isDisputed(s *seed, files *stretches, copies []uint32) bool {
	b := e.bets.at(copies[0])
	if files == nil || !e.hasPlace(s, b) || b.is(inConflict) || len(copies) == maxCompared {
		return false
	}
	for len(files.ahead) > 0 && files.ahead[0].nonces.First <= b.nonce {
		files.begun, files.ahead = append(files.begun, files.ahead[0]), files.ahead[1:]
	}
	files.begun = slices.DeleteFunc(files.begun, func(covered stretch) bool { return covered.nonces.Last < b.nonce })
	return slices.ContainsFunc(files.begun, func(covered stretch) bool {
		hasIt := slices.ContainsFunc(copies, func(index uint32) bool { return e.sourceOf(index) == covered.file })
		return !hasIt && slices.Contains(covered.games, e.setupOf(s, b).game)
	})
}

// weighEachFile tries the nonces that each file lacks for wins, as an audit of that file alone would.
func (e *examiner) weighEachFile(s *seed) {
	if s.isShared || !e.hasSeveralFiles(s) {
		return
	}
	s.skippedIn = map[int]*verify.Skipped{}
	lastIn, end := map[int]*bet{}, uint64(0)
	weigh := func(luck *verify.Luck, first, last uint64, neighbour *bet) {
		if set := e.setupOf(s, neighbour); set.replay != nil {
			e.weighGap(luck, derive.Range{First: first, Last: last}, neighbour, set)
		}
	}
	for _, index := range s.bets {
		b, file := e.bets.at(index), e.sourceOf(index)
		if !b.is(hasNonce) || e.isNonceless(s, b) {
			continue
		}
		if last := lastIn[file]; last == nil {
			s.skippedIn[file] = new(verify.Skipped)
			if first := s.opened.Rules.FirstNonce(); b.nonce > first {
				weigh(&s.skippedIn[file].Outside, first, b.nonce-1, b)
			}
		} else if b.nonce-last.nonce > 1 {
			weigh(&s.skippedIn[file].Between, last.nonce+1, b.nonce-1, b)
		}
		lastIn[file], end = b, b.nonce
	}
	for file, last := range lastIn {
		if last.nonce < end {
			weigh(&s.skippedIn[file].Outside, last.nonce+1, end, last)
		}
	}
}

// addSkippedInFiles has the judge weigh each file's gaps over all seeds, and keeps the first doubt.
func (t *tally) addSkippedInFiles() {
	sums := make([]verify.Skipped, len(t.sources))
	for _, s := range t.seeds {
		if s.skippedIn == nil {
			sums[t.sourceOf(s.bets[0])].Merge(s.skipped)
		}
		for file, skipped := range s.skippedIn {
			sums[file].Merge(*skipped)
		}
	}
	for _, sum := range sums {
		if checks := sum.Checks(); checks != nil {
			t.verdict.Add(checks, 0)
			return
		}
	}
}
