package derive

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Choices names the table's choices, such as "risk", in alphabetical order. The game's parameters are not among them.
func (t *PayTable) Choices() []string { return slices.Clone(t.choices) }

// Values returns what the table allows for a choice, in the table's order.
func (t *PayTable) Values(choice string) []string { return valuesOf(t.variants, choice) }

func valuesOf(variants []variant, name string) []string {
	var values []string
	for _, v := range variants {
		if value, ok := v.when[name]; ok && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

// Implied returns the game's parameters that are not given and that the given choices fix, such as
// count=1 for difficulty=easy.
func (t *PayTable) Implied(params map[string]string) map[string]string {
	given := t.known(params)
	implied := map[string]string{}
	variants, err := t.matching(given)
	if err != nil || !slices.ContainsFunc(t.choices, func(choice string) bool { return given[choice] != "" }) {
		return implied
	}
	for _, param := range t.game.params {
		if values := valuesOf(variants, param.Name); len(values) == 1 && given[param.Name] == "" {
			implied[param.Name] = values[0]
		}
	}
	return implied
}

// known returns the given choices and parameters, spelled as the table spells them.
func (t *PayTable) known(params map[string]string) map[string]string {
	known := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		value := strings.TrimSpace(params[name])
		name = strings.ToLower(name)
		switch i := t.game.paramIndex(name); {
		case value == "":
		case i >= 0:
			if n, err := strconv.ParseInt(value, 10, 64); err == nil && !t.game.params[i].Text {
				value = strconv.FormatInt(n, 10)
			}
			known[name] = value
		case slices.Contains(t.choices, name):
			known[name] = strings.ToLower(value)
		}
	}
	return known
}

// matching returns the variants that agree with every known name.
func (t *PayTable) matching(known map[string]string) ([]variant, error) {
	variants := slices.Clone(t.variants)
	for _, name := range slices.Sorted(maps.Keys(t.variants[0].when)) {
		if known[name] == "" {
			continue
		}
		allowed := valuesOf(variants, name)
		variants = slices.DeleteFunc(variants, func(v variant) bool { return v.when[name] != known[name] })
		if len(variants) == 0 {
			return nil, &ChoiceError{Name: name, Allowed: "one of " + strings.Join(allowed, ", ")}
		}
	}
	return variants, nil
}
