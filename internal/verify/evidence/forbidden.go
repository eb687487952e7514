package evidence

import (
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/tree/index"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Many refusals rest on an absence: no admission, no commit, no rules. The ledger decides a
// statement from its own past, so they are proven by a replay of all that the index lists for it.

// past is what the ledger's decision on one line of an entry depends on.
type past struct {
	entry *api.Entry
	line  int
	names []string // whose keys matter
}

func pastOf(entry *api.Entry, line int) *past {
	p := &past{entry, line, []string{api.Registrar, api.TheLog, entry.Signer}}
	if s := p.statement(); s.IsAboutKey() {
		p.names = append(p.names, s.Key.Name)
	}
	return p
}

func (p *past) statement() *api.Statement { return &p.entry.Statements[p.line] }

// bearsOn reports whether a statement by that signer is part of the past.
func (p *past) bearsOn(signer string, s *api.Statement) bool {
	switch {
	case s.IsAboutKey():
		return slices.Contains(p.names, s.Key.Name)
	case s.IsAboutSeed():
		return signer == p.entry.Signer && p.statement().IsAboutSeed() && s.Hash == p.statement().Hash
	}
	return slices.Contains(p.names, signer)
}

// questions asks for the past of a line of the entry with that index.
func (p *past) questions(at uint64) (questions []trust.Question) {
	upTo := func(key index.Key) {
		questions = append(questions, func(r *index.Reader) ([]uint64, error) { return r.Between(key.At(0), key.At(at-1)) })
	}
	for _, name := range p.names {
		upTo(index.Name(name))
	}
	s := p.statement()
	if s.IsAboutSeed() {
		key := index.Seed(p.entry.Signer, s.Hash).Key()
		upTo(key)
		upTo(key.Links())
	}
	if s.Kind == api.KindCommit || s.Kind == api.KindRules {
		upTo(index.Rules(s.Rules))
	}
	if s.Kind == api.KindCommit && s.Seq > 0 {
		upTo(index.Channel(p.entry.Signer, s.Channel).Seq(s.Seq - 1))
	}
	return questions
}

// refusalByPast returns the cause for which a line's own past refuses it with the claim's code, or "".
// Any earlier refusal gives "" too, as the replay may then lack something that the log had.
func (e *examination) refusalByPast(p *past) string {
	state, followsLast := ledger.NewPartial(e.Log), false
	own := p.statement()
	for _, included := range e.bundle.Entries {
		entry, err := api.ParseEntry(included.Entry)
		if err != nil || included.Index > e.Entry {
			return ""
		}
		isAccused := included.Index == e.Entry
		var kept []*api.Statement
		for i := range entry.Statements {
			s := &entry.Statements[i]
			followsLast = followsLast || (entry.Signer == p.entry.Signer && s.Kind == api.KindCommit && s.Channel == own.Channel && s.Seq+1 == own.Seq)
			if p.bearsOn(entry.Signer, s) && (!isAccused || i <= p.line) {
				kept = append(kept, s)
			}
		}
		if len(kept) == 0 {
			continue
		}
		batch := state.PrepareOnly(entry.Note, func(s *api.Statement) bool { return slices.Contains(kept, s) })
		result, err := state.ApplyWalking(batch, included.Index, derive.Encoding.Distance)
		state.Settle()
		switch refusals := Refusals(result, err); {
		case err != nil && isAccused && refusals[0].Code == e.Refusal && (refusals[0].Line == 0 || refusals[0].Line == p.line+1):
			return refusals[0].Cause
		case err != nil:
			return ""
		case isAccused && e.Refusal == api.CodeSequenceGap && own.Kind == api.KindCommit && own.Seq > 0 && !followsLast:
			return "its channel has no seed before this one" // a partial ledger lets numbers jump
		}
	}
	return ""
}

// provenRefusal returns the cause of a refusal that rests on an absence, if the file proves it. Either
// way it notes what a proof would have to answer.
func (e *examination) provenRefusal() (string, error) {
	entry, err := e.entryAt(e.Entry)
	if err != nil || e.Entry == 0 {
		return "", err
	}
	for line := range entry.Statements {
		p := pastOf(entry, line)
		cause := e.refusalByPast(p)
		if cause == "" {
			continue
		}
		e.questions = p.questions(e.Entry)
		if e.bundle.Index == nil {
			return "", nil
		}
		return cause, e.demandPast()
	}
	return "", nil
}

// demandPast demands every entry that the index lists for the questions, and all that lie between
// its manifest and the accused entry.
func (e *examination) demandPast() error {
	reader, err := e.openIndex()
	if err != nil {
		return err
	}
	owed, err := Owed(reader, e.questions)
	for between := reader.Size() + 1; between < e.Entry; between++ {
		if _, err := e.entryAt(between); err != nil {
			return err
		}
	}
	for i := 0; i < len(owed) && err == nil; i++ {
		_, err = e.entryAt(owed[i])
	}
	return err
}

// Owed returns the entries that an index lists for the questions.
func Owed(reader *index.Reader, questions []trust.Question) (owed []uint64, _ error) {
	for _, ask := range questions {
		entries, err := ask(reader)
		if err != nil {
			return nil, err
		}
		owed = append(owed, entries...)
	}
	return owed, nil
}
