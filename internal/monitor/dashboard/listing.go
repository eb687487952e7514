package dashboard

import (
	"cmp"
	"maps"
	"net/url"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// listing is what a request asks for, and one page of the findings that fit.
type listing struct {
	Operator string
	Kind     evidence.Kind
	Days     monitor.Days
	All      bool // closed ones too
	Page     int  // from 1

	Findings []monitor.Finding
	HasMore  bool
}

var errNotFound = api.Errorf(api.CodeNotFound, "there is no such page, finding or operator")

// readListing takes the operator from the path, or else from the query.
func (d *dashboard) readListing(c echo.Context) (l listing, _ error) {
	page, _ := strconv.ParseUint(c.QueryParam("page"), 10, 20) // anything but a number is the first page
	l.Operator, l.All, l.Page = cmp.Or(c.Param("name"), c.QueryParam("operator")), c.QueryParam("all") == "true", max(int(page), 1)
	if l.Operator != "" && d.status().Demand(monitor.Operators{l.Operator}) != nil {
		return l, errNotFound
	}
	var wrongKind, wrongDays error
	l.Kind, wrongKind = monitor.ParseKind(c.QueryParam("kind"))
	l.Days, wrongDays = monitor.ParseDays(c.QueryParam("since"), c.QueryParam("until"), time.Now())
	if wrong := cmp.Or(wrongKind, wrongDays); wrong != nil {
		return l, api.Errorf(api.CodeBadRequest, "%v", wrong)
	}
	return l, nil
}

func (d *dashboard) operatorsOf(l listing) monitor.Operators {
	if l.Operator == "" {
		return d.Operators
	}
	return monitor.Operators{l.Operator}
}

// fill reads the listing's page, which has up to so many findings.
func (d *dashboard) fill(c echo.Context, l *listing, size int) error {
	filter := monitor.Filter{Operators: d.operatorsOf(*l), Kind: l.Kind, Days: l.Days, ClosedToo: l.All}
	found, err := d.Logs.Stores().Page(c.Request().Context(), filter, (l.Page-1)*size, size+1)
	l.Findings, l.HasMore = found[:min(size, len(found))], len(found) > size
	return err
}

// With returns the listing with or without the closed findings.
func (l listing) With(closed bool) listing {
	l.All = closed
	return l
}

// Previous is a page's number, or 0.
func (l listing) Previous() int { return l.Page - 1 }

// Next is a page's number.
func (l listing) Next() int { return l.Page + 1 }

// Path leads from the home page to one of the listing's pages.
func (l listing) Path(page int) string { return "findings" + l.query(page) }

// JSONPath is Path for programs.
func (l listing) JSONPath(page int) string { return "findings.json" + l.query(page) }

func (l listing) query(page int) string {
	since, until := l.Days.Dates()
	query := url.Values{"operator": {l.Operator}, "kind": {string(l.Kind)}, "since": {since}, "until": {until}}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	if l.All {
		query.Set("all", "true")
	}
	if page > 1 {
		query.Set("page", strconv.Itoa(page))
	}
	if len(query) == 0 {
		return ""
	}
	return "?" + query.Encode()
}
