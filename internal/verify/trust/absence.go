package trust

import "github.com/seedlog/seedlog/api"

// Absence is a log's answer that an operator, or anyone if that is "", has not committed a hash.
type Absence struct {
	Operator   string
	Hash       api.Hash
	Checkpoint Checkpoint
	Complete   Completeness

	entries []api.Inclusion // owed, though they are about something else
	index   *indexProof
}

// Absence returns nil if the excerpt holds such a commit.
func (x *Excerpt) Absence(operator string, hash api.Hash) (*Absence, error) {
	isCommitted := false
	x.statements(func(signer string, s *api.Statement) {
		isCommitted = isCommitted || (s.Kind == api.KindCommit && s.Hash == hash && (operator == "" || signer == operator))
	})
	if isCommitted {
		return nil, nil
	}
	return x.absence(operator, hash)
}

// absence is for a hash of which the excerpt is known to hold no commit.
func (x *Excerpt) absence(operator string, hash api.Hash) (*Absence, error) {
	owed, err := x.Demand(AboutHash(operator, hash))
	if err != nil {
		return nil, err
	}
	return &Absence{operator, hash, x.Checkpoint, x.Completeness(), x.inclusions(owed), x.index}, nil
}

// Bundle returns what proves the absence offline, as far as it is proven.
func (a *Absence) Bundle() *api.Bundle {
	return a.index.bundle(a.Checkpoint, a.entries, []Question{AboutHash(a.Operator, a.Hash)})
}
