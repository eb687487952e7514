// Package overview arranges an audit's report for a player. The HTML report and the browser's
// verifier both show it, and the browser has no room for templates, so it is plain data.
package overview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
)

// How much of a list is in plain sight, and how much more is behind a fold.
const (
	shownBets  = 3
	shownGames = 6
	MaxListed  = 100
)

// phoneChart is the width at which a chart's text is about as large as a phone's small print.
const phoneChart = 360

// Overview is what follows the verdict, from the top down. All of it is plain text, except for the charts.
type Overview struct {
	Scope     string     `json:"scope"` // what was read, and of which casino
	Attention *Attention `json:"attention,omitempty"`
	Balances  []Figure   `json:"balances,omitempty"`
	Payouts   string     `json:"payouts,omitempty"`
	Games     []Game     `json:"games,omitempty"`
	MoreGames []Game     `json:"more_games,omitempty"`
	Figures   []Figure   `json:"figures,omitempty"` // of single games
	Readings  []Reading  `json:"readings,omitempty"`
}

// Attention is the bets to ask the casino about, the gravest first.
type Attention struct {
	Title    string `json:"title"`
	Owed     string `json:"owed,omitempty"`
	Bets     []Bet  `json:"bets"`
	MoreBets []Bet  `json:"more_bets,omitempty"`
	Unlisted string `json:"unlisted,omitempty"`
}

// Bet is a finding.
type Bet struct {
	Tone  string `json:"tone"` // a class of the theme
	Kind  string `json:"kind"`
	Game  string `json:"game,omitempty"`
	Short string `json:"short,omitempty"` // the sum that is missing
	Text  string `json:"text"`
	Where string `json:"where"` // how to find it, and what the finding rests on
}

// Figure is a chart.
type Figure struct {
	SVG     string `json:"svg"` // from package chart, which escapes all text
	Caption string `json:"caption,omitempty"`
}

// Game is what one game paid back in one currency.
type Game struct {
	Name     string `json:"name"`
	Staked   string `json:"staked"`
	Returned string `json:"returned"`
	Expected string `json:"expected"`
	Note     string `json:"note,omitempty"` // only where something is out of the ordinary
}

// Reading says which columns of some files were taken, and which were left.
type Reading struct {
	Files   string `json:"files"`
	Columns string `json:"columns"`
}

// Of arranges a report.
func Of(report *audit.Report) *Overview {
	o := &Overview{Scope: scopeOf(report), Attention: attentionOf(report)}
	for _, balance := range report.BalanceCharts() {
		balance.Width = phoneChart
		o.Balances = append(o.Balances, Figure{balance.Lines(), balance.Description})
	}
	if report.Payouts.Checked+report.Payouts.Unchecked > 0 {
		o.Payouts = report.Payouts.String()
	}
	o.Games, o.MoreGames = fold(report.Returns, shownGames, gameOf)
	for _, svg := range report.GameCharts() {
		o.Figures = append(o.Figures, Figure{SVG: svg})
	}
	for _, read := range report.Read[:min(len(report.Read), MaxListed)] {
		o.Readings = append(o.Readings, Reading{read.Title(), read.String()})
	}
	return o
}

// fold words the head of a list, and parts it into what is shown and what is folded away.
func fold[Item, Worded any](items []Item, shown int, word func(Item) Worded) (first, rest []Worded) {
	for i, item := range items[:min(len(items), MaxListed)] {
		if i < shown {
			first = append(first, word(item))
		} else {
			rest = append(rest, word(item))
		}
	}
	return first, rest
}

func scopeOf(report *audit.Report) string {
	scope := words.Plural(report.Records, "record") + " in " + words.Plural(report.Files, "file")
	if len(report.Casinos) > 0 {
		scope += " from " + report.CasinoNames()
	}
	if report.Log == "" {
		return scope + ", checked without a log."
	}
	return scope + ", checked against the log " + report.Log + "."
}

func attentionOf(report *audit.Report) *Attention {
	if report.FindingCount == 0 {
		return nil
	}
	a := &Attention{Title: "Bets to ask the casino about: " + words.Grouped(report.FindingCount)}
	if len(report.Payouts.Short) > 0 && report.FindingCount > 1 {
		a.Owed = "Paid too little, in all: " + report.Payouts.Sum()
	}
	findings := slices.Clone(report.Findings)
	slices.SortStableFunc(findings, func(x, y audit.Finding) int { return gravity(y) - gravity(x) })
	a.Bets, a.MoreBets = fold(findings, shownBets, betOf)
	if report.FindingCount > MaxListed {
		a.Unlisted = fmt.Sprintf("These are the first %d. The CSV of every bet's result has all.", MaxListed)
	}
	return a
}

func gravity(found audit.Finding) int {
	switch {
	case found.Kind == audit.FailedCheck || found.Kind == audit.WrongResult:
		return 2
	case found.Payout != nil:
		return 1
	}
	return 0
}

func betOf(found audit.Finding) Bet {
	bet := Bet{Tone: "open", Kind: string(found.Kind), Game: found.Bet.Game, Text: strings.TrimSpace(words.Sentence(found.Reason) + " " + found.Next)}
	if found.Bet.Status == audit.Mismatch {
		bet.Tone = "bad"
	}
	if found.Payout != nil {
		bet.Short = audit.MoneyText(found.Payout.Short, found.Payout.Currency) + " short"
	}
	basis := " This rests on your record."
	if found.Basis == verify.Signed {
		basis = " This is signed evidence, which anyone can check."
	}
	bet.Where = words.Sentence(found.Bet.String()) + basis
	return bet
}

func gameOf(sum *audit.Return) Game {
	game := Game{
		Name:     cmp.Or(sum.Game, "unnamed game"),
		Staked:   audit.MoneyText(sum.Staked, sum.Currency) + " in " + words.Plural(sum.Bets, "bet"),
		Returned: fmt.Sprintf("%.1f%%", 100*sum.Paid/sum.Staked),
		Expected: "unknown",
	}
	if x := sum.Expectation; x != nil {
		game.Expected = fmt.Sprintf("%.1f%%", 100*(1-x.HouseEdge))
	}
	if sum.IsRemarkable() {
		game.Note = sum.String()
	}
	return game
}
