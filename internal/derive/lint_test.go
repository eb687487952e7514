package derive_test

import (
	"crypto/sha256"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
)

const (
	oneHMAC    = `{"hash": "hmac-sha256", "key": "{server}", "message": "{client}:{nonce}:{counter}"}`
	thenPublic = `, {"hash": "hmac-sha256", "key": "{digest}", "message": "{client}:{nonce}:{counter}"}`
)

func TestUnsafe(t *testing.T) {
	const short, long, asBytes = `"max": 64`, `"max": 65`, "{server:bytes}"
	for _, c := range []struct {
		name, code string
		changes    []string
	}{
		{"sound rules", "", nil},
		{"no server seed", "no-secret", []string{"{server}", "{client}"}},
		{"a key of 65 characters", "long-hmac-key", []string{short, long}},
		{"a long key under SHA-512", "", []string{short, `"max": 256`, "hmac-sha256", "hmac-sha512"}},
		{"a long key that is not what was committed", "", []string{short, `"max": 256`, "{server}", asBytes}},
		{"a long key with more in it", "", []string{short, long, "{server}", "{server}!"}},
		{"a long key, with the seed in the message too", "", []string{short, long, "{client}", "{server}"}},
		{"a key of 64 bytes", "", []string{short, `"max": 129`, `"text"`, `"bytes"`, "{server}", asBytes}},
		{"a key of 65 bytes", "long-hmac-key", []string{short, `"max": 130`, `"text"`, `"bytes"`, "{server}", asBytes}},
		{"a long text key, committed as bytes", "", []string{short, `"max": 256`, `"text"`, `"bytes"`}},
		{"the commitment as a key", "digest-is-commitment", []string{oneHMAC, `{"hash": "sha256", "message": "{server}"}` + thenPublic}},
		{"another hash of the seed as a key", "", []string{oneHMAC, `{"hash": "sha512", "message": "{server}"}` + thenPublic}},
		{"another encoding of the seed", "", []string{oneHMAC, `{"hash": "sha256", "message": "{server:bytes}"}` + thenPublic}},
		{"the commitment, then the seed", "", []string{oneHMAC, `{"hash": "sha256", "message": "{server}"}` + thenPublic, "{client}", "{server}"}},
		{"seeds that can be counted", "short-seed", []string{`"min": 32, "max": 64`, `"min": 8, "max": 8`}},
		{"a draw among one", "constant", []string{`"of": 100`, `"of": 1`}},
		{"a formula without x", "constant", []string{plainDraw, formulaOf("7")}},
		{"x times zero", "constant", []string{plainDraw, formulaOf("x * 0 + 7")}},
		{"x rounded away", "constant", []string{plainDraw, formulaOf("x / 100")}},
		{"x almost rounded away", "", []string{plainDraw, formulaOf("x / 99")}},
		{"a table of one value", "constant", []string{plainDraw, `{"block": "table", "values": [4, 4], "from": {"block": "draw", "of": 2}}`}},
		{"a band out of reach", "constant", []string{plainDraw, `{"block": "bands", "values": [0, 100], "from": ` + plainDraw + `}`}},
		{"a rare win", "", []string{plainDraw, `{"block": "bands", "values": [0, 4294967295], "from": {"block": "field"}}`}},
	} {
		rules := parse(t, document(c.changes...))
		code := ""
		if problems := rules.Lint(); len(problems) > 0 && problems[0].Severity == derive.SeverityUnsafe {
			code = problems[0].Code
		}
		if code != c.code || (rules.Unsafe() != nil) != (c.code != "") {
			t.Errorf("%s: lint finds %q and Unsafe says %v; want %q", c.name, code, rules.Unsafe(), c.code)
		}
	}
}

func TestTheLongKeyTrapIsReal(t *testing.T) {
	game := onlyGame(t, document(`"of": 100`, `"of": 1000000000`))
	for length, leaks := range map[int]bool{64: false, 65: true} {
		seed := strings.Repeat("a", length)
		commitment := sha256.Sum256([]byte(seed))
		secret := roll(t, game, derive.Inputs{ServerSeed: seed}, 0)
		public := roll(t, game, derive.Inputs{ServerSeed: string(commitment[:])}, 0)
		if (secret.String() == public.String()) != leaks {
			t.Errorf("%d characters: the seed gives %s and its commitment %s", length, secret, public)
		}
	}
}

func TestLint(t *testing.T) {
	const unbiased = `"bits": 32, "reduce": "unbiased-remainder"`
	if problems := parse(t, document()).Lint(); len(problems) > 0 {
		t.Errorf("sound rules have %v", problems)
	}
	for _, c := range []struct {
		severity derive.Severity
		phrase   string
		changes  []string
	}{
		{derive.SeverityWarning, "the lowest 8576 of a draw's 10000 results come from 105 fields each and the rest from 104, which makes them 0.96% likelier", []string{unbiased, `"bits": 20`, "100}", "10000}"}},
		{derive.SeverityWarning, "the lowest 4 of a draw's 6 results", []string{unbiased, `"bits": 8`, "100}", "6}"}},
		{derive.SeverityWarning, "a draw's 31 results", []string{unbiased, `"bits": 8`, plainDraw, `{"block": "take", "count": 2, "of": 32}`}},
		{derive.SeverityWarning, "scaling bias", []string{unbiased, `"bits": 8, "reduce": "scale"`}},
		{derive.SeverityNote, "0.0000023% likelier", []string{unbiased, `"bits": 32`}},
		{derive.SeverityWarning, "at most 64 bits", []string{`"min": 32`, `"min": 16`}},
		{derive.SeverityWarning, "all gave the same outcome", []string{plainDraw, formulaOf("x - x")}},
		{derive.SeverityWarning, "some seeds have no outcome", []string{plainDraw, formulaOf("1 / x")}},
		{derive.SeverityWarning, "add salt_source", []string{"{client}", "{salt}"}},
		{derive.SeverityNote, "neither a client seed nor a salt", []string{"{client}", ""}},
		{derive.SeverityNote, "every bet needs a new seed", []string{"{nonce}", ""}},
		{derive.SeverityNote, "no separator", []string{"{client}:", "{client}"}},
	} {
		problems := parse(t, document(c.changes...)).Lint()
		if !slices.ContainsFunc(problems, func(p derive.Problem) bool { return p.Severity == c.severity && strings.Contains(p.Message, c.phrase) }) {
			t.Errorf("want a %s with %q, got %v", c.severity, c.phrase, problems)
		}
	}
}

func TestLintWarnsOfALoosePayTable(t *testing.T) {
	for table, isLoose := range map[string]bool{
		`"kind": "line", "edge": "0.01", "tolerance": "0.9"`:               true,
		`"kind": "line", "edge": "0.01", "places": 0`:                      true,
		`"kind": "target", "max_edge": "0.5"`:                              true,
		`"kind": "line", "edge": "0.01", "tolerance": "0.02", "places": 2`: false,
		`"kind": "line", "edge": "0.2", "places": 0, "round": "down"`:      false, // the odds show both
		`"kind": "target", "edge": "0.05", "max_edge": "0.06"`:             false,
	} {
		problems := parse(t, document(plainDraw, plainDraw+`, "pay": {`+table+`}`)).Lint()
		if slices.ContainsFunc(problems, func(p derive.Problem) bool { return p.Code == "loose-pay" }) != isLoose {
			t.Errorf("%s: %v", table, problems)
		}
	}
}
