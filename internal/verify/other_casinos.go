package verify

import "github.com/seedlog/seedlog/api"

// Every other pin of a player's was an alternative for the casino, until something accounts for it. This file has the
// reasons that hold for any seed. Those of a player's own seeds are in stray_pins.go, and those of draws in other_tables.go.

// venue is what the player knows of the casino at which they bet.
type venue struct {
	lane         // with no tag for a table's, which many casinos share
	isNamed bool // by the player, and not by a link or a pin
}

// isNamedByPlayer is false for a single claim, whose name may be from the casino's link.
func (c *Case) isNamedByPlayer() bool { return c.subject.Operator != "" && c.judge.hasHistory() }

// isElsewhere reports whether a pin is known to be of another casino. Another name is no sign, as a casino can have several.
func (j *Judge) isElsewhere(v venue, pin *Pin, channel api.Hash) bool {
	hasTag := func(tag string) bool { return tag != "" && channel == api.Channel(pin.Operator, tag) }
	if pin.Operator == v.operator || hasTag(v.tag) || hasTag(j.secretTag(v.operator)) {
		return false
	}
	tagged, _ := j.taggedNames.get(struct{}{}, j.indexTaggedNames) // without them, the pin counts
	return v.isNamed || hasTag(j.secretTag(pin.Operator)) || (tagged[v.operator] && tagged[pin.Operator])
}

// indexTaggedNames returns the operators at which the player has pinned a seed under the tag that they made for it.
func (j *Judge) indexTaggedNames() (map[string]bool, error) {
	pins, err := j.allPins()
	tagged := map[string]bool{}
	for channel, inOrder := range j.byChannel(pins) {
		if name := inOrder[0].Operator; j.Secret != nil && channel == api.Channel(name, j.Secret.Tag(name)) {
			tagged[name] = true
		}
	}
	return tagged, err
}

// adviseOnName is for a pin that counts only because nothing shows it to be of another casino.
func (v venue) adviseOnName(check *Check, pin *Pin) {
	if pin.Operator != v.operator && !v.isNamed {
		check.Next += " If that is another casino, give the name of yours in an audit."
	}
}
