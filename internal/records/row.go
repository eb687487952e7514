package records

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/seedlog/seedlog/internal/present/words"
)

// row is a record as text.
type row struct {
	cells     [fieldCount]string
	others    Others
	certainty Certainty
	senses
	names    [fieldCount]*name // the column or key that each cell came from
	rivalled Fields            // another column or key may as well be the field, and has another value

	layout           *layout // nil for the usual names
	layoutIsOwn      bool
	paramsAreDefault bool // the user gave them, for records that have none
	isOpen           bool
	standing         standing
	isPlayed         bool // something else than its cells shows that it is a bet
}

// builder turns one file's rows into records.
type builder struct {
	numbers
	sink     Sink
	layouts  *Layouts
	usage    usage
	defaults []fieldValue
	record   Record
}

type fieldValue struct {
	field   Field
	value   string
	isGuess bool
}

func newBuilder(options Options, sink Sink) builder {
	b := builder{sink: sink, layouts: options.layouts()}
	for field, value := range options.Defaults {
		if value != "" {
			b.defaults = append(b.defaults, fieldValue{field: field, value: value})
		}
	}
	return b
}

// IsBlank reports whether a cell says that it has no value, as NULL does.
func IsBlank(cell string) bool {
	switch cell {
	case "", "-", "–", "—", "N/A", "n/a", "NA", "#N/A", "null", "NULL", "None", "NaN", "undefined", `\N`:
		return true
	}
	return false
}

// text returns a cell that is not hashed, without the space around it.
func (r *row) text(field Field) string {
	if cell := r.cells[field]; cell == "" || (isDigit(cell[0]) && endsInDigit(cell)) {
		return cell
	}
	return trimmed(r.cells[field])
}

func trimmed(cell string) string {
	cell = strings.TrimSpace(cell)
	if cell != "" && cell[0] >= utf8.RuneSelf {
		cell = strings.Map(words.Narrow, cell)
	}
	if !IsBlank(cell) {
		return cell
	}
	return ""
}

// id drops the ".0" that a whole number gains in a data frame, so that one bet has one id in all files.
func (r *row) id() string {
	id := r.text(ID)
	if whole, found := strings.CutSuffix(id, ".0"); found && strings.Trim(whole, "0123456789") == "" {
		return whole
	}
	return id
}

// isBet tells a bet from a row of a list of seeds, which may well have a nonce.
func (r *row) isBet() bool {
	return r.text(Result) != "" || r.text(Stake) != "" || r.text(Multiplier) != "" || r.certainty != Certain || r.isPlayed ||
		(r.text(Nonce) != "" && r.text(ServerSeed) == "")
}

// hasSeedData tells a bet that can be checked from one on sports or a third party's game.
func (r *row) hasSeedData() bool {
	return r.text(Nonce) != "" || r.text(Hash) != "" || r.text(ServerSeed) != "" || (r.text(Result) != "" && r.number() != "")
}

// number returns what may be the number of a shared game.
func (r *row) number() string {
	if r.text(ClientSeed) != "" {
		return ""
	}
	for _, field := range []Field{Number, Round, Game} {
		if text := r.text(field); text != "" && isDigit(text[0]) && endsInDigit(text) && len(text) <= len("999,999,999,999") {
			return text
		}
	}
	return ""
}

// emit sends a row to the sink, as a bet, a seed or a bad row.
func (b *builder) emit(line int, r *row) {
	if seed := r.text(ServerSeed); seed != "" && !r.isBet() {
		b.sink.Seed(r.cells[ServerSeed])
		if number, ok := b.readWhole(cmp.Or(r.text(Nonce), r.number())); ok && r.text(ClientSeed) == "" {
			b.sink.Link(number, seed)
		}
		return
	}
	nonce := r.text(Nonce)
	if nonce == "-1" { // DiceBot's word for none
		nonce = ""
	}
	number, hasSeedData := "", nonce != "" || (r.cells[Nonce] == "" && r.hasSeedData())
	if nonce == "" {
		number = r.number()
	}
	if number != "" && number == r.text(Game) { // a column "game" that numbers them
		r.cells[Game] = ""
	}
	hashIsLoose := r.hashIsLoose && r.text(Hash) != ""
	hasClientSeed := !IsBlank(r.cells[ClientSeed])
	for _, d := range b.defaults {
		switch {
		case !hasSeedData:
		case d.field == ClientSeed && !hasClientSeed:
			r.cells[ClientSeed], hasClientSeed = d.value, true
			r.loose.Put(ClientSeed, d.isGuess)
		case d.field != ClientSeed && r.text(d.field) == "":
			r.cells[d.field] = d.value
			r.loose.Put(d.field, d.isGuess)
			r.paramsAreDefault = r.paramsAreDefault || d.field == Params
		}
	}
	out := &b.record
	*out = Record{
		Line: line, ID: r.id(), Hash: r.text(Hash), HashIsLoose: hashIsLoose, Game: r.text(Game), Params: r.params(), Site: r.text(Site),
		Result: r.text(Result), Certainty: r.certainty, Direction: readDirection(r.text(Side)), IsOpen: r.isOpen,
		IsUnsettled: r.standing != stands || r.isOpen, IsCalledOff: r.standing == wasCalledOff, Guessed: r.guessed(hasClientSeed),
	}
	if r.layout != nil {
		out.Layout, out.LayoutIsOwn = r.layout.casino, r.layoutIsOwn
	} else {
		out.Others = r.others
	}
	if r.text(SecretSalt) != "" {
		out.SecretSalt = r.cells[SecretSalt]
	}
	if text := r.timeText(); text != "" {
		at, ok := readTime(text)
		out.Time, out.TimeHasZone, out.TimeDays = at.seconds, at.hasZone, at.days
		out.TimeIsPlacing = r.timeIsPlacing
		out.BadTime = !ok || at.isAmbiguous
	}
	if hasClientSeed {
		out.ClientSeed = r.cells[ClientSeed]
	} else {
		out.BlankClientSeed = r.cells[ClientSeed]
	}
	if r.text(Salt) != "" {
		out.Salt = r.cells[Salt]
	}
	if r.text(ServerSeed) != "" {
		out.ServerSeed = r.cells[ServerSeed]
	}
	b.readTerms(r)
	b.readUnits(r)
	b.readChoices(r, hasSeedData)
	if nonce != "" {
		if out.Nonce, out.HasNonce = b.readWhole(nonce); !out.HasNonce {
			b.sink.BadRow(line, "its nonce is not a plain whole number")
			return
		}
	} else if number != "" {
		out.Nonce, out.HasNumber = b.readWhole(number)
	}
	if !b.readRound(r) {
		b.sink.BadRow(line, "its beacon's round is not a plain whole number")
		return
	}
	b.sink.Bet(out)
}
