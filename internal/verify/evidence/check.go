package evidence

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// UnfoundedError says why entries that once bore a claim out, or seem to, do not.
type UnfoundedError string

func (e UnfoundedError) Error() string { return string(e) }

func unfounded(format string, args ...any) error { return UnfoundedError(fmt.Sprintf(format, args...)) }

// Shown is what a file shows.
type Shown struct {
	Summary string // the finding in a sentence or two
	Checks  verify.Checks
	// Disputed means that the claim rests on a statement which a thief, or the log's owner, may have signed.
	Disputed bool
	// Wrongdoing is false for a claim that may be true of an honest operator.
	Wrongdoing bool
	// Unwitnessed is the size of the file's checkpoint if that lacks the policy's quorum and a later one could take its place, or else 0.
	Unwitnessed uint64
	// Questions are those that a proof from the index has to answer for these entries.
	Questions []trust.Question

	asOf  time.Time // up to which it leaves nothing out
	delay *time.Duration
}

// IsComplete reports whether a file against an operator proves that it leaves nothing out, and that
// any reveal which it misses took longer than the grace.
func (s Shown) IsComplete(grace time.Duration) bool {
	return !s.asOf.IsZero() && (s.delay == nil || *s.delay >= grace)
}

// Check checks a file of Format or FormatV1. Without beacons, a false signature is left unproven.
func Check(policy *trust.Policy, text []byte, beacons beacon.Verifier) (*verify.Report, error) {
	var file File
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields() // they would pass as checked
	if err := decoder.Decode(&file); err != nil {
		return nil, trust.ErrForged.Errorf("the evidence is malformed: %w", err)
	}
	shown, err := file.Examine(policy, beacons)
	if err != nil {
		return nil, err
	}
	report := &verify.Report{
		Kind: string(file.Kind), Checks: shown.Checks, Claim: shown.Summary, Wrongdoing: shown.Wrongdoing, Disputed: shown.Disputed,
	}
	report.EndsAt(shown.asOf)
	return report, nil
}

// examination is a file whose checkpoint and entries are known to be authentic.
type examination struct {
	*File
	strict              *trust.Policy
	policy              *trust.Policy // without its quorum: a log is bound by all that it signs
	beacons             beacon.Verifier
	bundle              *api.Bundle
	checkpoint          trust.Checkpoint
	excerpt             *trust.Excerpt  // for a claim against an operator, or on a freeze; others may hold unreadable entries
	operator, registrar ledger.Operator // with the excerpt
	checks              verify.Checks
	disputed            bool
	isUnwitnessed       bool // the checkpoint lacks the strict policy's quorum
	isBlameless         bool
	delay               *time.Duration // of a reveal, as far as that is proven
	questions           []trust.Question
}

// An examiner adds the checks for one kind of claim, and returns the finding in a sentence or two.
type examiner func(*examination) (summary string, err error)

var operatorExaminers = map[Kind]examiner{
	Mismatch:    (*examination).mismatch,
	Unrevealed:  (*examination).unrevealed,
	Withheld:    (*examination).withheld,
	Reused:      (*examination).reused,
	UnsafeRules: (*examination).unsafeRules,
	NeverSealed: (*examination).neverSealed,
	SaltChanged: (*examination).saltChanged,
	Unvouched:   (*examination).unvouched,
	SaltLate:    (*examination).saltLate,

	RoundLate:        (*examination).roundLate,
	RoundChanged:     (*examination).roundChanged,
	RoundOutOfOrder:  (*examination).roundOutOfOrder,
	FalseSignature:   (*examination).falseSignature,
	SignatureMissing: (*examination).signatureMissing,
	DrawDiscarded:    (*examination).drawDiscarded,
}

var logExaminers = map[Kind]examiner{
	Rollback:        (*examination).rollback,
	BadTile:         (*examination).badTile,
	ForbiddenEntry:  (*examination).forbiddenEntry,
	UnreadableEntry: (*examination).unreadableEntry,
	TimeReversed:    (*examination).timeReversed,
	BrokenFreeze:    (*examination).brokenFreeze,
	HiddenEntry:     (*examination).hiddenEntry,
	FalseIndex:      (*examination).falseIndex,
	Unwitnessed:     (*examination).unwitnessed,
	ClockAhead:      (*examination).clockAhead,
	ClockBehind:     (*examination).clockBehind,
}

