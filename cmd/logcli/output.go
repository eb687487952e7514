package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/verify"
)

// output is a kind of file that a command writes where the user says.
type output struct {
	name    string
	opening string // a pattern for how such a file begins, in any version
}

var (
	receiptOutput  = output{"a receipt", regexp.QuoteMeta(strings.TrimSpace(api.ReceiptHeader))}
	bundleOutput   = output{"a bundle", regexp.QuoteMeta(api.BundlePrefix)}
	absenceOutput  = output{"a proof of absence", jsonOpening(verify.AbsenceFormat)}
	evidenceOutput = output{"an audit's evidence", jsonOpening(audit.EvidenceFormat)}
	betsOutput     = output{"an audit's list of bets", `file,line,bet_id,`}
	reportOutput   = output{"an audit's report", `(?s)<!doctype html>.*<title>Audit of a betting history<`}
)

func jsonOpening(format string) string {
	return `\{\s*"format": *"` + regexp.QuoteMeta(strings.TrimRight(format, "0123456789"))
}

// mayReplace refuses a path that holds anything but an earlier output of the kind: a slip must not cost a key.
func (o output) mayReplace(path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil //nolint:nilerr // there is nothing to lose, and the write reports any trouble
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	head, err := io.ReadAll(io.LimitReader(file, 1<<10))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if !regexp.MustCompile(`^\s*` + o.opening).Match(head) {
		return fmt.Errorf("%s is not %s, and would be overwritten: choose another name, or remove it first", path, o.name)
	}
	return nil
}
