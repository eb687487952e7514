package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTooLarge marks a file that is past its limit.
var ErrTooLarge = errors.New("larger than")

// ReadText reads a text file of at most limit bytes, or standard input for "-". It undoes what
// Windows editors and shells do to one: a byte-order mark, UTF-16 and CRLF.
func ReadText(cmd *cobra.Command, path string, limit int64) ([]byte, error) {
	source := cmd.InOrStdin()
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder: name a file in it", path)
	} else if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), limit+1))
	if err == nil && int64(len(text)) > limit {
		return nil, fmt.Errorf("%s is %w %d bytes: is it the right file?", path, ErrTooLarge, limit)
	}
	if !bytes.Contains(text, []byte("\r\n")) { // ReplaceAll would copy it
		return text, err
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), err
}
