package audit

import (
	"maps"
	"slices"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// mustGuess reports whether a kind of bet names no game, and the seed has several.
func (s *seed) mustGuess(k *kind) bool {
	if k.game != "" {
		return false
	}
	_, err := s.opened.Game("")
	return err != nil
}

// sampleSize is how many bets a convention is tried on.
const sampleSize = 32

// learnt is the convention that a seed's bets on one topic follow. Its game is nil if none could be guessed.
type learnt struct {
	topic string
	convention
	filesDiffer bool // one file's results all follow another, as where two programs recorded the bets
}

// learnConventions settles what the records leave unsaid, once for the whole seed so that a casino
// cannot have it both ways: the convention under which most of a sample of its bets match.
func (e *examiner) learnConventions(s *seed) {
	const maxTopics = 256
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
		trial := &s.learnt[i]
		best, _ := e.bestConvention(s, trial, sample)
		filesDiffer := slices.ContainsFunc(e.samplesByFile(s, topics[i]), func(own []*bet) bool {
			other, matched := e.bestConvention(s, trial, own)
			return matched == len(own) && !other.isLike(best)
		})
		trial.convention, trial.filesDiffer = best, filesDiffer
	}
	e.seed = nil // the setups were for a trial
}

// samplesByFile returns some of a seed's bets on a topic from each file, or nil if they are all in one.
func (e *examiner) samplesByFile(s *seed, topic string) [][]*bet {
	if len(e.sources) == 1 {
		return nil
	}
	samples := map[int][]*bet{}
	for _, index := range s.bets {
		b, file := e.bets.at(index), e.sourceOf(index)
		if len(samples[file]) < sampleSize && e.kindOf(b).topic() == topic {
			samples[file] = append(samples[file], b)
		}
	}
	if len(samples) == 1 {
		return nil
	}
	return slices.Collect(maps.Values(samples))
}

// bestConvention tries each in the seed's own place for it. Where none gives more results, the one that can read more of them wins.
func (e *examiner) bestConvention(s *seed, trial *learnt, sample []*bet) (best convention, mostMatched int) {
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
		return convention{}, 0
	}
	return best, mostMatched
}

// countGuesses notes the results that match by a reading which the casino, if it wrote the records, may have picked to suit it.
func (t *tally) countGuesses() {
	showsPrizes := map[*derive.Game]bool{}
	for _, s := range t.seeds {
		for _, l := range s.learnt {
			if l.asMultiplier {
				showsPrizes[l.game] = true
			}
		}
	}
	isLogged := t.lookUp != nil
	for _, s := range t.seeds {
		for _, index := range s.bets {
			b := t.bets.at(index)
			if !b.agreement.Agrees() || b.status == Repeated {
				continue
			}
			set, k := t.accounts.setupOf(s, b), t.kindOf(b)
			switch {
			case set.shift != 0 && (isLogged || k.certainty != records.AnyBase):
				t.flaws[verify.OtherBase]++
			case isLogged && (set.isGuess || s.opened.MayBeOtherGame(t.gameName(k))):
				t.flaws[verify.GuessedGame]++
			case isLogged && !set.asMultiplier && showsPrizes[set.game] && t.mayPassForPrize(s, b):
				t.flaws[verify.MixedResults]++
			}
		}
	}
}

// mayPassForPrize reports whether a result that was read as the outcome is a number, and not the multiplier that was due.
func (e *examiner) mayPassForPrize(s *seed, b *bet) bool {
	c, result := e.compare(s, b), e.bets.result(b)
	_, isNumber := derive.ReadMultiplier(result)
	return isNumber && (c.setup.teller == nil || !c.setup.teller.Shows(c.outcome, result))
}
