package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/server"
	"github.com/seedlog/seedlog/internal/server/datadir"
)

func (a *app) initCommand() *cobra.Command {
	var name datadir.Name
	var witnesses server.Witnesses
	var unusedKey bool
	var predecessor string
	cmd := &cobra.Command{
		Use:   "init --url URL",
		Short: "Create a new log",
		Long: "Create a log, with its keys and its policy. Run it once, by hand. Never run it from a start script:\n" +
			"after a lost volume, that would put a new log under the old name.",
		Example: "  logd init --data /var/lib/seedlog --url https://log.example\n" +
			"  logd init --data /var/lib/seedlog --url https://log.example --log-key hashivault://seedlog --unused-key",
		Args: cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cli.IsURL(name.URL) {
				return errors.New("give the log's public address with --url, as in --url https://log.example")
			}
			if err := witnesses.Check(); err != nil {
				return err
			}
			earlier, err := logLinesOf(cmd, predecessor, name)
			if err != nil {
				return err
			}
			folder, err := datadir.Create(cmd.Context(), a.folder, name, unusedKey)
			if err != nil {
				return err
			}
			defer folder.Close()
			if err := folder.SetPolicy(append(slices.Clip(folder.PolicyText), earlier...)); err != nil {
				return err
			}
			if err := witnesses.Set(folder); err != nil {
				return err
			}
			key, policy := folder.Config.Key, folder.Path(datadir.PolicyFile)
			if a.json {
				return cli.PrintJSON(cmd, map[string]any{"origin": key.Name, "key": key, "policy": policy})
			}
			return cli.Printf(cmd, created, key.Name, key, policy, folder.Dir, name.URL)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&name.URL, "url", "", "the log's public `URL`, for its policy file")
	flags.StringVar(&name.Origin, "origin", "", "the log's permanent `name` (default: its URL without the scheme)")
	flags.StringVar(&predecessor, "succeeds", "", "list the logs of this policy `file` below the new one, as a successor must")
	witnessFlags(flags, &witnesses)
	flags.BoolVar(&unusedKey, "unused-key", false, "the log's key exists already, and has never signed for a log")
	return cmd
}

// logLinesOf returns the log lines of a predecessor's policy file, or nothing without one.
func logLinesOf(cmd *cobra.Command, file string, successor datadir.Name) (lines []byte, _ error) {
	if file == "" {
		return nil, nil
	}
	policy, err := readPolicy(cmd, file)
	if err != nil {
		return nil, err
	}
	for _, log := range policy.Logs {
		if log.Key.Name == successor.NewOrigin() {
			return nil, fmt.Errorf("%s has a log named %s already: a successor needs a new origin", file, log.Key.Name)
		}
		lines = fmt.Appendln(lines, strings.TrimSpace(fmt.Sprintf("log %s %s", log.Key, log.URL)))
	}
	return lines, nil
}

const created = `created the log %s
  its key, for witnesses:  %s
  its policy, for users:   %s
keep its keys safe, and start it with: logd serve --data %s --url %s
`
