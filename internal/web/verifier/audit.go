package verifier

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// listedLines is how long a list on the page may be.
const listedLines = 100

var auditHeadlines = map[State]string{OK: "No check failed", Failed: "A check failed", Unchecked: "This cannot be fully checked"}

func (v *Verifier) audit(ctx context.Context, request Request) (*Answer, error) {
	options, err := v.auditOptions(request.Fields)
	if err != nil {
		return nil, err
	}
	v.report = nil
	history := audit.New(options)
	for _, file := range request.Files {
		history.Read(file.Name, bufio.NewReaderSize(file.Content, readSize))
	}
	history.AddSeeds(request.Fields["seeds"])
	if v.report, err = history.Run(ctx); err != nil {
		return nil, err
	}
	return auditAnswer(v.report), nil
}

func (v *Verifier) auditOptions(fields Fields) (options audit.Options, err error) {
	options = audit.Options{Operator: fields.operator(), Tag: fields["tag"]}
	options.Reading.Defaults = map[records.Field]string{}
	for field, value := range map[records.Field]string{records.Game: fields.word("game"), records.ClientSeed: fields["client_seed"]} {
		if value != "" {
			options.Reading.Defaults[field] = value
		}
	}
	columns := strings.FieldsFunc(fields.word("columns"), func(r rune) bool { return r == ',' || r == ';' })
	if options.Reading.Columns, err = records.ParseColumns(columns); err != nil {
		return options, err
	}
	if progress := v.config.Progress; progress != nil {
		options.Progress = func(done, total int) { progress(uint64(done), uint64(total)) }
	}
	if fields.word("rules") != "" {
		options.Rules, err = builtinRules(fields)
		return options, err
	}
	if options.Secret, err = v.kept.secret(); err != nil {
		return options, err
	}
	pins, err := v.kept.pins()
	if err != nil {
		return options, err
	}
	options.Pins = map[api.Hash]*verify.Pin{}
	for _, pin := range pins {
		options.Pins[pin.Hash] = pin
	}
	options.Log, err = v.connect()
	return options, err
}

func auditAnswer(report *audit.Report) *Answer {
	state := states[report.Status]
	answer := &Answer{
		State: state, Headline: auditHeadlines[state], Detail: words.Sentence(strings.TrimPrefix(report.Summary, auditHeadlines[state]+": ")), Charts: report.Charts(),
		Downloads: []Download{{Label: "Save every bet's result", Action: "results"}},
	}
	if report.FindingCount > 0 {
		answer.Downloads = append(answer.Downloads, Download{Label: "Save evidence for a dispute", Action: "dispute"})
	}
	for _, count := range report.Counts.List() {
		if count.Records > 0 {
			answer.Stats = append(answer.Stats, Value{count.Status.String(), words.Grouped(count.Records)})
		}
	}
	for _, finding := range report.Findings[:min(len(report.Findings), listedLines)] {
		check := verify.Check{ID: string(finding.Kind), State: verify.Open, Essential: true, Reason: finding.Reason}
		check.Next = words.Sentence(finding.Bet.String()) + " " + advise(finding.Next)
		if finding.Kind == audit.FailedCheck || finding.Kind == audit.WrongResult {
			check.State, check.Basis = verify.Failed, finding.Basis
		}
		answer.Checks = append(answer.Checks, check)
	}
	if more := report.FindingCount - len(answer.Checks); more > 0 {
		answer.Checks.Openf("more", "There are %s more findings. The file below has them all.", words.Grouped(more))
	}
	for _, note := range report.Notes {
		check := answer.Checks.Openf("note", "%s", forPage(note.Reason))
		check.Next = fmt.Sprintf("This concerns %s (%s). %s", words.Plural(note.Bets, "bet"), note.Status, advise(note.Next))
		check.Essential = note.Status != audit.Verified
	}
	gaps, gapCount := gapLines(report)
	for _, list := range []List{
		listOf("Rows and files that could not be read", lines(report.Problems), len(report.Problems)),
		listOf("Nonces that the history lacks (exports are often incomplete)", gaps, gapCount),
		listOf("What you staked and were paid, by your records", lines(report.Returns), len(report.Returns)),
	} {
		if len(list.Lines) > 0 {
			answer.Lists = append(answer.Lists, list)
		}
	}
	return answer
}

func gapLines(report *audit.Report) (lines []string, count int) {
	for _, seed := range report.Seeds {
		for _, gap := range seed.Gaps {
			if count++; count > listedLines {
				continue
			}
			line := fmt.Sprintf("Seed %s: nonce %d", seed.Hash.Short(), gap.First)
			if gap.Last > gap.First {
				line += fmt.Sprintf(" to %d", gap.Last)
			}
			if len(gap.Rolls) > 0 {
				line += fmt.Sprintf(", which in %s would give %s", gap.Game, strings.Join(gap.Rolls, "; "))
			}
			lines = append(lines, line)
		}
	}
	return lines, count
}

func lines[T fmt.Stringer](items []T) (texts []string) {
	for _, item := range items {
		texts = append(texts, forPage(item.String()))
	}
	return texts
}

// listOf keeps the first lines, and says how many of the total it leaves out.
func listOf(title string, lines []string, total int) List {
	if total > listedLines {
		lines = append(lines[:listedLines:listedLines], fmt.Sprintf("And %s more.", words.Grouped(total-listedLines)))
	}
	return List{Title: title, Lines: lines}
}

var errNoReport = errors.New("the audit is no longer in memory: run it again")

// results makes the last audit's CSV, which is too large to make unasked.
func (v *Verifier) results(context.Context, Request) (*Answer, error) {
	if v.report == nil {
		return nil, errNoReport
	}
	var csv strings.Builder
	err := v.report.WriteCSV(&csv)
	return &Answer{State: Note, Downloads: []Download{{Name: "audit.csv", Text: csv.String()}}}, err
}

// dispute makes the last audit's evidence file.
func (v *Verifier) dispute(ctx context.Context, _ Request) (*Answer, error) {
	if v.report == nil {
		return nil, errNoReport
	}
	file, _, err := v.report.Evidence(ctx)
	return &Answer{State: Note, Downloads: []Download{{Name: "evidence.json", Text: string(file)}}}, err
}
