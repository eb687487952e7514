package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/platform/cli"
)

func (a *app) rulesCommand() *cobra.Command {
	return cli.Group("rules", "List, read, check and publish the formulas of games",
		a.rulesListCommand(), a.rulesShowCommand(), a.rulesLintCommand(), a.rulesOddsCommand(), a.publishCommand(), a.extendCommand(), a.rulesDetectCommand())
}

// rulesSummary is the JSON form of a set of rules.
type rulesSummary struct {
	Name        string                    `json:"name"`
	ID          api.Hash                  `json:"id"`
	Builtin     bool                      `json:"builtin"`
	Confirmed   bool                      `json:"confirmed"`
	Kind        derive.Kind               `json:"kind"`
	Beacon      *beacon.Chain             `json:"beacon,omitempty"`
	Games       []string                  `json:"games"`
	Unconfirmed []string                  `json:"unconfirmed_games,omitempty"`
	Summary     string                    `json:"summary,omitempty"`
	Source      string                    `json:"source,omitempty"`
	Params      map[string][]derive.Param `json:"params,omitempty"`
	Description string                    `json:"description,omitempty"`
	Unsafe      string                    `json:"unsafe,omitempty"`
	Document    json.RawMessage           `json:"document,omitempty"`
}

func summarizeRules(rules *derive.Rules) rulesSummary {
	about, builtin := rules.About()
	s := rulesSummary{
		Name: rules.Name(), ID: rules.ID(), Builtin: builtin, Confirmed: rules.Confirmed(), Kind: rules.Envelope().Kind,
		Games: rules.Games(), Unconfirmed: about.Unconfirmed, Summary: about.Summary, Source: about.Source,
		Params: map[string][]derive.Param{},
	}
	if chain, ok := rules.Beacon(); ok {
		s.Beacon = &chain
	}
	for _, name := range s.Games {
		if game, err := rules.Game(name); err == nil && len(game.Params()) > 0 {
			s.Params[name] = game.Params()
		}
	}
	return s
}

func (a *app) rulesListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the built-in rules and their games",
		Long: `List the built-in rules and their games.

A confirmed game reproduces published results. An unconfirmed one was written from
a formula alone, so a mismatch under it may be the formula's fault.`,
		Example: "  logcli rules list",
		Args:    cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			for _, rules := range derive.Builtins() {
				if err := a.printRulesRow(cmd, rules); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

func (a *app) printRulesRow(cmd *cobra.Command, rules *derive.Rules) error {
	if a.json {
		return cli.PrintJSON(cmd, summarizeRules(rules))
	}
	about, _ := rules.About()
	name, rows := rules.Name(), ""
	for _, group := range []struct {
		status string
		games  []string
	}{{"confirmed", about.Confirmed}, {"unconfirmed", about.Unconfirmed}} {
		if len(group.games) > 0 {
			lead := fmt.Sprintf("%-20s %-6s %-12s ", name, rules.Envelope().Kind, group.status)
			rows += labelled(lead, strings.Join(group.games, ", "))
		}
	}
	return cli.Printf(cmd, "%s", rows)
}

func (a *app) rulesShowCommand() *cobra.Command {
	var gameName string
	var document bool
	cmd := a.onRules(&cobra.Command{
		Use:   "show NAME|FILE|ID",
		Short: "Describe rules in plain words",
		Long:  "Describe built-in rules, a rules document, or the rules that a log holds under an id.",
		Example: `  logcli rules show classic
  logcli rules show stake --game limbo
  logcli rules show classic --document > mine.json`,
	}, func(cmd *cobra.Command, rules *derive.Rules) error {
		if document {
			return a.printRulesDocument(cmd, rules)
		}
		return a.showRules(cmd, rules, gameName)
	})
	cmd.Flags().StringVar(&gameName, "game", "", "describe only this `GAME`")
	cmd.Flags().BoolVar(&document, "document", false, "print the document itself, to start your own from; canonical with --json")
	cmd.MarkFlagsMutuallyExclusive("game", "document")
	return cmd
}

func (a *app) printRulesDocument(cmd *cobra.Command, rules *derive.Rules) error {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetEscapeHTML(false)
	if !a.json {
		encoder.SetIndent("", "  ")
	}
	return encoder.Encode(json.RawMessage(rules.Document()))
}

func (a *app) showRules(cmd *cobra.Command, rules *derive.Rules, gameName string) error {
	s := summarizeRules(rules)
	s.Description, s.Document = rules.Describe(), rules.Document()
	if gameName != "" {
		game, err := rules.Game(gameName)
		if err != nil {
			return err
		}
		s.Description = rules.DescribeSeed() + "\n\n" + game.Describe()
	}
	if err := rules.Unsafe(); err != nil {
		s.Unsafe = err.Error()
	}
	if a.json {
		return cli.PrintJSON(cmd, s)
	}
	text := fmt.Sprintf("name     %s\nid       %s\n", s.Name, s.ID)
	row := func(label, value string) { text += labelled(fmt.Sprintf("%-9s", label), value) }
	switch _, nameTaken := derive.Builtin(s.Name); {
	case s.Builtin && s.Source == derive.OwnSource:
		row("status", "built in, and defined by this project")
	case s.Confirmed && len(s.Unconfirmed) > 0:
		row("status", "built in, and confirmed by published results; unconfirmed are "+strings.Join(s.Unconfirmed, ", "))
	case s.Confirmed:
		row("status", "built in, and confirmed by published results")
	case s.Builtin:
		row("status", "built in, but unconfirmed: written from the formula alone")
	case nameTaken:
		row("status", "the operator's own rules, NOT the built-in rules of the same name")
	default:
		row("status", "the operator's own rules, not built in")
	}
	if s.Builtin {
		row("about", s.Summary)
		row("source", s.Source)
	}
	if s.Beacon != nil && s.Beacon.Public() {
		row("beacon", s.Beacon.String())
	} else if s.Beacon != nil {
		row("beacon", "NOT a known public chain: whoever holds its key or sets its schedule can know every salt in advance")
	}
	if s.Unsafe != "" {
		row("UNSAFE", s.Unsafe)
	}
	for line := range strings.SplitSeq("\n"+s.Description, "\n") {
		text += labelled("", line)
	}
	return cli.Printf(cmd, "%s", text)
}
