package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/operator/importer"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/present/words"
)

const guessedTag = "whoever guesses a tag can follow its player in the log for good: use 16 random bytes in hex"

func (a *app) importCommand() *cobra.Command {
	var signer signerFlags
	var rules string
	var dryRun, allowsGuessable bool
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Log the live seeds of an existing casino",
		Long: `Log every seed of a CSV or JSON Lines file, or of standard input for "-". The whole file is checked
first. After an interruption, run the same command again: nothing is logged twice.

Columns, in any case or spelling:
  tag                   the channel
  hash                  or server_seed, which is hashed here and never sent
  client_seed, nonce    for a seed in play: the nonce of its next bet; earlier bets stay unproven
  salt                  in place of client_seed
  logged_from           for a chain in play: the first game played after the import; by default
                        the one after the first link that you reveal
  next_hash             or next_server_seed: the seed after it, if there is one
  rules                 by default those of --rules
  seq                   by default the row's place among those of its tag, from 0`,
		Example: `  logcli import seeds.csv --rules stake --dry-run
  logcli import seeds.csv --rules stake`,
		Args: cli.Args("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			operator, log, err := a.operator(cmd, signer)
			if err != nil {
				return err
			}
			options := importer.Options{Check: operator.CheckLiveSeed}
			if rules != "" {
				options.Rules, err = a.operatorRules(cmd, rules)
				if err != nil {
					return err
				}
			}
			file, err := readSeeds(cmd, args[0], options)
			if errors.Is(err, importer.ErrNoRules) || errors.Is(err, importer.ErrUnknownRules) {
				err = fmt.Errorf("%w\npass --rules, or name built-in rules in a column of that name: see logcli rules list", err)
			}
			if err != nil {
				return fmt.Errorf("nothing was sent, as %s cannot be imported:\n%w", args[0], err)
			}
			warnOfSeeds(cmd, file.Summary)
			if file.Guessable > 0 && !allowsGuessable {
				return fmt.Errorf("nothing was sent: the tags of %s are short, or look like account numbers or names\n%s\n"+
					"--guessable-tags logs them all the same", words.Plural(file.Guessable, "player"), guessedTag)
			}
			if dryRun {
				return a.printImport(cmd, file.Summary, nil)
			}
			return errors.Join(a.sendSeeds(cmd, file, operator), log.Flush())
		},
	}
	signer.register(cmd)
	cmd.Flags().StringVar(&rules, "rules", "", "the formula for rows that name none: a built-in `NAME`, a file, or the id of logged rules")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "check the file, and send nothing")
	cmd.Flags().BoolVar(&allowsGuessable, "guessable-tags", false, "log players' tags that others could guess, and so follow for good")
	return cmd
}

func readSeeds(cmd *cobra.Command, path string, options importer.Options) (*importer.File, error) {
	if path == "-" {
		return importer.Read(cmd.InOrStdin(), options)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return importer.Read(file, options)
}

func (a *app) sendSeeds(cmd *cobra.Command, file *importer.File, operator *client.Operator) error {
	bar := cli.Progress("importing", int64(file.Seeds))
	result, err := file.Send(cmd.Context(), operator, func(done int) { _ = bar.Set(done) }) // only a matter of display
	_ = bar.Clear()
	if err != nil {
		return fmt.Errorf("%w\n%d of %d seeds are logged: run the same command again to go on", err, result.Logged, file.Seeds)
	}
	if err := a.printImport(cmd, file.Summary, &result); err != nil || result.Refused == 0 {
		return err
	}
	return fmt.Errorf("%s\nthe log refused %d seeds: mend their rows, and run the same command again",
		strings.Join(result.Refusals, "\n"), result.Refused)
}

// printImport takes no result for a dry run.
func (a *app) printImport(cmd *cobra.Command, summary importer.Summary, result *importer.Result) error {
	if a.json {
		return cli.PrintJSON(cmd, struct {
			DryRun bool `json:"dry_run"`
			importer.Summary
			*importer.Result
		}{result == nil, summary, result})
	}
	seeds, channels := words.Plural(summary.Seeds, "seed"), words.Plural(summary.Channels, "channel")
	if result == nil {
		return cli.Printf(cmd, "would log %s on %s, %d of them in play\n", seeds, channels, summary.Started)
	}
	return cli.Printf(cmd, "%d of %d seeds are logged, on %s\n", result.Logged, summary.Seeds, channels)
}

// warnOfSeeds comes before anything is sent, as nothing can be taken back from a log.
func warnOfSeeds(cmd *cobra.Command, summary importer.Summary) {
	if len(summary.Ignored) > 0 {
		cli.Notef(cmd, "these columns were not read: %s", strings.Join(summary.Ignored, ", "))
	}
	if summary.Hashed > 0 {
		cli.Notef(cmd, "the file holds %d live seeds in the clear; only their hashes go to the log", summary.Hashed)
	}
	if summary.Misshapen > 0 {
		cli.Notef(cmd, "warning: %d of them have not the length or alphabet that their rules state\n"+
			"they can be revealed, but verdicts may hold that against them: publish rules that fit (logcli rules show)", summary.Misshapen)
	}
}
