package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/seedlog/seedlog/internal/verify"
)

// printChecks prints a checklist: one state in a column of its own, and its reason beside it.
func printChecks(out io.Writer, checks verify.Checks) error {
	var text strings.Builder
	for _, check := range checks {
		state := string(check.State)
		if check.State == verify.Failed {
			state = "FAILED"
		}
		lines := wrap(check.Reason)
		switch check.Basis {
		case verify.Signed:
			lines = append(lines, "This is signed evidence, which anyone can check.")
		case verify.YourRecord:
			lines = append(lines, "This rests on what you supplied.")
		}
		for _, line := range append(lines, wrap(check.Next)...) {
			fmt.Fprintf(&text, "  %-7s %s\n", state, line)
			state = ""
		}
	}
	_, err := io.WriteString(out, text.String())
	return err
}
