package player

import (
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/evidence"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

var checkers = map[string]verify.FileChecker{
	audit.EvidenceFormat: audit.CheckEvidence, audit.EvidenceFormatV1: audit.CheckEvidence, evidence.Format: evidence.Check,
}

// CheckFile has the judge check a receipt, a bundle, or evidence of any kind.
func CheckFile(judge *verify.Judge, policy *trust.Policy, file []byte) (*verify.Report, error) {
	return judge.CheckFile(policy, file, checkers)
}
