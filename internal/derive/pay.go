package derive

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Limits on a pay table, beside those on the size of its document.
const (
	maxVariants   = 128
	maxChoices    = 4
	maxPaySource  = 600 // characters
	maxDecimal    = 32  // characters
	maxMultiplier = 1e12
)

// PayTable says what a game pays. It never changes, and may be shared between goroutines.
type PayTable struct {
	game     *Game
	document []byte
	doc      payDocument
	variants []variant
	choices  []string
}

type payDocument struct {
	Kind      string             `json:"kind"`
	Source    string             `json:"source"`
	Confirmed bool               `json:"confirmed"`
	Tolerance decimal            `json:"tolerance"`
	Places    *int               `json:"places"`
	Round     string             `json:"round"`
	Max       decimal            `json:"max"`
	Caps      map[string]decimal `json:"caps"`
	Tables    []variantDocument  `json:"tables"`
	prizes

	// The rest belong to some kinds only.
	MaxEdge  decimal         `json:"max_edge"`
	Tie      string          `json:"tie"`
	OutOf    int64           `json:"out_of"`
	Early    bool            `json:"early"`
	Beats    bool            `json:"beats"`
	First    int64           `json:"first"`
	Straight decimal         `json:"straight"`
	Fields   []fieldDocument `json:"fields"`
}

// prizes are the fields that may differ with choices and parameters.
type prizes struct {
	Advertised decimal            `json:"advertised"`
	Edge       *decimal           `json:"edge"`
	Hands      map[string]decimal `json:"hands"`
	Pays       []decimal          `json:"pays"`
	FirstPays  []decimal          `json:"first_pays"`
	ByPicks    [][]decimal        `json:"by_picks"`
}

type variantDocument struct {
	When map[string]json.RawMessage `json:"when"`
	prizes
}

// variant is the prizes under one setting of choices and parameters.
type variant struct {
	prizes
	when  map[string]string
	payer payer
}

// decimal is a number that is written as a string, as a canonical document holds only integers.
type decimal float64

func (d *decimal) UnmarshalJSON(data []byte) error {
	text, quoted := strings.CutPrefix(string(data), `"`)
	text = strings.TrimSuffix(text, `"`)
	value, err := strconv.ParseFloat(text, 64)
	if !quoted || err != nil || len(text) > maxDecimal || strings.Trim(text, "0123456789.") != "" || value > maxMultiplier {
		return fmt.Errorf(`%.40s must be a decimal from 0 to 10^12 in a string, such as "1.5"`, data)
	}
	*d = decimal(value)
	return nil
}

func (d decimal) String() string { return showFloat(float64(d)) }

// payer is one kind of pay table. Its multipliers are those before the table's rounding and limits.
type payer interface {
	pay(v *variant, o Outcome, w Wager) (payment, error)
	// chances lists every multiplier that the wager can be paid, even if the model fails.
	chances(v *variant, m *model, w Wager) ([]Chance, error)
	describe(t *PayTable, v *variant) string
}

// payment is the multiplier that a table states, between the least and the most that are honest.
type payment struct{ least, stated, most float64 }

func exactly[T ~float64](multiplier T) payment {
	return payment{float64(multiplier), float64(multiplier), float64(multiplier)}
}

// payKind names the fields that a kind takes beyond the common ones, and checks the table against its game.
type payKind struct {
	fields  string
	compile func(*PayTable, *variant) (payer, error)
}

const commonPayFields = "kind source confirmed advertised tolerance places round max caps tables when"

var payKinds = map[string]payKind{
	"result":  {"", compileResult},
	"slots":   {"pays first", compileSlots},
	"fields":  {"fields straight", compileFields},
	"line":    {"edge tie out_of", compileLine},
	"target":  {"edge max_edge tie early", compileTarget},
	"mines":   {"edge pays", compileMines},
	"climb":   {"edge pays beats", compileClimb},
	"steps":   {"pays", compileSteps},
	"product": {"pays first_pays first", compileProduct},
	"hits":    {"by_picks", compileHits},
	"matches": {"hands", compileMatches},
	"poker":   {"hands", compilePoker},
}

// PayTable returns the table in the game's own document, or nil.
func (g *Game) PayTable() *PayTable { return g.pay }

// ParsePayTable checks a pay table for this game that is kept apart from its rules, in any JSON formatting.
func (g *Game) ParsePayTable(document []byte) (*PayTable, error) {
	canonical, err := Canonical(document)
	if err == nil {
		var table *PayTable
		if table, err = g.compilePayTable(canonical); err == nil {
			return table, nil
		}
	}
	return nil, fmt.Errorf("the pay table of %s cannot be used: %w", g.name, err)
}

