package records

import (
	"slices"
	"strings"
)

var (
	unsettledWords = []string{
		"cancelled", "canceled", "void", "voided", "refund", "refunded", "rollback", "rolled back", "aborted",
		"pending", "active", "open", "unsettled", "running", "in progress", "in_progress",
	}
	yesWords = []string{"true", "yes", "1"}
)

// saysUnsettled reports whether a value that no field has taken says that its bet was called off or is not over: as a status under any name, or as a flag.
func (n *name) saysUnsettled(value string) bool {
	if n.flagsUnsettled {
		return isOneOf(yesWords, value)
	}
	return value != "" && !isDigit(value[0]) && isOneOf(unsettledWords, value)
}

func isOneOf(list []string, text string) bool {
	text = strings.TrimSpace(text)
	return slices.ContainsFunc(list, func(word string) bool { return len(word) == len(text) && strings.EqualFold(word, text) })
}
