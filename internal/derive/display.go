package derive

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const maxLabelLength = 32

// DisplayKind says what an outcome's values are to a player.
type DisplayKind string

// The kinds of display.
const (
	ShowNumber     DisplayKind = "number"
	ShowMultiplier DisplayKind = "multiplier"
	ShowDice       DisplayKind = "dice"   // each value is a face
	ShowCards      DisplayKind = "cards"  // [Outcome.Labels] names each card
	ShowTiles      DisplayKind = "tiles"  // each value marks a tile of a board; each row has its own board
	ShowLabels     DisplayKind = "labels" // [Outcome.Labels] names each value: a gem, a coin's side, a turn
)

// Display holds what a page needs to draw a game's outcomes.
type Display struct {
	Kind     DisplayKind `json:"kind"`
	Depth    int         `json:"depth"`               // 0 for a number, 1 for a list, 2 for rows
	Places   int         `json:"places"`              // values count in units of 10^-Places
	AnyOrder bool        `json:"any_order,omitempty"` // a list, or each row, is a set
	Tiles    int         `json:"tiles,omitempty"`     // on a board
	Columns  int         `json:"columns,omitempty"`   // of a board
	First    int64       `json:"first,omitempty"`     // the value of the first tile, card or label
}

type displayDocument struct {
	Kind    DisplayKind     `json:"kind"`
	First   int64           `json:"first"`
	Tiles   json.RawMessage `json:"tiles"`
	Columns int             `json:"columns"`
	Labels  []string        `json:"labels"`
	Deck    *deckDocument   `json:"deck"`
}

// deckDocument numbers a card as first + rank * rank_step + suit * suit_step.
type deckDocument struct {
	Ranks    string `json:"ranks"`
	Suits    string `json:"suits"`
	RankStep uint8  `json:"rank_step"`
	SuitStep uint8  `json:"suit_step"`
}

// gameID names a game in every parsed copy of its rules.
type gameID struct {
	rules [32]byte
	name  string
}

type display struct {
	Display
	game      gameID
	tiles     amount
	truncated bool             // the outcome is a formula's value, rounded down
	measured  bool             // the outcome is a list of formulas' values with decimals, rounded to the nearest
	labels    map[int64]string // what is printed for a value
	spellings map[string]int64 // what is read as a value, in lower case
}

func (g *Game) compileDisplay(game gameDocument) (display, error) {
	doc := game.Display
	if doc.Kind == "" {
		doc.Kind = ShowNumber
	}
	d := display{game: gameID{g.rules.id, g.name}, Display: Display{
		Kind: doc.Kind, Depth: g.result.depth, Places: game.Places, AnyOrder: game.AnyOrder, Columns: doc.Columns, First: doc.First,
	}}
	if formula, ok := g.result.block.(*formulaBlock); ok {
		d.truncated = formula.Round == "down" && d.Places > 0
	}
	if list, ok := g.result.block.(*repeatBlock); ok {
		formula, ok := list.each.block.(*formulaBlock)
		d.measured = ok && formula.Round == "nearest" && d.Places > 0
	}
	err := oneOf("display.kind", d.Kind, ShowNumber, ShowMultiplier, ShowDice, ShowCards, ShowTiles, ShowLabels)
	switch {
	case err != nil:
		return d, err
	case d.Places < 0 || d.Places > maxPlaces:
		return d, fmt.Errorf("places must be 0 to %d", maxPlaces)
	case d.Places > 0 && d.Kind != ShowNumber && d.Kind != ShowMultiplier:
		return d, fmt.Errorf("%s have no decimal places", d.Kind)
	case d.AnyOrder && d.Depth == 0:
		return d, errors.New("any_order needs a list or rows")
	case (doc.Tiles != nil) != (d.Kind == ShowTiles),
		(doc.Deck != nil) != (d.Kind == ShowCards),
		(len(doc.Labels) > 0) != (d.Kind == ShowLabels):
		return d, errors.New(`display: the kinds "tiles", "cards" and "labels" need the fields tiles, deck and labels, ` +
			`and no other kind takes them`)
	case d.Columns < 0 || d.Columns > maxItems:
		return d, fmt.Errorf("display.columns must be at most %d", maxItems)
	case d.Kind == ShowTiles:
		d.tiles, err = g.compileAmount("display.tiles", doc.Tiles, maxItems)
	case d.Kind == ShowCards:
		err = d.nameCards(doc.Deck)
	case d.Kind == ShowLabels:
		err = d.nameValues(doc.Labels)
	}
	return d, errors.Join(err, checkIntegers("display.first", d.First))
}

var suitSymbols = map[rune]string{'C': "♣", 'D': "♦", 'H': "♥", 'S': "♠"}

func (d *display) nameCards(deck *deckDocument) error {
	if len(deck.Ranks) == 0 || len(deck.Ranks) > 13 || strings.Trim(deck.Ranks, "23456789TJQKA") != "" ||
		len(deck.Suits) == 0 || len(deck.Suits) > 4 || strings.Trim(deck.Suits, "CDHS") != "" {
		return errors.New("display.deck needs ranks out of 23456789TJQKA and suits out of CDHS")
	}
	for i, letter := range deck.Ranks {
		rank := strings.Replace(string(letter), "T", "10", 1)
		for j, suit := range deck.Suits {
			symbol, value := suitSymbols[suit], d.First+int64(i)*int64(deck.RankStep)+int64(j)*int64(deck.SuitStep)
			if err := d.name(value, rank+symbol, symbol+rank, rank+string(suit), string(suit)+rank, string(letter)+string(suit)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *display) nameValues(labels []string) error {
	for i, label := range labels {
		spellings := strings.Split(label, "|")
		// A label that could be read as a number or as two values would make claims ambiguous.
		if slices.ContainsFunc(spellings, func(s string) bool {
			return s == "" || len(s) > maxLabelLength || s[0] < 'A' || strings.Trim(s, alphanumerics+"-") != ""
		}) {
			return fmt.Errorf("the label %.40q must begin with a letter, and hold up to %d letters, digits and hyphens", label, maxLabelLength)
		}
		if err := d.name(d.First+int64(i), spellings...); err != nil {
			return err
		}
	}
	return nil
}

// name gives a value its spellings, of which the first is printed.
func (d *display) name(value int64, spellings ...string) error {
	if d.labels == nil {
		d.labels, d.spellings = map[int64]string{}, map[string]int64{}
	}
	if other, taken := d.labels[value]; taken {
		return fmt.Errorf("display: %s and %s have the same value", other, spellings[0])
	}
	d.labels[value] = spellings[0]
	for _, spelling := range spellings {
		spelling = strings.ToLower(spelling)
		if other, taken := d.spellings[spelling]; taken && other != value {
			return fmt.Errorf("display: %s names two values", spelling)
		}
		d.spellings[spelling] = value
	}
	return nil
}

func (d *display) withTiles(tiles int64) Display {
	shown := d.Display
	shown.Tiles = int(tiles)
	if shown.Columns == 0 {
		shown.Columns = shown.Tiles
	}
	return shown
}

// Display says how the game's outcomes are shown. Where a parameter sizes the board this is the
// largest, and [Outcome.Display] has the actual one.
func (g *Game) Display() Display { return g.display.withTiles(g.display.tiles.max) }
