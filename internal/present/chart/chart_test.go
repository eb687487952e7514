package chart

import (
	"encoding/xml"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type element struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",any,attr"`
	Y        float64    `xml:"y,attr"`
	Height   float64    `xml:"height,attr"`
	Children []element  `xml:",any"`
}

func flatten(t rapid.TB, svg string) []element {
	all := make([]element, 1)
	if err := xml.Unmarshal([]byte(svg), &all[0]); err != nil {
		t.Fatalf("%v in %s", err, svg)
	}
	for i := 0; i < len(all); i++ {
		all = append(all, all[i].Children...)
	}
	return all
}

func TestBarsAreToScale(t *testing.T) {
	var bars []element
	for _, e := range flatten(t, Chart{Series: []Series{{Values: []float64{10, 30, math.NaN(), -20}}}}.Bars()) {
		if e.XMLName.Local == "rect" {
			bars = append(bars, e)
		}
	}
	near := func(a, b float64) bool { return math.Abs(a-b) < 0.3 }
	if len(bars) != 3 || bars[0].Height < 10 || !near(bars[1].Height, 3*bars[0].Height) || !near(bars[2].Height, 2*bars[0].Height) {
		t.Fatalf("bars: %+v", bars)
	}
	if !near(bars[2].Y, bars[0].Y+bars[0].Height) {
		t.Errorf("the negative bar does not hang from zero: %+v", bars)
	}
}

func TestHolesBreakALine(t *testing.T) {
	svg := Chart{Series: []Series{{Values: []float64{1, 2, math.NaN(), 3, math.NaN(), 4, 5}}}}.Lines()
	_, line, _ := strings.Cut(svg, "series-0")
	if strings.Count(line, "M") != 2 || strings.Count(line, "L") != 2 || strings.Count(line, "<circle") != 1 {
		t.Errorf("want two strokes and a dot: %s", line)
	}
}

func TestAnyInputGivesPlainMarkup(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.Just(`"><script style="x">&`))
	value := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, math.NaN(), math.Inf(1)}))
	rapid.Check(t, func(t *rapid.T) {
		c := Chart{Title: text.Draw(t, "title"), Description: text.Draw(t, "description"), Unit: text.Draw(t, "unit"), Labels: rapid.SliceOf(text).Draw(t, "labels")}
		for range rapid.IntRange(0, 6).Draw(t, "series") {
			c.Series = append(c.Series, Series{text.Draw(t, "name"), rapid.SliceOf(value).Draw(t, "values")})
		}
		for _, e := range append(flatten(t, c.Bars()), flatten(t, c.Lines())...) {
			if e.XMLName.Local == "script" || !isFinite(e.Y) || !(e.Height >= 0) {
				t.Fatalf("element %+v", e)
			}
			for _, attr := range e.Attrs {
				if attr.Name.Local == "style" || (attr.Name.Local == "d" && strings.Contains(attr.Value, "N")) {
					t.Fatalf("attribute %+v", attr)
				}
			}
		}
	})
}
