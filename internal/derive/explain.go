package derive

import (
	"fmt"
	"unicode/utf8"
)

// maxTraceSize bounds an explanation, in bytes. The longest of a built-in game is a tenth of it.
const maxTraceSize = 1 << 20

// Step is one line of a derivation.
type Step struct {
	Label string `json:"label"` // one word: key, message, digest, field, draw, formula, outcome...
	Text  string `json:"text"`
}

// Explain rolls a nonce and returns every step on the way; the last is the outcome. With an error,
// it returns the steps that led there.
func (r *Roller) Explain(nonce uint64) ([]Step, error) {
	r.tracing, r.trace, r.traceSize = true, nil, 0
	outcome, err := r.Roll(nonce)
	r.tracing = false
	if err != nil {
		return r.trace, err
	}
	if places := r.game.display.Places; places > 0 && len(outcome.values) == 1 {
		r.note("scale", "%d / %d = %s", outcome.values[0], powersOfTen[places], appendDecimal(nil, outcome.values[0], places))
	}
	r.note("outcome", "%s", outcome)
	return r.trace, nil
}

// note records a step. Callers test r.tracing first, because passing the arguments allocates.
func (r *Roller) note(label, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	r.trace = append(r.trace, Step{label, text})
	r.traceSize += len(text)
	if r.tracing && r.traceSize > maxTraceSize {
		r.tracing, r.trace = false, append(r.trace, Step{"note", "the remaining steps are too long to show"})
	}
}

func (r *Roller) noteInputs(step *boundStep, counter uint64) {
	if step.keyed && (step.keyVaries || r.digests == 0) {
		r.note("key", "%s", showBytes(step.key.expand(nil, r.nonce, counter, r.digest)))
	}
	r.note("message", "%s", showBytes(r.text))
}

func (r *Roller) noteField(field uint64, width uint, highest uint64) {
	verdict := ""
	if field > highest {
		verdict = fmt.Sprintf(", rejected: not below %d", highest+1)
	} else if highest < r.stream.widest() {
		verdict = fmt.Sprintf(", accepted: below %d", highest+1)
	}
	if width%4 == 0 {
		r.note("field", "%0*x = %d%s", int(width/4), field, field, verdict)
	} else {
		r.note("field", "%d bits = %d%s", width, field, verdict)
	}
}

// showBytes quotes text, so that stray white space shows, and writes anything else in hexadecimal.
func showBytes(data []byte) string {
	if utf8.Valid(data) {
		return fmt.Sprintf("%q", data)
	}
	return fmt.Sprintf("bytes %x", data)
}
