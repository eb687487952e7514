package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// BindEnvironment lets the variable SEEDLOG_<FLAG> stand in for each flag of a command and of those
// below it, and names the variable in the flag's help. The command line wins, and an empty variable
// counts as unset. Values never become defaults, as help would print those, passwords and all.
func BindEnvironment(root *cobra.Command) {
	bound := map[*pflag.Flag]bool{}
	bind := func(flag *pflag.Flag) {
		if !bound[flag] {
			bound[flag], flag.Usage = true, flag.Usage+" [$"+variable(flag)+"]"
		}
	}
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		cmd.LocalFlags().VisitAll(bind)
		for _, below := range cmd.Commands() {
			visit(below)
		}
	}
	visit(root)

	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if value := os.Getenv(variable(flag)); bound[flag] && !flag.Changed && value != "" {
				if invalid := cmd.Flags().Set(flag.Name, value); invalid != nil {
					err = errors.Join(err, fmt.Errorf("$%s: %w", variable(flag), invalid))
				}
			}
		})
		return err
	}
}

func variable(flag *pflag.Flag) string {
	return "SEEDLOG_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
}
