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
		"completion": OK, "completion bash": OK, "completion nonsense": Usage,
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

func TestABadNumberIsRefusedInPlainWords(t *testing.T) {
	for flag, want := range map[string]string{"--small=70000": "0 to 65535", "--large=x": "a whole number", "--list=1,x": "commas"} {
		root := &cobra.Command{Use: "program"}
		root.Flags().Uint16("small", 0, "")
		root.Flags().Uint32("large", 0, "")
		root.Flags().UintSlice("list", nil, "")
		var diagnostics strings.Builder
		root.SetErr(&diagnostics)
		root.SetArgs([]string{flag})
		if got := Run(root); got != Usage || !strings.Contains(diagnostics.String(), want) {
			t.Errorf("%s has status %d, and prints %q", flag, got, &diagnostics)
		}
	}
}
