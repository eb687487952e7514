package records

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	maxObjectSize = 128 << 20 // an array is read a record at a time, but an object whole
	maxNesting    = 64
)

// scanner finds the outermost objects of JSON or JSON Lines. Unlike encoding/json it carries on
// after a broken one, and knows the line that each begins on.
type scanner struct {
	*objects
	oneALine bool

	line, firstLine      int
	arrays, depth        int // open arrays around the object, and open brackets within it
	inString, escaped    bool
	earlier              []string // the object's parts in earlier chunks
	junkLine, remarkLine int
	count                int
}

func readJSON(head string, oneALine bool, text *chunks, options Options, sink Sink) error {
	s := scanner{objects: newObjects(options, sink), oneALine: oneALine, line: 1}
	for chunk := head; chunk != ""; chunk = text.next() {
		if err := s.scan(chunk); err != nil {
			return err
		}
	}
	if s.depth > 0 {
		sink.BadRow(s.firstLine, "the file ends within this record: it is cut short")
	} else if s.arrays > 0 {
		sink.BadRow(s.line, "the file ends before its list does: it is cut short")
	}
	sink.Columns(s.usage.sum())
	return nil
}

// isJSONLines allows for a first line that is broken.
func isJSONLines(head string) bool {
	lines := strings.SplitN(strings.TrimSpace(head), "\n", 4)
	first := strings.TrimSpace(lines[0])
	if len(lines) < 2 || first[0] == '[' || strings.ContainsAny(first[len(first)-1:], "[{") {
		return false
	}
	for _, line := range lines[:min(3, len(lines))] {
		if strings.HasPrefix(line, "{") && gjson.Valid(line) {
			return true
		}
	}
	return false
}

var structural = [256]bool{'"': true, '\\': true, '\n': true, '{': true, '}': true, '[': true, ']': true}

func (s *scanner) scan(chunk string) error {
	start := 0
	for i := 0; i < len(chunk); i++ {
		for s.depth > 0 && !s.escaped && i < len(chunk)-1 && !structural[chunk[i]] {
			i++
		}
		switch c := chunk[i]; {
		case c == '\n':
			s.endLine()
		case s.remarkLine == s.line:
		case s.depth == 0:
			start = i
			s.between(c)
		case s.escaped:
			s.escaped = false
		case c == '"':
			s.inString = !s.inString
		case s.inString:
			s.escaped = c == '\\'
		case c == '{' || c == '[':
			s.depth++
			if s.depth > maxNesting {
				return fmt.Errorf("line %d is nested more than %d deep: is it the right file?", s.line, maxNesting)
			}
		case c == '}' || c == ']':
			s.depth--
			if s.depth == 0 {
				if err := s.endObject(chunk[start : i+1]); err != nil {
					return err
				}
			}
		}
	}
	if s.depth > 0 {
		s.earlier = append(s.earlier, chunk[start:])
	}
	if len(s.earlier) > maxObjectSize/chunkSize {
		return errors.New("it holds an object of over 128 megabytes: save the bets as a bare array or as JSON Lines")
	}
	return nil
}

func (s *scanner) endLine() {
	s.line++
	s.inString, s.escaped = false, false // no string spans lines
	if s.oneALine && s.depth > 0 {
		s.sink.BadRow(s.firstLine, "it is not valid JSON")
		s.depth, s.earlier = 0, nil
	}
}

// between takes a byte that lies outside any object.
func (s *scanner) between(c byte) {
	switch c {
	case '{':
		s.depth, s.firstLine = 1, s.line
	case '[':
		s.arrays++
	case ']':
		s.arrays--
	case ' ', '\t', '\r', ',':
	default:
		if isRemark(c) && s.junkLine != s.line {
			s.remarkLine = s.line
		} else if s.junkLine != s.line {
			s.junkLine = s.line
			s.sink.BadRow(s.line, "it is not a JSON object")
		}
	}
}

func (s *scanner) endObject(text string) error {
	if s.earlier != nil {
		text, s.earlier = strings.Join(append(s.earlier, text), ""), nil
	}
	s.count++
	if !gjson.Valid(text) {
		s.sink.BadRow(s.firstLine+linesBeforeFault(text), fmt.Sprintf("object %d of the file is not valid JSON", s.count))
		return nil
	}
	if s.count == 1 && isOwnOutput(text) { // only the first object can say so: a later one would hide a real history
		return ErrOwnOutput
	}
	s.readDocument(s.firstLine, text)
	return nil
}

// linesBeforeFault finds the place in an object that may be a whole file.
func linesBeforeFault(text string) int {
	if fault, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		return strings.Count(text[:min(max(0, int(fault.Offset)-1), len(text))], "\n")
	}
	return 0
}