// Examine works out what the file shows. The error is trust.ErrForged if that is not its claim.
// A claim that rests on the sender's word, or on an absence that it does not prove, is left unchecked.
func (f *File) Examine(policy *trust.Policy, beacons beacon.Verifier) (Shown, error) {
	var summary string
	e := &examination{File: f, strict: policy, policy: policy.WithoutQuorum(), beacons: beacons}
	err := e.open()
	if err == nil {
		summary, err = e.examine()
	}
	if errors.Is(err, trust.ErrUnlisted) {
		return Shown{}, err
	} else if err != nil {
		// Whatever the ledger calls its objection, here it means that the claim is not shown.
		return Shown{}, trust.ErrForged.Errorf("%w", err)
	}
	if e.disputed {
		summary += " " + e.checks.Doubtf(verify.CheckDisputed,
			"This is disputed: it rests on a key that is said to be stolen or is not vouched for, so someone else may have signed it.").Reason
	}
	if f.Kind != Unwitnessed {
		e.checks.Witnessed(e.checkpoint)
	}
	shown := Shown{
		Summary: summary, Checks: e.checks, Disputed: e.disputed, Wrongdoing: !e.isBlameless, Questions: e.questions,
		asOf: e.asOf(), delay: e.delay,
	}
	if f.Kind.MayGainCosignatures() && !policy.QuorumMet(e.checkpoint.Cosignatures) {
		shown.Unwitnessed = e.checkpoint.Size
	}
	return shown, nil
}

// MayGainCosignatures is false for the findings that are about their very checkpoint.
func (k Kind) MayGainCosignatures() bool {
	return k != Fork && k != Rollback && k != BadTile && k != Unwitnessed
}

func (e *examination) open() (err error) {
	if e.ID != e.Claim.ID() {
		return errors.New("the finding's id does not fit its claim")
	}
	e.bundle, err = api.ParseBundle(e.Bundle)
	if err != nil {
		return err
	}
	if e.Operator != "" {
		return e.openExcerpt()
	}
	e.checkpoint, err = e.openCheckpoint(e.bundle.Checkpoint)
	if err != nil {
		return err
	}
	for _, entry := range e.bundle.Entries {
		if err := e.checkpoint.Includes(entry); err != nil {
			return err
		}
	}
	return nil
}

func (e *examination) openBundle() (err error) {
	e.excerpt, err = e.strict.OpenBundle(e.bundle)
	if e.isUnwitnessed = errors.Is(err, trust.ErrUnwitnessed); e.isUnwitnessed {
		e.excerpt, err = e.policy.OpenBundle(e.bundle)
	}
	return err
}

func (e *examination) openExcerpt() (err error) {
	if err := e.openBundle(); err != nil {
		return err
	}
	e.checkpoint, e.questions = e.excerpt.Checkpoint, []trust.Question{trust.AboutName(e.Operator)}
	if e.operator, err = e.excerpt.Operator(e.Operator); err != nil {
		return err
	}
	if e.registrar, err = e.excerpt.Operator(api.Registrar); err != nil {
		return err
	}
	return e.demandOwnLog(e.checkpoint)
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
	needsTime := f.Kind == Unrevealed || f.Kind == Withheld || f.Kind == SignatureMissing || f.Kind == ClockAhead || f.Kind == ClockBehind
	return (!namesStatement && (f.Hash != api.Hash{} || f.Line != 0)) ||
		(f.Kind != BadTile && (f.Path != "" || f.Tiles != nil)) ||
		(f.Kind != Unrevealed && !slices.Contains(KindsAcrossLogs, f.Kind) && f.Later != nil) ||
		(f.Kind != RoundOutOfOrder && f.Earlier != api.Hash{}) ||
		(f.Kind != ForbiddenEntry && f.Refusal != "") ||
		(f.Kind != Rollback && f.Kind != HiddenEntry && f.Answer != nil) ||
		needsTime == f.AsOf.IsZero()
}

func (e *examination) openCheckpoint(raw []byte) (trust.Checkpoint, error) {
	checkpoint, err := e.policy.OpenCheckpoint(raw)
	if err != nil {
		return checkpoint, err
	}
	return checkpoint, e.demandOwnLog(checkpoint)
}

func (e *examination) demandOwnLog(checkpoint trust.Checkpoint) error {
	if checkpoint.Origin != e.Log {
		return fmt.Errorf("the checkpoint is of the log %s, not of the one that the claim names", checkpoint.Origin)
	}
	return nil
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
	return e.checks.Provenf(verify.CheckID(e.Kind), format, args...).Reason
}

// unproven records the part of a claim that no file can show.
func (e *examination) unproven(format string, args ...any) {
	e.checks.Doubtf(verify.CheckID(e.Kind), format, args...).Advice = verify.Advice{Step: verify.ReplayLog}
}
