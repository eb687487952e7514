package verify

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Report is what a file proves offline. Its grade is about the file: proven if it is authentic and
// shows its whole claim, be that good or bad news for someone; unproven if the claim rests on its
// sender's word or on an absence; failed if it was altered.
type Report struct {
	Ruling
	Kind       string   `json:"kind"`
	Wrongdoing bool     `json:"wrongdoing"`         // what it proves is that someone did wrong
	Disputed   bool     `json:"disputed,omitempty"` // it rests on a key that may not be the operator's
	Checks     Checks   `json:"checks"`
	Statements []string `json:"statements,omitempty"`

	Claim string `json:"-"` // what it proves if its checks hold, in a sentence or two
}

// EndsAt adds to the claim that later statements, such as a dispute, are not in the file. The time may be zero.
func (r *Report) EndsAt(asOf time.Time) {
	if !asOf.IsZero() {
		r.Claim += " It does not show what was logged after " + words.When(asOf) + "."
	}
}

// FileChecker checks one format of JSON evidence. It sets all of the report but its Ruling.
type FileChecker func(policy *trust.Policy, file []byte) (*Report, error)

// CheckFile checks a receipt, a bundle, a proof of absence, evidence of a fork, or JSON evidence whose "format" has a
// checker in others. It returns an error only for a file that is none of these.
func (j *Judge) CheckFile(p *trust.Policy, file []byte, others map[string]FileChecker) (*Report, error) {
	// Mail and editors change line endings and outer space. No signed text holds a carriage return.
	file = append(bytes.TrimSpace(bytes.ReplaceAll(file, []byte("\r\n"), []byte("\n"))), '\n')
	report, err := j.checkFile(p, file, others)
	if problem, ok := errors.AsType[*trust.Error](err); ok {
		report = &Report{Kind: "unverified", Checks: checksOfProblem(problem)}
	} else if err != nil {
		return nil, err
	}
	worst := j.advised(report.Checks).Worst()
	switch {
	case worst.Grade == GradeProven && report.Wrongdoing:
		report.Ruling = newRuling(GradeProven, "This file proves wrongdoing: "+report.Claim)
	case worst.Grade == GradeProven:
		report.Ruling = newRuling(GradeProven, "This file is authentic. "+report.Claim)
	case worst.Grade == GradeFailed:
		report.Ruling, report.Wrongdoing = newRuling(GradeFailed, worst.Reason, worst.Next), false
	default:
		report.Ruling = newRuling(GradeUnproven, "This file does not prove its claim, and accuses nobody.", worst.Reason, worst.Next)
		report.Wrongdoing = false
	}
	return report, nil
}

func checksOfProblem(problem *trust.Error) (checks Checks) {
	switch reason := words.Sentence(problem.Error()); {
	case problem.ExitStatus() == int(StatusFailed):
		checks.Failedf(CheckFile, YourRecord, "%s", reason).
			Next = "The file proves nothing. It was altered, or comes from a log that you do not trust."
	case problem.Problem == trust.ErrUnwitnessed:
		checks.Doubtf(CheckFile, "%s", reason).Advice = Advice{Step: FetchCosigned}
	case problem.Problem == trust.ErrUnlisted:
		checks.Doubtf(CheckFile, "%s", reason).Next = "Get a policy that lists both logs from their owner, trust it, and check again."
	default:
		checks.Doubtf(CheckFile, "%s", reason)
	}
	return checks
}

func (j *Judge) checkFile(p *trust.Policy, file []byte, others map[string]FileChecker) (*Report, error) {
	if bytes.HasPrefix(file, []byte(api.ReceiptHeader)) {
		return checkReceipt(p, file)
	}
	if api.IsBundle(file) {
		return j.checkBundle(p, file)
	}
	// No evidence has nearly so many parts, and each costs far more in memory than in the file.
	const maxObjects, maxValues = 100_000, 1_000_000
	if bytes.Count(file, []byte("{")) > maxObjects || bytes.Count(file, []byte(",")) > maxValues {
		return nil, errors.New("this file has too many parts to be evidence: is it the right file?")
	}
	var head struct {
		Format string `json:"format"`
	}
	if json.Unmarshal(file, &head) != nil || head.Format == "" {
		return nil, errors.New("this is not a receipt, a bundle or an evidence file, or it is cut short")
	}
	if head.Format == trust.ForkFormat {
		return checkFork(p, file)
	}
	if head.Format == AbsenceFormat {
		return checkAbsence(p, file)
	}
	if check := others[head.Format]; check != nil {
		return check(p, file)
	}
	return nil, fmt.Errorf("this program cannot check the format %.60q: use the newest logcli", head.Format)
}

func checkReceipt(p *trust.Policy, file []byte) (*Report, error) {
	receipt, err := api.ParseReceipt(file)
	if err != nil {
		return nil, trust.ErrForged.Errorf("%w", err)
	}
	x, err := p.OpenReceipt(receipt)
	if err != nil {
		return nil, err
	}
	entry := x.Entry(receipt.Index)
	report := &Report{Kind: "receipt", Statements: describe(entry)}
	report.Claim = report.Checks.Provenf(CheckLogged, "The log %s took this entry from %s on %s, at index %d.",
		x.Checkpoint.Origin, entry.Signer, words.When(entry.Time), receipt.Index).Reason
	report.Checks.Witnessed(x.Checkpoint)
	report.Checks.Remarkf(CheckSigner, "That the signing key was %s's rests on the log's word: a receipt does not hold its admission.",
		entry.Signer).
		Advice = Advice{Step: FetchBundle}
	return report, nil
}

