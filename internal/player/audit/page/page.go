// Package page writes an audit's report as one HTML file that needs nothing else and runs no script.
package page

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/player/audit/overview"
	"github.com/seedlog/seedlog/internal/present/chart"
	"github.com/seedlog/seedlog/internal/present/theme"
	"github.com/seedlog/seedlog/internal/present/words"
)

// The most that the page shows of each list. The JSON and the CSV have the rest.
const (
	maxSeeds = 200
	maxRows  = overview.MaxListed
)

//go:embed report.html
var source string

var tones = map[audit.Status]string{
	audit.Mismatch: "bad", audit.AwaitingReveal: "open", audit.NotLogged: "open",
	audit.InDoubt: "open", audit.Unsupported: "open", audit.BadRow: "open",
}

// judgedTones is for the name of a grade, and for the label of a check.
var judgedTones = map[string]string{
	"proven": "good", "matches": "plain", "unproven": "open", "failed": "bad", "note": "plain", "open": "info", "doubt": "open",
}

var layout = template.Must(template.New("").Funcs(template.FuncMap{
	"grouped": words.GroupedAny,
	"plural":  words.Plural[int],
	"tone":    func(status audit.Status) string { return cmp.Or(tones[status], "plain") },
	"toneOf":  func(name any) string { return judgedTones[fmt.Sprint(name)] },
	"svg":     func(svg string) template.HTML { return template.HTML(svg) }, // chart escapes all text
	"shown":   func(index int) bool { return index < maxRows },
}).Parse(source))

// Write writes the page.
func Write(to io.Writer, report *audit.Report) error {
	seeds := slices.Clone(report.Seeds)
	slices.SortStableFunc(seeds, func(x, y *audit.SeedReport) int { return concern(y) - concern(x) })
	return layout.Execute(to, map[string]any{
		"Report": report, "Overview": overview.Of(report), "Seeds": seeds[:min(len(seeds), maxSeeds)],
		"Style": template.CSS(string(theme.Stylesheet) + chart.CSS),
	})
}

// concern ranks the seeds that a reader should see first.
func concern(s *audit.SeedReport) int {
	switch {
	case s.Counts.Mismatch > 0:
		return 2
	case s.Counts.Verified == 0 || s.Counts.InDoubt > 0 || s.Missing > 0 || s.Beyond > 0:
		return 1
	}
	return 0
}
