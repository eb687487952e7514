package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon/bls"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/player/home"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/records/files"
	"github.com/seedlog/seedlog/internal/verify"
)

// auditFlags are the flags of logcli audit.
type auditFlags struct {
	whose                        verify.Claim
	offline, verbose             bool
	strict                       strictFlag
	round                        roundFlag
	rules, casino                string
	seeds, columns, params       []string
	hash, clientSeed, salt, game string
	csv, html, evidence          string
}

func (a *app) auditCommand() *cobra.Command {
	var f auditFlags
	cmd := &cobra.Command{
		Use:   "audit PATH...",
		Short: "Check a whole betting history",
		Long: `Check the rolls, the payouts and the odds of every bet in your exports. A PATH is a file, a folder,
a zip archive, or - for standard input. It reads CSV, TSV, JSON, JSON Lines, DiceBot's database, and
the exports of the casinos in "logcli casinos list".

With --offline, or if you trust no log, it uses no network, and knows the casino by the files.
With a log, your bets still stay here: only hashes and channel ids go to it.
The last line is the verdict: proven or matches (status 0), unproven (3) or failed (1).
The fields for --column are: ` + records.FieldNames() + ".",
		Example: `  logcli audit bet-archive.zip --offline --seeds revealed.txt --html report.html
  logcli audit bets.csv --offline --casino duel
  logcli audit bets.csv --column "result=Lucky No" --game dice
  logcli audit bets.json --evidence dispute.json`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				if cli.IsTerminal(os.Stdin) {
					return cli.Misuse(cmd, "PATH is missing")
				}
				paths = []string{"-"}
			}
			report, err := a.audit(cmd, &f, paths)
			if err != nil {
				return err
			}
			status := f.strict.status(report.Grade)
			saveErr := f.save(cmd, report) // first, so that the verdict is the last line
			if a.json {
				err = cli.PrintJSON(cmd, struct {
					Status verify.Status `json:"status"`
					*audit.Report
				}{status, report})
			} else {
				err = printAudit(cmd.OutOrStdout(), report, f.verbose)
			}
			err = errors.Join(err, saveErr)
			if err != nil && status != verify.StatusFailed { // a file that cannot be saved must not hide a mismatch
				return err
			}
			return cli.Exit(int(status), err)
		},
	}
	whoseFlags(cmd, &f.whose)
	flags := cmd.Flags()
	flags.BoolVar(&f.offline, "offline", false, "use no log, for a casino that is in none")
	casinoFlag(cmd, &f.casino)
	flags.StringVar(&f.rules, "rules", "", rulesUsage)
	flags.StringArrayVar(&f.seeds, "seeds", nil, "a `FILE` with revealed server seeds, or the number and hash of a later crash game, in any layout")
	flags.StringArrayVar(&f.columns, "column", nil, "name a column or a JSON key that is not recognised, as `FIELD=HEADER`")
	flags.StringVar(&f.game, "game", "", "the `GAME`, whatever the records call it")
	flags.StringArrayVar(&f.params, "param", nil, "a game's parameter as `NAME=VALUE`, for records that have none")
	flags.StringVar(&f.hash, "hash", "", "the server seed's `HASH`, for records that have none; for a chain, the terminating hash")
	flags.StringVar(&f.clientSeed, "client-seed", "", "your client `SEED`, for records that have none")
	flags.StringVar(&f.salt, "salt", "", "a chain's `SALT`, for records that have none")
	flags.Var(&f.round, "round", "the beacon's round of a chain's salt, for records that have none")
	flags.StringVar(&f.csv, "csv", "", "write a line for each bet to this `FILE`")
	flags.StringVar(&f.html, "html", "", "write a report with charts to this `FILE`")
	flags.StringVar(&f.evidence, "evidence", "", "write a `FILE` for a dispute, which logcli check verifies offline")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "print the full lists, and each seed's checks and gaps")
	f.strict.register(cmd)
	_ = cmd.RegisterFlagCompletionFunc("rules", completeRules) // the flag is there
	return cmd
}

