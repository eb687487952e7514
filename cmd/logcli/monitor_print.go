package main

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"text/tabwriter"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/present/words"
)

// longReplay is how many entries behind the monitor must be to show a bar.
const longReplay = 5000

// progressBar returns a function that shows a bar for one log's long replay.
func progressBar() func(*monitor.Status) {
	var bar *progressbar.ProgressBar
	return func(status *monitor.Status) {
		if bar == nil && status.Size-status.Replayed >= longReplay {
			bar = cli.Progress("replaying "+words.Safe(status.Log), int64(status.Size))
		}
		if bar != nil {
			_ = bar.Set64(int64(status.Replayed)) // only a matter of display
			if bar.IsFinished() {
				bar = nil
			}
		}
	}
}

// nameChecker returns a function that tells a follower of an operator that no log has, once all have been read.
func nameChecker(cmd *cobra.Command, f *monitorFlags) func(*monitor.Status) {
	var turn sync.Mutex
	caughtUp := map[string]*monitor.Status{}
	return func(status *monitor.Status) {
		turn.Lock()
		defer turn.Unlock()
		if f.once || status.CaughtUp.IsZero() || len(caughtUp) == len(f.logs) {
			return
		}
		caughtUp[status.Log] = status
		all := monitor.Statuses(slices.Collect(maps.Values(caughtUp)))
		if err := all.Demand(f.operators); err != nil && len(all) == len(f.logs) {
			cli.Notef(cmd, "%v", err)
		}
	}
}

// noteBlindSpots says what a run cannot notice.
func noteBlindSpots(cmd *cobra.Command, f *monitorFlags, watched monitor.Statuses) {
	for _, log := range f.config.Policy.OldestFirst() {
		name := words.Quoted(log.Key.Name)
		switch at := slices.IndexFunc(watched, func(s *monitor.Status) bool { return s.Log == log.Key.Name }); {
		case at < 0 && log.URL == "":
			cli.Notef(cmd, "this leaves out the log %s, for which your policy has no URL", name)
		case at < 0:
			cli.Notef(cmd, "this leaves out the log %s: without --log and $SEEDLOG_LOG, every log of your policy is watched", name)
		case watched[at].IsFresh:
			cli.Notef(cmd, "this state has no earlier checkpoint of %s, so it cannot notice a fork or rollback from before now: keep it for the next run", name)
		}
	}
}

func (a *app) printEvent(cmd *cobra.Command, event monitor.Event) error {
	if a.json {
		return cli.PrintJSON(cmd, event)
	}
	text := fmt.Sprintf("%s  %s\n  %s\n", words.When(event.Time), words.Safe(event.Title()), words.Safe(event.Summary))
	if event.Note != "" {
		text += "  acknowledged: " + words.Safe(event.Note) + "\n"
	}
	switch event.Type {
	case monitor.Opened, monitor.Changed:
		text += "  evidence: " + words.Safe(event.Evidence) + "\n  id: " + event.ID + "\n"
	case monitor.Acknowledged:
		text += "  id: " + event.ID + "\n"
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
		writeScoreboard(&text, status)
	}
	witnessed := "unwitnessed"
	if status.Cosigned != nil {
		witnessed = fmt.Sprintf("%d witnessed", *status.Cosigned)
	}
	fmt.Fprintf(&text, "Replayed %d of %d entries of %s (%s)", status.Replayed, status.Size, words.Safe(status.Log), witnessed)
	if !status.AsOf.IsZero() {
		fmt.Fprintf(&text, ", as of %s", words.When(status.AsOf))
	}
	open := status.Open.Sum()
	fmt.Fprintf(&text, ".\nOpen findings: %d", open.Count)
	if open.Disputed > 0 {
		fmt.Fprintf(&text, ", of which %d disputed", open.Disputed)
	}
	if open.Acknowledged > 0 {
		fmt.Fprintf(&text, ", and %d acknowledged", open.Acknowledged)
	}
	if len(status.Open) > 0 {
		text.WriteString(" (logcli monitor findings lists them)")
	}
	for _, open := range status.Open {
		if open.Full {
			fmt.Fprintf(&text, "\nThe %d of the kind %s about %s reach --max-open or --max-evidence, so there may be more.",
				open.Count, open.Kind, cmp.Or(open.Operator, "the log"))
		}
	}
	return cli.Printf(cmd, "%s\n", &text)
}

func writeScoreboard(text *bytes.Buffer, status *monitor.Status) {
	if !status.Period.IsAll() {
		fmt.Fprintf(text, "\nOf the seeds committed %s:", status.Period)
	}
	table := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\noperator\tfindings\tseeds\trevealed\topen\ttheir age\toldest\toverdue\tlate\tskipped\tsealed for")
	hasOpen := false
	for _, f := range status.Operators {
		findings := fmt.Sprint(f.Findings)
		if f.Findings > 0 {
			findings += fmt.Sprintf(" (%d open)", f.OpenFindings)
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%d\t%s\t%s\t%d\t%d\t%d\t%s\n", f.Operator, findings, f.Commitments, f.Share(),
			f.Open, monitor.Span(f.MedianOpenAge, f.Open), monitor.Span(f.OldestOpenAge, f.Open),
			f.Overdue, f.Late, f.Skipped, monitor.Span(f.MedianTimeToReveal, f.Revealed))
		hasOpen = hasOpen || f.Open > f.Overdue
	}
	table.Flush()
	if hasOpen {
		fmt.Fprintln(text, monitor.OpenNote)
	}
	if status.HasChainsInPart() {
		fmt.Fprintln(text, monitor.ChainNote)
	}
	text.WriteString("\n")
}
