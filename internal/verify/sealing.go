package verify

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seedlog/seedlog/internal/present/words"
)

// Sealing is who logged some seeds, and the span in which they were sealed.
type Sealing struct {
	seeds     int
	operators []string
	from, to  time.Time // to is zero while any is still sealed
	seen      time.Time // by witnesses, of the first; zero without a quorum
	isChain   bool
}

// Sealing returns the zero Sealing for a seed that no log shows.
func (c *Case) Sealing() Sealing {
	if c.seed == nil {
		return Sealing{}
	}
	s := Sealing{seeds: 1, operators: []string{strings.Clone(c.seed.Operator)}, from: c.seed.Commit.Time, isChain: c.IsChain()}
	s.seen = c.seed.SeenBy(&c.seed.Commit)
	if c.seed.Reveal != nil && !s.isChain { // a chain is opened a game at a time
		s.to = c.seed.Reveal.Time
	}
	return s
}

// AddSealing counts one more seed.
func (t *Tally) AddSealing(s Sealing) {
	all := &t.sealing
	if s.seeds == 0 {
		return
	}
	if all.seeds == 0 {
		*all = s
		return
	}
	all.seeds++
	if !slices.Contains(all.operators, s.operators[0]) {
		all.operators = append(slices.Clip(all.operators), s.operators[0])
	}
	if s.from.Before(all.from) {
		all.from, all.seen = s.from, s.seen
	}
	if s.to.IsZero() || (!all.to.IsZero() && s.to.After(all.to)) {
		all.to = s.to
	}
}

func (s Sealing) String() string {
	switch {
	case s.seen.IsZero():
		return s.byLog()
	case s.seeds > 1:
		return s.byLog() + " Witnesses had seen the first by " + words.When(s.seen) + "."
	}
	return s.byLog() + " Witnesses had seen its hash by " + words.When(s.seen) + "."
}

func (s Sealing) byLog() string {
	if s.seeds == 0 {
		return ""
	}
	const named = 3
	who := strings.Join(s.operators[:min(len(s.operators), named)], " and ")
	if len(s.operators) > named {
		who += " and others"
	}
	what := "the seed"
	if s.seeds > 1 {
		what = words.Plural(s.seeds, "seed")
	} else if s.isChain {
		what = "the chain"
	}
	from, to := words.When(s.from), words.When(s.to)
	switch {
	case s.to.IsZero() && s.seeds > 1:
		return fmt.Sprintf("%s logged %s, the first on %s.", who, what, from)
	case s.to.IsZero():
		return fmt.Sprintf("%s logged %s on %s.", who, what, from)
	case s.to.Equal(s.from):
		return fmt.Sprintf("%s logged and revealed %s on %s.", who, what, from)
	}
	if to == from {
		return fmt.Sprintf("%s kept %s sealed in the log for under a second, on %s.", who, what, from)
	}
	to = strings.TrimPrefix(to, s.from.UTC().Format(time.DateOnly)+" ")
	return fmt.Sprintf("%s kept %s sealed in the log from %s to %s.", who, what, strings.TrimSuffix(from, " UTC"), to)
}