func (a *app) auditOptions(cmd *cobra.Command, f *auditFlags) (options audit.Options, err error) {
	options.Operator, options.Tag, options.Adviser = f.whose.Operator, f.whose.Tag, advise
	options.Beacons = bls.Verifier{}
	options.Reading.Defaults = map[records.Field]string{
		records.Hash: f.hash, records.ClientSeed: f.clientSeed, records.Salt: f.salt, records.Game: f.game,
		records.Params: strings.Join(f.params, " "), records.Round: f.round.String(),
	}
	if _, err := api.ParseHash(f.hash); f.hash != "" && err != nil {
		return options, fmt.Errorf("--hash: %w", err)
	}
	if _, err := derive.ParseParams(f.params); err != nil {
		return options, err
	}
	options.Reading.Columns, err = records.ParseColumns(f.columns)
	if err != nil {
		return options, fmt.Errorf("--column %w", err)
	}
	if f.rules != "" {
		options.Rules, err = a.anyRules(cmd, f.rules)
		if err != nil {
			return options, err
		}
	}
	if f.casino != "" {
		options.Casino, err = loadCasino(cmd, f.casino)
		if err != nil {
			return options, err
		}
		options.Reading.Layouts, err = records.NewLayouts(options.Casino)
		if err != nil {
			return options, fmt.Errorf("%s: %w", f.casino, err)
		}
	}
	if !f.offline {
		options.Log, err = a.log()
		if errors.Is(err, home.ErrNoPolicy) && !a.namesLog(f.whose) {
			cli.Notef(cmd, "you trust no log, so none is asked")
		} else if err != nil {
			return options, fmt.Errorf("%w\nor, for a casino that is in no log, audit with --offline", err)
		}
	}
	dir, err := home.Default()
	if err != nil {
		return options, nil //nolint:nilerr // with no home there is no log either, and nothing is kept
	}
	options.Secret, err = dir.Keeper().Secret()
	if err != nil {
		return options, err
	}
	options.OfflinePins, err = dir.Keeper().OfflinePins()
	if err != nil {
		return options, err
	}
	options.Pins, err = dir.Keeper().Pins()
	return options, err
}

// namesLog reports whether the user's flags take the casino to be in a log.
func (a *app) namesLog(whose verify.Claim) bool {
	return a.origin != "" || a.url != "" || whose.Operator != "" || whose.Tag != ""
}

func (a *app) audit(cmd *cobra.Command, f *auditFlags, paths []string) (*audit.Report, error) {
	options, err := a.auditOptions(cmd, f)
	if err != nil {
		return nil, err
	}
	cli.PaceGC() // bets hold no pointers, so collecting early costs little

	bar := cli.Progress("reading", -1)
	defer func() { _ = bar.Finish() }() // here and below, only a matter of display
	options.Progress = func(done, total int) {
		if bar.GetMax() != total {
			_ = bar.Finish()
			bar = cli.Progress("checking", int64(total))
		}
		_ = bar.Set(done)
	}
	history := audit.New(options)
	for _, path := range f.seeds {
		text, err := cli.ReadText(cmd, path, audit.MaxSeedsSize)
		if err != nil {
			return nil, err
		}
		history.AddSeeds(string(text))
	}
	reader := files.Reader{Audit: history, Progress: func(bytes int) { _ = bar.Add(bytes) }}
	for _, path := range paths {
		if path == "-" {
			reader.AddStream(cmd.Context(), "stdin", cmd.InOrStdin())
		} else if err := reader.Add(cmd.Context(), path); err != nil {
			return nil, err
		}
	}
	if err := reader.Protect(slices.Concat(f.seeds, []string{f.rules, f.casino}), f.csv, f.html, f.evidence); err != nil {
		return nil, err
	}
	if err := errors.Join(betsOutput.mayReplace(f.csv), reportOutput.mayReplace(f.html), evidenceOutput.mayReplace(f.evidence)); err != nil {
		return nil, err
	}
	return history.Run(cmd.Context())
}
