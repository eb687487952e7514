package player

import (
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/evidence"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// CheckFile has the judge check a receipt, a bundle, or evidence of any kind.
func CheckFile(judge *verify.Judge, policy *trust.Policy, file []byte) (*verify.Report, error) {
	checkAudit := func(policy *trust.Policy, file []byte) (*verify.Report, error) {
		return audit.CheckEvidence(policy, file, judge.Beacons)
	}
	checkFinding := func(policy *trust.Policy, file []byte) (*verify.Report, error) {
		return evidence.Check(policy, file, judge.Beacons)
	}
	return judge.CheckFile(policy, file, map[string]verify.FileChecker{
		audit.EvidenceFormat: checkAudit, audit.EvidenceFormatV1: checkAudit,
		evidence.Format: checkFinding, evidence.FormatV1: checkFinding,
	})
}
