package api

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// BundlePrefix begins a bundle of any version.
const BundlePrefix = "seedlog-bundle/v"

// A bundle has the lowest version that can hold it, so a reader that asks for no index needs to know of none.
const (
	plainHeader   = BundlePrefix + "1\n"
	indexedHeader = BundlePrefix + "2\n"
)

// IsBundle reports whether the text begins as a bundle of a version that this program reads.
func IsBundle(text []byte) bool {
	return bytes.HasPrefix(text, []byte(plainHeader)) || bytes.HasPrefix(text, []byte(indexedHeader))
}

// Bundle is the answer to every look-up: entries in rising order, each with its proof, under one
// checkpoint. It holds the admissions and rules that its entries rest on, so it verifies offline.
//
//	seedlog-bundle/v1                    v2 with an index or a stamp
//	more <cursor>                        optional
//	pending                              optional
//	consistency <size> <hash>...         optional
//	index <entry>                        optional, with its lines: see IndexProof
//	stamp <time> <signature>             optional
//	entry <index> <length> <hash>...     then the entry's bytes; any number of times
//	checkpoint                           then the signed checkpoint, to the end
type Bundle struct {
	More        uint64 // where the next page starts, or 0 on the last
	Pending     bool   // newer entries on the subject wait for witnesses
	Consistency *Consistency
	Index       *IndexProof // proves that no entry on the subject is left out
	Stamp       *Stamp
	Entries     []Inclusion
	Checkpoint  []byte
}

func (b *Bundle) header() string {
	if b.Index != nil || b.Stamp != nil {
		return indexedHeader
	}
	return plainHeader
}

// Receipt returns the receipt for the entry at that index of the log, or nil.
func (b *Bundle) Receipt(index uint64) *Receipt {
	for _, entry := range b.Entries {
		if entry.Index == index {
			return &Receipt{entry, b.Checkpoint}
		}
	}
	return nil
}

// Marshal returns the bundle's text.
func (b *Bundle) Marshal() []byte { return b.Append(nil) }

// MaxSize returns a little more than the size of the bundle's text.
func (b *Bundle) MaxSize() int {
	const hash = 45
	size := len(b.Checkpoint) + 4<<10 // with room for the first lines
	for _, entry := range b.Entries {
		size += len(entry.Entry) + hash*(1+len(entry.Path))
	}
	if b.Index == nil {
		return size
	}
	for _, run := range b.Index.Runs {
		size += hash * len(run.Hashes)
		for _, page := range run.Pages {
			size += 20 + len(page.Pairs)*4/3
		}
	}
	return size
}

// Append adds the bundle's text to a buffer.
func (b *Bundle) Append(text []byte) []byte {
	text = append(text, b.header()...)
	if b.More != 0 {
		text = fmt.Appendf(text, "more %d\n", b.More)
	}
	if b.Pending {
		text = append(text, "pending\n"...)
	}
	if b.Consistency != nil {
		text = strconv.AppendUint(append(text, "consistency "...), b.Consistency.From, 10)
		text = append(b.Consistency.Path.appendEach(text, " "), '\n')
	}
	if b.Index != nil {
		text = b.Index.append(text)
	}
	if b.Stamp != nil {
		text = b.Stamp.append(text)
	}
	for _, entry := range b.Entries {
		text = strconv.AppendUint(append(text, "entry "...), entry.Index, 10)
		text = strconv.AppendInt(append(text, ' '), int64(len(entry.Entry)), 10)
		text = append(append(entry.Path.appendEach(text, " "), '\n'), entry.Entry...)
	}
	return append(append(text, "checkpoint\n"...), b.Checkpoint...)
}

// ParseBundle reads a bundle. The result points into text.
func ParseBundle(text []byte) (*Bundle, error) {
	if !IsBundle(text) {
		return nil, errors.New("a bundle starts with the line seedlog-bundle/v1 or seedlog-bundle/v2")
	}
	_, body, _ := bytes.Cut(text, []byte("\n"))
	r, b := bundleReader{rest: body}, &Bundle{}
	if numbers, path, ok := r.line("more", 1); ok {
		b.More = numbers[0]
		if b.More == 0 || len(path) > 0 {
			return nil, errors.New(`the bundle's "more" line is malformed`)
		}
	}
	r.rest, b.Pending = bytes.CutPrefix(r.rest, []byte("pending\n"))
	if numbers, path, ok := r.line("consistency", 1); ok {
		b.Consistency = &Consistency{From: numbers[0], Path: path}
	}
	var indexErr, stampErr error
	b.Index, indexErr = r.indexProof()
	b.Stamp, stampErr = r.stamp()
	if err := errors.Join(indexErr, stampErr); err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(text, []byte(b.header())) {
		return nil, errors.New("the bundle's version does not fit its lines")
	}
	for {
		numbers, path, ok := r.line("entry", 2)
		if !ok {
			break
		}
		index, length := numbers[0], numbers[1]
		if length > MaxEntrySize || length > uint64(len(r.rest)) {
			return nil, fmt.Errorf("entry %d of the bundle is cut short", index)
		}
		if n := len(b.Entries); n > 0 && b.Entries[n-1].Index >= index {
			return nil, errors.New("the bundle's entries are out of order")
		}
		b.Entries = append(b.Entries, Inclusion{index, r.rest[:length:length], path})
		r.rest = r.rest[length:]
	}
	checkpoint, found := bytes.CutPrefix(r.rest, []byte("checkpoint\n"))
	if !found {
		return nil, errors.New("the bundle has a malformed line, or no checkpoint")
	}
	b.Checkpoint = checkpoint
	return b, nil
}

type bundleReader struct{ rest []byte }

// line consumes a well-formed line of the keyword, that many numbers and a path.
func (r *bundleReader) line(keyword string, count int) (numbers [3]uint64, path Path, ok bool) {
	if !bytes.HasPrefix(r.rest, []byte(keyword)) {
		return numbers, nil, false
	}
	line, rest, ended := bytes.Cut(r.rest, []byte("\n"))
	words := strings.SplitN(string(line), " ", 2+count+maxPath)
	if !ended || words[0] != keyword || len(words) <= count {
		return numbers, nil, false
	}
	for i := range count {
		numbers[i], ok = ParseNumber(words[1+i])
		if !ok {
			return numbers, nil, false
		}
	}
	path, err := parsePath(words[1+count:])
	if err != nil {
		return numbers, nil, false
	}
	r.rest = rest
	return numbers, path, true
}
