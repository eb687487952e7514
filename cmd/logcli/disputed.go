package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/present/words"
)

// disputedSeed is a seed with its disputed statements.
type disputedSeed struct {
	Hash       api.Hash            `json:"hash"`
	Channel    api.Hash            `json:"channel"`
	Seq        uint64              `json:"seq"`
	Phase      client.Phase        `json:"phase"`
	Statements []disputedStatement `json:"statements"`
}

type disputedStatement struct {
	Entry     uint64    `json:"entry"`
	Time      time.Time `json:"time"`
	Statement string    `json:"statement"`
}

func (s disputedSeed) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s  seed %d of the channel %s, %s", s.Hash, s.Seq, s.Channel.Short(), s.Phase)
	for _, d := range s.Statements {
		fmt.Fprintf(&text, "\n  entry %d, %s: %s", d.Entry, words.When(d.Time), strings.Replace(d.Statement, " "+s.Hash.String(), "", 1))
	}
	return text.String()
}

func (a *app) disputedCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "disputed NAME",
		Short: "List the seeds that a disputed key has touched",
		Long: `List an operator's seeds that have disputed statements, with those statements. They prove nothing,
and a seed that is open is due. Stand behind your own with logcli affirm, or by repeating the calls
under your new key. Take any seed that a thief has touched out of play, and reveal it.`,
		Example: "  logcli disputed casino.example",
		Args:    cli.Args("NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, err := parseName(args[0])
			if err != nil {
				return err
			}
			log, err := a.client("")
			if err != nil {
				return err
			}
			seeds, open := 0, 0
			for seed, err := range log.DisputedSeeds(cmd.Context(), name) {
				if err != nil {
					return err
				}
				shown := disputedSeed{Hash: seed.Hash, Channel: seed.Commit.Channel, Seq: seed.Commit.Seq, Phase: seed.Phase}
				for _, s := range seed.Disputed() {
					shown.Statements = append(shown.Statements, disputedStatement{s.Entry, s.Time, s.String()})
				}
				if err := cli.Print(cmd, shown); err != nil {
					return err
				}
				seeds++
				if seed.Phase != client.Revealed {
					open++
				}
			}
			cli.Notef(cmd, "%s with disputed statements, of which %s not revealed", words.Plural(seeds, "seed"), words.Grouped(open))
			return nil
		},
	}
}

func (a *app) affirmCommand() *cobra.Command {
	var signer signerFlags
	cmd := &cobra.Command{
		Use:   "affirm ENTRY[-ENTRY]...",
		Short: "Stand behind your own statements after a dispute",
		Long: `Sign with your new key that the disputed statements in these entries are yours. They then count again,
with the times that they had. logcli disputed lists them. Leave out any entry that may be the thief's.`,
		Example: "  logcli affirm 5120-5131 5140",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cli.Misuse(cmd, "name the entries that are yours, as logcli disputed lists them")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			entries := make([]derive.Range, len(args))
			for i, arg := range args {
				var err error
				entries[i], err = derive.ParseRange(arg)
				if err != nil {
					return cli.Misuse(cmd, "%.40q is not an entry's number, or a rising range such as 5120-5131", arg)
				}
			}
			return a.affirm(cmd, signer, entries)
		},
	}
	signer.register(cmd)
	return cmd
}

func (a *app) affirm(cmd *cobra.Command, signer signerFlags, entries []derive.Range) error {
	operator, log, err := a.operator(cmd, signer)
	if err != nil {
		return err
	}
	var own []client.Logged
	for seed, err := range log.DisputedSeeds(cmd.Context(), operator.Name()) {
		if err != nil {
			return err
		}
		for _, s := range seed.Disputed() {
			if slices.ContainsFunc(entries, func(r derive.Range) bool { return r.First <= s.Entry && s.Entry <= r.Last }) {
				own = append(own, s)
			}
		}
	}
	if err := operator.Affirm(cmd.Context(), own...); err != nil {
		return err
	}
	if len(own) > 0 {
		if err := checkAffirmed(cmd, log, operator.Name(), own[0]); err != nil {
			return err
		}
	}
	if a.json {
		return cli.PrintJSON(cmd, map[string]any{"affirmed": len(own)})
	}
	return cli.Printf(cmd, "affirmed %s\n", words.Plural(len(own), "statement"))
}

// checkAffirmed notices a key whose word the log takes, and verifiers do not.
func checkAffirmed(cmd *cobra.Command, log *client.Client, name string, affirmed client.Logged) error {
	seeds, err := log.Seeds(cmd.Context(), name, affirmed.Hash)
	if err != nil || seeds[0].Pending {
		return err
	}
	isSame := func(s client.Logged) bool {
		return s.Log == affirmed.Log && s.Entry == affirmed.Entry && s.Line == affirmed.Line
	}
	if slices.ContainsFunc(seeds[0].Disputed(), isSame) {
		return errors.New("that is logged, but counts only once a live key of your name vouches for this one: see logcli keys and logcli vouch")
	}
	return nil
}
