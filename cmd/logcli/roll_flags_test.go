package main

import (
	"slices"
	"strings"
	"testing"
)

func FuzzParseParams(f *testing.F) {
	f.Add("mines=3", "Mines =4")
	f.Add("audit_seed= a=b ", "rows=8")
	f.Add("=", "rows")
	f.Fuzz(func(t *testing.T, first, second string) {
		params, err := parseParams([]string{first, second})
		if err != nil {
			return
		}
		// Values may be hashed, so each must come through whole, and none may be dropped.
		var values []string
		for _, value := range params {
			values = append(values, value)
		}
		for _, pair := range []string{first, second} {
			if _, value, ok := strings.Cut(pair, "="); !ok || !slices.Contains(values, value) {
				t.Errorf("%q is lost in %q", pair, params)
			}
		}
	})
}
