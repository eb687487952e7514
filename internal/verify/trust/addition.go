package trust

import (
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
)

// Addition is rules whose games an operator has added to a seed.
type Addition struct {
	ID       api.Hash
	Document string // "" if the answer leaves it out
	// Statements are those that add it, in order. The first dates it. Another key, or a later log, may have it again.
	Statements []ledger.Logged
}

// Additions returns the rules that were added to the seed, in the order of their first statements.
func (s *Seed) Additions() []Addition { return s.additions }

func (x *Excerpt) additionsTo(view *ledger.View, seed *ledger.Seed) (additions []Addition) {
	for _, extension := range view.Extensions(seed, x.Entry) {
		document := ""
		if at := extension.Published; at != nil {
			document = x.Entry(at.Entry).Statements[at.Line].Document
		}
		additions = withStatement(additions, extension.Logged, document)
	}
	return additions
}

// withStatement leaves the additions that it is given as they are.
func withStatement(additions []Addition, extend ledger.Logged, document string) []Addition {
	additions = slices.Clone(additions)
	at := slices.IndexFunc(additions, func(a Addition) bool { return a.ID == extend.Added })
	if at < 0 {
		at, additions = len(additions), append(additions, Addition{ID: extend.Added})
	}
	if document != "" {
		additions[at].Document = document
	}
	additions[at].Statements = append(slices.Clip(additions[at].Statements), extend)
	return additions
}

// joinAdditions takes in those of a later log's part. A stranger's stay, as a pinned client seed may be made from them.
func (s *Seed) joinAdditions(part *Seed, offset uint64, known speakers) {
	for _, added := range part.additions {
		for _, l := range added.Statements {
			l.Foreign = !known[part.signerOf(&l).Key]
			l.Entry += offset
			s.additions = withStatement(s.additions, l, added.Document)
		}
	}
}
