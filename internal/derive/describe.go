package derive

import (
	"fmt"
	"strings"
)

var alphabetWords = map[string]string{
	"hex":   "lower-case hex digits",
	"alnum": "letters and digits",
	"token": "letters, digits and + / = . _ -",
}

// Describe returns the rules in plain words: a paragraph on the seed, then one for each game.
// Paragraphs are separated by an empty line, and the text is printable ASCII.
func (r *Rules) Describe() string {
	paragraphs := []string{r.DescribeSeed()}
	var last string
	for _, name := range r.Games() {
		game := r.games[name]
		stream := game.describeStream()
		if stream == last {
			stream = "The digest and its fields are as above."
		} else {
			last = stream
		}
		paragraphs = append(paragraphs, game.describeWith(stream))
	}
	return strings.Join(paragraphs, "\n\n")
}

// DescribeSeed says what the seed is and how it is committed to.
func (r *Rules) DescribeSeed() string {
	e := r.envelope
	hashed := "its text"
	if e.Commit == Bytes {
		hashed = "its bytes, decoded from hex"
	}
	length := fmt.Sprintf("%d to %d", e.Min, e.Max)
	if e.Min == e.Max {
		length = fmt.Sprint(e.Min)
	}
	commitment := "the SHA-256 of " + hashed
	if e.Salted() {
		commitment = e.Salting.describe(e.Commit) + ", which no log can check"
	}
	text := fmt.Sprintf("The server seed is %s %s. The commitment is %s. Bets count from nonce %d.",
		length, alphabetWords[e.Alphabet], commitment, r.firstNonce)
	if e.Kind == Chain {
		text = fmt.Sprintf("Each game has a hash, which is its server seed. The SHA-256 of %s is the hash of the game before, "+
			"back to a terminating hash, which is the commitment.", strings.Replace(hashed, "hex", "hex,", 1))
	}
	if chain, ok := r.Beacon(); ok {
		text += fmt.Sprintf(" The salt is the signature, in lower-case hex, of a round of %s.", chain)
	} else if r.saltSource != "" {
		text += fmt.Sprintf(" The salt is to be: %q.", r.saltSource)
	}
	return text
}

// Describe says in plain words how the game's outcome is derived.
func (g *Game) Describe() string { return g.describeWith(g.describeStream()) }

func (g *Game) describeStream() string {
	if len(g.result.ranges) == 0 {
		return g.describeFields()
	}
	return g.describeFields() + " " + g.stream.describeDraw()
}

func (g *Game) describeWith(stream string) string {
	title := g.name
	if g.rules.IsBuiltin() && !g.Confirmed() {
		title += " (unconfirmed)"
	}
	if g.added {
		title += " (not in the document, so only for checks without a log)"
	}
	text := fmt.Sprintf("%s: %s The outcome is %s.", title, stream, g.result.describe())
	d := g.display
	if d.Places > 0 {
		text += fmt.Sprintf(" It is then divided by %d.", powersOfTen[d.Places])
	}
	switch d.Kind {
	case ShowMultiplier:
		text += " It is shown as a multiplier."
	case ShowDice, ShowCards, ShowTiles:
		text += fmt.Sprintf(" It is shown as %s.", d.Kind)
	case ShowLabels:
		names := make([]string, len(d.labels))
		for i := range names {
			names[i] = d.labels[d.First+int64(i)]
		}
		text += fmt.Sprintf(" From %d up, the values stand for %s.", d.First, strings.Join(names, ", "))
	}
	if d.AnyOrder {
		text += " Order does not matter."
	}
	if len(g.params) > 0 {
		text += " Parameters: " + g.describeParams() + "."
	}
	if g.pay != nil {
		text += "\nPayouts: " + g.pay.Describe()
	}
	return text
}

var (
	sourceWords = map[source]string{
		fromServer: "server seed", fromClient: "client seed", fromSalt: "salt",
		fromNonce: "nonce", fromCounter: "counter", fromDigest: "that digest",
	}
	formWords = map[form]string{asBytes: " as bytes", asBE32: " in four bytes", asUTF8: " as bytes read as UTF-8"}
)

func (g *Game) describeTemplate(t template) string {
	var out strings.Builder
	for _, p := range t {
		name := sourceWords[p.source]
		switch {
		case p.source == fromLiteral:
			out.WriteString(strings.NewReplacer("{", "{{", "}", "}}").Replace(p.text))
			continue
		case p.source == fromParam:
			name = "parameter " + g.params[p.param].Name
		case p.source == fromDigest && p.form == asText:
			name += " in hex"
		}
		out.WriteString("{" + name + formWords[p.form] + "}")
	}
	return out.String()
}

func (g *Game) describeFields() string {
	s := &g.stream
	var steps []string
	for _, step := range s.steps {
		text := fmt.Sprintf("the %s of %q", step.title(), g.describeTemplate(step.message))
		if step.keyed {
			text += fmt.Sprintf(" under the key %q", g.describeTemplate(step.key))
		}
		steps = append(steps, text)
	}
	text := "Take " + strings.Join(steps, ", then ") + "."
	if w := s.Window; w != nil {
		text += fmt.Sprintf(" Skip as many hex digits as its first %d bits mod %d.", w.Bits, w.Modulo)
	}
	text += fmt.Sprintf(" Read it in fields of %d bits", s.Bits)
	if s.Below != nil {
		text += fmt.Sprintf(", skipping any of %d or more", *s.Below)
	}
	if s.Leftover {
		text += "; the bits left over make a last, short field"
	}
	if s.Fallback != nil {
		text += fmt.Sprintf("; if none is left, use %d", *s.Fallback)
	}
	switch s.Advance {
	case advanceCounter:
		text += fmt.Sprintf("; the counter starts at %d and goes up when a digest runs out", s.FirstCounter)
	case advanceDraw:
		text += fmt.Sprintf("; the counter starts at %d and each draw has its own digest", s.FirstCounter)
	case advanceRehash:
		text += "; a digest that runs out is hashed again"
	}
	return text + "."
}

// describeDraw says how a field becomes one of N numbers.
func (s *stream) describeDraw() string {
	switch s.Reduce {
	case reduceScale:
		return fmt.Sprintf("A draw among N numbers is field * N / 2^%d, rounded down.", s.Bits)
	case reduceUnbiased:
		return "A draw among N numbers is field mod N, skipping fields from the last multiple of N up."
	}
	return "A draw among N numbers is field mod N."
}
