package monitor

import (
	"context"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

// Unsafe rules are a finding when they are published, which comes before they can be added. The
// notice of an addition tells of lesser flaws too, as its author knew the seeds that it is for.

// readExtended fetches the earlier documents that an entry's extend statements name, before the ledger takes it.
func (r *replayer) readExtended(ctx context.Context, note *api.Note) error {
	r.documents = nil
	for i := range note.Statements {
		if note.Statements[i].Kind != api.KindExtend {
			continue
		}
		for _, id := range []api.Hash{note.Statements[i].Rules, note.Statements[i].Added} {
			at, found := r.ledger.FindRules(id)
			if !found {
				continue
			}
			entry, err := r.entry(ctx, at.Entry)
			if err != nil {
				return err
			}
			r.documents = append(r.documents, entry.Statements[at.Line])
		}
	}
	return nil
}

// gamesAdded gives the notice for a new extend statement.
func (r *replayer) gamesAdded(note *api.Note, line int) {
	extend, documents := &note.Statements[line], slices.Concat(r.documents, note.Statements)
	rulesOf := func(id api.Hash) *derive.Rules {
		at := slices.IndexFunc(documents, func(s api.Statement) bool { return s.Kind == api.KindRules && s.Rules == id })
		if at < 0 {
			return nil
		}
		rules, _ := derive.Parse([]byte(documents[at].Document)) // nil if this program cannot read them
		return rules
	}
	r.notify(GamesAdded, r.about(note.Signer, line), "", "In entry %d, %s added the rules %s to its seeds under %s. %s",
		r.at.Entry, note.Signer, rulesName(extend.Added), rulesName(extend.Rules), describeAddition(rulesOf(extend.Rules), rulesOf(extend.Added)))
}

func describeAddition(own, added *derive.Rules) string {
	if own == nil || added == nil {
		return "This program cannot read both documents."
	}
	if err := own.CheckAddition(added); err != nil {
		return "They give those seeds no game: " + err.Error() + "."
	}
	games := own.Lacks(added)
	if len(games) == 0 {
		return "They have no game that those seeds lack."
	}
	text := "The new games are: " + strings.Join(games, ", ") + "."
	if problems := added.Lint(); !added.IsBuiltin() && len(problems) > 0 && problems[0].Severity != derive.SeverityNote {
		text += " The rules are suspect: " + problems[0].String() + "."
	}
	return text
}
