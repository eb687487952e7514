package main

import (
	"context"
	"sync"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// tellingOfOffers has a command begin by saying that the log offers a newer policy, if an earlier run has found
// one. The log is asked once a day, beside the command's own work, which never waits for the answer.
func (a *app) tellingOfOffers(cmd *cobra.Command) *cobra.Command {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, policy, err := a.policy()
		isOffline, _ := cmd.Flags().GetBool("offline") // most commands have no such flag
		if err != nil || isOffline || a.origin != "" || a.url != "" {
			return run(cmd, args)
		}
		text, isDue := dir.Offer()
		if offer, err := trust.ParsePolicy(text); err == nil && trust.HasNews(policy.Changes(offer)) {
			newest, _ := policy.Log("")
			cli.Notef(cmd, "the log offers a newer policy. See what it changes before you take it: logcli trust %s", words.Quoted(newest.URL))
		}
		if !isDue {
			return run(cmd, args)
		}
		ctx, cancel := context.WithCancel(cmd.Context())
		var asking sync.WaitGroup
		defer asking.Wait()
		defer cancel()
		asking.Go(func() {
			log, err := a.log()
			if err != nil {
				return
			}
			if text, err := log.Offer(ctx); err == nil {
				_ = dir.SaveOffer(text) // the next run asks again
			}
		})
		return run(cmd, args)
	}
	return cmd
}
