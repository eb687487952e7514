package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/platform/cli"
)

// rollLine is what roll reports about one nonce.
type rollLine struct {
	Nonce    uint64         `json:"nonce"`
	Outcome  derive.Outcome `json:"outcome"`
	Text     string         `json:"text"`
	Expected string         `json:"expected,omitempty"`
	Matches  *bool          `json:"matches,omitempty"`
	Hint     string         `json:"hint,omitempty"`
	Steps    []derive.Step  `json:"steps,omitempty"`
}

// rollPrinter streams rolls. Its writer keeps the first error, so only a roll's last write is checked.
type rollPrinter struct {
	out      *bufio.Writer
	json     bool
	alone    bool // there is one roll, so there is room for a board
	numbered bool // the game has nonces
}

func (p *rollPrinter) print(line *rollLine) error {
	if p.json {
		return p.printJSON(line)
	}
	text := p.out.AvailableBuffer()
	if p.numbered {
		text = append(strconv.AppendUint(append(text, "nonce "...), line.Nonce, 10), ": "...)
	}
	text = line.Outcome.AppendString(text)
	switch {
	case line.Matches == nil:
	case *line.Matches:
		text = append(text, "  matches"...)
	default:
		text = fmt.Appendf(text, "  DOES NOT MATCH the expected %s", cli.Safe(line.Expected))
	}
	if line.Hint != "" {
		text = fmt.Appendf(text, "\n  hint: %s", line.Hint)
	}
	if p.alone {
		for _, row := range line.Outcome.Board() {
			text = fmt.Appendf(text, "\n  %s", row)
		}
	}
	if _, err := p.out.Write(append(text, '\n')); err != nil {
		return err
	}
	return printSteps(p.out, line.Steps)
}

func (p *rollPrinter) printJSON(line *rollLine) error {
	if line.Matches != nil || line.Steps != nil {
		full := *line
		full.Text = line.Outcome.String()
		return json.NewEncoder(p.out).Encode(full)
	}
	// Reflection would cost more than the roll. An outcome's text holds nothing that needs escaping.
	text := strconv.AppendUint(append(p.out.AvailableBuffer(), `{"nonce":`...), line.Nonce, 10)
	text = line.Outcome.AppendJSON(append(text, `,"outcome":`...))
	text = line.Outcome.AppendString(append(text, `,"text":"`...))
	_, err := p.out.Write(append(text, "\"}\n"...))
	return err
}

// printSteps prints a derivation, indented, one step a line.
func printSteps(out io.Writer, steps []derive.Step) error {
	for _, step := range steps {
		if _, err := fmt.Fprintf(out, "  %-8s %s\n", step.Label, cli.Safe(step.Text)); err != nil {
			return err
		}
	}
	return nil
}