func (g *Game) compilePayTable(data []byte) (*PayTable, error) {
	t := &PayTable{game: g, document: data}
	if err := decodeStrict(data, &t.doc); err != nil {
		return nil, err
	}
	if err := oneOf("kind", t.doc.Kind, slices.Sorted(maps.Keys(payKinds))...); err != nil {
		return nil, err
	}
	kind := payKinds[t.doc.Kind]
	err := cmp.Or(t.checkFieldNames(data, kind), t.doc.checkNumbers(), t.compileVariants())
	if err != nil {
		return nil, err
	}
	for i := range t.variants {
		v := &t.variants[i]
		v.payer, err = kind.compile(t, v)
		if err = cmp.Or(v.checkFractions(), err); err != nil {
			return nil, fmt.Errorf("%s%w", v.title(": "), err)
		}
	}
	return t, nil
}

// checkFieldNames refuses a field of another kind, which would seem to a reader to have an effect.
func (t *PayTable) checkFieldNames(data []byte, kind payKind) error {
	var top map[string]json.RawMessage
	var nested struct{ Tables []map[string]json.RawMessage }
	if err := errors.Join(json.Unmarshal(data, &top), json.Unmarshal(data, &nested)); err != nil {
		return err
	}
	allowed := strings.Fields(commonPayFields + " " + kind.fields)
	for _, object := range append(nested.Tables, top) {
		for _, name := range slices.Sorted(maps.Keys(object)) {
			if !slices.Contains(allowed, name) {
				return fmt.Errorf("a table of the kind %q takes no %s", t.doc.Kind, name)
			}
		}
	}
	return nil
}

func (d *payDocument) checkNumbers() error {
	switch {
	case len(d.Source) > maxPaySource:
		return fmt.Errorf("source is longer than %d characters", maxPaySource)
	case d.MaxEdge >= 1 || d.Tolerance >= 1:
		return errors.New(`max_edge and tolerance are fractions below 1, such as "0.01" for 1%`)
	case d.Max != 0 && d.Max < 1:
		return errors.New("max must be 1 or more")
	case d.Places != nil && (*d.Places < 0 || *d.Places > maxPlaces):
		return fmt.Errorf("places must be 0 to %d", maxPlaces)
	case d.Round != "" && d.Places == nil:
		return errors.New("round needs places")
	}
	return cmp.Or(
		oneOf("round", cmp.Or(d.Round, "down"), "down", "nearest"),
		oneOf("tie", cmp.Or(d.Tie, tieWins), tieWins, tieLoses, tieUnknown),
		checkIntegers("first", d.First))
}

func (p *prizes) checkFractions() error {
	if p.edge() >= 1 || p.Advertised > 1 {
		return errors.New(`edge and advertised are fractions below 1, such as "0.01" for 1%`)
	}
	return nil
}

func (p *prizes) edge() float64 {
	if p.Edge == nil {
		return 0
	}
	return float64(*p.Edge)
}

func (t *PayTable) compileVariants() error {
	own := t.doc.prizes
	switch {
	case len(t.doc.Tables) == 0:
		t.variants = []variant{{prizes: own}}
		return nil
	case len(t.doc.Tables) > maxVariants:
		return fmt.Errorf("tables may hold up to %d entries", maxVariants)
	case own.Pays != nil || own.FirstPays != nil || own.ByPicks != nil || own.Hands != nil:
		return errors.New("with tables, each list of prizes goes in an entry")
	}
	for i, doc := range t.doc.Tables {
		when, err := t.game.compileWhen(doc.When)
		if err != nil {
			return fmt.Errorf("entry %d of tables: %w", i+1, err)
		}
		for _, other := range t.variants {
			if maps.Equal(other.when, when) || !slices.Equal(slices.Sorted(maps.Keys(other.when)), slices.Sorted(maps.Keys(when))) {
				return fmt.Errorf("entry %d of tables: every when needs the same names, and values of its own", i+1)
			}
		}
		doc.Edge, doc.Advertised = cmp.Or(doc.Edge, own.Edge), cmp.Or(doc.Advertised, own.Advertised)
		t.variants = append(t.variants, variant{prizes: doc.prizes, when: when})
	}
	for _, name := range slices.Sorted(maps.Keys(t.variants[0].when)) {
		if t.game.paramIndex(name) < 0 {
			t.choices = append(t.choices, name)
		}
	}
	if len(t.choices) > maxChoices {
		return fmt.Errorf("tables may have up to %d choices", maxChoices)
	}
	return nil
}

