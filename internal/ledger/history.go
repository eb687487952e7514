package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

// History is a seed with its statements read from their entries.
type History struct {
	Hash     api.Hash
	Operator string
	Phase    Phase
	Skipped  bool // see Seed
	Envelope derive.Envelope

	Rules      Logged // the statement that holds the Document
	Commit     Logged
	Starts     []Logged // by rising nonce
	Reveal     *Logged  // the good one; for a chain, the last
	Mismatches []Logged
	Abandon    *Logged
}

// Logged is a statement, with where and when the log took it.
type Logged struct {
	api.Statement
	Position
	Time     time.Time
	Disputed bool // the registrar has revoked its key, and doubts this entry
}

// History reads a seed's statements. The function must return the entry at each index that
// AppendEntries gives.
func (s *State) History(seed Seed, entryAt func(index uint64) *api.Entry) *History {
	op := s.byName[seed.Operator]
	read := func(at Position) Logged {
		entry := entryAt(at.Entry)
		return Logged{entry.Statements[at.Line], at, entry.Time, op.key(entry.KeyID).Disputes(at.Entry)}
	}
	readAll := func(positions []Position) (all []Logged) {
		for _, at := range positions {
			all = append(all, read(at))
		}
		return all
	}
	readIfAny := func(at *Position) *Logged {
		if at == nil {
			return nil
		}
		return new(read(*at))
	}
	commit := read(seed.Commit)
	return &History{
		Hash: commit.Hash, Operator: seed.Operator, Phase: seed.Phase, Skipped: seed.Skipped, Envelope: seed.Rules.Envelope,
		Rules: read(seed.Rules.Published), Commit: commit, Starts: readAll(seed.Starts),
		Reveal: readIfAny(seed.Reveal), Mismatches: readAll(seed.Mismatches), Abandon: readIfAny(seed.Abandon),
	}
}

// StartAt returns the start that covers a nonce or game number, or nil.
func (h *History) StartAt(nonce uint64) *Logged {
	for i := len(h.Starts) - 1; i >= 0; i-- {
		if h.Starts[i].Nonce <= nonce {
			return &h.Starts[i]
		}
	}
	return nil
}

// Statements returns the seed's own statements in the log's order.
func (h *History) Statements() []Logged {
	all := slices.Concat([]Logged{h.Commit}, h.Starts, h.Mismatches)
	for _, s := range []*Logged{h.Reveal, h.Abandon} {
		if s != nil {
			all = append(all, *s)
		}
	}
	slices.SortFunc(all, func(a, b Logged) int { return cmp.Or(cmp.Compare(a.Entry, b.Entry), cmp.Compare(a.Line, b.Line)) })
	return all
}

// IsMismatch reports whether one of the seed's statements is a reveal that does not open it.
func (h *History) IsMismatch(s Logged) bool {
	return slices.ContainsFunc(h.Mismatches, func(bad Logged) bool { return bad.Position == s.Position })
}
