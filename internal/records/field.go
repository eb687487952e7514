package records

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Field is something that a record may say.
type Field uint8

// The fields.
const (
	Hash Field = iota
	ServerSeed
	ClientSeed
	Salt
	Round
	Nonce
	Game
	Params
	Result
	ID
	Stake
	Payout
	Profit
	Target
	Chance
	Side
	Currency
	Time
	Date
	Mines
	Rows
	Segments
	fieldCount
)

// spellings gives each field's own name, then the names that files use for it. Where a file has
// several, an earlier group wins.
var spellings = [fieldCount][]string{
	Hash: {
		"hash",
		"serverseedhash serverseedhashed hashedserverseed serverseedsha256 serverseedseedhash " +
			"activeserverseedhashed activeserverseedhash terminatinghash",
		"serverhash seedhash hashedseed commitment", "hash",
	},
	ServerSeed: {
		"server-seed",
		"serverseed serverseedseed unhashedserverseed serverseedunhashed revealedserverseed revealedseed gameseedseed gamehash",
		"server seed",
	},
	ClientSeed: {"client-seed", "clientseed clientseedseed activeclientseed", "playerseed userseed", "client"},
	Salt:       {"salt", "salt publicseed", "drandsignature beaconsignature", "drandseed drandrandomness"},
	// The last name may as well be the game's number.
	Round:  {"round", "drandround drandroundid drandroundnumber beaconround", "round"},
	Nonce:  {"nonce", "nonce betnonce gameseednonce", "seednumber gamenumber"},
	Game:   {"game", "gamename", "game", "gametype"},
	Params: {"params", "params parameters"},
	Result: {
		"result",
		"roll rolled diceroll rollresult rollnumber lucky luckynumber crashpoint",
		"resultposition", "resultmultiplier", // beside the draw, a multiplier is what the bet paid
		"result resultvalue betresult gameresult", "outcome",
	},
	ID:       {"id", "betid iid", "id"},
	Stake:    {"stake", "stake betamount wager wagered", "amount", "bet"},
	Payout:   {"payout", "payoutamount winamount amountwon", "payout", "paid"},
	Profit:   {"profit", "profit netprofit"},
	Target:   {"target", "target multipliertarget targetmultiplier uservalue cashoutat"},
	Chance:   {"chance", "chance"},
	Side:     {"direction", "direction condition userdicedirection overunder lowhigh", "bettype high"},
	Currency: {"currency", "currency currencyname", "coin"},
	Time: {
		"time", "betplacedat placedat bettime bettimems", // these say when the bet was placed
		"createdat playedat", "timestamp datetime time at", "created createtime timeutc timestamputc",
		"placed played when ts", "settledat settled", "updatedat updated",
	},
	Date:     {"date", "betdate", "date dateutc"},
	Mines:    {"mines", "minescount minecount", "mines"},
	Rows:     {"rows", "rows"},
	Segments: {"segments", "segments"},
}

func (f Field) String() string { return spellings[f][0] }

// meaning is the field that a name stands for. A lower rank is a better name, and 0 the user's own.
type meaning struct {
	field Field
	rank  int
}

var usualNames = func() map[string]meaning {
	names := map[string]meaning{}
	for field, groups := range spellings {
		for rank := 1; rank < len(groups); rank++ {
			for name := range strings.FieldsSeq(groups[rank]) {
				names[name] = meaning{Field(field), rank}
			}
		}
	}
	return names
}()

// Fold drops case, spaces and punctuation from a name.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		r = narrow(r)
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// narrow returns the ASCII for a full-width character, as East Asian keyboards type them.
func narrow(r rune) rune {
	if r >= '！' && r <= '～' {
		return r - '！' + '!'
	}
	return r
}

// Columns holds the user's own names for fields.
type Columns map[string]Field

// ParseColumns reads settings of the form FIELD=HEADER.
func ParseColumns(settings []string) (Columns, error) {
	columns := Columns{}
	for _, setting := range settings {
		name, header, _ := strings.Cut(setting, "=")
		field := slices.IndexFunc(spellings[:], func(s []string) bool { return Fold(s[0]) == Fold(name) })
		if usual, found := usualNames[Fold(name)]; found && field < 0 {
			field = int(usual.field)
		}
		if field < 0 || strings.TrimSpace(header) == "" {
			return nil, fmt.Errorf("%q is not FIELD=HEADER, where FIELD is one of: %s", setting, FieldNames())
		}
		columns[columnKey(header)] = Field(field)
	}
	return columns, nil
}

// columnKey keeps a header such as "#", of which folding leaves nothing.
func columnKey(header string) string {
	if folded := Fold(header); folded != "" {
		return folded
	}
	return strings.TrimSpace(header)
}

// FieldNames lists the fields.
func FieldNames() string {
	var names []string
	for field := range fieldCount {
		names = append(names, field.String())
	}
	return strings.Join(names, ", ")
}

func (c Columns) meaning(name string) (meaning, bool) {
	if field, found := c[columnKey(name)]; found {
		return meaning{field, 0}, true
	}
	m, found := usualNames[Fold(name)]
	if bracket := strings.IndexAny(name, "(["); !found && bracket > 0 { // a unit, as in "Amount (USD)"
		m, found = usualNames[Fold(name[:bracket])]
	}
	return m, found
}
