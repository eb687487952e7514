package trust

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/api"
)

// Change is one way in which a policy that is on offer differs from the trusted one.
type Change struct {
	Text  string // a sentence
	IsNew bool   // the offer has something that the trusted policy lacks, and does not merely leave something out
}

// Changes says what would be different under another policy. Comments, and the names of witnesses and groups, make no difference.
func (p *Policy) Changes(offer *Policy) (changes []Change) {
	add := func(isNew bool, format string, args ...any) {
		changes = append(changes, Change{fmt.Sprintf(format, args...), isNew})
	}
	for _, log := range offer.Logs {
		switch i := p.indexOf(log.Key); {
		case i < 0:
			add(true, "It also trusts the log %s%s.", log.Key, at(log.URL))
		case log.URL == p.Logs[i].URL:
		case log.URL == "":
			add(true, "It no longer asks the log %s, and only checks its receipts.", log.Key.Name)
		default:
			add(true, "It asks the log %s at %s.", log.Key.Name, log.URL)
		}
	}
	for _, log := range p.Logs {
		if offer.indexOf(log.Key) < 0 {
			add(false, "It no longer trusts the log %s: bets and receipts that rest on it cannot be checked.", log.Key)
		}
	}
	if order := p.originsAlsoIn(offer); !slices.Equal(order, offer.originsAlsoIn(p)) {
		add(true, "It puts the logs in another order, the newest first: %s.", strings.Join(offer.origins(), ", "))
	}
	witnessIsNew := false
	for _, witness := range offer.Witnesses {
		if !p.hasWitness(witness) {
			add(true, "It adds the witness %s.", witness.VKey)
			witnessIsNew = true
		}
	}
	for _, witness := range p.Witnesses {
		if !offer.hasWitness(witness) {
			add(false, "It drops the witness %s.", witness.VKey)
		}
	}
	if before, after := p.describe(p.quorum), offer.describe(offer.quorum); before != after {
		isStricter := !p.NeedsWitnesses() || (offer.NeedsWitnesses() && (witnessIsNew || len(offer.Witnesses) == len(p.Witnesses)))
		add(isStricter, "It needs the cosignature of %s, in place of %s.", after, before)
	}
	return changes
}

// HasNews reports whether some of the changes are worth telling a user who has not asked. One who
// trusts more than the log offers, such as a witness of their own, is left in peace.
func HasNews(changes []Change) bool {
	return slices.ContainsFunc(changes, func(c Change) bool { return c.IsNew })
}

func at(url string) string {
	if url == "" {
		return ""
	}
	return " at " + url
}

// Trusts reports whether the policy lists a log's key.
func (p *Policy) Trusts(key api.Key) bool { return p.indexOf(key) >= 0 }

func (p *Policy) indexOf(key api.Key) int {
	return slices.IndexFunc(p.Logs, func(l Log) bool { return l.Key == key })
}

func (p *Policy) originsAlsoIn(other *Policy) []string {
	return slices.DeleteFunc(p.origins(), func(origin string) bool { return other.Age(origin) < 0 })
}

func (p *Policy) hasWitness(witness Witness) bool {
	return slices.ContainsFunc(p.Witnesses, func(w Witness) bool { return w.VKey == witness.VKey })
}

// describe words a quorum, a group or a witness by its keys.
func (p *Policy) describe(name string) string {
	if name == "" {
		return "no witness"
	}
	g, isGroup := p.groups[name]
	if !isGroup {
		key := p.Witnesses[slices.IndexFunc(p.Witnesses, func(w Witness) bool { return w.Name == name })].Verifier
		return fmt.Sprintf("%s+%08x", key.Name(), key.KeyHash())
	}
	members := make([]string, len(g.members))
	for i, member := range g.members {
		members[i] = p.describe(member)
	}
	slices.Sort(members)
	return fmt.Sprintf("%d of (%s)", g.threshold, strings.Join(members, ", "))
}
