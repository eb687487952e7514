package ledger

import (
	"maps"
	"slices"
	"sync/atomic"

	"github.com/seedlog/seedlog/api"
)

// registry is the names with their keys and rules, and the log's freezes. It is all in memory.
// Views and rollbacks keep earlier copies, so a change replaces what it touches.
type registry struct {
	origin    string
	operators []*operator
	byName    map[string]*operator
	notices   []notice
	changedIn []uint64 // the entries that have made it
	isShared  bool     // another copy has the same operators and byName
}

type operator struct {
	id         uint32
	name       string
	keys       []Key
	rules      []Rules
	rulesAt    map[api.Hash]uint16
	extensions []extension
	seeds      *atomic.Uint64 // settled ones; all copies have the same counter
}

// share returns a copy that later changes leave as it is.
func (r *registry) share() registry {
	r.isShared = true
	return *r
}

// edit returns a copy of an operator, or a new one, that has taken its place.
func (r *registry) edit(name string) *operator {
	if r.isShared {
		r.operators, r.byName, r.isShared = slices.Clone(r.operators), maps.Clone(r.byName), false
	}
	op := &operator{id: uint32(len(r.operators)), name: name, rulesAt: map[api.Hash]uint16{}, seeds: new(atomic.Uint64)}
	if known := r.byName[name]; known != nil {
		*op = *known
	} else {
		r.operators = append(r.operators, nil)
	}
	r.operators[op.id], r.byName[name] = op, op
	return op
}

func (r *registry) perform(e *effect) {
	switch e.kind {
	case freezeLog, thawLog:
		r.notices = append(slices.Clip(r.notices), e.notice())
	case publishRules:
		op := r.edit(r.operators[e.operator].name)
		op.rulesAt = maps.Clone(op.rulesAt)
		op.rulesAt[e.published.ID] = uint16(len(op.rules))
		op.rules = append(slices.Clip(op.rules), *e.published)
	case extendRules:
		op := r.edit(r.operators[e.operator].name)
		op.extensions = append(slices.Clip(op.extensions), *e.extension)
	default:
		r.edit(e.key.Name).changeKeys(e)
	}
	if entry := uint64(e.entry); len(r.changedIn) == 0 || r.changedIn[len(r.changedIn)-1] != entry {
		r.changedIn = append(r.changedIn, entry) // no copy looks beyond its own length
	}
}

// canPerform checks the references in an effect that was read from an archive.
func (r *registry) canPerform(e *effect) bool {
	switch e.kind {
	case admitKey, freezeLog:
		return true
	case thawLog:
		return r.Freezes().IsFrozen()
	case publishRules, extendRules:
		return int(e.operator) < len(r.operators)
	case commitSeed:
		return r.hasRules(e.operator, e.rules)
	case vouchForKey:
		return r.byName[e.key.Name].key(uint32(e.number)) != nil
	case revokeKey, revokeKeyByLog, restoreKey, disownKey:
		return r.byName[e.key.Name].key(e.key.ID()) != nil
	}
	return e.kind.isAboutSeed()
}

func (r *registry) hasRules(operator uint32, rules uint16) bool {
	return int(operator) < len(r.operators) && int(rules) < len(r.operators[operator].rules)
}

func (r *registry) rulesOf(s *seed) Rules { return r.operators[s.operator].rules[s.rules] }

func (r *registry) hasPublicKey(public [32]byte) bool {
	for _, op := range r.operators {
		for i := range op.keys {
			if op.keys[i].Public == public {
				return true
			}
		}
	}
	return false
}

// Operator is a name that the registrar has admitted. The registrar is one too.
type Operator struct {
	Name  string
	Keys  []Key
	Rules []Rules
	Seeds uint64
}

// Operator describes the operator of that name.
func (r *registry) Operator(name string) (Operator, bool) {
	op := r.byName[name]
	if op == nil {
		return Operator{}, false
	}
	return Operator{op.name, slices.Clone(op.keys), slices.Clone(op.rules), op.seeds.Load()}, true
}

// Names returns the names of all operators, in the order of their admission.
func (r *registry) Names() []string {
	names := make([]string, len(r.operators))
	for i, op := range r.operators {
		names[i] = op.name
	}
	return names
}

// SeedCount returns the number of settled commitments.
func (r *registry) SeedCount() (count uint64) {
	for _, op := range r.operators {
		count += op.seeds.Load()
	}
	return count
}

// AppendKeyEntries adds the indexes, below size, of the entries about the keys of a name and of the
// registrar, of the name's extensions, and of the log's freezes and thaws.
func (r *registry) AppendKeyEntries(indexes []uint64, name string, size uint64) []uint64 {
	add := func(at Position) {
		if at.Entry < size {
			indexes = append(indexes, at.Entry)
		}
	}
	for _, op := range []*operator{r.byName[api.Registrar], r.byName[name]} {
		if op == nil {
			continue
		}
		for i := range op.keys {
			op.keys[i].eachStatement(add)
		}
		for i, x := range op.extensions {
			if i == 0 || x.At.Entry != op.extensions[i-1].At.Entry {
				add(x.At)
			}
		}
	}
	for _, n := range r.notices {
		add(n.at)
	}
	return indexes
}
