package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/present/words"
)

// openStores opens the states of the logs that have been watched.
func (a *app) openStores(cmd *cobra.Command, f *monitorFlags) (stores monitor.Stores, _ error) {
	if err := a.completeMonitor(cmd, f); err != nil {
		return nil, err
	}
	var missing error
	for _, config := range f.logs {
		if _, err := os.Stat(config.State); err != nil {
			missing = cmp.Or(missing, err)
			continue
		}
		store, err := monitor.OpenStore(cmd.Context(), config.State)
		if err != nil {
			return nil, errors.Join(err, stores.Close())
		}
		stores = append(stores, store)
	}
	if stores == nil {
		return nil, fmt.Errorf("%w\nrun logcli monitor --once first, or name its --state", missing)
	}
	return stores, nil
}

func (f *monitorFlags) findings(ctx context.Context, stores monitor.Stores, kindName string, closedToo bool) ([]monitor.Finding, error) {
	kind, err := monitor.ParseKind(kindName)
	if err != nil {
		return nil, err
	}
	return stores.Findings(ctx, monitor.Filter{Operators: f.operators, Kind: kind, Days: f.days, ClosedToo: closedToo})
}

func (a *app) findingsCommand(f *monitorFlags) *cobra.Command {
	var all bool
	var kind string
	cmd := &cobra.Command{
		Use:     "findings",
		Short:   "List the open findings in a monitor's state",
		Long:    "List the open findings in a monitor's state, without asking the log. The monitor may be running.",
		Example: "  logcli monitor findings --operator casino.example --all",
		Args:    cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			stores, err := a.openStores(cmd, f)
			if err != nil {
				return err
			}
			defer stores.Close()
			findings, err := f.findings(cmd.Context(), stores, kind, all)
			if err != nil {
				return err
			}
			if len(findings) == 0 {
				cli.Notef(cmd, "no finding is open")
			}
			return a.printFindings(cmd, findings)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "list closed findings too")
	cmd.Flags().StringVar(&kind, "kind", "", "list only those of this `KIND`, such as mismatch")
	f.addPeriod(cmd, "list only those about entries")
	return cmd
}

func (a *app) ackCommand(f *monitorFlags) *cobra.Command {
	var kind, note string
	cmd := &cobra.Command{
		Use:   "ack ID...",
		Short: "Acknowledge findings, so that they no longer set the exit status",
		Long: `Acknowledge open findings, by their ids or all of one kind against an operator. Each stays on the
record and on the dashboard, with your note, and no longer sets the exit status or holds a place
under --max-open. Doing it again replaces the note. The monitor may be running.`,
		Example: `  logcli monitor ack mismatch-e62cdbe47024da52 --note "The casino refunded these bets."
  logcli monitor ack --operator casino.example --kind unrevealed --note "Seeds lost on 3 May."`,
		RunE: func(cmd *cobra.Command, ids []string) error {
			if isByKind := kind != "" && len(f.operators) > 0; (len(ids) == 0) != isByKind || (len(ids) > 0 && kind != "") {
				return cli.Misuse(cmd, "give either the ids of findings, or --operator and --kind")
			}
			stores, err := a.openStores(cmd, f)
			if err != nil {
				return err
			}
			defer stores.Close()
			findings, err := f.findingsToAcknowledge(cmd.Context(), stores, ids, kind)
			if err == nil {
				findings, err = stores.Acknowledge(cmd.Context(), monitor.Acknowledgement{Time: time.Now(), Note: note}, findings...)
			}
			if err != nil {
				return err
			}
			if a.json {
				return a.printFindings(cmd, findings)
			}
			return cli.Printf(cmd, "Acknowledged %s.\n", words.Plural(len(findings), "finding"))
		},
	}
	cmd.Flags().StringVar(&note, "note", "", "the `TEXT` that the dashboard shows beside the finding")
	cmd.Flags().StringVar(&kind, "kind", "", "in place of ids, take the operator's findings of this `KIND` that have no note yet")
	cli.Require(cmd, "note")
	return cmd
}

// findingsToAcknowledge refuses all ids if one is wrong. The path of an evidence file will do for its id.
func (f *monitorFlags) findingsToAcknowledge(ctx context.Context, stores monitor.Stores, ids []string, kind string) ([]monitor.Finding, error) {
	if len(ids) == 0 {
		found, err := f.findings(ctx, stores, kind, false)
		found = slices.DeleteFunc(found, func(one monitor.Finding) bool { return one.Operator == "" || one.Acknowledged != nil })
		if err == nil && len(found) == 0 {
			err = errors.New("no such finding is open and unacknowledged: logcli monitor findings lists what is")
		}
		return found, err
	}
	found := map[string]monitor.Finding{}
	for _, id := range ids {
		finding, err := stores.Finding(ctx, strings.ToLower(strings.TrimSuffix(filepath.Base(strings.TrimSpace(id)), ".json")))
		switch {
		case err != nil:
			return nil, err
		case finding == nil:
			return nil, fmt.Errorf("this state has no finding %.70q: logcli monitor findings lists their ids", id)
		case !finding.Closed.IsZero():
			return nil, fmt.Errorf("%s is closed, and needs no acknowledgement", finding.ID)
		}
		found[finding.ID] = *finding
	}
	return slices.SortedFunc(maps.Values(found), func(a, b monitor.Finding) int { return cmp.Compare(a.ID, b.ID) }), nil
}
