package verifier

import (
	"context"

	"github.com/seedlog/seedlog/internal/verify"
)

// file is logcli check for a receipt or other evidence, and logcli audit for anything else.
func (v *Verifier) file(_ context.Context, request Request) (*Answer, error) {
	return v.evidence(request.File)
}

// badNews holds the headline for each check that, when proven, shows a wrong.
var badNews = map[string]string{"mismatch": "This file proves a mismatch", "fork": "This file proves that the log forked"}

func (v *Verifier) evidence(file []byte) (*Answer, error) {
	report, err := v.policy.CheckFile(file, nil)
	if err != nil {
		return nil, err
	}
	answer := checklist(report.Checks)
	switch answer.State {
	case Failed:
		answer.Headline = "This file is not authentic"
	case OK:
		answer.Headline = "This " + report.Kind + " is authentic"
		for _, check := range report.Checks {
			if headline := badNews[check.ID]; headline != "" && check.State == verify.Proven {
				answer.State, answer.Headline = Failed, headline
			}
		}
	}
	if len(report.Statements) > 0 {
		answer.Lists = []List{{Title: "What it holds", Lines: report.Statements, Code: true}}
	}
	return answer, nil
}
