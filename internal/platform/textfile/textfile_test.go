package textfile

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

func FuzzReadStream(f *testing.F) {
	const limit = 64
	f.Add("log.example\n7\n\n— é 😀\n")
	f.Add(strings.Repeat("a", limit))
	f.Add(strings.Repeat("a", limit+1))
	f.Add("\xff\xfe\x00")
	f.Fuzz(func(t *testing.T, text string) {
		if got, _ := ReadStream(strings.NewReader(text), "raw", limit); len(got) > limit {
			t.Fatalf("read %d bytes", len(got))
		}
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\ufeff") {
			return
		}
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		for _, saved := range []string{crlf, "\ufeff" + crlf, utf16} {
			got, err := ReadStream(strings.NewReader(saved), "saved", limit)
			if isTooLarge := len(crlf) > limit; isTooLarge != errors.Is(err, ErrTooLarge) || !isTooLarge && string(got) != text {
				t.Errorf("%q is read as %q (%v)", saved, got, err)
			}
		}
	})
}
