package dashboard

import (
	"html/template"
	"math"
	"slices"
	"time"

	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/present/chart"
	"github.com/seedlog/seedlog/internal/present/words"
)

// charts draws the record of some operators, taken together, over time.
func charts(operators []monitor.Figures) []template.HTML {
	if !slices.ContainsFunc(operators, func(f monitor.Figures) bool { return f.Commitments > 0 }) {
		return nil
	}
	history := operators[0].History // every operator's has the same periods
	points := len(history.Periods)
	labels := make([]string, points)
	committed, revealed, overdue, wait := make([]float64, points), make([]float64, points), make([]float64, points), make([]float64, points)
	for i := range points {
		labels[i] = label(history, i)
		for _, figures := range operators {
			period := figures.History.Periods[i]
			committed[i] += float64(period.Committed)
			revealed[i] += float64(period.Revealed)
			overdue[i] += float64(period.Overdue)
			wait[i] += float64(period.SecondsToReveal)
		}
	}
	open := runningTotal(committed)
	longest := 0.0
	for i, soFar := range runningTotal(revealed) {
		open[i] -= soFar
		wait[i] /= revealed[i]
		if revealed[i] > 0 { // NaN leaves a hole
			longest = max(longest, wait[i])
		}
	}
	u := words.UnitFor(int64(longest))
	for i := range wait {
		wait[i] = math.Round(10*wait[i]/float64(u.Seconds)) / 10
	}

	of := func(title, description, unit string, series ...chart.Series) chart.Chart {
		return chart.Chart{Title: title, Description: description, Unit: unit, Labels: labels, Series: series}
	}
	drawn := []template.HTML{ // the chart package escapes all text
		template.HTML(of("Commitments and reveals", "How many seeds were committed and revealed in each period.", "",
			chart.Series{Name: "committed", Values: committed}, chart.Series{Name: "revealed", Values: revealed}).Bars()),
	}
	addLine := func(title, description, unit string, values []float64) {
		if slices.ContainsFunc(values, func(value float64) bool { return value > 0 }) {
			drawn = append(drawn, template.HTML(of(title, description, unit, chart.Series{Values: values}).Lines()))
		}
	}
	addLine("Overdue seeds", "How many of the seeds that are overdue now had fallen due by each period.", "", runningTotal(overdue))
	addLine("Open seeds", "How many seeds were committed and not revealed at the end of each period.", "", open)
	addLine("Mean time to reveal", "The mean time from commit to reveal, of the seeds revealed in each period.", " "+u.Name, wait)
	return drawn
}

func runningTotal(values []float64) []float64 {
	totals := slices.Clone(values)
	for i := 1; i < len(totals); i++ {
		totals[i] += totals[i-1]
	}
	return totals
}

func label(history monitor.History, period int) string {
	const day = 24 * time.Hour
	layout := "15:04"
	switch whole := history.Step * time.Duration(len(history.Periods)); {
	case whole > 300*day:
		layout = "2 Jan 06"
	case history.Step >= day:
		layout = "2 Jan"
	case whole > day:
		layout = "2 Jan 15:04"
	}
	return history.Start.Add(history.Step * time.Duration(period)).Format(layout)
}
