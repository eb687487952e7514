package records

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/internal/present/words"
)

// Field is something that a record may say.
type Field uint8

// The fields.
const (
	Hash Field = iota
	ServerSeed
	ClientSeed
	SecretSalt
	Salt
	Round
	Nonce
	Game
	Params
	Result
	Number
	Site
	Label
	ID
	Stake
	Payout
	Profit
	Multiplier
	Target
	CashedAt
	Picks
	Steps
	Chance
	Side
	Currency
	PayoutCurrency
	Time
	Date
	Mines
	Rows
	Segments
	Risk
	Difficulty
	fieldCount
)

// spellings gives each field's own name, then the names that files use for it. Where a file has
// several, an earlier group wins.
var spellings = [fieldCount][]string{
	Hash: {
		"hash",
		"serverseedhash serverseedhashed hashedserverseed serverseedsha256 serverseedseedhash " +
			"activeserverseedhashed activeserverseedhash terminatinghash",
		"serverhash seedhash hashedseed commitment publichash",
		"hash", // in a table of crash games, this is each game's own
	},
	ServerSeed: {
		"server-seed",
		"serverseed serverseedseed unhashedserverseed serverseedunhashed revealedserverseed revealedseed gameseedseed gamehash roundhash",
		"server seed",
	},
	ClientSeed: {"client-seed", "clientseed clientseedseed activeclientseed", "playerseed userseed", "client"},
	SecretSalt: {"secret-salt", "secretsalt"},
	Salt:       {"salt", "salt publicseed", "drandsignature beaconsignature", "drandseed drandrandomness"},
	// The last name may as well be the game's number.
	Round:  {"round", "drandround drandroundid drandroundnumber beaconround", "round"},
	Nonce:  {"nonce", "nonce betnonce gameseednonce", "seednumber", "gamenumber"},
	Game:   {"game", "gamename", "game", "gametype"},
	Params: {"params", "params parameters"},
	Result: {
		"result",
		"roll rolled diceroll rollresult rollnumber lucky luckynumber crashpoint crashpointshown crashedat bust bustedat",
		"resultposition finalslot minespositions minepositions drawnnumbers", "slot segment path crash",
		"resultmultiplier", // beside the draw, a multiplier is what the bet paid
		"result resultvalue betresult gameresult", "outcome",
	},
	// These may number a shared game, or be any id.
	Number:         {"game-id", "gameid gameno roundid roundnumber roundno"},
	Site:           {"site", "site casino", "platform"},
	Label:          {"label", "schema", "version"}, // a file's title, which may name its casino and game
	ID:             {"id", "betid iid", "id"},
	Stake:          {"stake", "stake betamount wager wagered", "amount", "bet"},
	Payout:         {"payout", "payoutamount winamount amountwon", "payout", "paid"},
	Profit:         {"profit", "profit netprofit"},
	Target:         {"target", "target multipliertarget targetmultiplier uservalue autocashout autocashoutat", "cashoutat"},
	Multiplier:     {"multiplier", "payoutmultiplier", "multiplier"},
	CashedAt:       {"cashed-at", "cashedat cashedoutat stoppedat cashoutmultiplier"},
	Picks:          {"picks", "selectedpositions revealedpositions selectednumbers selectedtiles revealedtiles tilesselected heldcards chips", "picks selected held"},
	Steps:          {"steps", "steps"},
	Chance:         {"chance", "chance"},
	Side:           {"direction", "direction condition userdicedirection overunder lowhigh", "bettype high"},
	Currency:       {"currency", "currency currencyname", "betcurrency stakecurrency wagercurrency amountcurrency", "coin"},
	PayoutCurrency: {"payout-currency", "payoutcurrency wincurrency paidcurrency payoutcoin", "profitcurrency"},
	Time: {
		"time", "betplacedat placedat placedutc bettime bettimems", // these say when the bet was placed
		"createdat playedat", "timestamp datetime time at", "created createdutc createtime timeutc timestamputc",
		"placed played when ts", "settledat settled", "updatedat updated",
	},
	Date:       {"date", "betdate", "date dateutc"},
	Mines:      {"mines", "minescount minecount", "mines"},
	Rows:       {"rows", "rows"},
	Segments:   {"segments", "segments"},
	Risk:       {"risk", "risk risklevel"},
	Difficulty: {"difficulty", "difficulty"},
}

