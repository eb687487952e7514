package api

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/sumdb/note"
)

// Limits of the entry format.
const (
	MaxStatements = 64
	MaxEntrySize  = 65535
	MaxNoteSize   = MaxEntrySize - len("time 9007199254740991\n")
)

const version = "seedlog/v1"

// Note is a batch of statements under one signature. Parsing does not check the signature.
type Note struct {
	Origin     string
	Signer     string
	KeyID      uint32
	Statements []Statement
	Lines      []string // the text of each statement
	Raw        []byte
	Text       []byte // the part of Raw that is signed
	Signature  []byte
}

// Sign makes the note that submits the statements to the log of that origin.
func Sign(signer note.Signer, origin string, statements ...Statement) ([]byte, error) {
	return sign(signer, origin, signer.Name(), statements)
}

// SignAsLog makes a note under a log's own key, whose name is its origin.
func SignAsLog(signer note.Signer, statements ...Statement) ([]byte, error) {
	return sign(signer, signer.Name(), TheLog, statements)
}

func sign(signer note.Signer, origin, as string, statements []Statement) ([]byte, error) {
	text := fmt.Appendf(make([]byte, 0, 256*(1+len(statements))), "%s %s %s\n", version, origin, as)
	refusal := Refusal{}
	for i := range statements {
		if err := statements[i].Check(); err != nil {
			refusal.Add(i, CodeSyntax, err.Error())
			continue
		}
		text = append(statements[i].appendLine(text), '\n')
	}
	if err := errors.Join(refusal.Err(), checkCount(len(statements))); err != nil {
		return nil, err
	}
	signed, err := note.Sign(&note.Note{Text: string(text)}, signer)
	if err != nil {
		return nil, fmt.Errorf("signing as %s: %w", signer.Name(), err)
	}
	return signed, checkSize(signed)
}

func checkCount(statements int) error {
	if statements < 1 || statements > MaxStatements {
		return Errorf(CodeSyntax, "a note holds 1 to %d statements, and this has %d", MaxStatements, statements)
	}
	return nil
}

func checkSize(raw []byte) error {
	if len(raw) > MaxNoteSize {
		return Errorf(CodeTooLarge, "a note is at most %d bytes: send fewer statements at a time", MaxNoteSize)
	}
	return nil
}

// ParseNote reads a signed note. The error is an *Error that names every bad statement.
func ParseNote(raw []byte) (*Note, error) {
	if err := checkSize(raw); err != nil {
		return nil, err
	}
	text, signatureLine, found := strings.Cut(string(raw), "\n\n")
	if !found {
		return nil, Errorf(CodeSyntax, `a note is its text, an empty line and a signature line, each line ending in \n and not \r\n`)
	}
	if err := checkCount(strings.Count(text, "\n")); err != nil {
		return nil, err
	}
	lines := strings.Split(text, "\n")
	n := &Note{Raw: raw, Lines: lines[1:], Text: raw[:len(text)+1]}
	if err := n.parseHeader(lines[0]); err != nil {
		return nil, Errorf(CodeSyntax, "the first line must be %q: %v", version+" <origin> <signer>", err)
	}
	encoded, named := strings.CutPrefix(signatureLine, "— "+n.keyName()+" ")
	encoded, ended := strings.CutSuffix(encoded, "\n")
	signature, canonical := decodeBase64(encoded)
	if !named || !ended || !canonical || len(signature) != 4+ed25519.SignatureSize {
		return nil, Errorf(CodeSyntax, "a note ends in exactly one line %q", "— "+n.keyName()+" <base64 of key id and Ed25519 signature>")
	}
	n.KeyID, n.Signature = binary.BigEndian.Uint32(signature), signature[4:]

	n.Statements = make([]Statement, len(n.Lines))
	refusal := Refusal{}
	for i, line := range n.Lines {
		if err := n.Statements[i].parse(line); err != nil {
			refusal.Add(i, CodeSyntax, err.Error())
		}
	}
	if err := refusal.Err(); err != nil {
		return nil, err
	}
	return n, nil
}

func (n *Note) parseHeader(line string) error {
	f := fields{rest: line, more: true}
	if f.word("version") != version {
		return errors.New("it names no version that this program knows")
	}
	n.Origin, n.Signer = f.word("origin"), f.word("signer")
	if err := f.end(); err != nil {
		return err
	}
	if n.Signer == TheLog {
		return CheckOrigin(n.Origin)
	}
	return errors.Join(CheckOrigin(n.Origin), CheckName(n.Signer))
}

// keyName returns the name of the key that has to sign the note.
func (n *Note) keyName() string {
	if n.Signer == TheLog {
		return n.Origin
	}
	return n.Signer
}

// SignedBy reports whether the key signed the note.
func (n *Note) SignedBy(key Key) bool {
	return key.Name == n.keyName() && ed25519.Verify(key.Public[:], n.Text, n.Signature)
}

// Entry is one leaf of the log: a note, or else a manifest, whose Note is empty.
type Entry struct {
	Time time.Time // when the log received the note; a manifest has that of the entry before
	*Note
	Manifest Manifest
}

// MarshalEntry returns the leaf for a note that the log received at that time.
func MarshalEntry(received time.Time, signedNote []byte) []byte {
	entry := append(make([]byte, 0, len(signedNote)+MaxEntrySize-MaxNoteSize), "time "...)
	entry = strconv.AppendInt(entry, received.UnixMilli(), 10)
	return append(append(entry, '\n'), signedNote...)
}

// SplitEntry parts a leaf into its time and its note, which it does not parse.
func SplitEntry(leaf []byte) (received time.Time, signedNote []byte, err error) {
	line, signedNote, _ := bytes.Cut(leaf, []byte("\n"))
	digits, found := bytes.CutPrefix(line, []byte("time "))
	milliseconds, ok := ParseNumber(string(digits))
	if !found || !ok {
		return time.Time{}, nil, Errorf(CodeSyntax, `an entry starts with "time <Unix milliseconds>"`)
	}
	return time.UnixMilli(int64(milliseconds)).UTC(), signedNote, nil
}

// ParseEntry reads a leaf.
func ParseEntry(leaf []byte) (*Entry, error) {
	received, signedNote, err := SplitEntry(leaf)
	if err != nil {
		return nil, err
	}
	if IsManifest(signedNote) {
		manifest, err := ParseManifest(signedNote)
		if err != nil {
			return nil, Errorf(CodeSyntax, "%v", err)
		}
		return &Entry{Time: received, Note: &Note{}, Manifest: manifest}, nil
	}
	n, err := ParseNote(signedNote)
	if err != nil {
		return nil, err
	}
	return &Entry{Time: received, Note: n}, nil
}

var strictBase64 = base64.StdEncoding.Strict()

// decodeBase64 refuses the line breaks and spare bits that the standard decoder lets through.
func decodeBase64(text string) ([]byte, bool) {
	raw, err := strictBase64.DecodeString(text)
	return raw, err == nil && base64.StdEncoding.EncodedLen(len(raw)) == len(text)
}
