package verifier

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/player"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/remote"
)

// File is one that the player chose. It is read as far as needed, a part at a time.
type File struct {
	Name    string // a path, if it came in a folder
	Content *io.SectionReader
}

var jsonEvidence = regexp.MustCompile(`^\{\s*"format"\s*:\s*"seedlog-`)

func isEvidence(head []byte) bool {
	head = bytes.TrimSpace(head)
	startsWith := func(header string) bool { return bytes.HasPrefix(head, bytes.TrimSpace([]byte(header))) }
	return startsWith(api.ReceiptHeader) || startsWith(api.BundlePrefix) || jsonEvidence.Match(head)
}

func (f File) isEvidence() bool {
	head := make([]byte, 256)
	n, _ := f.Content.ReadAt(head, 0) // a failure to read comes up again
	return !strings.Contains(f.Name, "/") && isEvidence(head[:n])
}

// file is logcli check for a receipt or other evidence that has just been added, and otherwise logcli audit of all the files.
func (v *Verifier) file(ctx context.Context, request Request) (*Answer, error) {
	if len(request.Files) == 0 {
		return nil, errors.New("add the file of your bets, as the casino exports it")
	}
	added := request.Files[min(request.Earlier, len(request.Files)):]
	if len(added) == 0 || !added[0].isEvidence() {
		return v.audit(ctx, request)
	}
	answer, err := v.evidenceAmong(added)
	if err != nil {
		answer = problem(err)
	}
	answer.Apart = true
	return answer, nil
}

func (v *Verifier) evidenceAmong(added []File) (*Answer, error) {
	if len(added) > 1 {
		return nil, errors.New("receipts and evidence are checked one at a time: choose one file")
	}
	if v.policy == nil {
		return nil, errors.New("this copy of the page trusts no log, so it cannot check receipts or evidence: use a log's page, or logcli check")
	}
	content, err := io.ReadAll(io.LimitReader(added[0].Content, remote.MaxAnswerSize+1))
	if err != nil {
		return nil, err
	}
	if len(content) > remote.MaxAnswerSize {
		return nil, fmt.Errorf("this page checks evidence of up to %d MiB: use logcli check", remote.MaxAnswerSize>>20)
	}
	return v.evidence(content)
}

func (v *Verifier) evidence(file []byte) (*Answer, error) {
	report, err := player.CheckFile(v.offlineJudge(), v.policy, file)
	if err != nil {
		return nil, err
	}
	answer := verdictAnswer(report.Ruling, report.Checks)
	switch {
	case report.Wrongdoing: // which is never shown in green
		answer.State, answer.Headline = Failed, "This file proves a finding"
	case report.Kind == verify.KindAbsence && report.Grade == verify.GradeProven: // nor is this good news
		answer.State, answer.Grade, answer.Headline = Note, 0, "This hash was not logged"
	case report.Grade == verify.GradeFailed:
		answer.Headline = "This file does not verify"
	}
	if len(report.Statements) > 0 {
		answer.Lists = []List{listOf("What it holds", report.Statements, len(report.Statements))}
		answer.Lists[0].Code = true
	}
	return answer, nil
}
