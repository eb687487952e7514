package derive

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

var roundingWords = map[string]string{"": "rounded either way", "down": "rounded down", "nearest": "rounded to the nearest"}

// Describe says in plain words what the game pays. Each list of prizes has an indented line, and the text is printable ASCII.
func (t *PayTable) Describe() string {
	d := &t.doc
	var lines []string
	var last string
	for i := range t.variants {
		v := &t.variants[i]
		rule, fields, hasFields := strings.Cut(v.payer.describe(t, v), "\n")
		if rule += t.describeLimits(v); rule != last {
			lines, last = append(lines, rule), rule
			if hasFields {
				lines = append(lines, fields)
			}
		}
		lines = append(lines, v.describe()...)
	}
	if d.Source != "" {
		lines = append(lines, fmt.Sprintf("The table gives its source as %q.", d.Source))
	}
	return strings.Join(lines, "\n")
}

func (t *PayTable) describeLimits(v *variant) string {
	d, text := &t.doc, ""
	if d.Places != nil {
		text += fmt.Sprintf(" The multiplier is %s at %d places.", roundingWords[d.Round], *d.Places)
	}
	if d.Max != 0 {
		text += fmt.Sprintf(" No bet pays more than %sx.", d.Max)
	}
	if d.Tolerance != 0 {
		text += fmt.Sprintf(" A payout may be up to %s%% lower.", showShort(100*float64(d.Tolerance)))
	}
	var caps []string
	for _, currency := range slices.Sorted(maps.Keys(d.Caps)) {
		caps = append(caps, fmt.Sprintf("%s %s", d.Caps[currency], currency))
	}
	if caps != nil {
		text += fmt.Sprintf(" A payout may be cut to %s.", strings.Join(caps, ", "))
	}
	if v.Advertised != 0 {
		text += fmt.Sprintf(" The advertised return is %s%%.", showShort(100*float64(v.Advertised)))
	}
	return text
}

func (v *variant) describe() []string {
	var lines []string
	add := func(label string, pays []decimal) {
		if pays != nil {
			lines = append(lines, "  "+v.title(": ")+label+strings.Trim(fmt.Sprint(pays), "[]"))
		}
	}
	add("on the first step ", v.FirstPays)
	add("", v.Pays)
	for i, pays := range v.ByPicks {
		add(fmt.Sprintf("%d picked: ", i+1), pays)
	}
	if v.Hands != nil {
		lines = append(lines, "  "+v.title(": ")+describeHands(v))
	}
	if lines == nil && v.when != nil {
		return []string{"  " + v.title("")}
	}
	return lines
}

// showShort prints a computed number without the noise in its last digits.
func showShort(value float64) string { return showFloat(apply(opSignificant, value, 10)) }
