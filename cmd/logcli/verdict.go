package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
)

// strictFlag is --strict.
type strictFlag bool

func (s *strictFlag) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar((*bool)(s), "strict", false, "exit with status 3 where the verdict only matches, and is not proven")
}

func (s strictFlag) status(grade verify.Grade) verify.Status {
	if s {
		return grade.StrictStatus()
	}
	return grade.Status()
}

var bases = map[verify.Basis]string{
	verify.Signed:     "This is signed evidence, which anyone can check.",
	verify.YourRecord: "This rests on what you supplied.",
}

// printChecks prints a checklist: how each came out in a column of its own, and its reason beside it.
func printChecks(out io.Writer, checks verify.Checks) error {
	var text strings.Builder
	for _, check := range checks {
		label := check.Label()
		if check.Grade.Status() != verify.StatusOK {
			label = strings.ToUpper(label)
		}
		for _, line := range slices.Concat(wrap(check.Reason), wrap(bases[check.Basis]), wrap(check.Next)) {
			fmt.Fprintf(&text, "  %-7s %s\n", label, line)
			label = ""
		}
	}
	_, err := io.WriteString(out, text.String())
	return err
}

// printRuling prints the last line. It is not wrapped, so that tail -n 1 gives all of it.
func printRuling(out io.Writer, ruling verify.Ruling) error {
	_, err := fmt.Fprintf(out, "\n%s\n", words.Safe(ruling.Line()))
	return err
}
