package dashboard

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/internal/monitor"
)

const findingsPerAnswer = 500

// These answers may be public, so they hold no path on this machine, and no error's text, which may name one.

func (d *dashboard) scoreboardJSON(c echo.Context) error {
	asked, err := d.readListing(c)
	if err != nil {
		return err
	}
	logs, err := d.Logs.StatusOver(c.Request().Context(), d.operatorsOf(asked), asked.Days)
	if err != nil {
		return err
	}
	for _, status := range logs {
		if status.Problem != "" {
			status.Problem = "the log cannot be read to its end"
		}
		if status.MirrorProblem != "" {
			status.MirrorProblem = "the mirror cannot be written"
		}
	}
	return c.JSON(http.StatusOK, map[string]monitor.Statuses{"logs": logs})
}

func (d *dashboard) findingsJSON(c echo.Context) error {
	asked, err := d.readListing(c)
	if err == nil {
		err = d.fill(c, &asked, findingsPerAnswer)
	}
	if err != nil {
		return err
	}
	answer := struct {
		Findings []monitor.Finding `json:"findings"`
		Next     string            `json:"next,omitempty"`
	}{Findings: []monitor.Finding{}}
	for _, finding := range asked.Findings {
		if finding.Evidence != "" {
			finding.Evidence = "evidence/" + finding.ID + ".json"
		}
		answer.Findings = append(answer.Findings, finding)
	}
	if asked.HasMore {
		answer.Next = asked.JSONPath(asked.Next())
	}
	return c.JSON(http.StatusOK, answer)
}
