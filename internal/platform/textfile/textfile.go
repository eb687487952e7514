// Package textfile reads the small text files that people hand to a program.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTooLarge marks a file that is past its limit.
var ErrTooLarge = errors.New("larger than")

// Read reads a file of at most limit bytes. It undoes what Windows editors and shells do to one: a
// byte-order mark, UTF-16 and CRLF.
func Read(path string, limit int64) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder: name a file in it", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadStream(file, path, limit)
}

// ReadStream is Read for a stream, whose name is for errors.
func ReadStream(source io.Reader, name string, limit int64) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), limit+1))
	if err == nil && int64(len(text)) > limit {
		return nil, fmt.Errorf("%s is %w %d bytes: is it the right file?", name, ErrTooLarge, limit)
	}
	if !bytes.Contains(text, []byte("\r\n")) { // ReplaceAll would copy it
		return text, err
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), err
}
