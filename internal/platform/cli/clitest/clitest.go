// Package clitest holds a program's help to its flags.
package clitest

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// CheckExamples demands an example for every command, and that its flags exist.
func CheckExamples(t *testing.T, cmd *cobra.Command) {
	t.Helper()
	if !strings.Contains(cmd.Example, cmd.CommandPath()) {
		t.Errorf("%s has no example", cmd.CommandPath())
	}
	for line := range strings.Lines(strings.ReplaceAll(cmd.Example, "\\\n", "")) {
		_, typed, _ := strings.Cut(line, cmd.Root().Name()+" ")
		typed, _, _ = strings.Cut(typed, "$(") // another program's flags
		words := strings.Fields(typed)
		target, _, err := cmd.Root().Find(words)
		if err != nil {
			t.Errorf("%s: %v", line, err)
		}
		for _, word := range words {
			if name, isFlag := strings.CutPrefix(word, "--"); isFlag && target.Flag(name) == nil {
				t.Errorf("%s has no flag %s", target.CommandPath(), word)
			}
		}
	}
	for _, below := range cmd.Commands() {
		CheckExamples(t, below)
	}
}
