package api

import (
	"bytes"
	"encoding/base64"
	"errors"
	"strconv"
	"strings"
)

// ReceiptHeader is the first line of a receipt.
const ReceiptHeader = "c2sp.org/tlog-proof@v1\n"

// maxPath is the longest proof in a tree of under 2^63 leaves.
const maxPath = 64

// Path is a Merkle proof: 32-byte hashes, from the leaf upwards.
type Path [][]byte

// Inclusion is an entry and the proof of its place in a tree.
type Inclusion struct {
	Index uint64
	Entry []byte
	Path  Path
}

// Receipt is a C2SP tlog-proof whose extra data is the entry. It verifies offline.
type Receipt struct {
	Inclusion
	Checkpoint []byte
}

// Marshal returns the text of a .tlog-proof file.
func (r *Receipt) Marshal() []byte {
	return append(r.appendProof(make([]byte, 0, r.usualSize()), "\n"), r.Checkpoint...)
}

// usualSize is enough for the receipt's text, also in JSON unless the checkpoint has much to escape.
func (r *Receipt) usualSize() int { return len(r.Entry)*4/3 + 46*len(r.Path) + len(r.Checkpoint) + 128 }

// appendProof writes all that precedes the checkpoint, with that text for each line break.
func (r *Receipt) appendProof(text []byte, lineBreak string) []byte {
	text = append(append(text, strings.TrimSpace(ReceiptHeader)...), lineBreak...)
	text = append(base64.StdEncoding.AppendEncode(append(text, "extra "...), r.Entry), lineBreak...)
	text = strconv.AppendUint(append(text, "index "...), r.Index, 10)
	text = r.Path.appendEach(text, lineBreak)
	return append(append(text, lineBreak...), lineBreak...)
}

// MarshalText implements encoding.TextMarshaler, so that JSON holds a receipt as a string.
func (r *Receipt) MarshalText() ([]byte, error) { return r.Marshal(), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Receipt) UnmarshalText(text []byte) error {
	parsed, err := ParseReceipt(text)
	if err == nil {
		*r = *parsed
	}
	return err
}

// ParseReceipt reads a .tlog-proof file.
func ParseReceipt(text []byte) (*Receipt, error) {
	text, found := bytes.CutPrefix(text, []byte(ReceiptHeader))
	if !found {
		return nil, errors.New("a receipt starts with the line " + strings.TrimSpace(ReceiptHeader))
	}
	proof, checkpoint, _ := bytes.Cut(text, []byte("\n\n"))
	lines := strings.SplitN(string(proof), "\n", 3+maxPath)
	if len(lines) < 2 || len(checkpoint) == 0 {
		return nil, errors.New("the receipt is cut short")
	}
	encoded, hasExtra := strings.CutPrefix(lines[0], "extra ")
	entry, ok := decodeBase64(encoded)
	if !hasExtra || !ok || len(entry) > MaxEntrySize {
		return nil, errors.New(`the receipt's second line must be "extra" and the entry in base64`)
	}
	digits, hasIndex := strings.CutPrefix(lines[1], "index ")
	index, ok := ParseNumber(digits)
	if !hasIndex || !ok {
		return nil, errors.New(`the receipt's third line must be "index" and a number`)
	}
	path, err := parsePath(lines[2:])
	if err != nil {
		return nil, err
	}
	return &Receipt{Inclusion{index, entry, path}, bytes.Clone(checkpoint)}, nil
}

// appendEach writes each hash in base64 behind the separator.
func (p Path) appendEach(text []byte, separator string) []byte {
	for _, hash := range p {
		text = base64.StdEncoding.AppendEncode(append(text, separator...), hash)
	}
	return text
}

func parsePath(words []string) (Path, error) {
	if len(words) > maxPath {
		return nil, errors.New("a proof has too many hashes")
	}
	path := make(Path, len(words))
	for i, word := range words {
		var ok bool
		path[i], ok = decodeBase64(word)
		if !ok || len(path[i]) != 32 {
			return nil, errors.New("a hash of a proof is not 32 bytes in base64")
		}
	}
	return path, nil
}
