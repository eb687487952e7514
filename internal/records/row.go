package records

import (
	"math"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// row is a record as text.
type row struct {
	cells  [fieldCount]string
	layout Layout
	senses
}

// builder turns one file's rows into records.
type builder struct {
	numbers
	sink     Sink
	defaults []fieldValue
	record   Record
}

type fieldValue struct {
	field Field
	value string
}

func newBuilder(options Options, sink Sink) builder {
	b := builder{sink: sink}
	for field, value := range options.Defaults {
		if value != "" {
			b.defaults = append(b.defaults, fieldValue{field, value})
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
		cell = strings.Map(narrow, cell)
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
	return r.text(Result) != "" || r.text(Stake) != "" || r.layout != Certain || (r.text(Nonce) != "" && r.text(ServerSeed) == "")
}

// emit sends a row to the sink, as a bet, a seed or a bad row.
func (b *builder) emit(line int, r *row) {
	if seed := r.text(ServerSeed); seed != "" && !r.isBet() {
		b.sink.Seed(r.cells[ServerSeed])
		return
	}
	nonce := r.text(Nonce)
	if nonce == "-1" { // DiceBot's word for none
		nonce = ""
	}
	for _, d := range b.defaults {
		if nonce != "" && r.text(d.field) == "" {
			r.cells[d.field] = d.value
		}
	}
	out := &b.record
	*out = Record{
		Line: line, ID: r.id(), Hash: r.text(Hash), Game: r.text(Game), Params: r.params(),
		Result: r.text(Result), Layout: r.layout, Direction: readDirection(r.text(Side)), Currency: readCurrency(r.text(Currency)),
	}
	if text := r.timeText(); text != "" {
		at, ok := readTime(text)
		out.Time, out.TimeHasZone, out.TimeDays = at.seconds, at.hasZone, at.days
		out.TimeIsPlacing = r.timeIsPlacing
		out.BadTime = !ok || at.isAmbiguous
	}
	if !IsBlank(r.cells[ClientSeed]) {
		out.ClientSeed = r.cells[ClientSeed]
	}
	if r.text(Salt) != "" {
		out.Salt = r.cells[Salt]
	}
	if r.text(ServerSeed) != "" {
		out.ServerSeed = r.cells[ServerSeed]
	}
	b.readTerms(r)
	out.Nonce, out.HasNonce = b.readWhole(nonce)
	if nonce != "" && !out.HasNonce {
		b.sink.BadRow(line, "its nonce is not a plain whole number")
		return
	}
	if !b.readRound(r) {
		b.sink.BadRow(line, "its beacon's round is not a plain whole number")
		return
	}
	b.sink.Bet(out)
}

func (b *builder) readTerms(r *row) {
	out := &b.record
	amount := func(field Field) float64 {
		text := r.text(field)
		if text == "" {
			return math.NaN()
		}
		value := b.read(text)
		out.BadAmount = out.BadAmount || math.IsNaN(value)
		return value
	}
	out.Target, out.Stake, out.Payout = amount(Target), amount(Stake), amount(Payout)
	if r.cells[Profit] != "" {
		out.Payout = payoutOf(out.Stake, out.Payout, amount(Profit))
	}
	if math.IsNaN(out.Target) && out.Direction != 0 {
		out.Target = amount(Chance)
		if out.Direction == Over {
			out.Target = 100 - out.Target
		}
		if r.cells[Chance] != "" && (out.Target < 1 || out.Target > 99) { // it may be a fraction, and no percentage
			out.Target = math.NaN()
		}
	}
}

// payoutOf goes by the profit only where it can be this bet's. It may be a running total, and
// the payout beside it may be the multiplier on offer.
func payoutOf(stake, payout, profit float64) float64 {
	paid, slack := stake+profit, 1e-9*stake
	switch {
	case math.Abs(paid) <= slack && (math.IsNaN(payout) || payout > 1):
		return 0
	case math.IsNaN(payout) && paid > 0, math.Abs(paid-stake*payout) <= 1e-3*paid:
		return paid
	}
	return payout
}

func readDirection(text string) Direction {
	switch text {
	case "above", "over", "high", "hi", "rollover", ">", "1", "true":
		return Over
	case "below", "under", "low", "lo", "rollunder", "<", "0", "false":
		return Under
	}
	if folded := Fold(text); folded != text {
		return readDirection(folded)
	}
	return 0
}

// params joins the columns that hold one parameter with the one that holds any, as a JSON object
// or as NAME=VALUE pairs.
func (r *row) params() string {
	if r.cells[Params] == "" && r.cells[Mines] == "" && r.cells[Rows] == "" && r.cells[Segments] == "" {
		return ""
	}
	values := url.Values{}
	if text := r.text(Params); strings.HasPrefix(text, "{") {
		for name, value := range gjson.Parse(text).ForEach {
			values.Set(name.String(), value.String())
		}
	} else {
		for pair := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune(" ,;&", c) }) {
			name, value, _ := strings.Cut(pair, "=")
			values.Set(name, value)
		}
	}
	for _, field := range []Field{Mines, Rows, Segments} {
		if value, ok := new(numbers).readWhole(r.text(field)); ok {
			values.Set(field.String(), strconv.FormatUint(value, 10))
		}
	}
	return values.Encode()
}
