package derive

import (
	"strings"
	"unicode"
)

// Turns returns a game with the same inputs whose outcome is the path, L or R for each row, where
// this game's outcome is the slot at its end.
func (g *Game) Turns() (*Game, bool) {
	fold, folds := g.result.block.(*foldBlock)
	if !folds || fold.kind != "sum" || fold.from.bounds != (span{0, 1}) {
		return nil, false
	}
	turns := g.variant()
	turns.result, turns.pay = fold.from, nil
	turns.display = display{Display: Display{Kind: ShowLabels, Depth: 1}}
	must(turns.display.nameValues([]string{"L|left", "R|right"}))
	return turns, true
}

// ReadPath counts the turns of a path such as "LLRL" or "left, right", and those to the right.
func ReadPath(claimed string) (turns, rights int, ok bool) {
	if !strings.ContainsAny(claimed, "LRlr") {
		return 0, 0, false
	}
	for _, r := range wholeTurns.Replace(strings.ToLower(claimed)) {
		switch {
		case r == 'l':
			turns++
		case r == 'r':
			turns, rights = turns+1, rights+1
		case !unicode.IsSpace(r) && !strings.ContainsRune(`[],"'`, r):
			return 0, 0, false
		}
	}
	return turns, rights, true
}

var wholeTurns = strings.NewReplacer("left", "l", "right", "r")

// appendLetters reads labels of one letter each that are run together, such as LLRL.
func (d *display) appendLetters(values []int64, word string) ([]int64, bool) {
	if d.Kind != ShowLabels {
		return nil, false
	}
	for _, letter := range strings.ToLower(word) {
		value, known := d.spellings[string(letter)]
		if !known {
			return nil, false
		}
		values = append(values, value)
	}
	return values, true
}
