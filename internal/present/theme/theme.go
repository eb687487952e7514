// Package theme holds what all of the project's pages share: one stylesheet, an icon and the
// security headers. Pages may have no inline style or script, and load nothing from elsewhere.
package theme

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// Stylesheet is theme.css.
//
//go:embed theme.css
var Stylesheet []byte

// Icon is an SVG image for the browser's tab.
//
//go:embed icon.svg
var Icon []byte

// ContentPolicy returns the Content-Security-Policy of a page without scripts, followed by further
// directives. It holds only what also works in a meta element.
func ContentPolicy(more ...string) string {
	return strings.Join(append([]string{"default-src 'none'", "style-src 'self'", "img-src 'self'", "base-uri 'none'"}, more...), "; ")
}

// Secure sets the security headers. Without further directives a page can run no script, and its
// forms go to its own server only.
func Secure(header http.Header, directives ...string) {
	if len(directives) == 0 {
		directives = []string{"form-action 'self'"}
	}
	header.Set("Content-Security-Policy", ContentPolicy(directives...)+"; frame-ancestors 'none'")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
}

// File returns a handler for content that is fixed while the program runs. A browser keeps it, and
// asks only whether it has changed.
func File(contentType string, content []byte) http.Handler {
	tag := fmt.Sprintf(`"%.12x"`, sha256.Sum256(content))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Cache-Control", "no-cache")
		header.Set("Content-Type", contentType)
		header.Set("ETag", tag)
		header.Set("X-Content-Type-Options", "nosniff")
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	})
}

// ServeStylesheet and ServeIcon are the handlers for the shared files.
var (
	ServeStylesheet = File("text/css; charset=utf-8", Stylesheet)
	ServeIcon       = File("image/svg+xml", Icon)
)