// compileWhen reads a whole number for each of the game's parameters, and a word for any other name.
func (g *Game) compileWhen(doc map[string]json.RawMessage) (map[string]string, error) {
	if len(doc) == 0 || len(doc) > maxParams+maxChoices {
		return nil, errors.New(`it needs a when, such as {"risk": "low", "rows": 8}`)
	}
	when := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(doc)) {
		var word string
		if i := g.paramIndex(name); i >= 0 {
			word = string(doc[name])
			if n, err := strconv.ParseInt(word, 10, 64); err != nil || g.params[i].Text || n < g.params[i].Min || n > g.params[i].Max {
				return nil, fmt.Errorf("when: %s must be a whole number that the game's param allows", name)
			}
		} else if json.Unmarshal(doc[name], &word) != nil || !isKey(word) {
			return nil, fmt.Errorf("when: %s is no param of the game, so it is a choice, and needs a word of a-z, 0-9, _ and -", name)
		}
		when[name] = word
	}
	return when, nil
}

func needsPays(v *variant) error {
	if len(v.Pays) == 0 || len(v.Pays) > maxItems {
		return fmt.Errorf("pays must hold 1 to %d multipliers", maxItems)
	}
	return nil
}

// title returns the setting, such as "risk=low rows=8", with a suffix; or "" for the only variant.
func (v *variant) title(suffix string) string {
	if len(v.when) == 0 {
		return ""
	}
	return DescribeSetting(v.when) + suffix
}

// DescribeSetting writes parameters and choices as they are typed, such as "risk=low rows=8".
func DescribeSetting(setting map[string]string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(setting)) {
		parts = append(parts, name+"="+setting[name])
	}
	return strings.Join(parts, " ")
}

// Game returns the game that the table is for.
func (t *PayTable) Game() *Game { return t.game }

// Document returns the table in canonical JSON, which [Game.ParsePayTable] reads back.
func (t *PayTable) Document() []byte { return slices.Clone(t.document) }

// covers reports whether the outcome is of the table's game, from any parsed copy of its rules.
func (t *PayTable) covers(o Outcome) bool {
	return o.display != nil && o.display.game == t.game.display.game
}

// Kind returns the table's kind, such as "line" for dice. docs/payouts.md lists them.
func (t *PayTable) Kind() string { return t.doc.Kind }

// Source returns the table's own words on where it comes from, or "".
func (t *PayTable) Source() string { return t.doc.Source }

// Confirmed reports whether the table reproduces published payouts, or is the casino's own word in its rules.
func (t *PayTable) Confirmed() bool { return t.doc.Confirmed || t == t.game.pay }

// Cap returns the amount to which the casino may cut one payout in that currency.
func (t *PayTable) Cap(currency string) (float64, bool) {
	amount, ok := t.doc.Caps[strings.ToLower(currency)]
	return float64(amount), ok
}

// Leeway returns the share of its wins that the table lets a casino keep, and that its odds leave out.
func (t *PayTable) Leeway() float64 {
	d, most := &t.doc, 0.0
	for _, v := range t.variants {
		kept := (1 - float64(d.Tolerance)) * (1 - max(v.edge(), float64(d.MaxEdge))) / (1 - v.edge())
		isComputed := v.Edge != nil || d.Kind == "target" || d.Kind == "product"
		if isComputed && d.Places != nil && d.Round == "" { // a multiplier of about 1 may lose its last place
			unit := float64(powersOfTen[*d.Places])
			kept *= unit / (unit + 1)
		}
		most = max(most, 1-kept)
	}
	return apply(opSignificant, most, 3)
}

// HasSteps reports whether the multiplier grows with each step, until the player stops or loses.
func (t *PayTable) HasSteps() bool { return t.doc.Kind == "steps" || t.doc.Kind == "product" }

// StopsAnyTime reports whether a player may end a round when they like, as in mines and crash.
func (t *PayTable) StopsAnyTime() bool {
	return t.doc.Early || t.HasSteps() || t.doc.Kind == "mines" || t.doc.Kind == "climb"
}

// CashesOutEarly reports whether a bet can end below the target that was set for it, as in crash.
// [Wager.Target] must then be the multiplier at which it did end.
func (t *PayTable) CashesOutEarly() bool { return t.doc.Early }
