package verify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// AbsenceFormat names the JSON form of Absence.
const AbsenceFormat = "seedlog-absence/v1"

// KindAbsence is the Kind of a report on such a file.
const KindAbsence = "absence"

// Absence is a file which proves that a hash is not logged.
type Absence struct {
	Format   string   `json:"format"`
	Operator string   `json:"operator,omitempty"` // without one, nobody has committed the hash
	Hash     api.Hash `json:"hash"`
	Bundle   string   `json:"bundle"` // one from each log
}

func (a *Absence) String() string {
	return "a commitment to " + a.Hash.Short() + byOperator(a.Operator)
}

// ErrLogged says that there is no proof of absence, since a log has the hash.
var ErrLogged = errors.New("the hash is logged")

// ProveAbsent returns the proof that no log has a commitment to the hash by an operator, or by anyone
// if that is "", and as of when it holds. That is a moment ago.
func (j *Judge) ProveAbsent(ctx context.Context, operator string, hash api.Hash) (_ *Absence, asOf time.Time, _ error) {
	pin, err := j.pinOf(hash)
	if err != nil {
		return nil, asOf, err
	}
	found, err := j.Logs().Find(ctx, operator, hash)
	if err == nil {
		err = j.HoldLogTo(ctx, pin)
	}
	switch {
	case err != nil:
		return nil, asOf, err
	case len(found.Seeds) > 0:
		seed := found.Seeds[0]
		return nil, asOf, fmt.Errorf("%w: %s committed to it on %s (%s)",
			ErrLogged, seed.Operator, words.When(seed.Commit.Time), seed.Cite(&seed.Commit))
	case !found.Complete.IsDated():
		return nil, asOf, trust.ErrBadAnswer.Errorf("the log %s shows no such commitment, but has not proven that there is none.\n%s",
			j.Logs().Name(), whyUndated(found.Complete))
	case found.Complete.Level != trust.Current:
		return nil, asOf, trust.ErrStale.Errorf("the answer of the log %s dates from %s, so the hash may have been logged since.\n%s",
			j.Logs().Name(), words.When(found.Complete.AsOf), checkClock)
	}
	proof, err := found.AbsenceProof(operator, hash)
	if err != nil {
		return nil, asOf, err
	}
	return &Absence{AbsenceFormat, operator, hash, string(proof)}, found.Complete.AsOf, nil
}

func checkAbsence(p *trust.Policy, file []byte) (*Report, error) {
	var claim Absence
	decoder := json.NewDecoder(bytes.NewReader(file))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&claim) != nil || (claim.Operator != "" && api.CheckName(claim.Operator) != nil) {
		return nil, trust.ErrForged.Errorf("the proof of absence is malformed")
	}
	proof, err := p.OpenProof([]byte(claim.Bundle))
	if err != nil {
		return nil, err
	}
	report := &Report{Kind: KindAbsence}
	var claims []string
	for _, x := range proof {
		origin := x.Checkpoint.Origin
		absence, err := x.Absence(claim.Operator, claim.Hash)
		switch {
		case err != nil:
			return nil, err
		case absence == nil:
			return nil, trust.ErrForged.Errorf("the file itself shows %s in the log %s", &claim, origin)
		case absence.Complete.Level == trust.Postdated:
			report.Checks.Doubtf(CheckComplete, "The bundle of the log %s is dated in the future.", origin).Next = clockAhead
		case !absence.Complete.IsProven():
			report.Checks.Doubtf(CheckComplete, "The bundle of the log %s has no proof that it is complete.", origin)
		default:
			proven := report.Checks.Provenf(CheckComplete, "As of %s, the log %s had no commitment to %s%s.",
				words.When(absence.Complete.AsOf), origin, claim.Hash, byOperator(claim.Operator))
			claims = append(claims, proven.Reason)
		}
		report.Checks.Witnessed(x.Checkpoint)
	}
	for _, origin := range p.Lacking(proof) {
		report.Checks.Doubtf(CheckComplete, "The file says nothing of the log %s, which your policy also lists.", origin).
			Next = "Fetch the proof again under this policy."
	}
	report.Claim = strings.Join(claims, " ") + " It may have been logged since."
	return report, nil
}
