package chart

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"
)

// The geometry, in the units of the view box. It is small, so that text stays legible on a phone.
const (
	usualWidth  = 480
	plotTop     = 34
	plotBottom  = 204
	rightMargin = 14
	lineHeight  = 20
	glyphWidth  = 7 // a generous average at the font size
	maxLabel    = 24
)

// frame is a chart in the making: its scale, axes and legend.
type frame struct {
	Chart
	body            strings.Builder
	points          int
	low, high, step float64
	left            float64
}

func newFrame(c Chart) *frame {
	c.Width = cmp.Or(c.Width, usualWidth)
	f := &frame{Chart: c, points: len(c.Labels)}
	whole := true
	for _, series := range c.Series {
		f.points = max(f.points, len(series.Values))
		for _, value := range series.Values {
			if isFinite(value) {
				f.low, f.high, whole = min(f.low, value), max(f.high, value), whole && value == math.Trunc(value)
			}
		}
	}
	if f.high-f.low < 1e-300 {
		f.high = 1
	}
	f.step = roundStep((f.high - f.low) / 5)
	if whole {
		f.step = max(f.step, 1) // there is no half of a count
	}
	f.low, f.high = math.Floor(f.low/f.step)*f.step, math.Ceil(f.high/f.step)*f.step
	for _, value := range f.ticks() {
		f.left = max(f.left, textWidth(f.tickLabel(value))+8)
	}
	return f
}

// roundStep returns the least of 1, 2 or 5 times a power of ten that reaches the step.
func roundStep(step float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(step)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= step {
			return factor * power
		}
	}
	return 10 * power
}

func (f *frame) ticks() (values []float64) {
	for i := int(math.Round(f.low / f.step)); i <= int(math.Round(f.high/f.step)); i++ {
		values = append(values, float64(i)*f.step)
	}
	return values
}

func (f *frame) tickLabel(value float64) string {
	suffix := ""
	for _, larger := range []string{"k", "M", "G"} {
		if f.step >= 500 && math.Abs(value) >= 1000 {
			value, suffix = value/1000, larger
		}
	}
	return fmt.Sprintf("%.4g%s%s", value, suffix, f.Unit)
}

func (f *frame) printf(format string, args ...any) { fmt.Fprintf(&f.body, format, args...) }

func (f *frame) width() float64 { return f.Width - rightMargin - f.left }

func (f *frame) y(value float64) float64 {
	return plotBottom - (value-f.low)/(f.high-f.low)*(plotBottom-plotTop)
}

func textWidth(text string) float64 { return float64(glyphWidth * utf8.RuneCountInString(text)) }

func shorten(text string) string {
	if runes := []rune(text); len(runes) > maxLabel {
		return string(runes[:maxLabel-1]) + "…"
	}
	return text
}

// drawAxes draws the grid, and as many of the labels as have room.
func (f *frame) drawAxes(x func(point int) float64) {
	f.printf(`<g class="axis" fill="currentColor">`)
	for _, value := range f.ticks() {
		strength := 0.15
		if value == 0 {
			strength = 0.6
		}
		f.printf(`<path d="M%.1f %.1fH%g" stroke="currentColor" stroke-opacity="%g"/>`, f.left, f.y(value), f.Width-rightMargin, strength)
		f.printf(`<text x="%.1f" y="%.1f" text-anchor="end">%s</text>`, f.left-6, f.y(value)+4, escape(f.tickLabel(value)))
	}
	widest := 0.0
	for _, label := range f.Labels {
		widest = max(widest, textWidth(shorten(label))+glyphWidth)
	}
	stride := max(1, int(math.Ceil(widest*float64(f.points)/f.width())))
	if stride > 10 { // so many labels are a count, which reads best in round steps
		stride = int(roundStep(1.5 * float64(stride)))
	}
	for i := 0; i < len(f.Labels); i += stride {
		label := shorten(f.Labels[i])
		half := textWidth(label) / 2
		f.printf(`<text x="%.1f" y="%d" text-anchor="middle">%s</text>`, min(max(x(i), half), f.Width-half), plotBottom+17, escape(label))
	}
	f.printf(`</g>`)
}

// finish adds the legend, and returns the whole chart.
func (f *frame) finish(drawKey func(series int, x, y float64)) string {
	height := float64(plotBottom + 26)
	if len(f.Series) > 1 {
		x := math.Inf(1)
		for s, series := range f.Series {
			name := shorten(series.Name)
			if x+24+textWidth(name) > f.Width {
				x, height = f.left, height+lineHeight
			}
			f.printf(`<g class="series-%d">`, s%len(dashes))
			drawKey(s, x, height-10)
			f.printf(`</g><text x="%.1f" y="%.1f" fill="currentColor">%s</text>`, x+24, height-6, escape(name))
			x += 36 + textWidth(name)
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" class="chart" viewBox="0 0 %g %g" `+
		`role="img" aria-label="%s" font-size="12">`+
		`<desc>%s</desc><text x="0" y="16" font-size="14" font-weight="600" fill="currentColor">%s</text>%s</svg>`,
		f.Width, height, escape(f.Title), escape(f.Description), escape(f.Title), &f.body)
}
