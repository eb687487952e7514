package web

import (
	"bytes"
	"embed"
	"errors"
	"html/template"
	"net/http"
	"strings"
	"sync"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/theme"
	"github.com/seedlog/seedlog/internal/present/words"
)

//go:embed templates
var templateFiles embed.FS

// page is what a template gets.
type page struct {
	Template string
	Title    string
	Data     any

	Root          string // the relative way to the top of the site
	Origin        string
	Standalone    bool   // of the static site, which has no explorer
	Script        string // the page's module in static/, if it has one
	ContentPolicy string // for a host that sends no such header

	Inline *inlined // for a page that is one file
}

var templateFuncs = template.FuncMap{
	"when": words.When, "number": words.Grouped[uint64], "count": words.Plural[uint64], "builtinRules": derive.BuiltinNames,
	"casinos": casino.Builtins,
}

// templates holds, by its file's name, each page joined with the layout and the shared parts.
var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("layout.html").Funcs(templateFuncs).ParseFS(templateFiles, "templates/shared/*.html"))
	pages := map[string]*template.Template{}
	files, _ := templateFiles.ReadDir("templates") // it is embedded
	for _, file := range files {
		if name, isPage := strings.CutSuffix(file.Name(), ".html"); isPage {
			pages[name] = template.Must(template.Must(shared.Clone()).ParseFS(templateFiles, "templates/"+file.Name()))
		}
	}
	return pages
})

func (p *page) render() ([]byte, error) {
	var html bytes.Buffer
	err := templates()[p.Template].Execute(&html, p)
	return html.Bytes(), err
}

func (p *page) send(c echo.Context, status int, directives ...string) error {
	p.Root = rootOf(c)
	html, err := p.render()
	if err != nil {
		return err
	}
	theme.Secure(c.Response().Header(), directives...)
	c.Response().Header().Set(echo.HeaderCacheControl, "no-cache")
	return c.HTMLBlob(status, html)
}

func rootOf(c echo.Context) string {
	return "./" + strings.Repeat("../", strings.Count(c.Request().URL.EscapedPath(), "/")-1)
}

// show makes the handler for an explorer's page. A view that has answered by itself returns none.
func (x *explorer) show(view func(echo.Context) (*page, error)) echo.HandlerFunc {
	return func(c echo.Context) error {
		status := http.StatusOK
		p, err := view(c)
		if problem, ok := errors.AsType[*api.Error](err); ok && problem.Code == api.CodeNotFound {
			status, p = http.StatusNotFound, &page{Template: "problem", Title: "Not found", Data: problem.Message}
		} else if ok && problem.Code == api.CodeBadRequest {
			status, p = http.StatusBadRequest, &page{Template: "problem", Title: "That cannot be looked up", Data: problem.Message}
		} else if err != nil || p == nil {
			return err
		}
		p.Origin = x.Log.Key().Name
		return p.send(c, status)
	}
}

// numberParam reads a position in a list from the query.
func numberParam(c echo.Context, name string, otherwise uint64) (uint64, error) {
	text := c.QueryParam(name)
	if text == "" {
		return otherwise, nil
	}
	n, ok := api.ParseNumber(text)
	if !ok {
		return 0, api.Errorf(api.CodeBadRequest, "In the address, %q must be a whole number.", name)
	}
	return n, nil
}

func hashParam(c echo.Context, name string) (api.Hash, error) {
	hash, err := api.ParseHash(c.Param(name))
	if err != nil {
		return hash, api.Errorf(api.CodeBadRequest, "The address holds no hash: %v.", err)
	}
	return hash, nil
}
