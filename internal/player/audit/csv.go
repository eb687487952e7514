package audit

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/records"
)

// WriteCSV writes a line for each bet: seed by seed in the order of nonces, then those without seeds.
func (r *Report) WriteCSV(to io.Writer) error {
	out, e := csv.NewWriter(to), r.audit.newExaminer()
	cells := []string{
		"file", "line", "bet_id", "server_seed_hash", "client_seed", "nonce", "game", "result", records.DerivedColumn,
		"status", "findings", "reason", "stake", "payout", "currency", "due",
	}
	write := func(s *seed, bets []uint32) {
		for _, index := range bets {
			b, bet := e.bets.at(index), e.describe(s, index)
			hash, nonce := "", ""
			if bet.Hash != (api.Hash{}) {
				hash = bet.Hash.String()
			}
			if b.is(hasNonce) {
				nonce = strconv.FormatUint(b.nonce, 10)
			}
			due := math.NaN()
			if b.is(settled) {
				owed, _ := e.dueOf(s, b)
				due = tidyAmount(owed.least)
			}
			cells = append(cells[:0], inert(bet.File), strconv.Itoa(bet.Line), inert(bet.ID), hash, inert(bet.ClientSeed), nonce, inert(bet.Game),
				inert(bet.Result), inert(bet.Derived), r.statusWord(bet.Status), strings.Join(b.flags.kinds(), ", "), inert(bet.Reason),
				amountText(b.stake), amountText(b.payout), inert(e.kindOf(b).currency), amountText(due))
			_ = out.Write(cells) // Error has it
		}
	}
	_ = out.Write(cells)
	for _, s := range r.audit.seeds {
		write(s, s.bets)
	}
	write(nil, r.audit.seedless)
	out.Flush()
	return out.Error()
}

// statusWord keeps "verified" for what a log stands behind.
func (r *Report) statusWord(status Status) string {
	if status == Verified && r.Log == "" {
		return "consistent"
	}
	return status.String()
}

var flaggedKinds = []struct {
	flag flags
	kind FindingKind
}{{inConflict, Conflict}, {outOfStep, OutOfStep}, {beyondCount, BeyondCount}, {unpaid, Unpaid}, {paidShort, PaidShort}}

func (f flags) kinds() (kinds []string) {
	for _, flagged := range flaggedKinds {
		if f&flagged.flag != 0 {
			kinds = append(kinds, string(flagged.kind))
		}
	}
	return kinds
}

func amountText(amount float64) string {
	if math.IsNaN(amount) {
		return ""
	}
	return strconv.FormatFloat(amount, 'f', -1, 64)
}

// inert keeps a spreadsheet from taking text for a formula, even one that splits cells at
// semicolons or tabs.
func inert(text string) string {
	if !strings.ContainsAny(text, "=+-@＝＋－＠") {
		return text
	}
	var out strings.Builder
	atStart := true
	for _, r := range text {
		if atStart && strings.ContainsRune("=+-@＝＋－＠", r) {
			out.WriteByte('\'')
		}
		out.WriteRune(r)
		atStart = strings.ContainsRune(";\t\r\n", r) || (atStart && (r == ' ' || r == '"'))
	}
	return out.String()
}
