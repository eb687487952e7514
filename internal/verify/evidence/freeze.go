package evidence

import (
	"fmt"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// brokenFreeze accuses the log and not the entry's signer: the log may have kept that note from
// before the freeze, and refused every reveal since.
func (e *examination) brokenFreeze() (string, error) {
	entry, err := e.entryAt(e.Entry)
	if err != nil {
		return "", err
	}
	if err := e.openBundle(); err != nil {
		return "", err
	}
	e.questions = []trust.Question{trust.AboutName(api.Registrar)}
	freezes, err := e.excerpt.Freezes()
	if err != nil {
		return "", err
	}
	at := slices.IndexFunc(freezes.Spans, func(span ledger.Span) bool { return span.From < e.Entry && e.Entry < span.To })
	if at < 0 || !ledger.FreezeBars(entry.Note) {
		return "", fmt.Errorf("the evidence shows no freeze that bars entry %d", e.Entry)
	}
	summary := e.proven("The log declared itself frozen in entry %d, and yet took entry %d from %s.", freezes.Spans[at].From, e.Entry, entry.Signer)
	e.absent("the log had not thawed in between")
	return summary + " While that freeze stands, no seed is reported as unrevealed.", nil
}
