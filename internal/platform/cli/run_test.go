package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestHelpTopics(t *testing.T) {
	for line, want := range map[string]int{
		"help": OK, "help rules": OK, "help rules show": OK, "help completion": OK,
		"help nonsense": Usage, "help rules nonsense": Usage, "help rules show nonsense": Usage,
	} {
		root := &cobra.Command{Use: "program"}
		root.PersistentFlags().Bool("json", false, "")
		root.AddCommand(Group("rules", "", &cobra.Command{Use: "show", Run: func(*cobra.Command, []string) {}}))
		var out, diagnostics strings.Builder
		root.SetOut(&out)
		root.SetErr(&diagnostics)
		root.SetArgs(strings.Fields(line))
		if got := Run(root); got != want || (out.Len() > 0) != (want == OK) {
			t.Errorf("%q has status %d, and prints %q and %q", line, got, &out, &diagnostics)
		}
	}
}
