package audit

import (
	"slices"
)

// mustGuess reports whether a kind of bet names no game, and the seed has several.
func (s *seed) mustGuess(k *kind) bool {
	if k.game != "" {
		return false
	}
	_, err := s.opened.Game("")
	return err != nil
}

// learnt is the convention that a seed's bets on one topic follow. Its game is nil if none could be guessed.
type learnt struct {
	topic string
	convention
}

// learnConventions settles what the records leave unsaid, once for the whole seed so that a casino
// cannot have it both ways: the convention under which most of a sample of its bets match.
func (e *examiner) learnConventions(s *seed) {
	const sampleSize, maxTopics = 32, 256
	if s.opened.Rules == nil {
		return
	}
	var samples [][]*bet
	var topics []string
	last, at := ^uint32(0), -1
	for _, index := range s.bets {
		b := e.bets.at(index)
		if k := e.kindOf(b); b.kind != last {
			last, at = b.kind, slices.Index(topics, k.topic())
			isOpen := len(e.conventionsOf(s, b.kind)) > 1 || s.mustGuess(k)
			if at < 0 && isOpen && len(topics) < maxTopics {
				at, topics, samples = len(topics), append(topics, k.topic()), append(samples, nil)
			}
		}
		if at >= 0 && len(samples[at]) < sampleSize {
			samples[at] = append(samples[at], b)
		}
	}
	for i, sample := range samples {
		s.learnt = append(s.learnt, learnt{topic: topics[i]})
		s.learnt[i].convention = e.bestConvention(s, &s.learnt[i], sample)
	}
	e.seed = nil // the setups were for a trial
}

// bestConvention tries each in the seed's own place for it. Where none gives more results, the one that can read more of them wins.
func (e *examiner) bestConvention(s *seed, trial *learnt, sample []*bet) (best convention) {
	mostMatched, mostRead := -1, -1
	for _, trial.convention = range e.conventionsOf(s, sample[0].kind) {
		e.seed = nil
		matched, read := 0, 0
		for _, b := range sample {
			c := e.compare(s, b)
			if c.agreement.Agrees() {
				matched++
			}
			if c.setup.canRead(e.resultOf(s, b)) {
				read++
			}
		}
		if matched > mostMatched || (matched == mostMatched && read > mostRead) {
			best, mostMatched, mostRead = trial.convention, matched, read
		}
		if matched == len(sample) {
			break
		}
	}
	if s.mustGuess(e.kindOf(sample[0])) && (mostMatched == 0 || 2*mostMatched < len(sample)) {
		return convention{}
	}
	return best
}
