package dashboard

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/monitor"
)

const feedEntries = 100

// atomFeed is an RFC 4287 feed. Its links are relative, as only the reader knows where it found it.
type atomFeed struct {
	XMLName xml.Name    `xml:"http://www.w3.org/2005/Atom feed"`
	ID      string      `xml:"id"`
	Title   string      `xml:"title"`
	Updated time.Time   `xml:"updated"`
	Author  string      `xml:"author>name"`
	Links   []atomLink  `xml:"link"`
	Entries []atomEntry `xml:"entry"`
}

type atomEntry struct {
	ID      string     `xml:"id"`
	Title   string     `xml:"title"`
	Updated time.Time  `xml:"updated"`
	Links   []atomLink `xml:"link"`
	Content string     `xml:"content"`
}

type atomLink struct {
	Rel  string `xml:"rel,attr"`
	Href string `xml:"href,attr"`
}

func urn(log string) string { return "urn:seedlog:" + url.QueryEscape(log) }

// feed lists the recent events; with ?operator=NAME, those about that operator and the log.
func (d *dashboard) feed(c echo.Context) error {
	logs, operators := d.status(), d.Operators
	oldest := logs[len(logs)-1] // so that a successor leaves the feed's id as it is
	feed := atomFeed{ID: urn(oldest.Log), Title: "seedlog monitor: " + namesOf(logs), Updated: oldest.Heartbeat.UTC(), Author: "seedlog monitor"}
	self := "feed.atom"
	if name := c.QueryParam("operator"); name != "" {
		if api.CheckName(name) != nil || !operators.Include(name) {
			return d.notFound(c)
		}
		operators, feed.ID, feed.Title = monitor.Operators{name}, feed.ID+":"+name, feed.Title+", "+name
		self += "?operator=" + name
	}
	feed.Links = []atomLink{{"self", self}, {"alternate", "./"}}
	events, err := d.Logs.Stores().Recent(c.Request().Context(), operators, feedEntries)
	if err != nil {
		return err
	}
	for i, event := range events {
		if i == 0 {
			feed.Updated = event.Time
		}
		entry := atomEntry{
			ID:    fmt.Sprintf("%s:%s:%s:%d", urn(event.Log), event.ID, event.Type, event.Time.UnixMilli()),
			Title: event.Title(), Updated: event.Time, Content: event.Summary,
		}
		if event.Note != "" {
			entry.Content += " Note: " + event.Note
		}
		if event.Type != monitor.Notice {
			entry.Links = []atomLink{{"alternate", "findings/" + event.ID}, {"enclosure", "evidence/" + event.ID + ".json"}}
		}
		feed.Entries = append(feed.Entries, entry)
	}
	c.Response().Header().Set(echo.HeaderContentType, "application/atom+xml; charset=utf-8")
	return c.XMLPretty(http.StatusOK, feed, " ")
}
