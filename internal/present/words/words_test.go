package words

import (
	"math"
	"testing"
	"time"
)

func TestWords(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Grouped(0), "0"},
		{Grouped(999), "999"},
		{Grouped(1000), "1,000"},
		{Grouped(-123456), "-123,456"},
		{Grouped(uint64(math.MaxUint64)), "18,446,744,073,709,551,615"},
		{Plural(0, "bet"), "0 bets"},
		{Plural(1, "bet"), "1 bet"},
		{Plural(1001, "bet"), "1,001 bets"},
		{Percent(0.29), "29%"},
		{Percent(0.999999), "99.99%"},
		{Sentence(""), ""},
		{Sentence("ask the casino."), "Ask the casino."},
		{Sentence("été.csv is empty"), "Été.csv is empty."},
		{When(time.Unix(86399, 5e8).In(time.FixedZone("", 3600))), "1970-01-01 23:59:59 UTC"},
		{Safe("é \x1b[2J\n\u202e"), `é \x1b[2J\n\u202e`},
		{Span(119), "119 s"},
		{Span(120), "2 min"},
		{Span(47 * 3600), "47 h"},
		{Span(48 * 3600), "2 days"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"https://log.example:8443/a": "https://log.example:8443/a", "": "''", "a;$(b)": "'a;$(b)'", "it's\n": `'it'"'"'s\n'`,
	} {
		if got := Quoted(text); got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}
