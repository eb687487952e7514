package records

import (
	"slices"
	"strings"

	"github.com/seedlog/seedlog/internal/present/words"
)

var (
	// calledOff are parts of words, as in BET_CANCELLED and "voided at".
	calledOff = []string{"cancel", "void", "refund", "rollback", "rolledback", "abort", "revers", "reject", "annul"}
	notOver   = strings.Fields("pending active open unsettled running inprogress")
	over      = strings.Fields("settled complete completed finished closed resolved ended done")
	endings   = strings.Fields("ok success paid win won loss lose lost bust busted crashed cashout cashedout autocashout")
	yesWords  = strings.Fields("true yes y t 1")
	noWords   = strings.Fields("false no n f 0")
)

// statusSense is what a column's name says of how its values tell whether a bet stands.
type statusSense uint8

const (
	anyColumn      statusSense = iota // only a known word says that it does not
	statusColumn                      // only a known word says that it does
	flagsCalledOff                    // as "is void" and "cancelled at" do
	flagsNotOver
	flagsOver
)

func statusSenseOf(folded string) statusSense {
	switch bare := strings.TrimPrefix(folded, "is"); {
	case isCalledOff(bare):
		return flagsCalledOff
	case slices.Contains(notOver, bare):
		return flagsNotOver
	case slices.Contains(over, bare):
		return flagsOver
	case strings.HasSuffix(bare, "status"), bare == "state", bare == "betstate":
		return statusColumn
	}
	return anyColumn
}

func isCalledOff(folded string) bool {
	return slices.ContainsFunc(calledOff, func(stem string) bool { return strings.Contains(folded, stem) })
}

// standing is what a record says of whether its bet stands. A higher one outweighs a lower.
type standing uint8

const (
	stands      standing = iota
	mayNotStand          // it is not over, or its status is no known word
	wasCalledOff
)

// standingOf returns what a value says of its bet.
func (n *name) standingOf(value string) standing {
	const longestStatus = 31 // shorter than any seed
	if n.status == anyColumn && (value == "" || isDigit(value[0]) || len(value) > longestStatus) {
		return stands
	}
	if value != n.lastStatus { // most bets are like the one before
		n.lastStatus, n.lastStanding = strings.Clone(value), n.status.standingOf(words.Fold(trimmed(value)))
	}
	return n.lastStanding
}

func (s statusSense) standingOf(word string) standing {
	switch {
	case !s.isUnsettled(word):
		return stands
	case s == flagsCalledOff || isCalledOff(word):
		return wasCalledOff
	}
	return mayNotStand
}

func (s statusSense) isUnsettled(word string) bool {
	isNo := slices.Contains(noWords, word)
	switch {
	case word == "":
		return false
	case s == flagsCalledOff:
		return !isNo && strings.Trim(word, "0") != ""
	case s == flagsNotOver && slices.Contains(yesWords, word), s == flagsOver && isNo:
		return true
	case s == statusColumn:
		return !slices.Contains(over, word) && !slices.Contains(endings, word)
	}
	return isCalledOff(word) || slices.Contains(notOver, word)
}
