package verifier

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/player"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/remote"
)

// File is one that the player chose. It is read as far as needed, a part at a time.
type File struct {
	Name    string
	Content io.Reader
}

// Each read is a round trip through the browser's event loop.
const readSize = 1 << 20

var jsonEvidence = regexp.MustCompile(`^\{\s*"format"\s*:\s*"seedlog-`)

func isEvidence(head []byte) bool {
	head = bytes.TrimSpace(head)
	startsWith := func(header string) bool { return bytes.HasPrefix(head, bytes.TrimSpace([]byte(header))) }
	return startsWith(api.ReceiptHeader) || startsWith(api.BundleHeader) || jsonEvidence.Match(head)
}

// file is logcli check for a receipt or other evidence, and logcli audit for anything else.
func (v *Verifier) file(ctx context.Context, request Request) (*Answer, error) {
	if len(request.Files) == 0 {
		return nil, errors.New("choose a file")
	}
	first := bufio.NewReaderSize(request.Files[0].Content, readSize)
	request.Files[0].Content = first
	head, _ := first.Peek(256) // a failure to read comes up again below
	if !isEvidence(head) {
		return v.audit(ctx, request)
	}
	if len(request.Files) > 1 {
		return nil, errors.New("receipts and evidence are checked one at a time: choose one file")
	}
	content, err := io.ReadAll(io.LimitReader(first, remote.MaxAnswerSize+1))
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
