package verify

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Report is what a file proves offline. Its checks are about the file: they are proven where it is
// authentic and shows what it claims, be that good or bad news for someone.
type Report struct {
	Kind       string   `json:"kind"`
	Checks     Checks   `json:"checks"`
	Statements []string `json:"statements,omitempty"`
}

// FileChecker checks one format of JSON evidence.
type FileChecker func(policy *trust.Policy, file []byte) (*Report, error)

// CheckFile checks a receipt, a bundle, evidence of a fork, or JSON evidence whose "format" has a
// checker in others. It returns an error only for a file that is none of these.
func CheckFile(p *trust.Policy, file []byte, others map[string]FileChecker) (*Report, error) {
	// Mail and editors change line endings and outer space. No signed text holds a carriage return.
	file = append(bytes.TrimSpace(bytes.ReplaceAll(file, []byte("\r\n"), []byte("\n"))), '\n')

	report, err := checkFile(p, file, others)
	if problem, ok := errors.AsType[*trust.Error](err); ok {
		report = &Report{Kind: "unverified"}
		switch reason := words.Sentence(err.Error()); {
		case problem.ExitStatus() == int(StatusFailed):
			report.Checks.Failedf("file", YourRecord, "%s", reason).Next = "The file proves nothing. It was altered, or comes from a log that you do not trust."
		case problem.Problem == trust.ErrUnwitnessed:
			report.Checks.Uncheckedf("file", "%s", reason).Next = "Fetch a cosigned receipt with logcli proof."
		default:
			report.Checks.Uncheckedf("file", "%s", reason)
		}
		return report, nil
	}
	return report, err
}

func checkFile(p *trust.Policy, file []byte, others map[string]FileChecker) (*Report, error) {
	if bytes.HasPrefix(file, []byte(api.ReceiptHeader)) {
		return checkReceipt(p, file)
	}
	if bytes.HasPrefix(file, []byte(api.BundleHeader)) {
		return checkBundle(p, file)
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
	report.Checks.Provenf("logged", "The log %s took this entry from %s on %s, at index %d.", x.Checkpoint.Origin, entry.Signer, words.When(entry.Time), receipt.Index)
	report.Checks.Witnessed(x.Checkpoint)
	report.Checks.Openf("signer", "That the signing key was %s's rests on the log's word: a receipt does not hold its admission.", entry.Signer).
		Next = "A bundle does: logcli proof HASH --full"
	return report, nil
}

func describe(entry *api.Entry) (lines []string) {
	for i, line := range entry.Lines {
		if s := &entry.Statements[i]; s.Kind == api.KindRules {
			line = "rules with the id " + s.Rules.String()
			if rules, builtin := derive.BuiltinByID(s.Rules); builtin {
				line += " (" + rules.Name() + ")"
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// checkBundle replays every seed that the bundle commits. Its entries are batches, so it may hold
// only a part of some seeds' past; such a seed is left out.
func checkBundle(p *trust.Policy, file []byte) (*Report, error) {
	bundle, err := api.ParseBundle(file)
	if err != nil {
		return nil, trust.ErrForged.Errorf("%w", err)
	}
	x, err := p.OpenBundle(bundle)
	if err != nil {
		return nil, err
	}
	seeds, err := x.EverySeed()
	if err != nil {
		return nil, err
	}
	report := &Report{Kind: "bundle"}
	if len(seeds) == 0 {
		report.Checks.Uncheckedf("logged", "The bundle's checkpoint is authentic, but it proves no seed.")
		return report, nil
	}
	report.Checks.Provenf("logged", "The statements below are in the log %s, each signed by a key that it had admitted.", x.Checkpoint.Origin)
	report.Checks.Witnessed(x.Checkpoint)
	for _, seed := range seeds {
		for _, s := range seed.Statements() {
			remark := ""
			if seed.IsMismatch(s) {
				remark = " (MISMATCH: it does not open the hash)"
				report.Checks.Provenf("mismatch", "In entry %d, %s's key signed a reveal that does not match %s.", s.Entry, seed.Operator, seed.Hash.Short())
			}
			if s.Disputed {
				report.Checks.Uncheckedf("signer", "The key that signed entry %d is revoked and disputed.", s.Entry)
			}
			report.Statements = append(report.Statements, fmt.Sprintf("entry %d, %s, %s: %s%s", s.Entry, words.When(s.Time), seed.Operator, s.Statement, remark))
		}
	}
	return report, nil
}

func checkFork(p *trust.Policy, file []byte) (*Report, error) {
	var fork trust.Fork
	if err := json.Unmarshal(file, &fork); err != nil {
		return nil, trust.ErrForged.Errorf("the evidence is malformed: %w", err)
	}
	if err := p.CheckFork(fork); err != nil {
		return nil, err
	}
	report := &Report{Kind: "fork"}
	report.Checks.Provenf("fork", "The log has signed two histories that cannot both be true.").Next = "Trust nothing that it says, and publish this file."
	return report, nil
}
