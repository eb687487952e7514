package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
)

const maxBodySize = 16 << 10

var (
	errNotUTF8  = api.Errorf(api.CodeBadRequest, "the body is not UTF-8") // the decoder would alter a client seed without a word
	errTrailing = errors.New("more follows the object")
)

func newDecoder(text []byte) *json.Decoder {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder
}

// decodeAlone reads a text that is one JSON value.
func decodeAlone(text []byte, body any) error {
	if !utf8.Valid(text) {
		return errNotUTF8
	}
	decoder := newDecoder(text)
	err := decoder.Decode(body)
	if err == nil && len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
		return errTrailing
	}
	return err
}

// decode reads one JSON object.
func decode[Body any](text []byte) (body Body, _ error) {
	if err := decodeAlone(text, &body); err != nil {
		return body, explain[Body](err)
	}
	return body, nil
}

// explain words a decoder's error. It quotes no value, as any might be a seed.
func explain[Body any](err error) error {
	var f fields
	wrongType, _ := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case api.HasCode(err, api.CodeBadRequest): // it is worded already
		return err
	case wrongType != nil && wrongType.Field != "":
		want := cmp.Or(kindWords[wrongType.Type.Kind()], "a string")
		f.fail("%q must be %s", wrongType.Field[strings.LastIndex(wrongType.Field, ".")+1:], want)
	case strings.HasPrefix(err.Error(), unknownField):
		name := strings.Trim(strings.TrimPrefix(err.Error(), unknownField), `"`)
		if len(name) > maxQuotedName {
			name = "…"
		}
		f.fail("this route has no field %q: it takes %s", name, fieldNames[Body]())
	default:
		f.fail("the body must be one JSON object, which may have the fields %s", fieldNames[Body]())
	}
	return f.err
}

var kindWords = map[reflect.Kind]string{
	reflect.Uint64: "a whole number from 0, without quotes", reflect.Int64: "whole numbers, without quotes",
	reflect.Bool: "true or false, without quotes", reflect.Slice: "an array",
}

const (
	unknownField  = "json: unknown field " // the decoder has no type for this error
	maxQuotedName = 20
)

func fieldNames[Body any]() string {
	var names []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Body]()) {
		if !field.Anonymous {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// fields reads a body's values, and keeps the first error.
type fields struct{ err error }

func (f *fields) fail(format string, args ...any) {
	if f.err == nil {
		f.err = api.Errorf(api.CodeBadRequest, format, args...)
	}
}

func (f *fields) number(name, value string) uint64 {
	number, ok := api.ParseNumber(value)
	if !ok {
		f.fail("%s must be a number", name)
	}
	return number
}

func (f *fields) needed(name, value string) string {
	if value == "" {
		f.fail("%q is missing", name)
	}
	return value
}

func (f *fields) hash(name, value string) api.Hash {
	hash, err := api.ParseHash(f.needed(name, value))
	if err != nil {
		f.fail("%q: %v", name, err)
	}
	return hash
}

func (f *fields) rules(book rulebook, name string) *client.Rules {
	rules := book[strings.ToLower(name)]
	if rules == nil && name != "" {
		f.fail(`"rules" is not the name or id of any that the agent knows: see logcli rules list, or start it with --rules FILE`)
	}
	return rules
}

func (f *fields) deadline(value string) (by time.Time, within time.Duration) {
	by, within, err := client.ParseDeadline(value)
	if err != nil && value != "" {
		f.fail(`"reveal_by": %v`, err)
	}
	return by, within
}

func (f *fields) moment(name, value string) time.Time {
	moment, err := time.Parse(time.RFC3339, value)
	if err != nil && value != "" {
		f.fail("%q must be a moment with its zone, such as 2027-01-02T15:04:05Z", name)
	}
	return moment
}

func (f *fields) span(name, value string) time.Duration {
	span, err := time.ParseDuration(value)
	if (err != nil || span <= 0) && value != "" {
		f.fail("%q must be a span such as 10s or 2m", name)
	}
	return span
}
