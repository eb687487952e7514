package web

import (
	"strings"
	"testing"
)

func TestWhatCannotBeInlinedIsRefused(t *testing.T) {
	for source, want := range map[string]string{
		`import * as all from "./b.js";`: "import * as",
		`import { b } from "./c.js";`:    "c.js, which is not there",
		`export default 1;`:              "export default",
		`const end = "</SCRIPT>";`:       "</SCRIPT",
		"const a = 1;\r\n":               `\r`,
	} {
		_, err := bundle(map[string][]byte{"a.js": []byte(source), "b.js": []byte("export const b = 1;")}, "a.js")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives: %v", source, err)
		}
	}
}
