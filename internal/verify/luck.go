package verify

import (
	"math"

	"github.com/seedlog/seedlog/internal/present/words"
)

// beyondChance is the probability below which luck is no explanation.
const beyondChance = 1e-6

// Luck counts how often missing nonces would have won, had they gone to the bet next to them.
type Luck struct {
	Rolls, Wins int
	Expected    float64 // the sum of their chances
}

// Add counts one roll.
func (l *Luck) Add(won bool, chance float64) {
	l.Rolls++
	l.Expected += chance
	if won {
		l.Wins++
	}
}

func (l *Luck) merge(other Luck) {
	l.Rolls += other.Rolls
	l.Wins += other.Wins
	l.Expected += other.Expected
}

// isBeyondChance reports whether chance gives so many wins less than once in a million. Unequal
// chances make that rarer than their mean does (Hoeffding, 1956), so the binomial tail is a bound.
func (l *Luck) isBeyondChance() bool {
	if float64(l.Wins) < l.Expected+1 {
		return false
	}
	n, k := float64(l.Rolls), float64(l.Wins)
	p := l.Expected / n
	logFactorial := func(x float64) float64 {
		value, _ := math.Lgamma(x + 1)
		return value
	}
	term := math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) + k*math.Log(p) + (n-k)*math.Log1p(-p))
	tail := 0.0
	for ; k <= n && term > beyondChance*1e-9; k++ {
		tail += term
		term *= (n - k) / (k + 1) * p / (1 - p)
	}
	return tail < beyondChance
}

// Skipped is the luck of the missing nonces. Those between bets are also weighed alone, as a casino
// could drown a few skipped wins in a long gap before the first bet or after the last.
type Skipped struct{ Between, Outside Luck }

// Merge adds the luck of another seed.
func (s *Skipped) Merge(other Skipped) {
	s.Between.merge(other.Between)
	s.Outside.merge(other.Outside)
}

// Checks returns a doubt if the missing nonces hold wins beyond chance.
func (s *Skipped) Checks() (checks Checks) {
	all := s.Between
	all.merge(s.Outside)
	for _, luck := range []Luck{all, s.Between} {
		if luck.isBeyondChance() {
			checks.Doubtf(CheckNonce,
				"You would have won %s of %s that your records lack, where chance gives %.0f: the casino may have skipped your wins.",
				words.Grouped(luck.Wins), words.Plural(luck.Rolls, "nonce"), luck.Expected).Next = checkExport
			break
		}
	}
	return checks
}
