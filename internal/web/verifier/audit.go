package verifier

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/records/files"
	"github.com/seedlog/seedlog/internal/verify"
)

// listedLines is how long a list on the page may be.
const listedLines = 100

func (v *Verifier) audit(ctx context.Context, request Request) (*Answer, error) {
	options, err := v.auditOptions(ctx, request.Fields)
	if err != nil {
		return nil, err
	}
	v.report = nil
	history := audit.New(options)
	reader := files.Reader{Audit: history}
	for _, file := range request.Files {
		reader.AddChosen(ctx, file.Name, file.Content)
	}
	history.AddSeeds(request.Fields["seeds"])
	v.report, err = history.Run(ctx)
	if err != nil {
		return nil, err
	}
	answer := auditAnswer(v.report)
	if options.Log != nil && !slices.ContainsFunc(v.report.Seeds, func(seed *audit.SeedReport) bool { return seed.Operator != "" }) {
		answer.Ways = []Value{{"My casino is in no log: check without one", "view=file&offline=on"}}
	}
	return answer, nil
}

func (v *Verifier) auditOptions(ctx context.Context, fields Fields) (options audit.Options, err error) {
	options = audit.Options{Operator: fields.operator(), Tag: fields["tag"], Beacons: v.config.Beacons, Adviser: advise}
	options.Reading.Defaults = map[records.Field]string{}
	for field, value := range map[records.Field]string{records.Game: fields.word("game"), records.ClientSeed: fields["client_seed"]} {
		if value != "" {
			options.Reading.Defaults[field] = value
		}
	}
	columns := strings.FieldsFunc(fields.word("columns"), func(r rune) bool { return r == ',' || r == ';' })
	options.Reading.Columns, err = records.ParseColumns(columns)
	if err != nil {
		return options, err
	}
	if progress := v.config.Progress; progress != nil {
		options.Progress = func(done, total int) { progress(uint64(done), uint64(total)) }
	}
	options.Secret, err = v.kept.Secret()
	if err != nil {
		return options, err
	}
	options.Pins, err = v.kept.Pins()
	if err != nil {
		return options, err
	}
	options.OfflinePins, err = v.kept.OfflinePins()
	if err != nil {
		return options, err
	}
	if fields.word("rules") != "" {
		options.Rules, err = builtinRules(fields)
		return options, err
	}
	if v.policy == nil || fields["offline"] != "" {
		return options, nil
	}
	options.Log, err = v.connect()
	if err != nil {
		return options, err
	}
	id, err := fields.rulesID("accept")
	if err == nil && id != (api.Hash{}) {
		options.Rules, err = verify.RulesByID(ctx, options.Log, id)
	}
	return options, err
}

func auditAnswer(report *audit.Report) *Answer {
	answer := verdictAnswer(report.Ruling, report.Checklist())
	answer.Charts = report.Charts()
	answer.Downloads = []Download{{Label: "Save every bet's result", Action: "results"}}
	if report.FindingCount > 0 {
		answer.Downloads = append(answer.Downloads, Download{Label: "Save evidence for a dispute", Action: "dispute"})
	}
	for _, count := range report.Counts.List() {
		answer.Stats = append(answer.Stats, Value{count.Status.Label(), words.Grouped(count.Records)})
	}
	gaps, gapCount := gapLines(report)
	for _, list := range []List{
		listOf("Bets to ask the casino about", lines(report.Findings), report.FindingCount),
		listOf("Rows and files that could not be read", lines(report.Problems), len(report.Problems)),
		listOf("Nonces that the history lacks", gaps, gapCount),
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
			count++
			if count <= listedLines {
				lines = append(lines, fmt.Sprintf("Seed %s: %s", seed.Hash.Short(), gap))
			}
		}
	}
	return lines, count
}

func lines[T fmt.Stringer](items []T) (texts []string) {
	for _, item := range items {
		texts = append(texts, item.String())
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
