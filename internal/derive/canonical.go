package derive

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Limits on a rules document. They are part of the protocol: the log and its monitors must agree.
const (
	MaxDocumentSize = 32 << 10 // bytes, in canonical form
	maxNesting      = 16
)

// MaxSourceSize limits a rules document before its white space is removed.
const MaxSourceSize = 32 * MaxDocumentSize

// isKey and isInteger use no regular expression, as every process would pay to compile it.
func isKey(text string) bool {
	return text != "" && len(text) <= 64 && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
}

// isInteger takes a valid JSON number, which has no leading zero.
func isInteger(number string) bool {
	return number != "-0" && len(strings.TrimPrefix(number, "-")) <= 16 && !strings.ContainsAny(number, ".eE")
}

// Canonical returns the one spelling of a rules document whose SHA-256 is its id: keys sorted and
// no white space. Documents keep to a part of JSON that every language prints alike: objects with
// lower-case keys, arrays, booleans, printable ASCII strings and integers of up to 16 digits.
func Canonical(document []byte) ([]byte, error) {
	if len(document) > MaxSourceSize {
		return nil, fmt.Errorf("the rules document is larger than %d bytes with its white space: is it the right file?", MaxSourceSize)
	}
	if len(bytes.TrimSpace(document)) == 0 {
		return nil, errors.New("the rules document is empty")
	}
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	value, err := readValue(decoder, 1)
	if err != nil {
		line := 1 + bytes.Count(document[:decoder.InputOffset()], []byte("\n"))
		return nil, fmt.Errorf("the rules document is not valid at line %d: %w", line, err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("the rules document has text after its closing brace")
	}
	if _, isObject := value.(map[string]any); !isObject {
		return nil, errors.New("the rules document must be a JSON object")
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	canonical := bytes.TrimSuffix(out.Bytes(), []byte("\n"))
	if len(canonical) > MaxDocumentSize {
		return nil, fmt.Errorf("the rules document is larger than %d bytes: split its games over several documents", MaxDocumentSize)
	}
	return canonical, nil
}

// readValue walks tokens, because Unmarshal would let a repeated key replace the first in silence.
func readValue(decoder *json.Decoder, depth int) (any, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case json.Delim:
		if depth > maxNesting {
			return nil, fmt.Errorf("it is nested more than %d levels deep", maxNesting)
		}
		if token == '[' {
			return readArray(decoder, depth)
		}
		return readObject(decoder, depth)
	case json.Number:
		if !isInteger(string(token)) {
			return nil, fmt.Errorf("%.40s is not an integer of up to 16 digits: write it as a string", token)
		}
	case string:
		if strings.ContainsFunc(token, func(r rune) bool { return r < ' ' || r > '~' }) {
			return nil, fmt.Errorf("the string %.40q holds a character that is not printable ASCII", token)
		}
	case nil:
		return nil, errors.New("null is not allowed: leave the field out")
	}
	return token, nil
}

func readArray(decoder *json.Decoder, depth int) (any, error) {
	items := []any{}
	for decoder.More() {
		item, err := readValue(decoder, depth+1)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := decoder.Token()
	return items, err
}

func readObject(decoder *json.Decoder, depth int) (any, error) {
	fields := map[string]any{}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		key, _ := token.(string)
		if !isKey(key) {
			return nil, fmt.Errorf("the key %.70q must be 1 to 64 of a-z, 0-9, _ and -", key)
		}
		if _, repeated := fields[key]; repeated {
			return nil, fmt.Errorf("the key %q appears twice", key)
		}
		fields[key], err = readValue(decoder, depth+1)
		if err != nil {
			return nil, err
		}
	}
	_, err := decoder.Token()
	return fields, err
}
