package evidence

import (
	"fmt"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
)

// ClockSlack is how far the clocks of a log and a monitor may differ without a finding.
const ClockSlack = 10 * time.Minute

// dated returns the time of the accused entry.
func (e *examination) dated() (time.Time, error) {
	leaf, err := e.accused()
	if err != nil {
		return time.Time{}, err
	}
	dated, _, err := api.SplitEntry(leaf)
	if err == nil {
		e.checks.Provenf(verify.CheckLogged, "The log %s dated entry %d %s.", e.Log, e.Entry, words.When(dated))
	}
	return dated, err
}

func (e *examination) clockAhead() (string, error) {
	dated, err := e.dated()
	if err != nil || dated.Sub(e.AsOf) <= ClockSlack {
		return "", fmt.Errorf("the evidence does not show entry %d dated well after %s", e.Entry, words.When(e.AsOf))
	}
	e.unproven("That the entry was there on %s rests on the sender's word and clock.", words.When(e.AsOf))
	return fmt.Sprintf("Entry %d is dated %s, and the monitor read it on %s. "+
		"Unless the monitor's own clock is wrong, the log's runs ahead, and its times cannot be held against anyone.",
		e.Entry, words.When(dated), words.When(e.AsOf)), nil
}

func (e *examination) clockBehind() (string, error) {
	dated, err := e.dated()
	if err != nil || e.AsOf.Sub(dated) <= ClockSlack {
		return "", fmt.Errorf("the evidence does not show entry %d dated well before %s", e.Entry, words.When(e.AsOf))
	}
	e.unproven("That the entry was not yet there on %s rests on the sender's word and clock.", words.When(e.AsOf))
	return fmt.Sprintf("Entry %d is dated %s, and was not yet served on %s. "+
		"Unless the monitor's own clock is wrong, the log's stands still or runs behind, or entries are held back.",
		e.Entry, words.When(dated), words.When(e.AsOf)), nil
}
