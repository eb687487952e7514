package verifier

import (
	"context"
	"slices"

	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// history is the audit against the page's log, and the one that takes its place if the log knows nothing
// of the bets. A player need not know which applies, and a phone reads each file only once.
type history struct {
	first, fallback *audit.Audit // the second is nil if nothing may take the first's place
}

// run returns the first audit's report, unless the log has no bearing on the bets.
func (h *history) run(ctx context.Context) (report *audit.Report, fellBack bool, err error) {
	report, err = h.first.Run(ctx)
	if err != nil || h.fallback == nil || concernsTheLog(report) {
		return report, false, err
	}
	h.first = nil // its bets are in memory twice
	report, err = h.fallback.Run(ctx)
	return report, true, err
}

// concernsTheLog reports whether the log shows any seed, or the player's pins say that it should.
func concernsTheLog(report *audit.Report) bool {
	isLogged := func(seed *audit.SeedReport) bool { return seed.Operator != "" }
	isGrave := func(c verify.Concern) bool {
		return c.Grade == verify.GradeFailed || (c.Grade == verify.GradeUnproven && c.ID == verify.CheckPin)
	}
	return slices.ContainsFunc(report.Seeds, isLogged) || slices.ContainsFunc(report.Concerns, isGrave)
}

func (h *history) ReadWith(name string, read func(records.Options, records.Sink) error) {
	if h.fallback == nil {
		h.first.ReadWith(name, read)
		return
	}
	h.first.ReadWith(name, func(options records.Options, first records.Sink) (err error) {
		h.fallback.ReadWith(name, func(_ records.Options, second records.Sink) error {
			err = read(options, bothSinks{first, second})
			return err
		})
		return err
	})
}

func (h *history) Skip(name string, err error) {
	h.first.Skip(name, err)
	if h.fallback != nil {
		h.fallback.Skip(name, err)
	}
}

func (h *history) AddSeeds(text string) {
	h.first.AddSeeds(text)
	if h.fallback != nil {
		h.fallback.AddSeeds(text)
	}
}

type bothSinks [2]records.Sink

func (b bothSinks) Bet(record *records.Record) {
	for _, sink := range b {
		sink.Bet(record)
	}
}

func (b bothSinks) Seed(serverSeed string) {
	for _, sink := range b {
		sink.Seed(serverSeed)
	}
}

func (b bothSinks) Link(number uint64, hash string) {
	for _, sink := range b {
		sink.Link(number, hash)
	}
}

func (b bothSinks) BadRow(line int, cause string) {
	for _, sink := range b {
		sink.BadRow(line, cause)
	}
}

func (b bothSinks) Columns(usage records.Usage) {
	for _, sink := range b {
		sink.Columns(usage)
	}
}
