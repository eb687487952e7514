package importer

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/records"
)

type field int

const (
	fieldHash field = iota
	fieldSeed
	fieldNextHash
	fieldNextSeed
	fieldTag
	fieldRules
	fieldSeq
	fieldClientSeed
	fieldSalt
	fieldNonce
	fieldLoggedFrom
	fieldUnclear // a seed or a hash, which look alike; to take it for a hash could publish a live seed
	fieldCount
)

// spellings gives each field's own name first. An account id is no name for the tag: it can be
// guessed, and whoever guesses a tag can follow its channel.
var spellings = [fieldCount][]string{
	fieldHash:       {"hash", "seed_hash", "server_seed_hash", "server_seed_hashed", "hashed_server_seed", "active_hash"},
	fieldSeed:       {"server_seed", "seed"},
	fieldNextHash:   {"next_hash", "next_seed_hash", "next_server_seed_hash"},
	fieldNextSeed:   {"next_server_seed", "next_seed"},
	fieldTag:        {"tag"},
	fieldRules:      {"rules"},
	fieldSeq:        {"seq", "sequence", "sequence_number"},
	fieldClientSeed: {"client_seed"},
	fieldSalt:       {"salt"},
	fieldNonce:      {"nonce", "next_nonce"},
	fieldLoggedFrom: {"logged_from"},
	fieldUnclear:    {"next"},
}

func (f field) String() string { return spellings[f][0] }

type row [fieldCount]string

const (
	maxIgnored    = 20
	maxQuotedName = 24 // shorter than any seed that belongs in a log
	maxRecordSize = 1 << 20
)

// fieldOf returns -1 for a column that is not read, and notes its name.
func (r *reader) fieldOf(name string) field {
	found, seen := r.fields[name]
	if seen {
		return found
	}
	found = field(slices.IndexFunc(spellings[:], func(names []string) bool {
		return slices.ContainsFunc(names, func(known string) bool { return words.Fold(known) == words.Fold(name) })
	}))
	name = strings.Clone(name)
	if found >= 0 || len(r.Ignored) < maxIgnored {
		r.fields[name] = found
		if found < 0 && strings.TrimSpace(name) != "" && len(name) <= maxQuotedName {
			r.Ignored = append(r.Ignored, name)
		}
	}
	return found
}

func (r *reader) readAny(file io.Reader) error {
	text := bufio.NewReader(records.Text(file))
	head, _ := text.Peek(text.Size()) // a fault shows again in the next read
	head = bytes.TrimSpace(head)
	switch {
	case bytes.HasPrefix(head, []byte("{")), bytes.HasPrefix(head, []byte("[")):
		return r.readJSON(text, head[0] == '[')
	case len(head) == 0:
		return errors.New("it is empty")
	}
	return r.readTable(text)
}

func (r *reader) readTable(text io.Reader) error {
	r.unit = "line"
	var columns []field
	header := func(names []string) error {
		for _, name := range names {
			f := r.fieldOf(name)
			if f >= 0 && slices.Contains(columns, f) {
				return fmt.Errorf("two columns may be the %s: remove or rename one", f)
			}
			columns = append(columns, f)
		}
		if !slices.Contains(columns, fieldTag) || (!slices.Contains(columns, fieldHash) && !slices.Contains(columns, fieldSeed)) {
			return records.ErrNoHeader
		}
		return nil
	}
	err := records.EachRow(text, slices.Concat(spellings[:]...), header, func(line int, cells []string) error {
		if cells == nil {
			return r.problem(line, errors.New("its cells do not fit the header: look for a stray quote or separator"))
		}
		var values row
		for i, f := range columns {
			if f >= 0 {
				values[f] = cells[i]
			}
		}
		return r.problem(line, r.add(line, values))
	})
	if errors.Is(err, records.ErrNoHeader) {
		return errors.New(`no line names the columns "tag", and "hash" or "server_seed": save it as CSV with such a header`)
	}
	return err
}

// readJSON takes one object after another, or an array of them.
func (r *reader) readJSON(text io.Reader, isArray bool) (err error) {
	r.unit = "record"
	limited := &io.LimitedReader{R: text, N: maxRecordSize}
	decoder := json.NewDecoder(limited)
	if isArray {
		_, err = decoder.Token()
	}
	number := 1
	for ; err == nil && decoder.More(); number++ {
		var raw json.RawMessage
		err = decoder.Decode(&raw)
		if err != nil {
			break
		}
		limited.N = maxRecordSize
		if err := r.problem(number, r.addObject(number, gjson.ParseBytes(raw))); err != nil {
			return err
		}
	}
	if err == nil && isArray {
		_, err = decoder.Token()
	}
	if _, rest := decoder.Token(); err != nil || !errors.Is(rest, io.EOF) || limited.N == 0 {
		return fmt.Errorf("record %d is not valid JSON, is cut short, or is over a megabyte", number)
	}
	return nil
}

func (r *reader) addObject(number int, object gjson.Result) error {
	if !object.IsObject() {
		return errors.New("it is not a JSON object")
	}
	var values row
	for name, value := range object.ForEach {
		switch f := r.fieldOf(name.Str); {
		case f < 0 || value.Type == gjson.Null:
		case values[f] != "":
			return fmt.Errorf("two keys may be the %s: remove or rename one", f)
		case value.Type == gjson.String:
			values[f] = value.Str
		case value.Type == gjson.Number:
			values[f] = value.Raw
		default:
			return fmt.Errorf("the %s is neither a string nor a number", f)
		}
	}
	return r.add(number, values)
}
