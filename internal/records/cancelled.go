package records

import (
	"slices"
	"strings"
)

var (
	cancelledWords = []string{"cancelled", "canceled", "void", "voided", "refund", "refunded", "rollback", "rolled back", "aborted"}
	yesWords       = []string{"true", "yes", "1"}
)

// saysCancelled reports whether a value that no field has taken calls its bet off: as a status under any name, or as a flag.
func (n *name) saysCancelled(value string) bool {
	if n.flagsCancelled {
		return isOneOf(yesWords, value)
	}
	return value != "" && !isDigit(value[0]) && isOneOf(cancelledWords, value)
}

func isOneOf(list []string, text string) bool {
	text = strings.TrimSpace(text)
	return slices.ContainsFunc(list, func(word string) bool { return len(word) == len(text) && strings.EqualFold(word, text) })
}
