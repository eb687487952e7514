package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
)

// auditPrinter prints a report. Unless it is verbose, it shows only the head of each list of
// details. The checks, which decide the grade, are always there in full.
type auditPrinter struct {
	*bufio.Writer
	verbose bool
	hidden  bool // something was left out
}

func printAudit(to io.Writer, report *audit.Report, verbose bool) error {
	p := &auditPrinter{Writer: bufio.NewWriter(to), verbose: verbose}
	against := "without a log"
	if report.Log != "" {
		against = "against the log " + words.Safe(report.Log)
	}
	fmt.Fprintf(p, "%s in %s, under %s, %s\n",
		words.Plural(report.Records, "record"), words.Plural(report.Files, "file"), words.Plural(len(report.Seeds), "seed"), against)
	if len(report.Casinos) > 0 {
		fmt.Fprintf(p, "Casino: %s\n", words.Safe(report.CasinoNames()))
	}
	fmt.Fprintln(p)
	for _, count := range report.Counts.List() {
		fmt.Fprintf(p, "%11s  %s\n", words.Grouped(count.Records), count.Status.Label())
	}

	room := 2 // for each of the lesser lists
	if report.FindingCount > 0 {
		room = 1
	}
	for _, found := range head(p, "Findings", report.Findings, report.FindingCount, 3) {
		basis := " This rests on your record."
		if found.Basis == verify.Signed {
			basis = " This is signed evidence, which anyone can check."
		}
		fmt.Fprintf(p, "  %s: %s\n", strings.ToUpper(string(found.Kind)), words.Safe(found.Bet.String()))
		p.paragraph("    ", found.Reason+basis+" "+found.Next)
	}
	for _, problem := range head(p, "Not read", report.Problems, max(len(report.Problems), report.Counts.BadRows), room+1) {
		fmt.Fprintf(p, "  %s\n", words.Safe(problem.String()))
	}
	for _, file := range head(p, "Columns", report.Read, len(report.Read), 2) {
		text := file.Title() + ". " + file.String()
		if len(text) > 400 && file.Casino != "" && !verbose {
			text, p.hidden = file.Title()+".", true
		}
		p.paragraph("  ", text)
	}
	p.printGaps(report, room)
	if report.Payouts.Checked > 0 {
		fmt.Fprintln(p, "\nPayouts")
		p.paragraph("  ", report.Payouts.String())
	}
	for _, sum := range head(p, "Return, by your records", report.Returns, len(report.Returns), room+1) {
		p.paragraph("  ", sum.String())
	}
	if verbose {
		p.printSeeds(report.Seeds)
	}
	if p.hidden {
		fmt.Fprintln(p, "\nFor the full lists, add --verbose, --csv FILE or --html FILE.")
	}
	if len(report.Concerns) > 0 {
		fmt.Fprintln(p)
		_ = printChecks(p, report.Checklist()) // Flush has the error
	}
	return errors.Join(printRuling(p, report.Ruling), p.Flush())
}

// head prints a list's title, and returns as much of the list as there is room for.
func head[T any](p *auditPrinter, title string, list []T, total, room int) []T {
	if p.verbose {
		room = math.MaxInt
	}
	list = list[:min(len(list), room)]
	if len(list) < total {
		title, p.hidden = fmt.Sprintf("%s (%d of %s)", title, len(list), words.Grouped(total)), !p.verbose
	}
	if len(list) > 0 {
		fmt.Fprintf(p, "\n%s\n", title)
	}
	return list
}

func (p *auditPrinter) paragraph(indent, text string) {
	for _, line := range wrap(text) {
		fmt.Fprintf(p, "%s%s\n", indent, line)
		indent = "    "
	}
}

func (p *auditPrinter) printGaps(report *audit.Report, room int) {
	var gaps []string
	total := 0
	for _, seed := range report.Seeds {
		total += len(seed.Gaps)
		for i := 0; i < len(seed.Gaps) && (p.verbose || len(gaps) < room); i++ {
			gap := seed.Gaps[i]
			if !p.verbose {
				gap.Rolls = gap.Rolls[:min(len(gap.Rolls), 3)]
			}
			gaps = append(gaps, fmt.Sprintf("%s %s", seed.Hash.Short(), gap))
		}
	}
	title := words.Plural(report.Missing, "nonce") + " missing"
	for _, gap := range head(p, "Gaps: "+title, gaps, total, room) {
		p.paragraph("  ", gap)
	}
}

func (p *auditPrinter) printSeeds(seeds []*audit.SeedReport) {
	for _, seed := range seeds {
		for _, run := range seed.Runs {
			fmt.Fprintf(p, "\nSeed hash %s\n%s, nonces %d to %d", seed.Hash, words.Plural(run.Bets, "record"), run.FirstNonce, run.LastNonce)
			if run.ClientSeed != "" {
				fmt.Fprintf(p, `, client seed "%s"`, words.Safe(run.ClientSeed))
			}
			fmt.Fprintln(p)
			_ = printChecks(p, run.Checks) // Flush has the error
		}
		_ = printChecks(p, seed.Checks)
	}
}
