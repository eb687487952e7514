// Command logd runs a seedlog transparency log.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/server/datadir"
)

// app holds the flags that every command shares.
type app struct {
	folder datadir.Options
	json   bool
}

func main() {
	cli.PaceGC()
	cli.SpareThreads()
	os.Exit(cli.Run(newRoot()))
}

func newRoot() *cobra.Command {
	a := &app{}
	root := &cobra.Command{
		Use:   "logd",
		Short: "Run a transparency log for the seeds of provably fair games",
		Example: `  logd serve --data data
  logd operator add --data data casino.example+1a2b3c4d+AbCd...`,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.folder.Dir, "data", "data", "the log's data `folder`")
	flags.StringVar(&a.folder.Database, "database", "",
		"keep the log in PostgreSQL, at this postgres:// `URL` (default: SQLite, in DATA/log.db)")
	flags.StringVar(&a.folder.Key, "log-key", "", "the log's key: a PEM `file`, hashivault://KEY or PLUGIN://KEY (default DATA/log.key)")
	flags.StringVar(&a.folder.RegistrarKey, "registrar-key", "",
		"the `key` that admits operators, in the same forms (default DATA/registrar.key)")
	flags.BoolVar(&a.json, "json", false, "print JSON, one object a line")
	root.AddCommand(a.initCommand(), a.serveCommand(), a.healthCommand(), a.operatorCommand(), a.registrarCommand(),
		a.fsckCommand(), a.backupCommand(), a.restoreCommand(), a.reindexCommand(),
		a.freezeCommand(), a.migrateCommand(), a.overruleCommand())
	explainAll(root)
	cli.BindEnvironment(root)
	return root
}
