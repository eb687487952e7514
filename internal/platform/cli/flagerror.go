package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// takes says what flags of each type take, where the parser's own words would be Go's.
var takes = map[string]string{
	"int":       "a whole number",
	"uint":      "a whole number from 0",
	"uint16":    "a whole number from 0 to 65535",
	"uint32":    "a whole number from 0 to 4294967295",
	"uint64":    "a whole number from 0",
	"uintSlice": "whole numbers from 0, with commas between them",
	"duration":  "a time with its unit, such as 90s, 10m or 48h",
	"bool":      "true or false, or nothing",
}

// explainFlagError rewords what the flag parser refuses.
func explainFlagError(cmd *cobra.Command, err error) error {
	if invalid, is := errors.AsType[*pflag.InvalidValueError](err); is {
		flag := invalid.GetFlag()
		if wanted := takes[flag.Value.Type()]; wanted != "" {
			return Misuse(cmd, "--%s takes %s, and not %.70q", flag.Name, wanted, invalid.GetValue())
		}
		return Misuse(cmd, "--%s: %w", flag.Name, invalid.Unwrap())
	}
	unknown, is := errors.AsType[*pflag.NotExistError](err)
	if !is || unknown.GetSpecifiedShortnames() != "" {
		return Misuse(cmd, "%w", err)
	}
	typed := fold(unknown.GetSpecifiedName())
	for _, argument := range strings.FieldsFunc(cmd.Use, func(r rune) bool { return strings.ContainsRune(" |.[]", r) })[1:] {
		if argument == strings.ToUpper(typed) {
			return Misuse(cmd, "%w: give %s by itself, with no flag before it", err, argument)
		}
	}
	if near := nearFlags(cmd, typed); len(near) > 0 {
		return Misuse(cmd, "%w: did you mean %s?", err, strings.Join(near, " or "))
	}
	return Misuse(cmd, "%w", err)
}

func nearFlags(cmd *cobra.Command, typed string) (near []string) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if name := fold(flag.Name); len(typed) > 2 && (strings.Contains(name, typed) || strings.Contains(typed, name)) {
			near = append(near, "--"+flag.Name)
		}
	})
	slices.Sort(near)
	return near
}

func fold(name string) string {
	return strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))
}
