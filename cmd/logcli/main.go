// Command logcli commits, reveals and checks the seeds of provably fair games in a seedlog log.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/cli"
)

// app holds the flags that every command shares.
type app struct {
	json bool
}

func main() {
	os.Exit(cli.Run(newRoot()))
}

func newRoot() *cobra.Command {
	a := &app{}
	root := &cobra.Command{Use: "logcli"}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print JSON, one object a line")
	root.AddCommand(a.formulaCommands()...)
	return root
}