func describe(entry *api.Entry) (lines []string) {
	for i, line := range entry.Lines {
		if s := &entry.Statements[i]; s.Kind == api.KindRules {
			line = "rules with the id " + s.Rules.String()
			if name := derive.BuiltinName(s.Rules); name != "" {
				line += " (" + name + ")"
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// checkBundle replays every seed that the bundle commits. Its entries are batches, so it may hold
// only a part of some seeds' past; such a seed is left out.
func (j *Judge) checkBundle(p *trust.Policy, file []byte) (*Report, error) {
	proof, err := p.OpenProof(file)
	if err != nil {
		return nil, err
	}
	seeds, err := proof.Seeds((*trust.Excerpt).EverySeed)
	if err != nil {
		return nil, err
	}
	report := &Report{Kind: "bundle"}
	if len(seeds) == 0 {
		report.Checks.Doubtf(CheckLogged, "The bundle's checkpoint is authentic, but it proves no seed.")
		return report, nil
	}
	holding := slices.DeleteFunc(proof.Origins(), func(origin string) bool {
		return !slices.ContainsFunc(seeds, func(seed *trust.Seed) bool { return seed.In(origin) != nil })
	})
	origins := strings.Join(holding, " and its successor ")
	report.Checks.Provenf(CheckLogged, "The statements below are in the log %s, each signed by a key that it had admitted.", origins)
	report.Checks.Witnessed(proof[0].Checkpoint)
	var wrongs, unsure Checks
	var complete []string
	var asOf time.Time
	for _, seed := range seeds {
		drawn, wronglyDrawn := j.drawnIn(seed)
		if seed.Complete.IsProven() || len(seeds) == 1 {
			report.Checks.seen(seed)
			report.Checks = append(report.Checks, drawn...)
		}
		if seed.Complete.IsProven() {
			wrongs = slices.Concat(wrongs, wrongsOf(seed), wronglyDrawn)
			asOf = seed.Complete.AsOf
			complete = append(complete, report.Checks.wholeHistory(seed).Reason)
		} else {
			unsure = slices.Concat(unsure, wrongsOf(seed), wronglyDrawn)
		}
		report.Checks.joining(seed)
		for _, s := range seed.Statements() {
			remark := ""
			if seed.IsMismatch(s) {
				remark = " (MISMATCH: it does not open the hash)"
			}
			if s.Disputed {
				report.Disputed = true
				report.Checks.Doubtf(CheckSigner, "The key that signed %s is revoked and disputed.", seed.Cite(&s))
			} else if s.Contested || (seed.IsMismatch(s) && IsQuestioned(&s)) {
				report.Checks.Doubtf(CheckSigner, "%s has not vouched for the key that signed %s.", seed.Operator, seed.Cite(&s))
			}
			report.Statements = append(report.Statements, fmt.Sprintf("%s, %s, %s: %s%s",
				seed.Cite(&s), words.When(s.Time), seed.Operator, s.Statement, remark))
		}
	}
	report.Claim = fmt.Sprintf("The log %s holds these statements on %s. It may hold later ones too.",
		origins, words.Plural(len(seeds), "seed"))
	if len(complete) == 1 {
		report.Claim += " " + complete[0]
	}
	if len(wrongs) > 0 {
		report.Checks, report.Claim, report.Wrongdoing = append(report.Checks, wrongs...), wrongs[0].Reason, true
		report.EndsAt(asOf)
	} else if len(unsure) > 0 && len(complete) == 0 { // or else those seeds merely share an entry with the file's own
		report.Checks.Doubtf(CheckComplete, "%s But the file does not prove that the key which signed it was the operator's, and undisputed.", unsure[0].Reason).
			Next = "Fetch the seed's bundle again."
	}
	return report, nil
}

// wholeHistory adds the check for a seed of which a file is proven to leave nothing out.
func (c *Checks) wholeHistory(seed *trust.Seed) *Check {
	asOf := words.When(seed.Complete.AsOf)
	switch hash := seed.Hash.Short(); {
	case seed.Reveal == nil:
		return c.Provenf(CheckComplete, "As of %s, the log had no reveal of %s, and no other statement on it.", asOf, hash)
	case seed.Envelope.Kind == derive.Chain:
		return c.Provenf(CheckComplete, "As of %s, the log had no later link of %s.", asOf, hash)
	default:
		return c.Provenf(CheckComplete, "As of %s, the log had no other statement on %s.", asOf, hash)
	}
}

// wrongsOf returns a proven check for each wrong that a seed's own signed statements show.
func wrongsOf(seed *trust.Seed) (wrongs Checks) {
	own := Unquestioned(seed.History)
	if own.Commit.Disputed {
		return nil
	}
	if changed := own.ChangedSalts(); len(changed) > 0 {
		wrongs.Provenf(CheckSalt, "In %s, %s changed the salt that it had logged for %s.",
			seed.Cite(&changed[0]), seed.Operator, seed.Hash.Short())
	}
	for _, bad := range own.Mismatches {
		if !bad.Disputed {
			wrongs.Provenf(CheckMismatch, "In %s, %s signed a reveal that does not match its hash %s.",
				seed.Cite(&bad), seed.Operator, seed.Hash.Short())
		}
	}
	return wrongs
}

func checkFork(p *trust.Policy, file []byte) (*Report, error) {
	var fork trust.Fork
	if err := json.Unmarshal(file, &fork); err != nil {
		return nil, trust.ErrForged.Errorf("the evidence is malformed: %w", err)
	}
	if err := p.CheckFork(fork); err != nil {
		return nil, err
	}
	report := &Report{Kind: "fork", Wrongdoing: true, Claim: "The log has signed two histories that cannot both be true."}
	report.Checks.Provenf(CheckFork, "%s", report.Claim).Next = "Trust nothing that it says, and publish this file."
	return report, nil
}
