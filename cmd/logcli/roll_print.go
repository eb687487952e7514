package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
)

// rollLine is what roll reports about one nonce.
type rollLine struct {
	Nonce    uint64         `json:"nonce"`
	Outcome  derive.Outcome `json:"outcome"`
	Text     string         `json:"text"`
	Expected string         `json:"expected,omitempty"`
	Matches  *bool          `json:"matches,omitempty"`
	Pays     []derive.Prize `json:"pays,omitempty"`
	Hint     string         `json:"hint,omitempty"`
	Steps    []derive.Step  `json:"steps,omitempty"`
	Grade    verify.Grade   `json:"grade,omitempty"` // of all the rolls together
}

// rollPrinter streams rolls. Its writer keeps the first error, so only a roll's last write is checked.
type rollPrinter struct {
	out      *bufio.Writer
	json     bool
	alone    bool         // there is one roll, so there is room for a board
	numbered bool         // the game has nonces
	grade    verify.Grade // zero for a mere calculation
	aside    string       // what a lone roll pays, where nobody asked: scripts read standard output
}

func (p *rollPrinter) printAll(verdict *verify.Verdict, explain bool) error {
	for roll, err := range verdict.Rolls() {
		if err == nil {
			err = p.print(roll, explain)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *rollPrinter) print(roll *verify.Roll, explain bool) (err error) {
	line := &rollLine{
		Nonce: roll.Nonce, Outcome: roll.Outcome, Expected: roll.Expected, Matches: roll.Matches, Hint: roll.Slip(), Grade: p.grade,
	}
	asksPay := roll.AsksPay()
	if asksPay || p.alone {
		line.Pays = roll.Pays()
	}
	if explain {
		line.Steps, err = roll.Explain()
		if err != nil {
			return err
		}
	}
	if p.json {
		return p.printJSON(line)
	}
	text := p.out.AvailableBuffer()
	if p.numbered {
		text = append(strconv.AppendUint(append(text, "nonce "...), line.Nonce, 10), ": "...)
	}
	text = line.Outcome.AppendString(text)
	if line.Pays != nil && asksPay {
		text = fmt.Appendf(text, "  %s", roll.PaysText())
	} else if line.Pays != nil {
		p.aside = "this outcome " + roll.PaysText()
	}
	switch {
	case line.Expected != "" && line.Matches == nil:
		text = fmt.Appendf(text, "  may or may not be the expected %s", words.Safe(line.Expected))
	case line.Matches == nil:
	case *line.Matches:
		text = append(text, "  matches"...)
	default:
		text = fmt.Appendf(text, "  DOES NOT MATCH the expected %s", words.Safe(line.Expected))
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
	if line.Expected != "" || line.Matches != nil || line.Steps != nil || line.Pays != nil {
		full := *line
		full.Text = line.Outcome.String()
		return json.NewEncoder(p.out).Encode(full)
	}
	// Reflection would cost more than the roll. An outcome's text holds nothing that needs escaping.
	text := strconv.AppendUint(append(p.out.AvailableBuffer(), `{"nonce":`...), line.Nonce, 10)
	text = line.Outcome.AppendJSON(append(text, `,"outcome":`...))
	text = line.Outcome.AppendString(append(text, `,"text":"`...))
	if p.grade != 0 {
		text = append(append(text, `","grade":"`...), p.grade.String()...)
	}
	_, err := p.out.Write(append(text, "\"}\n"...))
	return err
}

// printRollVerdict leaves standard output to the rolls, unless results were compared. In JSON every
// roll has the grade, so the verdict stands alone only where there are none.
func (a *app) printRollVerdict(cmd *cobra.Command, verdict *verify.Verdict, compared bool) error {
	if a.json && verdict.RollCount() == 0 {
		return cli.PrintJSON(cmd, verdict)
	}
	if a.json {
		for _, check := range verdict.Checks {
			cli.Notef(cmd, "%s: %s", check.Label(), check.Reason)
		}
		cli.Notef(cmd, "%s", verdict.Line())
		return nil
	}
	out := cmd.ErrOrStderr()
	if compared {
		out = cmd.OutOrStdout()
	}
	fmt.Fprintln(out)
	return errors.Join(printChecks(out, verdict.Checks), printRuling(out, verdict.Ruling))
}

// printSteps prints a derivation, indented, one step a line.
func printSteps(out io.Writer, steps []derive.Step) error {
	for _, step := range steps {
		if _, err := fmt.Fprintf(out, "  %-8s %s\n", step.Label, words.Safe(step.Text)); err != nil {
			return err
		}
	}
	return nil
}
