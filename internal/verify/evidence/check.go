package evidence

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// ErrDisputed marks a claim that rests on a key which the registrar has put in doubt.
var ErrDisputed = errors.New("the key that signed it is revoked and disputed, so it counts against nobody")

// Check is the verify.FileChecker for Format.
func Check(policy *trust.Policy, text []byte) (*verify.Report, error) {
	var file File
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields() // they would pass as checked
	if err := decoder.Decode(&file); err != nil {
		return nil, trust.ErrForged.Errorf("the evidence is malformed: %w", err)
	}
	_, checks, err := file.Examine(policy)
	if err != nil {
		return nil, err
	}
	return &verify.Report{Kind: string(file.Kind), Checks: checks}, nil
}

// examination is a file whose checkpoint and entries are known to be authentic.
type examination struct {
	*File
	strict     *trust.Policy
	policy     *trust.Policy // without its quorum: a log is bound by all that it signs
	bundle     *api.Bundle
	checkpoint trust.Checkpoint
	checks     verify.Checks
}

// An examiner adds the checks for one kind of claim, and returns the finding in a sentence or two.
type examiner func(*examination) (summary string, err error)

var operatorExaminers = map[Kind]examiner{
	Mismatch:    (*examination).mismatch,
	Unrevealed:  (*examination).unrevealed,
	Reused:      (*examination).reused,
	UnsafeRules: (*examination).unsafeRules,
}

var logExaminers = map[Kind]examiner{
	Rollback:        (*examination).rollback,
	BadTile:         (*examination).badTile,
	ForbiddenEntry:  (*examination).forbiddenEntry,
	UnreadableEntry: (*examination).unreadableEntry,
	TimeReversed:    (*examination).timeReversed,
	HiddenEntry:     (*examination).hiddenEntry,
	Unwitnessed:     (*examination).unwitnessed,
}

// Examine works out what the file shows. The error is verify.ErrForged if that is not its claim.
// Where nothing signed stands against anyone, and the finding rests on what the monitor says it was
// served, the checks are left unchecked.
func (f *File) Examine(policy *trust.Policy) (summary string, checks verify.Checks, err error) {
	e := &examination{File: f, strict: policy, policy: policy.WithoutQuorum()}
	if err = e.open(); err == nil {
		summary, err = e.examine()
	}
	if err != nil {
		// Whatever the ledger calls its objection, here it means that the claim is not shown.
		return "", nil, trust.ErrForged.Errorf("%w", err)
	}
	if f.Kind != Unwitnessed {
		e.checks.Witnessed(e.checkpoint)
	}
	return summary, e.checks, nil
}

func (e *examination) open() (err error) {
	if e.ID != e.Claim.ID() {
		return errors.New("the finding's id does not fit its claim")
	}
	if e.bundle, err = api.ParseBundle(e.Bundle); err != nil {
		return err
	}
	if e.checkpoint, err = e.openCheckpoint(e.bundle.Checkpoint); err != nil {
		return err
	}
	for _, entry := range e.bundle.Entries {
		if err := e.checkpoint.Includes(entry); err != nil {
			return err
		}
	}
	return nil
}

func (e *examination) examine() (string, error) {
	examine := logExaminers[e.Kind]
	if e.Operator != "" {
		examine = operatorExaminers[e.Kind]
	}
	if examine == nil || e.hasSpareField() {
		return "", fmt.Errorf("no finding of the kind %.40q has these fields", e.Kind)
	}
	return examine(e)
}

// hasSpareField reports whether the file holds something that the check of its kind would not look at.
func (f *File) hasSpareField() bool {
	namesStatement := f.Operator != "" || f.Kind == HiddenEntry
	return (!namesStatement && (f.Hash != api.Hash{} || f.Line != 0)) ||
		(f.Kind != BadTile && (f.Path != "" || f.Tiles != nil)) ||
		(f.Kind != ForbiddenEntry && f.Refusal != "") ||
		(f.Kind != Rollback && f.Kind != HiddenEntry && f.Answer != nil) ||
		(f.Kind == Unrevealed) == f.AsOf.IsZero()
}

func (e *examination) openCheckpoint(raw []byte) (trust.Checkpoint, error) {
	checkpoint, err := e.policy.OpenCheckpoint(raw)
	if err == nil && checkpoint.Origin != e.Log {
		err = fmt.Errorf("the checkpoint is of the log %s, not of the one that the claim names", checkpoint.Origin)
	}
	return checkpoint, err
}

// accused returns the bytes of the entry that the claim names.
func (e *examination) accused() ([]byte, error) {
	receipt := e.bundle.Receipt(e.Entry)
	if receipt == nil {
		return nil, fmt.Errorf("the evidence does not hold entry %d", e.Entry)
	}
	return receipt.Entry, nil
}

// statement returns the statement that the claim names, and its entry.
func (e *examination) statement() (*api.Entry, *api.Statement, error) {
	leaf, err := e.accused()
	if err != nil {
		return nil, nil, err
	}
	entry, err := api.ParseEntry(leaf)
	if err != nil || e.Line < 0 || e.Line >= len(entry.Statements) {
		return nil, nil, fmt.Errorf("entry %d has no statement at line %d", e.Entry, e.Line)
	}
	return entry, &entry.Statements[e.Line], nil
}

// proven records the finding itself as a proven check.
func (e *examination) proven(format string, args ...any) string {
	return e.checks.Provenf(string(e.Kind), format, args...).Reason
}

// replayed names the checkpoint up to which a claim of absence holds.
func (e *examination) replayed() string {
	return fmt.Sprintf("the monitor's replay of the log %s up to its checkpoint of size %d with the root %s", e.Log, e.checkpoint.Size, e.checkpoint.Root)
}

const replayYourself = "Replay the log yourself: logcli monitor --once"
