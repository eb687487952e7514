package derive

import (
	"fmt"
	"strings"
)

// ParseParams reads a game's settings, each typed as NAME=VALUE. Values are kept byte for byte.
func ParseParams(pairs []string) (map[string]string, error) {
	params := map[string]string{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		name = strings.ToLower(strings.TrimSpace(name))
		if !ok || name == "" {
			return nil, fmt.Errorf("the parameter %.70q must be a name and a value, such as mines=3", pair)
		}
		if earlier, repeated := params[name]; repeated && earlier != value {
			return nil, fmt.Errorf("the parameter %s is given twice, with different values", name)
		}
		params[name] = value
	}
	return params, nil
}

// SplitResults reads the results for the range from one text: between semicolons, or else spaces,
// or else commas. For a single nonce the text stays whole, as one result may be a list.
func (r Range) SplitResults(text string) (results []string) {
	text = strings.TrimSpace(text)
	switch {
	case text == "":
		return nil
	case r.Single():
		return []string{text}
	case strings.Contains(text, ";"):
		results = strings.Split(strings.TrimSuffix(text, ";"), ";")
	case strings.ContainsAny(text, " \t\n"):
		results = strings.Fields(text)
	case strings.Count(text, ",") == 1 && strings.Count(text, ".") < 2:
		return []string{text} // 49,66 and 2,027.27 are one number each
	default:
		results = strings.Split(text, ",")
	}
	for i, result := range results {
		results[i] = strings.TrimSuffix(strings.TrimSpace(result), ",")
	}
	return results
}
