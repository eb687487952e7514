package verify

import (
	"errors"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/internal/present/words"
)

// maxConcerns bounds a tally, whatever a file holds. The worst is always kept.
const maxConcerns = 1000

// Tally adds checks up to a ruling. It is not safe for concurrent use.
type Tally struct {
	Bets int // that the verdict is about

	agree, differ int // of those whose results were compared
	leftOut       int // records of other games

	judge    *Judge
	concerns []Concern
	places   map[concernKey]int
	sealing  Sealing
}

// Concern is a check that is not proven, and the number of bets that it touches. Where its words
// differ from seed to seed, they are the first's.
type Concern struct {
	Check
	Bets int `json:"bets"`
}

type concernKey struct {
	id    CheckID
	grade Grade
	topic string
}

// NewTally returns an empty tally.
func (j *Judge) NewTally() *Tally { return &Tally{judge: j, places: map[concernKey]int{}} }

// Add counts checks that touch so many bets. Those that differ only in their figures are one concern.
func (t *Tally) Add(checks Checks, bets int) {
	for _, check := range t.judge.advised(checks) {
		t.add(check, bets, check.wording)
	}
}

// AddResults counts results that were compared, and returns what they come to.
func (t *Tally) AddResults(results *Results) Checks {
	t.agree += results.agree()
	t.differ += results.Differ
	checks := t.judge.advised(results.checks())
	for _, check := range checks {
		bets := results.Differ + results.unsettled()
		if check.Grade == GradeFailed {
			bets = results.Differ
		}
		if check.Grade == GradeMatches {
			bets = results.SameInPart + results.Fits
		}
		t.add(check, bets, check.wording)
	}
	return checks
}

// addEach is Add for checks that are the same concern only if they say the same.
func (t *Tally) addEach(checks Checks, bets int) {
	for _, check := range t.judge.advised(checks) {
		t.add(check, bets, check.Reason)
	}
}

func (t *Tally) add(check Check, bets int, topic string) {
	if check.State == Proven {
		return
	}
	key := concernKey{check.ID, check.Grade, topic}
	at, known := t.places[key]
	if !known {
		if len(t.concerns) >= maxConcerns && check.Grade >= t.grade() {
			return
		}
		at = len(t.concerns)
		t.places[key] = at
		t.concerns = append(t.concerns, Concern{Check: check})
	}
	t.concerns[at].Bets += bets
}

// Concerns returns what is not proven, the worst first.
func (t *Tally) Concerns() []Concern {
	sorted := append([]Concern{}, t.concerns...)
	slices.SortStableFunc(sorted, func(a, b Concern) int {
		x, y := a.forRanking(), b.forRanking()
		if order := x.Compare(&y); order != 0 || !t.judge.hasHistory() {
			return order
		}
		return b.Bets - a.Bets
	})
	return sorted
}

// forRanking puts bets that could not be checked beside those that await their seed, as neither points to a cheat.
func (c *Concern) forRanking() Check {
	check := c.Check
	if check.isUnchecked {
		check.ID = CheckReveal
	}
	return check
}

func (t *Tally) grade() Grade {
	grade := GradeProven
	for _, concern := range t.concerns {
		grade = min(grade, concern.Grade)
	}
	return grade
}

// coverage says how many of the bets check out.
func (t *Tally) coverage() string {
	share := words.Grouped(t.agree) + " of " + words.Plural(t.Bets, "bet")
	verb := " agree"
	if t.Bets == 1 {
		verb = " agrees"
	}
	switch unchecked := t.Bets - t.agree - t.differ; {
	case t.Bets == 0:
		return ""
	case unchecked == t.Bets:
		return share + " could be checked."
	case unchecked > 0:
		return share + verb + " with the seed, and " + words.Grouped(unchecked) + " could not be checked."
	}
	return share + verb + " with the seed."
}

// Ruling sums up a verdict on bets.
func (t *Tally) Ruling() Ruling {
	// Whatever the cause, no bet passes unchecked, and nothing is proven of no bets.
	switch grade := t.grade(); {
	case t.Bets == 0 && grade == GradeProven:
		t.AddUnchecked(errors.New("no bet could be checked"), 0)
	case t.agree < t.Bets && grade >= GradeMatches:
		t.AddUnchecked(errors.New("some bets could not be checked"), t.Bets-t.agree)
	}
	return t.rule("The casino had no way to steer your results.")
}

func (t *Tally) rulingBeforePlay(takesClientSeed bool) Ruling {
	if !takesClientSeed {
		return t.rule("The seed and its beacon's round were fixed before the draw, so the casino cannot steer the result.")
	}
	return t.rule("This seed is set aside for you, so play with the pinned client seed and the casino cannot steer your results.")
}

// rule gives the grade with its worst reason, or with those words if nothing lowers it.
func (t *Tally) rule(proven string) Ruling {
	grade, concerns := t.grade(), t.Concerns()
	scope := t.sealing.String()
	if t.leftOut > 0 {
		scope = sentences("This leaves out "+words.Plural(t.leftOut, "record")+" of other games.", scope)
	}
	if grade == GradeProven {
		return newRuling(grade, sentences(proven, t.coverage()), scope)
	}
	worst, money := concerns[0], ""
	if at := slices.IndexFunc(concerns, func(c Concern) bool { return c.ID == CheckPayout && c.Grade < GradeProven }); at > 0 {
		money = concerns[at].Reason
	}
	if worst.ID != CheckOfflinePin && grade != GradeFailed {
		scope = sentences(t.pinnedShare(), scope)
	}
	next, command := worst.Next, ""
	if !strings.HasSuffix(next, ".") { // it ends in a command, which no sentence may run into
		next, command = "", next
	}
	if grade == GradeMatches {
		return newRuling(grade, sentences(t.coverage(), worst.Reason), next, scope, command)
	}
	return newRuling(grade, sentences(worst.Reason, next, money), sentences(t.coverage(), scope), command)
}

func sentences(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}
