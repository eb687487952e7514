package derive

import (
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
)

// slip is a roll with one thing changed, and the words for that change.
type slip struct {
	game  *Game
	in    Inputs
	nonce uint64
	words string
}

// Slip names a usual mistake that would explain why a claimed result is not the derived one, or
// returns "". It is a hint, and never makes a mismatch a match. Where so common a result could fit
// by chance the hint says so, and for the commonest there is none.
func (g *Game) Slip(in Inputs, nonce uint64, claimed string) string {
	if outcome, err := g.rollOnce(in, nonce); err == nil {
		if same, err := outcome.Matches(claimed); same || err != nil {
			return ""
		}
		if hint := outcome.readingSlip(claimed); hint != "" {
			return hint
		}
	}
	slips := slices.Concat(g.nonceSlips(in, nonce), g.inputSlips(in, nonce), g.formulaSlips(in, nonce))
	for _, s := range slips {
		if !s.game.gives(s.in, s.nonce, claimed) {
			continue
		}
		hint := "the claimed result is what you get " + s.words
		const tooFewToTell = 3
		switch hits, trials := g.chanceHits(in, claimed); {
		case hits > trials/10:
			return ""
		case hits > tooFewToTell:
			return fmt.Sprintf("%s, though that may be chance: about 1 roll in %d gives this result", hint, trials/hits)
		}
		return hint
	}
	return ""
}

func (g *Game) gives(in Inputs, nonce uint64, claimed string) bool {
	outcome, err := g.rollOnce(in, nonce)
	if err != nil {
		return false
	}
	same, _ := outcome.Matches(claimed) // an unreadable claim is not given
	return same
}

// chanceHits counts how many unrelated seeds give the claimed result.
func (g *Game) chanceHits(in Inputs, claimed string) (hits, trials int) {
	trials = min(1000, g.affordableRolls(1<<15))
	for i := range trials {
		in.ServerSeed = unrelatedSeed(i)
		if g.gives(in, 0, claimed) {
			hits++
		}
	}
	return hits, trials
}

// readingSlip explains a claim that is all but the outcome.
func (o Outcome) readingSlip(claimed string) string {
	if o.display.Depth == 0 {
		border := float64(o.values[0] + 1)
		if units, _ := o.display.readValue(strings.TrimSpace(claimed)); units == border && math.Abs(border-o.unrounded) <= 1e-15*border {
			return "the formula lands on a rounding border, and in floating point falls just short: the casino may compute it exactly"
		}
		return ""
	}
	values, _, _ := o.readList(nil, claimed) // Matches has read it
	if len(values) != len(o.values) {
		return fmt.Sprintf("the claimed result has %d values and the game gives %d: check the game's parameters", len(values), len(o.values))
	}
	derived := slices.Sorted(slices.Values(o.values))
	slices.Sort(values)
	if slices.Equal(values, derived) && len(slices.Compact(derived)) == len(values) {
		return "the claimed result has the derived values in another order"
	}
	return ""
}

func (g *Game) nonceSlips(in Inputs, nonce uint64) []slip {
	var slips []slip
	if g.UsesNonce() {
		for _, other := range []uint64{nonce + 1, nonce - 1} {
			if max(other, nonce)-min(other, nonce) == 1 { // it has not wrapped around
				hint := fmt.Sprintf("with nonce %d: the nonce may be off by one, as some sites count from 0 and some from 1", other)
				slips = append(slips, slip{g, in, other, hint})
			}
		}
	}
	if e := g.rules.envelope; e.Kind == Chain {
		if before, ok := e.Commit.Hash(in.ServerSeed); ok {
			in.ServerSeed = hex.EncodeToString(before[:])
			slips = append(slips, slip{g, in, nonce, "for the game before this one: the game's hash may be off by one"})
		}
	}
	return slips
}

func (g *Game) inputSlips(in Inputs, nonce uint64) []slip {
	var slips []slip
	changed := in
	vary := func(what string, field *string) {
		original := *field
		for _, other := range respellings(original) {
			*field = other.text
			slips = append(slips, slip{g, changed, nonce, "with the " + what + " " + other.words})
		}
		*field = original
	}
	vary("server seed", &changed.ServerSeed)
	if g.UsesSalt() {
		vary("salt", &changed.Salt)
	}
	if g.UsesClientSeed() {
		vary("client seed", &changed.ClientSeed)
		changed.ServerSeed, changed.ClientSeed = in.ClientSeed, in.ServerSeed
		slips = append(slips, slip{g, changed, nonce, "with the server seed and the client seed swapped"})
	}
	return slips
}

type respelling struct{ text, words string }

// respellings returns what a text may have been before it was copied and pasted.
func respellings(text string) []respelling {
	visible := strings.TrimFunc(text, isInvisible)
	return slices.DeleteFunc([]respelling{
		{visible, "stripped of the stray whitespace around it"},
		{strings.Trim(visible, `"'`), "stripped of the quotes around it"},
		{Unguarded(text), "stripped of the ' before it"},
		{strings.TrimPrefix(visible, "0x"), "stripped of its leading 0x"},
		{strings.ToLower(visible), "in lower case"},
		{visible + " ", "followed by a space (stray whitespace)"},
		{" " + visible, "preceded by a space (stray whitespace)"},
		{visible + "\n", "followed by a line break (stray whitespace)"},
	}, func(r respelling) bool { return r.text == text })
}

func isInvisible(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

var separators = []string{":", "-", ",", "_", "|", ".", " ", ""}

func (g *Game) formulaSlips(in Inputs, nonce uint64) []slip {
	var slips []slip
	add := func(words string, change func(*digestStep)) {
		other := g.variant()
		other.stream.steps = slices.Clone(g.stream.steps)
		for i := range other.stream.steps {
			step := &other.stream.steps[i]
			step.key, step.message = slices.Clone(step.key), slices.Clone(step.message)
			change(step)
		}
		slips = append(slips, slip{other, in, nonce, words + ": the casino may use other rules"})
	}
	addForParts := func(words string, match func(part) bool, change func(*part)) {
		if !g.stream.has(match) {
			return
		}
		add(words, func(step *digestStep) {
			for _, t := range []template{step.key, step.message} {
				for i := range t {
					if match(t[i]) {
						change(&t[i])
					}
				}
			}
		})
	}
	for _, separator := range separators {
		addForParts(fmt.Sprintf("with %q as the separator", separator),
			func(p part) bool {
				return p.source == fromLiteral && p.text != separator && slices.Contains(separators, p.text)
			},
			func(p *part) { p.text = separator })
	}
	addForParts("with the server seed decoded from hex to bytes, not used as text",
		func(p part) bool { return p.source == fromServer && p.form == asText }, func(p *part) { p.form = asBytes })
	addForParts("with the server seed used as text, not decoded from hex to bytes",
		func(p part) bool { return p.source == fromServer && p.form == asBytes }, func(p *part) { p.form = asText })
	add("with the HMAC's key and message swapped", func(step *digestStep) {
		if step.keyed {
			step.key, step.message = step.message, step.key
		}
	})
	return slips
}
