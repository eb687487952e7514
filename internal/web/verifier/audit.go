package verifier

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/player/audit/overview"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/records/files"
	"github.com/seedlog/seedlog/internal/verify"
)

// listedLines is how long a list on the page may be.
const listedLines = overview.MaxListed

// shownGaps is how many gaps in the nonces are listed without a fold.
const shownGaps = 3

var withoutTheLog = []Value{{"Check without the log", "view=file&offline=on"}}

func (v *Verifier) audit(ctx context.Context, request Request) (*Answer, error) {
	v.report = nil
	bets, err := v.newHistory(ctx, request.Fields)
	if err != nil {
		return nil, err
	}
	reader := files.Reader{Audit: bets}
	for _, file := range request.Files {
		reader.AddChosen(ctx, file.Name, file.Content)
	}
	bets.AddSeeds(request.Fields["seeds"])
	report, fellBack, err := bets.run(ctx)
	if err != nil {
		answer := problem(err)
		if answer.State == Unchecked {
			answer.Ways = withoutTheLog
		}
		return answer, nil
	}
	v.report = report
	answer := auditAnswer(report)
	if fellBack {
		answer.Audit.Scope += " This page's log shows none of their seeds. If your casino says that it uses this log, " +
			"enter its “Name in the log”, or ask it why."
	} else if report.Counts.NotLogged > 0 {
		answer.Ways = withoutTheLog
	}
	return answer, nil
}

func (v *Verifier) newHistory(ctx context.Context, fields Fields) (*history, error) {
	unlogged, err := v.auditOptions(fields)
	if err != nil {
		return nil, err
	}
	if v.policy == nil || fields["offline"] != "" {
		return &history{first: audit.New(unlogged)}, nil
	}
	logged := unlogged
	logged.Operator, logged.Tag, logged.Rules = fields.operator(), fields["tag"], nil
	logged.Log, err = v.connect()
	if err != nil {
		return nil, err
	}
	id, err := fields.rulesID("accept")
	if err == nil && id != (api.Hash{}) {
		logged.Rules, err = verify.RulesByID(ctx, logged.Log, id)
	}
	if err != nil {
		return nil, err
	}
	bets := &history{first: audit.New(logged)}
	if expectsLog := logged.Operator != "" || logged.Tag != "" || logged.Rules != nil; !expectsLog {
		unlogged.AbsentFrom = logged.Log.Origin()
		bets.fallback = audit.New(unlogged)
	}
	return bets, nil
}

// auditOptions are those of an audit without a log.
func (v *Verifier) auditOptions(fields Fields) (options audit.Options, err error) {
	at, err := v.venueOf(fields)
	if err != nil {
		return options, err
	}
	options = audit.Options{Casino: at.profile, Rules: at.rules, Beacons: v.config.Beacons, Adviser: advise}
	if at.profile != nil {
		options.Reading.Layouts, err = records.NewLayouts(at.profile)
		if err != nil {
			return options, err
		}
	}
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
	return options, err
}

func auditAnswer(report *audit.Report) *Answer {
	answer := verdictAnswer(report.Ruling, report.Checklist())
	answer.Audit = &Audit{Overview: overview.Of(report)}
	answer.Downloads = []Download{{Label: "Save every bet's result", Action: "results"}}
	if report.FindingCount > 0 {
		answer.Downloads = append(answer.Downloads, Download{Label: "Save evidence for a dispute", Action: "dispute"})
	}
	for _, count := range report.Counts.List() {
		answer.Audit.Counts = append(answer.Audit.Counts, Value{count.Status.Label(), words.Grouped(count.Records)})
	}
	gaps, gapCount := gapLines(report)
	gapList := listOf("Nonces that the history lacks", gaps, gapCount)
	gapList.Folded = gapCount > shownGaps
	for _, list := range []List{listOf("Rows and files that were not read", lines(report.Problems), len(report.Problems)), gapList} {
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