func (f Field) String() string { return spellings[f][0] }

// mayHoldStatus is for names such as "outcome" and "settled", which may tell whether a bet stands.
func (f Field) mayHoldStatus() bool { return f == Result || f == Time }

// meaning is the field that a name stands for. A lower rank is a better name, and 0 the user's own.
type meaning struct {
	field   Field
	rank    int
	isLoose bool // it may stand for something else, or be of another seed
}

var usualNames = func() map[string]meaning {
	names := map[string]meaning{}
	for field, groups := range spellings {
		for rank := 1; rank < len(groups); rank++ {
			for name := range strings.FieldsSeq(groups[rank]) {
				names[name] = meaning{field: Field(field), rank: rank}.loosely(slices.Contains(looseNames, name) || isCurrent(name))
			}
		}
	}
	return names
}()

// Columns holds the user's own names for fields.
type Columns map[string]Field

// ParseColumns reads settings of the form FIELD=HEADER.
func ParseColumns(settings []string) (Columns, error) {
	columns := Columns{}
	for _, setting := range settings {
		name, header, _ := strings.Cut(setting, "=")
		field, found := fieldNamed(name)
		if !found || strings.TrimSpace(header) == "" {
			return nil, fmt.Errorf("%q is not FIELD=HEADER, where FIELD is one of: %s", setting, FieldNames())
		}
		columns[columnKey(header)] = field
	}
	return columns, nil
}

// fieldNamed returns the field that a user means.
func fieldNamed(name string) (Field, bool) {
	name = words.Fold(name)
	if usual, found := usualNames[name]; found { // "game number" has always meant the nonce
		return usual.field, true
	}
	field := slices.IndexFunc(spellings[:], func(s []string) bool { return words.Fold(s[0]) == name })
	return Field(field), field >= 0
}

// columnKey keeps a header such as "#", of which folding leaves nothing.
func columnKey(header string) string {
	if folded := words.Fold(header); folded != "" {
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
		return meaning{field: field}, true
	}
	m, found := usualNames[words.Fold(name)]
	if bracket := strings.IndexAny(name, "(["); !found && bracket > 0 {
		m, found = usualNames[words.Fold(name[:bracket])]
		note := words.Fold(name[bracket:])
		m, found = m.loosely(isCurrent(note)), found && m.field.isKeptBy(note)
	}
	return m, found
}

// ownSeedNotes are how a bracket may begin that leaves a seed, a hash or a nonce the bet's own.
var ownSeedNotes = strings.Fields("revealed unhashed plain raw text hex active current used your")

// isKeptBy reports whether a name still stands for the field with that note in brackets: a unit, as in
// "Amount (USD)", but not as in "Server Seed (next)".
func (f Field) isKeptBy(note string) bool {
	begins := func(word string) bool { return strings.HasPrefix(note, word) }
	switch {
	case f > Nonce:
		return !isAside(note)
	case f == Hash && (begins("sha") || begins("hash")):
		return true
	}
	return slices.ContainsFunc(ownSeedNotes, begins) && !strings.Contains(strings.TrimPrefix(note, "unhashed"), "hash")
}

// senses is what the names of a row's fields say of their values.
type senses struct {
	timeIsPlacing     bool
	roundIsPresumed   bool
	hashIsLoose       bool
	multiplierIsPaid  bool // and not just on offer
	nonceNumbersGames bool
	loose             Fields // see meaning
}

// take notes the name under which a field was read.
func (s *senses) take(name meaning) {
	s.loose.Put(name.field, name.isLoose)
	switch name.field {
	case Nonce:
		s.nonceNumbersGames = name.rank == len(spellings[Nonce])-1
	case Time:
		s.timeIsPlacing = name.rank == 1
	case Hash:
		s.hashIsLoose = name.rank == len(spellings[Hash])-1
	case Multiplier:
		s.multiplierIsPaid = name.rank <= 1
	case Round:
		s.roundIsPresumed = name.rank == len(spellings[Round])-1
	}
}
