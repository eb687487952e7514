package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/verify"
)

func TestAnAdvisedCommandCanBeCopiedWhole(t *testing.T) {
	hash := strings.Repeat("ab", 32)
	for step, command := range map[verify.Step]string{
		verify.KeepBundle:  "logcli proof " + hash + " --full --out seed.bundle",
		verify.ReadRules:   "logcli rules show " + hash,
		verify.AcceptRules: "logcli rules show " + hash,
	} {
		var checks verify.Checks
		checks.Doubtf(verify.CheckRules, "Something is amiss.").Advice = verify.Advice{Step: step, About: hash}
		tally := (&verify.Judge{Adviser: advise}).NewTally()
		tally.Bets = 1
		tally.Add(checks, 1)
		if lines := wrap(checks[0].Next); !slices.Contains(lines, "  "+command) {
			t.Errorf("the checklist has no line with just %q: %q", command, lines)
		}
		if line := tally.Ruling().Line(); !strings.HasSuffix(line, command) {
			t.Errorf("the last line does not end in %q: %s", command, line)
		}
	}
}
