package dashboard

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/present/chart"
	"github.com/seedlog/seedlog/internal/present/words"
)

const (
	findingsPerPage = 10
	recentEvents    = 8
)

//go:embed pages/*.html
var pageFiles embed.FS

//go:embed pages/dashboard.css
var ownStyles string

var stylesheet = []byte(chart.CSS + ownStyles)

var pages = template.Must(template.New("").Funcs(template.FuncMap{
	"when": words.When, "count": words.GroupedAny, "percent": monitor.Percent, "span": monitor.Span, "meaning": meaning, "isZero": isZero,
}).ParseFS(pageFiles, "pages/*.html"))

// page is what the templates read. Each page sets its own part.
type page struct {
	Title string
	Root  string // the way up to the home page, so that a proxy may serve it below any path
	*monitor.Status

	Findings   []monitor.Finding
	Prev, Next int // page numbers, or 0
	Scores     []score
	Charts     []template.HTML
	Events     []monitor.Event
	Finding    *monitor.Finding
}

// score is a line of the scoreboard.
type score struct {
	monitor.Figures
	Findings int
}

func scores(status *monitor.Status) []score {
	open := map[string]int{}
	for _, c := range status.Open {
		open[c.Operator] += c.Count
	}
	lines := make([]score, len(status.Operators))
	for i, figures := range status.Operators {
		lines[i] = score{figures, open[figures.Operator]}
	}
	slices.SortStableFunc(lines, func(a, b score) int { return b.Findings - a.Findings })
	return lines
}

// Behind says that the monitor has not yet read the log to its end, so that no finding means little.
func (p page) Behind() bool { return p.CaughtUp.IsZero() }

// Witnessed is Cosigned, for a template that has seen it is not nil.
func (p page) Witnessed() uint64 { return *p.Cosigned }

// Capped says that some findings wait for a place.
func (p page) Capped() bool {
	return slices.ContainsFunc(p.Open, func(c monitor.OpenCount) bool { return c.Full })
}

func (d *dashboard) render(c echo.Context, code int, name string, p page) error {
	p.Root = "./" + strings.Repeat("../", max(strings.Count(c.Request().URL.EscapedPath(), "/")-1, 0))
	var html bytes.Buffer
	if err := pages.ExecuteTemplate(&html, name, p); err != nil {
		return err
	}
	return c.HTMLBlob(code, html.Bytes())
}

// overview is the page of some operators, or of all.
func (d *dashboard) overview(c echo.Context, operators monitor.Operators) (p page, err error) {
	number, _ := strconv.ParseUint(c.QueryParam("page"), 10, 24) // anything but a number is the first page
	p.Status, p.Prev = d.Monitor.Status().Narrow(operators), max(int(number), 1)-1
	p.Scores, p.Charts = scores(p.Status), charts(p.Operators)
	ctx := c.Request().Context()
	p.Findings, err = d.Monitor.Store.OpenPage(ctx, operators, p.Prev*findingsPerPage, findingsPerPage+1)
	if err != nil {
		return p, err
	}
	if len(p.Findings) > findingsPerPage {
		p.Findings, p.Next = p.Findings[:findingsPerPage], p.Prev+2
	}
	p.Events, err = d.Monitor.Store.Recent(ctx, operators, recentEvents)
	return p, err
}

func (d *dashboard) home(c echo.Context) error {
	p, err := d.overview(c, d.Operators)
	if err != nil {
		return err
	}
	p.Title = p.Log
	return d.render(c, http.StatusOK, "home.html", p)
}

func (d *dashboard) operator(c echo.Context) error {
	name := c.Param("name")
	if !slices.ContainsFunc(d.status().Operators, func(f monitor.Figures) bool { return f.Operator == name }) {
		return d.notFound(c)
	}
	p, err := d.overview(c, monitor.Operators{name})
	if err != nil {
		return err
	}
	p.Title = name
	return d.render(c, http.StatusOK, "operator.html", p)
}

func (d *dashboard) finding(c echo.Context) error {
	finding, err := d.find(c, c.Param("id"))
	if err != nil {
		return err
	}
	if finding == nil {
		return d.notFound(c)
	}
	return d.render(c, http.StatusOK, "finding.html", page{Title: finding.ID, Status: d.status(), Finding: finding})
}

func (d *dashboard) notFound(c echo.Context) error {
	return d.render(c, http.StatusNotFound, "missing.html", page{Title: "Not found", Status: d.status()})
}
