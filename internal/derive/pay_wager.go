package derive

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// wagerNames gives the parts of a wager that each kind of table asks for.
var wagerNames = map[string][]string{
	"line": {"target", "direction"}, "target": {"target"}, "fields": {"chips"},
	"mines": {"picks", "steps"}, "hits": {"picks"}, "climb": {"picks", "steps"}, "steps": {"steps"}, "product": {"steps"},
}

var directions = map[string]Direction{"over": Over, "above": Over, "under": Under, "below": Under}

// Takes names what a question on the odds may give: the game's parameters, the table's choices and the parts of a wager.
func (t *PayTable) Takes() []string {
	var names []string
	for _, param := range t.game.params {
		names = append(names, param.Name)
	}
	return slices.Concat(names, t.choices, wagerNames[t.doc.Kind])
}

// ParseWager reads a wager from settings as they are typed, and refuses a name that would have no
// effect. Picks are a count, or a list with commas. Chips are fields with commas, and share the stake equally.
func (t *PayTable) ParseWager(settings map[string]string) (w Wager, err error) {
	takes := t.Takes()
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !slices.Contains(takes, name) {
			return w, fmt.Errorf("%s takes no %.70q: it takes %s", t.game.name, name, cmp.Or(strings.Join(takes, ", "), "nothing"))
		}
		isWager := t.game.paramIndex(name) < 0 && !slices.Contains(t.choices, name)
		if !isWager {
			continue
		}
		if allowed := w.set(name, strings.ToLower(strings.TrimSpace(settings[name]))); allowed != "" {
			return w, fmt.Errorf("%s cannot be %.40q: give %s", name, settings[name], allowed)
		}
	}
	return w, nil
}

// set reads one part of the wager, or returns what it may be.
func (w *Wager) set(name, text string) (allowed string) {
	items := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
	switch {
	case name == "target":
		target, _, ok := readMultiplier(text)
		if w.Target = target; !ok || target == 0 {
			return "a number above 0, such as 2 or 49.5"
		}
	case name == "direction":
		if w.Direction = directions[text]; w.Direction == 0 {
			return "over or under"
		}
	case name == "chips":
		for _, field := range items {
			w.Chips = append(w.Chips, Chip{field, 1 / float64(len(items))})
		}
	case name == "picks" && len(items) > 1:
		for _, item := range items {
			pick, err := strconv.ParseInt(item, 10, 64)
			if err != nil {
				return "how many there are, or their numbers with commas"
			}
			w.Picks = append(w.Picks, pick)
		}
	default:
		count, err := strconv.Atoi(text)
		if w.Steps = count; err != nil || count < 1 {
			return "a count of 1 or more"
		}
	}
	return ""
}

// AssumedPayTable returns the usual table for a game that has none and whose outcome is a multiplier:
// a bet pays the outcome if that comes from a list of prizes, and otherwise the target that it reaches.
func (g *Game) AssumedPayTable(hasTarget bool) *PayTable {
	if g.display.Kind != ShowMultiplier || g.result.depth != 0 {
		return nil
	}
	document := `{"kind":"target"}`
	if list, looksUp := g.result.block.(*lookupBlock); looksUp && !list.bands && !hasTarget {
		document = `{"kind":"result"}`
	}
	table, err := g.compilePayTable([]byte(document))
	must(err) // both kinds fit any game with one number
	return table
}
