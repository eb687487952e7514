package importer

import (
	"strings"

	"github.com/seedlog/seedlog/api/client"
)

const (
	shortestRandomTag = 20 // 16 random bytes take 22 characters in base64
	counterLength     = 8  // two random tags never differ in so few characters
)

// weighTag counts a new channel's tag if a stranger could guess it. A public game's name is meant to be known.
func (r *reader) weighTag(s seed) {
	if !s.rules.IsForPlayers() {
		return
	}
	if isGuessable(s.tag, r.lastTag) {
		r.Guessable++
	}
	r.lastTag = s.tag
}

// IsGuessable reports whether a tag is a player's under these rules, and a stranger could guess it.
func IsGuessable(tag string, rules *client.Rules) bool {
	return rules.IsForPlayers() && isGuessable(tag, "")
}

// isGuessable spots short tags, names, addresses and counters. It cannot tell the hash of an account number from a random tag.
func isGuessable(tag, other string) bool {
	differing := 0
	for i := range len(tag) {
		if i >= len(other) || tag[i] != other[i] {
			differing++
		}
	}
	return len(tag) < shortestRandomTag || strings.ContainsAny(tag, "@ ") || differing <= counterLength
}
