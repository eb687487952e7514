package evidence

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
)

// CodeRepeat is the refusal of an entry that says nothing new, which an honest log never adds.
const CodeRepeat api.Code = "repeat"

// Codes lists the refusals that a file may name, after "" for none. Monitors store places in it, so
// it may only grow at its end.
var Codes = []api.Code{
	"", CodeRepeat, api.CodeWrongOrigin, api.CodeBadSignature, api.CodeRevokedKey, api.CodeWrongSigner, api.CodeKeyTaken,
	api.CodeBadRules, api.CodeSequenceTaken, api.CodeHashTaken, api.CodeSeedShape, api.CodeSyntax, api.CodeUnknownKey,
	api.CodeUnknownRules, api.CodeUnknownSeed, api.CodeSequenceGap, api.CodeOutOfOrder, api.CodeOpensAnother, api.CodeClosed, api.CodeLimit,
}

// Refusals returns the ledger's reasons against an entry, from what Apply returned.
func Refusals(result ledger.Result, err error) []api.LineError {
	refusal, refused := errors.AsType[*api.Error](err)
	switch {
	case refused && len(refusal.Lines) > 0:
		return refusal.Lines
	case refused:
		return []api.LineError{{Code: refusal.Code, Cause: refusal.Message}}
	case result.Logged == 0:
		return []api.LineError{{Code: CodeRepeat, Cause: "each of its statements was logged before"}}
	}
	return nil
}

// refusals replays the evidence up to the accused entry, and returns the reasons against it.
func (e *examination) refusals() ([]api.LineError, error) {
	state := ledger.NewPartial(e.Log)
	for _, included := range e.bundle.Entries {
		entry, err := api.ParseEntry(included.Entry)
		if err != nil {
			return nil, fmt.Errorf("entry %d: %w", included.Index, err)
		}
		if entry.Manifest != nil && included.Index == e.Entry {
			return nil, fmt.Errorf("entry %d is a manifest, which the ledger passes over", e.Entry)
		} else if entry.Manifest != nil {
			continue
		}
		refusals := Refusals(state.ApplyWalking(state.Prepare(entry.Note), included.Index, derive.Encoding.Distance))
		state.Settle()
		if included.Index == e.Entry {
			return refusals, nil
		}
	}
	return nil, fmt.Errorf("the evidence does not hold entry %d", e.Entry)
}

// mayBeNew reports whether the accused entry repeats a reveal or a revocation that another key signed
// first. It is new if that key was revoked at the time, or the revocation taken back, which the file may leave out.
func (e *examination) mayBeNew() bool {
	accused, _, err := e.statement()
	if err != nil {
		return false
	}
	isSame := func(s api.Statement) bool {
		return (s.Kind == api.KindReveal || s.Kind == api.KindRevoke) && slices.Contains(accused.Lines, s.String())
	}
	return slices.ContainsFunc(e.bundle.Entries, func(included api.Inclusion) bool {
		entry, err := api.ParseEntry(included.Entry)
		return err == nil && entry.KeyID != accused.KeyID && slices.ContainsFunc(entry.Statements, isSame)
	})
}

func (e *examination) forbiddenEntry() (string, error) {
	const brokenRule = "The log took entry %d against its own rules (%s): %s."
	refusals, err := e.refusals()
	if err != nil {
		return "", err
	}
	if e.Refusal == "" || ledger.Explicable(e.Refusal) || (e.Refusal == CodeRepeat && e.mayBeNew()) {
		switch cause, err := e.provenRefusal(); {
		case err != nil:
			return "", err
		case cause != "":
			return e.proven(brokenRule, e.Entry, e.Refusal, cause), nil
		}
		e.checks.Provenf(verify.CheckLogged, "Entry %d is in the log %s.", e.Entry, e.Log)
		e.unproven("The file cannot prove that no earlier entry allows it. Anyone could make one like it by leaving an entry out.")
		return fmt.Sprintf("The log took entry %d against its own rules (%s).", e.Entry, cmp.Or(e.Refusal, api.CodeRefused)), nil
	}
	i := slices.IndexFunc(refusals, func(r api.LineError) bool { return r.Code == e.Refusal })
	if i < 0 {
		return "", fmt.Errorf("the ledger does not refuse entry %d with %.40q", e.Entry, e.Refusal)
	}
	return e.proven(brokenRule, e.Entry, e.Refusal, refusals[i].Cause), nil
}

func (e *examination) unreadableEntry() (string, error) {
	leaf, err := e.accused()
	if err != nil {
		return "", err
	}
	if _, unreadable := api.ParseEntry(leaf); unreadable != nil {
		refusal := Refusals(ledger.Result{}, unreadable)[0]
		return e.proven("The log took entry %d, which this program cannot read: %s. The entry is malformed, or of a newer version.",
			e.Entry, refusal.Cause), nil
	}
	return "", fmt.Errorf("entry %d is well-formed", e.Entry)
}

func (e *examination) timeReversed() (string, error) {
	entries := e.bundle.Entries
	if len(entries) != 2 || entries[1].Index != e.Entry {
		return "", fmt.Errorf("the evidence must hold entry %d and one before it", e.Entry)
	}
	before, _, beforeErr := api.SplitEntry(entries[0].Entry)
	then, _, thenErr := api.SplitEntry(entries[1].Entry)
	if beforeErr != nil || thenErr != nil || !then.Before(before) {
		return "", fmt.Errorf("entry %d is not dated before entry %d", e.Entry, entries[0].Index)
	}
	return e.proven("The log dated entry %d %s, which is %s before entry %d.",
		e.Entry, words.When(then), before.Sub(then), entries[0].Index), nil
}
