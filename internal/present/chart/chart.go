// Package chart draws bar and line charts as inline SVG.
//
// The markup has no script, style attribute or id, so any number of charts fit one page under a
// strict Content-Security-Policy. It is drawn in currentColor, and a style sheet colours it by
// class: see [CSS]. All text is escaped.
package chart

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// CSS colours the series in light and dark mode. A page without it gets charts in its text colour.
const CSS = `.chart { width: 100%; max-width: 40rem; height: auto; }
.chart .series-0 { color: #2f7fd1; }
.chart .series-1 { color: #c76a12; }
.chart .series-2 { color: #1f9468; }
.chart .series-3 { color: #a85fc9; }
`

// dashes tell lines apart without colour. There is one for each class in CSS.
var dashes = [...]string{"none", "7 4", "2 3", "9 3 2 3"}

// Series is one set of values, one for each of the chart's labels. NaN leaves a hole.
type Series struct {
	Name   string
	Values []float64
}

// Chart is what to draw. The value axis always includes zero.
type Chart struct {
	Title       string // drawn above the chart, and its name for a screen reader
	Description string // what the chart shows, in a sentence, for a screen reader
	Unit        string // follows each value, such as "%" or " ms"
	Labels      []string
	Series      []Series // with several, the chart gets a legend
	Width       float64  // of the view box, or 0 for the usual. The narrower, the larger the text on a phone
}

// Bars draws a group of bars for each label.
func (c Chart) Bars() string {
	f := newFrame(c)
	slot := f.width() / float64(max(1, f.points))
	f.drawAxes(func(i int) float64 { return f.left + slot*(float64(i)+0.5) })
	thickness := 0.8 * slot / float64(max(1, len(c.Series)))
	for s, series := range c.Series {
		f.printf(`<g class="series-%d" fill="currentColor" fill-opacity="%.2f">`, s%len(dashes), opacity(s))
		for i, value := range series.Values {
			if !isFinite(value) {
				continue
			}
			top, bottom := f.y(max(value, 0)), f.y(min(value, 0))
			f.printf(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f"><title>%s</title></rect>`,
				f.left+slot*(float64(i)+0.1)+thickness*float64(s), top, thickness, bottom-top, escape(c.caption(series, i)))
		}
		f.printf(`</g>`)
	}
	return f.finish(func(s int, x, y float64) {
		f.printf(`<rect x="%.1f" y="%.1f" width="18" height="9" fill="currentColor" fill-opacity="%.2f"/>`, x, y-4.5, opacity(s))
	})
}

// opacity tells bars apart without colour.
func opacity(series int) float64 { return 1 - 0.2*float64(series%len(dashes)) }

// Lines draws a line for each series, with the labels evenly spaced.
func (c Chart) Lines() string {
	f := newFrame(c)
	x := func(i int) float64 {
		if f.points < 2 {
			return f.left + f.width()/2
		}
		return f.left + f.width()*float64(i)/float64(f.points-1)
	}
	f.drawAxes(x)
	const stroke = `fill="none" stroke="currentColor" stroke-width="2" stroke-linejoin="round"`
	for s, series := range c.Series {
		f.printf(`<g class="series-%d">`, s%len(dashes))
		has := func(i int) bool { return i >= 0 && i < len(series.Values) && isFinite(series.Values[i]) }
		var path strings.Builder
		for i, value := range series.Values {
			switch {
			case !has(i):
			case has(i - 1):
				fmt.Fprintf(&path, "L%.1f %.1f", x(i), f.y(value))
			case has(i + 1):
				fmt.Fprintf(&path, "M%.1f %.1f", x(i), f.y(value))
			default:
				f.printf(`<circle cx="%.1f" cy="%.1f" r="3" fill="currentColor"><title>%s</title></circle>`,
					x(i), f.y(value), escape(c.caption(series, i)))
			}
		}
		f.printf(`<path d="%s" %s stroke-dasharray="%s"/></g>`, &path, stroke, dashes[s%len(dashes)])
	}
	return f.finish(func(s int, x, y float64) {
		f.printf(`<path d="M%.1f %.1fh18" %s stroke-dasharray="%s"/>`, x, y, stroke, dashes[s%len(dashes)])
	})
}

func (c Chart) caption(series Series, i int) string {
	parts := []string{series.Name}
	if i < len(c.Labels) {
		parts = append(parts, c.Labels[i])
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return fmt.Sprintf("%s: %.7g%s", strings.Join(parts, ", "), series.Values[i], c.Unit)
}

// isFinite also leaves out values so large that the span between two would overflow.
func isFinite(value float64) bool { return math.Abs(value) < 1e300 }

var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&#34;", "'", "&#39;")

// escape also replaces the characters that XML does not allow.
func escape(text string) string {
	return escaper.Replace(strings.Map(func(r rune) rune {
		if r < ' ' || r == 0xfffe || r == 0xffff {
			return ' '
		}
		return r
	}, text))
}
