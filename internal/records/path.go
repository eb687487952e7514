package records

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/present/words"
)

// member is a column or a key of a record, at any depth, that some layout asks for.
type member struct {
	distance int // in JSON; see place
	*name
	value  gjson.Result
	column int // in a table
}

func memberNamed(members []member, wanted string) *member {
	for i := range members {
		if members[i].wanted == wanted {
			return &members[i]
		}
	}
	return nil
}

// path leads from a member of a record to some values within it.
type path struct {
	start string // folded, but for a closing *
	steps []step
}

// step goes to an object's member of that name, or else to a list's elements from one place up to another.
type step struct {
	name     string
	from, to int
	isRange  bool
}

// source is where a cell comes from: the values of each part, joined. A part is the first of its paths that leads anywhere.
type source [][]path

// wantedName is how a layout's key is looked up.
func wantedName(key string) string {
	if strings.HasSuffix(key, "*") {
		return words.Fold(key) + "*"
	}
	return words.Fold(key)
}

func parseSource(paths casino.Paths) (parts source, err error) {
	for _, text := range paths {
		var choices []path
		for choice := range strings.SplitSeq(text, "|") {
			p, ok := parsePath(choice)
			if !ok {
				return nil, fmt.Errorf("%.80q is not a path such as state.rounds.#.field", text)
			}
			choices = append(choices, p)
		}
		parts = append(parts, choices)
	}
	return parts, nil
}

func parsePath(text string) (p path, ok bool) {
	parts := strings.Split(text, ".")
	p.start = wantedName(parts[0])
	for _, word := range parts[1:] {
		s, ok := parseStep(word)
		if !ok {
			return p, false
		}
		p.steps = append(p.steps, s)
	}
	return p, words.Fold(parts[0]) != ""
}

func parseStep(word string) (step, bool) {
	if word == "#" {
		word = ":"
	}
	place := func(text string, missing int) (int, bool) {
		if text == "" {
			return missing, true
		}
		number, err := strconv.ParseUint(text, 10, 16)
		return int(number), err == nil
	}
	if before, after, isRange := strings.Cut(word, ":"); isRange {
		from, fromOK := place(before, 0)
		to, toOK := place(after, math.MaxInt)
		return step{from: from, to: to, isRange: true}, fromOK && toOK
	}
	if at, isPlace := place(word, 0); isPlace {
		return step{from: at, to: at + 1}, word != ""
	}
	return step{name: words.Fold(word)}, words.Fold(word) != ""
}

// follow appends the values that the steps lead to.
func follow(values []gjson.Result, value gjson.Result, steps []step) []gjson.Result {
	if len(steps) == 0 {
		if value.Type == gjson.Null {
			return values
		}
		return append(values, value)
	}
	s, place := steps[0], 0
	if value.Type != gjson.JSON || value.IsArray() != (s.name == "") {
		return values
	}
	for key, inner := range value.ForEach {
		if s.name != "" && isNamed(key.Str, s.name) {
			return follow(values, inner, steps[1:])
		}
		if s.name == "" && place >= s.from && place < s.to {
			values = follow(values, inner, steps[1:])
		}
		place++
	}
	return values
}

// isNamed is Fold(key) == folded, without the allocation where the key is plain.
func isNamed(key, folded string) bool {
	hasGaps := len(key) > len(folded) && strings.ContainsAny(key, "_- ")
	return strings.EqualFold(key, folded) || (hasGaps && words.Fold(key) == folded)
}

// read returns a source's text, and the members that it came from. One value stands as it is written.
func (s source) read(members []member, use func(*name)) string {
	var buffer [16]gjson.Result
	values, isList := buffer[:0], len(s) > 1
	for _, choices := range s {
		for _, p := range choices {
			m, had := memberNamed(members, p.start), len(values)
			if m == nil {
				continue
			}
			if values = follow(values, m.value, p.steps); len(values) > had {
				use(m.name)
				isList = isList || p.hasRange()
				break
			}
		}
	}
	if len(values) == 1 && !isList {
		return textOf(values[0])
	}
	return strings.Join(appendWords(nil, values), " ")
}

func (p path) hasRange() bool {
	for _, s := range p.steps {
		if s.isRange {
			return true
		}
	}
	return false
}

// appendWords spreads lists out, and writes a card or a chip that is an object as one word.
func appendWords(list []string, values []gjson.Result) []string {
	for _, value := range values {
		switch {
		case value.IsArray():
			list = appendWords(list, value.Array())
		case !value.IsObject():
			list = append(list, textOf(value))
		case value.Get("rank").Exists():
			list = append(list, value.Get("rank").String()+value.Get("suit").String())
		default:
			list = append(list, value.Get("value").String()+"="+value.Get("amount").String())
		}
	}
	return list
}
