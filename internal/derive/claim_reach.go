package derive

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

// CouldGive reports whether a claim is one of the game's outcomes under those parameters, of which o is one.
// Anything else may be something that casinos also call a result: a multiplier, a payout, a score or a board.
func (g *Game) CouldGive(params map[string]string, o Outcome, claimed string) bool {
	_, numbers, err := g.bindParams(params)
	claimed = unquoted(claimed)
	if _, places, isNumber := readMultiplier(claimed); err != nil || (isNumber && g.display.Places == 0 && places > 1) {
		return false // a spreadsheet writes 3 as 3.0, but not as 3.00
	}
	read, isWhole := (&Reporter{shape: o, bounds: g.result.bounds}).Read(claimed)
	return (isWhole || o.mayBeginWith(claimed)) && g.result.couldGive(&Roller{numbers: numbers}, read.Rows())
}

func unquoted(claimed string) string {
	return strings.TrimFunc(claimed, func(r rune) bool { return r == '"' || unicode.IsSpace(r) })
}

// mayBeginWith reports whether a claim is the start of a deal, of which casinos list only what was played.
// Only names show that: a few bare numbers may be a score or the player's picks.
func (o Outcome) mayBeginWith(claimed string) bool {
	if o.display.labels == nil || o.display.AnyOrder || o.display.Depth != 1 || len(claimed) > maxClaimLength {
		return false
	}
	values, regular, err := o.readList(nil, claimed)
	hasNames := strings.ContainsFunc(claimed, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsSymbol(r) })
	return err == nil && regular && hasNames && len(values) < len(o.values)
}

// couldGive holds each row against what the block deals from. The roller has only the parameters.
func (n *node) couldGive(r *Roller, rows [][]int64) bool {
	switch b := n.block.(type) {
	case *repeatBlock:
		return b.each.couldGive(r, rows)
	case *foldBlock:
		if b.kind == "sort" {
			return b.from.couldGive(r, rows)
		}
	}
	reach := n.reach(r)
	return !slices.ContainsFunc(rows, func(row []int64) bool {
		for _, value := range row {
			if most := n.copiesOf(value); !reach.has(value) || countHits(row, []int64{value}) > most {
				return true
			}
		}
		return false
	})
}

// copiesOf returns how often one row can hold a value that is within the block's reach.
func (n *node) copiesOf(value int64) int {
	switch b := n.block.(type) {
	case *dealBlock:
		return 1
	case *rotationSortBlock:
		return int(b.decks) * countHits(b.items, []int64{value})
	case *lookupBlock:
		if !b.bands && !slices.Contains(b.values, value) {
			return 0
		}
	case *gridBlock:
		if !slices.Contains(slices.Concat(b.values...), value) {
			return 0
		}
	}
	return math.MaxInt
}

// reach is the block's bounds, narrowed by the parameters.
func (n *node) reach(r *Roller) span {
	switch b := n.block.(type) {
	case *drawBlock:
		return span{b.first, b.first + b.of.value(r) - 1}
	case *dealBlock:
		return span{b.first, b.first + b.of.value(r) - 1}
	case *repeatBlock:
		return b.each.reach(r)
	case *foldBlock:
		each := b.from.reach(r)
		if deal, isDeal := b.from.block.(*dealBlock); isDeal && b.kind == "least" {
			each.high -= deal.count.value(r) - 1
		}
		if b.kind != "sum" {
			return each
		}
		fewest, most := 1.0, float64(b.from.values)
		if list, isList := b.from.block.(*repeatBlock); isList {
			fewest, most = float64(list.count.value(r)), float64(list.count.value(r))
		}
		low, high := float64(each.low), float64(each.high)
		return span{int64(max(-maxExact, min(fewest*low, most*low))), int64(min(maxExact, max(fewest*high, most*high)))}
	}
	return n.bounds
}
