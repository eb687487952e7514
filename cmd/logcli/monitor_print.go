package main

import (
	"bytes"
	"fmt"
	"text/tabwriter"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/present/words"
)

// longReplay is how many entries behind the monitor must be to show a bar.
const longReplay = 5000

// showStatus shows a bar for a long replay, and tells a follower once of an operator that is not there.
func showStatus(cmd *cobra.Command, f *monitorFlags) func(*monitor.Status) {
	var bar *progressbar.ProgressBar
	namesChecked := f.once
	return func(status *monitor.Status) {
		if !namesChecked && !status.CaughtUp.IsZero() {
			namesChecked = true
			if err := status.Demand(f.operators); err != nil {
				cli.Notef(cmd, "%v", err)
			}
		}
		if bar == nil && status.Size-status.Replayed >= longReplay {
			bar = cli.Progress("replaying the log", int64(status.Size))
		}
		if bar != nil {
			_ = bar.Set64(int64(status.Replayed)) // only a matter of display
			if bar.IsFinished() {
				bar = nil
			}
		}
	}
}

func (a *app) printEvent(cmd *cobra.Command, event monitor.Event) error {
	if a.json {
		return cli.PrintJSON(cmd, event)
	}
	text := fmt.Sprintf("%s  %s\n  %s\n", words.When(event.Time), words.Safe(event.Title()), words.Safe(event.Summary))
	switch event.Type {
	case monitor.Opened, monitor.Changed:
		text += "  evidence: " + words.Safe(event.Evidence) + "\n"
	case monitor.Closed:
		text += "  this closes " + event.ID + "\n"
	}
	return cli.Printf(cmd, "%s", text)
}

func (a *app) printFindings(cmd *cobra.Command, findings []monitor.Finding) (err error) {
	for i := 0; i < len(findings) && err == nil; i++ {
		if a.json {
			err = cli.PrintJSON(cmd, findings[i])
		} else {
			err = a.printEvent(cmd, findings[i].Event())
		}
	}
	return err
}

func (a *app) printMonitorSummary(cmd *cobra.Command, status *monitor.Status) error {
	if a.json {
		return cli.PrintJSON(cmd, struct {
			Type         string `json:"type"`
			OpenFindings int    `json:"open_findings"`
			*monitor.Status
		}{"summary", status.OpenFindings(), status})
	}
	if status.Size == 0 && status.Problem != "" {
		return nil
	}
	var text bytes.Buffer
	if len(status.Operators) > 0 {
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "\noperator\tcommitments\treveal rate\toverdue\tskipped\ttime to reveal\topen\toldest open")
		for _, f := range status.Operators {
			fmt.Fprintf(table, "%s\t%d\t%s\t%d\t%d\t%s\t%d\t%s\n", f.Operator, f.Commitments, monitor.Percent(f.RevealRate), f.Overdue, f.Skipped,
				monitor.Span(f.MedianTimeToReveal, f.Revealed), f.Open, monitor.Span(f.OldestOpenAge, f.Open))
		}
		table.Flush()
		text.WriteString("\n")
	}
	witnessed := "unwitnessed"
	if status.Cosigned != nil {
		witnessed = fmt.Sprintf("%d witnessed", *status.Cosigned)
	}
	fmt.Fprintf(&text, "Replayed %d of %d entries of %s (%s)", status.Replayed, status.Size, words.Safe(status.Log), witnessed)
	if !status.AsOf.IsZero() {
		fmt.Fprintf(&text, ", as of %s", words.When(status.AsOf))
	}
	fmt.Fprintf(&text, ".\nOpen findings: %d", status.OpenFindings())
	if disputed := status.DisputedFindings(); disputed > 0 {
		fmt.Fprintf(&text, ", of which %d disputed", disputed)
	}
	if len(status.Open) > 0 {
		text.WriteString(" (logcli monitor findings lists them)")
	}
	for _, open := range status.Open {
		if open.Full {
			fmt.Fprintf(&text, "\nThe %d of the kind %s reach --max-open, so there may be more.", open.Count, open.Kind)
		}
	}
	return cli.Printf(cmd, "%s\n", &text)
}
