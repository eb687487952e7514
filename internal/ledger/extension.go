package ledger

import (
	"slices"

	"github.com/seedlog/seedlog/api"
)

// extension is an extend statement. Its fields are stored as JSON.
type extension struct {
	Operator     string
	KeyID        uint32
	Rules, Added api.Hash
	At           Position
}

func (x extension) entry() event { return event{entry: uint32(x.At.Entry)} }

// extend takes no note of games, which the ledger cannot read. Readers find out which are new.
func (s *State) extend(st *step) *refusal {
	op, keyID := st.signer, st.batch.Note.KeyID
	// Each key says it for itself, so that a new one can stand behind what a disputed one has said.
	isSame := func(x extension) bool { return x.Rules == st.Rules && x.Added == st.Added && x.KeyID == keyID }
	if i := slices.IndexFunc(op.extensions, isSame); i >= 0 {
		st.outcome.First = op.extensions[i].At
		return nil
	}
	if !s.partial { // a look-up has all of a name's extensions, and the documents of only some
		if r := op.checkExtension(st); r != nil {
			return r
		}
	}
	s.accept(st, effect{kind: extendRules, extension: &extension{op.name, keyID, st.Rules, st.Added, st.event.position()}})
	return nil
}

func (op *operator) checkExtension(st *step) *refusal {
	for _, id := range []api.Hash{st.Rules, st.Added} {
		if _, published := op.rulesAt[id]; !published {
			return refuse(api.CodeUnknownRules, "%s has not published the rules %s: publish them first", op.name, id.Short())
		}
	}
	var ofRules, entries []event
	for _, x := range op.extensions {
		if x.Rules == st.Rules {
			ofRules = append(ofRules, x.entry())
		}
		if x.entry().entry != st.event.entry {
			entries = append(entries, x.entry())
		}
	}
	switch {
	case op.rules[op.rulesAt[st.Rules]].Envelope != op.rules[op.rulesAt[st.Added]].Envelope:
		return refuse(api.CodeBadRules, `the two documents differ in their "seed" objects, so one seed cannot serve both`)
	case !op.hasRoom(ofRules, MaxExtensions):
		return refuse(api.CodeLimit, "rules are extended at most %d times: seeds under %s must be rotated to gain more games", MaxExtensions, st.Rules.Short())
	case !op.hasRoom(slices.Compact(entries), MaxLaunches):
		return refuse(api.CodeLimit, "an operator extends rules in at most %d entries: seeds must be rotated to gain more games", MaxLaunches)
	}
	return nil
}

// hasRoom leaves what is in doubt out of the count, so that a thief cannot use it up, but only up to three times the limit.
func (op *operator) hasRoom(events []event, limit int) bool {
	return len(events) < 3*limit && len(op.beyondDoubt(events)) < limit
}

// Extension is an extend statement, as it bears on one seed.
type Extension struct {
	Logged
	Published *Position // of the added rules; nil if a partial state was not shown them
}

// extensionsOf returns those of a seed's rules, in the log's order.
func (v *View) extensionsOf(seed *Seed) (found []extension) {
	for _, x := range v.byName[seed.Operator].extensions {
		if x.Rules == seed.Rules.ID && x.At.Entry < v.size {
			found = append(found, x)
		}
	}
	return found
}

func (op *operator) publication(id api.Hash) *Position {
	at, published := op.rulesAt[id]
	if !published {
		return nil
	}
	return new(op.rules[at].Published)
}

// AppendExtensionEntries adds the indexes of the entries that extend a seed's rules, and of those with the added rules.
func (v *View) AppendExtensionEntries(indexes []uint64, seed *Seed) []uint64 {
	for _, x := range v.extensionsOf(seed) {
		indexes = append(indexes, x.At.Entry)
		if at := v.byName[seed.Operator].publication(x.Added); at != nil {
			indexes = append(indexes, at.Entry)
		}
	}
	return indexes
}

// Extensions reads the statements that extend a seed's rules. The function must return the entries of those and of the seed's commit.
func (v *View) Extensions(seed *Seed, entryAt func(index uint64) *api.Entry) (all []Extension) {
	op := v.byName[seed.Operator]
	for _, x := range v.extensionsOf(seed) {
		committer := op.key(entryAt(seed.Commit.Entry).KeyID)
		all = append(all, Extension{op.logged(entryAt(x.At.Entry), x.At, committer), op.publication(x.Added)})
	}
	return all
}
