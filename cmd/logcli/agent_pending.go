package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/api/client/outbox"
	"github.com/seedlog/seedlog/internal/operator/agent"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/present/words"
)

// pendingFlags say where the pending calls are, and which are meant.
type pendingFlags struct {
	outbox         outboxFlag
	url, tokenFile string
	filter         agent.Filter
}

// pendingCalls is those calls, at a running agent or else in a file.
type pendingCalls struct {
	agent     *agent.Remote
	path      string
	selection client.Selection
}

// onPending completes a command that acts on the calls which its flags and arguments pick.
func (f *pendingFlags) onPending(cmd *cobra.Command, act func(pendingCalls) error) *cobra.Command {
	cmd.Flags().StringVar(&f.url, "agent", "", "the `URL` of a running agent, such as http://127.0.0.1:8470")
	f.outbox.register(cmd)
	cmd.Flags().StringVar(&f.tokenFile, "token-file", "", "the `FILE` with its token, unless $"+agent.TokenVariable+" is set (default: the outbox's name, with .token added)")
	for name, usage := range map[string]string{
		"state":   "only calls in this `STATE`: queued, retrying or parked; needs --agent",
		"call":    "only calls of this `KIND`, such as reveal",
		"hash":    "only calls about this `HASH`",
		"channel": "only calls on the channel with this `ID`",
		"before":  "only calls that came in before this `TIME`, such as 2027-01-02T15:04:05Z",
	} {
		cmd.Flags().Func(name, usage, func(text string) error {
			*f.filter.Texts()[name] = &text
			return nil
		})
	}
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for _, arg := range args {
			id, ok := api.ParseNumber(arg)
			if !ok {
				return cli.Misuse(cmd, "a call's id is a number, as logcli agent pending lists it; for a hash, use --hash")
			}
			f.filter.IDs = append(f.filter.IDs, int64(id))
		}
		calls, err := f.calls(cmd)
		if err != nil {
			return err
		}
		return act(calls)
	}
	return cmd
}

func (f *pendingFlags) calls(cmd *cobra.Command) (calls pendingCalls, err error) {
	calls.selection, err = f.filter.Selection()
	if err == nil {
		_, err = calls.selection.Matcher()
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return calls, cli.Misuse(cmd, "%s", refusal.Message)
	} else if err != nil {
		return calls, err
	}
	calls.path, err = f.outbox.path()
	switch {
	case err != nil:
		return calls, err
	case f.url == "" && f.filter.State != nil:
		return calls, cli.Misuse(cmd, "only a running agent knows which calls are refused: give its URL as --agent")
	case f.url == "":
		return calls, nil
	case !cli.IsURL(f.url):
		return calls, cli.Misuse(cmd, "--agent must start with http:// or https://")
	}
	token, _, err := agent.ReadToken(cmp.Or(f.tokenFile, calls.path+".token"))
	if err != nil {
		return calls, fmt.Errorf("%w\ngive the agent's token in $%s, or its --outbox or --token-file", err, agent.TokenVariable)
	}
	calls.agent = &agent.Remote{URL: f.url, Token: token}
	return calls, nil
}

type pendingLine struct{ client.PendingCall }

func (p pendingLine) String() string {
	line := fmt.Sprintf("%d  %s  %-7s  %s", p.ID, words.When(p.Since), words.Safe(p.Call), p.Hash)
	if p.Standing != "" {
		line += "  " + words.Safe(string(p.Standing))
	}
	if p.Reason != "" {
		line += "\n  " + words.Safe(p.Reason)
	}
	return line
}

func (a *app) pendingCommand() *cobra.Command {
	flags := pendingFlags{filter: agent.Filter{All: true}}
	cmd := &cobra.Command{
		Use:   "pending [ID]...",
		Short: "List or export the calls that an agent has yet to log",
		Long: `List an agent's stored calls, oldest first. --json exports them with all their fields but tags and client seeds.

With --agent it asks a running agent, which also says why each waits. Without, it reads the outbox,
whether or not the agent runs. Neither needs the key or the log.`,
		Example: `  logcli agent pending --agent http://127.0.0.1:8470 --outbox outbox.db --state parked
  logcli agent pending --outbox outbox.db --json > pending.jsonl`,
	}
	return flags.onPending(cmd, func(calls pendingCalls) (err error) {
		count := 0
		show := func(call client.PendingCall) error {
			count++
			return cli.Print(cmd, pendingLine{call})
		}
		if calls.agent != nil {
			err = calls.agent.Pending(cmd.Context(), flags.filter, show)
		} else {
			err = outbox.ReadPending(cmd.Context(), calls.path, calls.selection, show)
		}
		if err == nil {
			cli.Notef(cmd, "%s", words.Plural(count, "pending call"))
		}
		return err
	})
}

func (a *app) retryCommand() *cobra.Command {
	var flags pendingFlags
	cmd := &cobra.Command{
		Use:   "retry [ID]...",
		Short: "Have a running agent send refused calls again",
		Long: `Send an agent's refused calls again, once their cause is mended. One that is refused again is parked again.
An agent also tries all its calls when it starts.`,
		Example: "  logcli agent retry --all --agent http://127.0.0.1:8470 --outbox outbox.db",
	}
	cmd.Flags().BoolVar(&flags.filter.All, "all", false, "mean every call")
	return flags.onPending(cmd, func(calls pendingCalls) error {
		if calls.agent == nil {
			return cli.Misuse(cmd, "only a running agent can send calls: give its URL as --agent")
		}
		counts, err := calls.agent.Retry(cmd.Context(), flags.filter)
		switch {
		case err != nil:
			return err
		case a.json:
			return cli.PrintJSON(cmd, counts)
		}
		return cli.Printf(cmd, "trying %s again\n", words.Plural(counts.Retried, "call"))
	})
}

func (a *app) dropCommand() *cobra.Command {
	var flags pendingFlags
	cmd := &cobra.Command{
		Use:   "drop [ID]...",
		Short: "Give up an agent's pending calls for good",
		Long: `Remove stored calls, so that they are never sent and those behind them go on. logcli agent pending
takes the same flags: export the calls with it first. A dropped reveal leaves its seed unrevealed.

Give --agent while the agent runs. Without it the outbox itself is changed, and must not be in use.`,
		Example: `  logcli agent drop --agent http://127.0.0.1:8470 --outbox outbox.db --state retrying --call reveal
  logcli agent drop --outbox outbox.db 1798902245000001`,
	}
	cmd.Flags().BoolVar(&flags.filter.All, "all", false, "mean every call")
	return flags.onPending(cmd, func(calls pendingCalls) (err error) {
		var counts agent.Dropped
		if calls.agent != nil {
			counts, err = calls.agent.Drop(cmd.Context(), flags.filter)
		} else {
			counts.Dropped, err = outbox.DropPending(cmd.Context(), calls.path, calls.selection)
		}
		if errors.Is(err, outbox.ErrInUse) {
			return fmt.Errorf("%w\ngive the running agent's URL as --agent", err)
		} else if err != nil {
			return err
		}
		if counts.Busy > 0 {
			cli.Notef(cmd, "%s could not be dropped while on the way to the log: run this again", words.Plural(counts.Busy, "call"))
		}
		if a.json {
			return cli.PrintJSON(cmd, counts)
		}
		return cli.Printf(cmd, "dropped %s\n", words.Plural(counts.Dropped, "call"))
	})
}
