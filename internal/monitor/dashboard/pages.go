package dashboard

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/present/chart"
	"github.com/seedlog/seedlog/internal/present/words"
)

const (
	findingsUpFront = 3
	findingsPerPage = 25
	recentEvents    = 8
)

//go:embed pages/*.html
var pageFiles embed.FS

//go:embed pages/dashboard.css
var ownStyles string

var stylesheet = []byte(chart.CSS + ownStyles)

var pages = template.Must(template.New("").Funcs(template.FuncMap{
	"when": words.When, "count": words.GroupedAny, "span": monitor.Span, "meaning": monitor.Meaning, "ranked": ranked, "charts": charts,
	"isZero":    func(hash api.Hash) bool { return hash == api.Hash{} },
	"openNote":  func() string { return monitor.OpenNote },
	"chainNote": func() string { return monitor.ChainNote },
}).ParseFS(pageFiles, "pages/*.html"))

func (d *dashboard) render(c echo.Context, code int, name string, p page) error {
	p.Root = "./" + strings.Repeat("../", max(strings.Count(c.Request().URL.EscapedPath(), "/")-1, 0))
	var html bytes.Buffer
	if err := pages.ExecuteTemplate(&html, name, p); err != nil {
		return err
	}
	return c.HTMLBlob(code, html.Bytes())
}

// overview is the page of one operator, or of all. Its period is that of the figures: an open finding is shown however old it is.
func (d *dashboard) overview(c echo.Context) error {
	asked, err := d.readListing(c)
	if err != nil {
		return d.refuse(c, err)
	}
	ctx, operators := c.Request().Context(), d.operatorsOf(asked)
	p := page{Days: asked.Days, Listing: listing{Operator: asked.Operator, Page: 1}}
	p.Logs, err = d.Logs.StatusOver(ctx, operators, asked.Days)
	if err == nil {
		p.Events, err = d.Logs.Stores().Recent(ctx, operators, recentEvents)
	}
	if err == nil {
		err = d.fill(c, &p.Listing, findingsUpFront)
	}
	if err != nil {
		return err
	}
	if asked.Operator != "" {
		p.Title = asked.Operator
		return d.render(c, http.StatusOK, "operator.html", p)
	}
	p.Title = namesOf(p.Logs)
	return d.render(c, http.StatusOK, "home.html", p)
}

func (d *dashboard) findings(c echo.Context) error {
	asked, err := d.readListing(c)
	if err != nil {
		return d.refuse(c, err)
	}
	if err := d.fill(c, &asked, findingsPerPage); err != nil {
		return err
	}
	return d.render(c, http.StatusOK, "findings.html", page{Title: "Findings", Logs: d.status(), Listing: asked})
}

func (d *dashboard) finding(c echo.Context) error {
	finding, err := d.find(c, c.Param("id"))
	if err != nil {
		return err
	}
	if finding == nil {
		return d.notFound(c)
	}
	return d.render(c, http.StatusOK, "finding.html", page{Title: finding.ID, Logs: d.status(), Finding: finding})
}

func (d *dashboard) notFound(c echo.Context) error { return d.refuse(c, errNotFound) }

// refuse words an error of readListing.
func (d *dashboard) refuse(c echo.Context, refusal error) error {
	code, title := http.StatusBadRequest, "That cannot be shown"
	if api.HasCode(refusal, api.CodeNotFound) {
		code, title = http.StatusNotFound, "Not found"
	}
	return d.render(c, code, "missing.html", page{Title: title, Logs: d.status(), Refusal: words.Sentence(refusal.Error())})
}
