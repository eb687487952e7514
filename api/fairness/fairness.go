// Package fairness holds <seedlog-fairness>, a web component for a casino's fairness page.
// docs/fairness-page.md says which routes it needs. Other back ends copy seedlog-fairness.js.
package fairness

import "embed"

// Files holds seedlog-fairness.js, for http.FileServerFS.
//
//go:embed seedlog-fairness.js
var Files embed.FS
