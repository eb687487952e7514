package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// conclude audits a seed's records against its own bundle, and writes into it what they come
// to. Writer and checker both use it, so a file claims exactly what it can show.
func (ev *evidence) conclude(ctx context.Context, x *seedEvidence, policy *trust.Policy, beacons beacon.Verifier) (*Report, error) {
	rules := ev.named[x.Rules]
	a := New(Options{Rules: rules, Operator: x.Operator, Tag: x.Tag, Beacons: beacons})
	a.isExcerpt, a.excerptTable = true, x.table
	a.judge.SupposesComplete, a.judge.Formulas = x.predatesIndex, ev.formulas
	if x.Bundle != nil {
		logged, err := x.open(policy)
		if err != nil {
			return nil, err
		}
		a.lookUp = func(_ context.Context, _ string, _ []api.Hash, visit func(api.Hash, trust.Found) error) error {
			return visit(x.Hash, trust.Found{Seeds: logged})
		}
	}
	a.ReadWith("evidence", func(_ records.Options, sink records.Sink) error {
		sink.Seed(x.Seed)
		for i, t := range x.Bets {
			sink.Bet(t.record(x, i+1))
		}
		return nil
	})
	if a.flaws[verify.BadRow] > 0 || len(x.Bets) == 0 || (x.Bundle == nil && (rules == nil || x.Operator != "")) {
		return nil, trust.ErrForged.Errorf("the evidence on %s is incomplete", x.Hash.Short())
	}
	report, err := a.Run(ctx)
	if err != nil {
		return nil, err
	}
	if err := a.judge.BeaconError(); err != nil { // or the file would seem to claim more than it shows
		return nil, err
	}
	if len(a.seeds) != 1 || len(a.seedless) > 0 {
		return nil, trust.ErrForged.Errorf("the evidence on %s is not of one seed", x.Hash.Short())
	}
	e := a.newExaminer()
	for i := range x.Bets {
		bet := e.describe(a.seeds[0], uint32(i))
		x.Bets[i].Derived, x.Bets[i].Status = bet.Derived, bet.Status.String()
	}
	x.Findings = []string{}
	for _, found := range report.Findings {
		x.Findings = append(x.Findings, fmt.Sprintf("%s: %s", found.Kind, x.Bets[found.Bet.Line-1]))
	}
	return report, nil
}

// table returns nil if the evidence has no usable pay table for the game.
func (x *seedEvidence) table(game *derive.Game) *derive.PayTable {
	document, has := x.Pay[game.Name()]
	if !has {
		return nil
	}
	table, _ := game.ParsePayTable(document) // the findings that rest on it will be missed
	return table
}

func (ev *evidence) readRules() error {
	ev.named, ev.formulas = map[api.Hash]*derive.Rules{}, new(verify.Formulas)
	for i, document := range append([]json.RawMessage{ev.Rules}, ev.Documents...) {
		if i == 0 && document == nil {
			continue
		}
		rules, err := derive.Parse(document)
		if err != nil {
			return trust.ErrForged.Errorf("%w", err)
		}
		if i == 0 {
			ev.named[api.Hash{}] = rules
		} else {
			ev.named[rules.ID()] = rules
		}
	}
	return nil
}

func (x *seedEvidence) open(policy *trust.Policy) ([]*trust.Seed, error) {
	proof, err := policy.OpenProof(x.Bundle)
	if err != nil {
		return nil, err
	}
	seeds, err := proof.Seeds(func(excerpt *trust.Excerpt) ([]*trust.Seed, error) {
		found, err := excerpt.Seeds(x.Operator, []api.Hash{x.Hash}, nil)
		return found[x.Hash], err
	})
	if err != nil || len(seeds) == 0 || x.Operator == "" {
		return nil, trust.ErrForged.Errorf("the bundle does not show that %.64q committed to %s", x.Operator, x.Hash.Short())
	}
	x.asOf = seeds[0].Complete.AsOf
	x.mayReadOtherwise = len(policy.Lacking(proof)) > 0 || seeds[0].Complete.Level == trust.Postdated
	return seeds, nil
}

var errTooMuchEvidence = fmt.Errorf("no audit writes evidence on over %d bets or %d chains: ask its sender for the file as it was saved",
	maxEvidenceBets, maxEvidenceChains)

