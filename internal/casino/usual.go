package casino

import (
	"strconv"

	"github.com/seedlog/seedlog/internal/derive"
)

// usualTables give the least that any casino pays in games of these names.
var usualTables = map[string]string{
	"dice":  `{"kind": "line", "edge": "0", "tolerance": "0.1", "tie": "unknown"}`,
	"limbo": `{"kind": "target", "max_edge": "0.002", "tolerance": "0.01"}`,
	"crash": `{"kind": "target", "early": true, "tolerance": "0.01", "tie": "unknown"}`,
}

// UsualPayTable is for a casino whose own table is not known. It bounds an honest payout, and says
// nothing of the odds. It is nil for most games.
func UsualPayTable(game *derive.Game) *derive.PayTable {
	document, found := usualTables[game.Name()]
	if !found || (game.Name() == "dice" && !RollsPercent(game)) {
		return nil
	}
	table, _ := game.ParsePayTable([]byte(document)) // nil for a game that only has the name
	return table
}

// RollsPercent reports whether a game's rolls run from 0 to 100, as the lines that players choose do.
func RollsPercent(game *derive.Game) bool {
	low, high, _ := game.Spread()
	lowest, lowErr := strconv.ParseFloat(low, 64)
	highest, highErr := strconv.ParseFloat(high, 64)
	return lowErr == nil && highErr == nil && lowest >= 0 && lowest <= 2 && highest >= 98 && highest <= 100
}
