package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/server/recovery"
)

func (a *app) overruleCommand() *cobra.Command {
	witnesses := &cobra.Command{
		Use:   "witnesses",
		Short: "Sign although a witness refuses, or too few answer",
		Long: "Give your word that the database holds every entry that the log has ever signed for. If it does not,\n" +
			"the log forks, and that ends it. Compare it with a monitor and the operators' newest receipts first.\n\n" +
			"This clears a witness's refusal, and that witness cannot stop the log until it has cosigned again.\n" +
			"A logd that is running, or that starts within 10 minutes, signs without having heard its witnesses.",
		Example: "  logd overrule witnesses --data data",
		Args:    cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := maintain(a, cmd, recovery.OverruleWitnesses, showOverruled)
			return err
		},
	}
	clock := &cobra.Command{
		Use:   "clock",
		Short: "Sign by this machine's clock, as it reads now",
		Long: "Give your word that this machine's clock is right, as after a long outage or a suspended VM. If it is\n" +
			"ahead, every entry is misdated until that time has come. The log may be running.",
		Example: "  date -u && logd overrule clock --data data",
		Args:    cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			now, err := recovery.OverruleClock(a.folder)
			if err != nil {
				return err
			}
			if a.json {
				return cli.PrintJSON(cmd, map[string]any{"time": now})
			}
			return cli.Printf(cmd, "the log takes your word that the time is %s\n", now.Format(time.RFC3339))
		},
	}
	return cli.Group("overrule", "Let the log sign on your word, against its witnesses or its doubts of the clock", witnesses, clock)
}

func showOverruled(done recovery.Overruled) string {
	text := says("took your word for")(done.Summary)
	if refusal := done.Refusal; refusal.Witness != "" {
		text += fmt.Sprintf("overruled the witness %s, which claimed a tree of %s\n", refusal.Witness, words.Entries(refusal.Signed))
	}
	minutes := log.WaiverLife.Minutes()
	return text + fmt.Sprintf("a logd that is running, or starts within %.0f minutes, need not hear its witnesses\n", minutes)
}