// CheckEvidence is the verify.FileChecker for EvidenceFormat, given a verifier for the rounds in it.
func CheckEvidence(policy *trust.Policy, file []byte, beacons beacon.Verifier) (*verify.Report, error) {
	var ev evidence
	decoder := json.NewDecoder(bytes.NewReader(file))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&ev); err != nil || len(ev.Seeds) == 0 || slices.Contains(ev.Seeds, nil) {
		return nil, trust.ErrForged.Errorf("the evidence is malformed")
	}
	bets := 0
	for _, x := range ev.Seeds {
		bets += len(x.Bets)
	}
	if bets > maxEvidenceBets || len(ev.Documents) > maxEvidenceDocuments {
		return nil, errTooMuchEvidence
	}
	if sum, err := ev.checksum(); err != nil || sum != ev.Checksum {
		return nil, trust.ErrForged.Errorf("the evidence has been changed since it was written")
	}
	if err := ev.readRules(); err != nil {
		return nil, err
	}
	out := &verify.Report{Kind: "audit"}
	var signed string // the first wrong that signed statements show
	var asOf time.Time
	findings, logged, chains, asClaimed, restsOnRecord := 0, 0, 0, true, false
	for _, claimed := range ev.Seeds {
		shown := *claimed
		shown.predatesIndex = ev.Format == EvidenceFormatV1
		shown.Bets = slices.Clone(claimed.Bets)
		report, err := ev.conclude(context.Background(), &shown, policy, beacons)
		if err != nil {
			return nil, err
		}
		if chains += count(report.audit.seeds[0].isChain); chains > maxEvidenceChains {
			return nil, errTooMuchEvidence
		}
		sameEnd := func(x, y betEvidence) bool { return x.Derived == y.Derived && x.Status == y.Status }
		if !slices.Equal(shown.Findings, claimed.Findings) || !slices.EqualFunc(shown.Bets, claimed.Bets, sameEnd) {
			if ev.Format == EvidenceFormat && !shown.mayReadOtherwise {
				return nil, trust.ErrForged.Errorf("the evidence on %s does not show what it claims", claimed.Hash.Short())
			}
			asClaimed = false
		}
		findings += len(shown.Findings)
		if shown.Bundle != nil {
			logged++
		}
		for _, found := range report.Findings {
			if found.Basis != verify.Signed {
				restsOnRecord = true
			} else if signed == "" { // anyone can log a hash, so the claim says whose seed it is
				signed = fmt.Sprintf("%s logged the seed %s. %s", shown.Operator, shown.Hash.Short(), found.check)
				asOf = shown.asOf
			}
		}
		out.Statements = append(out.Statements, shown.statements(report)...)
	}
	checks := &out.Checks
	if signed != "" && !restsOnRecord {
		out.Claim, out.Wrongdoing = signed, true
		out.EndsAt(asOf)
	} else {
		checks.Doubtf(verify.CheckRecords,
			"Its bets are the player's own record, which no casino has signed. If they are true, it shows %s in %s.",
			words.Plural(findings, "finding"), words.Plural(bets, "bet")).Next = "Hold them against the casino's own history."
	}
	if logged > 0 {
		checks.Provenf(verify.CheckLogged, "The operators' statements on %s are in the log, each signed by a key that it had admitted.",
			words.Plural(logged, "seed"))
	}
	if logged > 0 && ev.Format == EvidenceFormatV1 {
		checks.Doubtf(verify.CheckComplete, "The file does not prove that it holds all of the log's statements, or that their keys were undisputed.").
			Next = "Run the audit again, and save new evidence."
	}
	if logged < len(ev.Seeds) {
		checks.Doubtf(verify.CheckLogged, "The file has no proof from a log for %s, so nothing ties those hashes or their rules to a casino.",
			words.Plural(len(ev.Seeds)-logged, "seed"))
	}
	if asClaimed {
		checks.Provenf(verify.CheckResults, "Deriving its bets again gives the findings that it claims.")
	} else { // it was judged by other rules, or under another policy
		checks.Doubtf(verify.CheckResults,
			"Deriving its bets again does not give the findings that it claims. Those listed here are this program's own.")
	}
	return out, nil
}

var background = []verify.CheckID{verify.CheckLogged, verify.CheckWitnessed, verify.CheckComplete, verify.CheckReveal}

// statements says what the evidence on a seed shows, with the checks that a reader should weigh it by.
func (x *seedEvidence) statements(report *Report) []string {
	s := report.Seeds[0]
	lines := []string{fmt.Sprintf("seed %s, rules %s: %d of %s matching",
		x.Hash, s.Rules, s.Counts.Verified, words.Plural(len(x.Bets), "bet"))}
	for _, run := range s.Runs {
		for _, check := range run.Checks {
			line := fmt.Sprintf("  %s: %s", check.State, check.Reason)
			isBackground := slices.Contains(background, check.ID)
			if (isBackground || check.ID == verify.CheckClientSeed || check.Grade == verify.GradeUnproven) && !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	for _, game := range slices.Sorted(maps.Keys(x.Pay)) {
		lines = append(lines, fmt.Sprintf("  the pay table of %.64s is from the file, and no casino has signed it", game))
	}
	for i, found := range report.Findings {
		lines = append(lines, "  "+x.Findings[i]+": "+found.Reason)
	}
	return lines
}

// IsUnloggedEvidence reports whether a file is evidence from an audit without a log, which is
// checked alike under any policy.
func IsUnloggedEvidence(file []byte) bool {
	format := gjson.GetBytes(file, "format").Str // it decodes nothing, as the file is not yet known to be of a sane size
	return (format == EvidenceFormat || format == EvidenceFormatV1) && !gjson.GetBytes(file, "seeds.#(bundle).hash").Exists()
}
