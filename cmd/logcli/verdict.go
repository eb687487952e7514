package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/seedlog/seedlog/internal/cli"
	"github.com/seedlog/seedlog/internal/verify"
)

const checklistWidth = 88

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

// wrap breaks text into lines, but never within a command that the reader may want to copy.
func wrap(text string) (lines []string) {
	prose, command, hasCommand := strings.Cut(cli.Safe(text), ": logcli ")
	if hasCommand {
		prose += ":"
	}
	for _, word := range strings.Fields(prose) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < checklistWidth {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	if hasCommand {
		lines = append(lines, "  logcli "+command)
	}
	return lines
}
