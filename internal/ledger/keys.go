package ledger

import (
	"math/bits"
	"slices"

	"github.com/seedlog/seedlog/api"
)

// The registrar can admit any key under any name, so admission alone does not make a key the
// operator's. A key descends from the earlier keys that vouch for it, and from theirs. A vouch counts
// unless it is disputed, whenever it was logged, and then it covers all that the key has signed.

// Key is a key that was admitted under a name.
type Key struct {
	api.Key
	Admitted    Position
	Revocations []Revocation
	Vouches     []Vouch // those that it has signed

	// The rest follows from the above, over all the keys of the name.

	Revoked      *Position // the first revocation that stands
	DisputedFrom uint64    // if Revoked: the lowest of those that stand
	Disowned     *Position // it is then also revoked, and disputed from its admission on
	// Vouched is set for a name's first key, and for one that descends from an earlier key.
	Vouched bool
	// Contested is set while a live key of an older line has not vouched for this one, or for a key that
	// it descends from. The log then does not show that it is the operator's. A key whose predecessors are
	// all revoked, as after a loss or a rotation under 1.0, is not contested.
	Contested bool

	id      uint32
	place   int    // among the name's keys
	line    places // its own, and those of the keys that it descends from
	claimed places // line, if disputed vouches counted too
}

// Revocation is a revoke or a disown statement.
type Revocation struct {
	At           Position
	By           string // api.Registrar, api.TheLog, or the key's own name if it was disowned
	DisputedFrom uint64
	Restored     *Position // where the log took it back
}

func (r Revocation) isRegistrarsIn(entry uint64) bool {
	return r.By == api.Registrar && r.At.Entry == entry
}

// Vouch is a vouch statement.
type Vouch struct {
	At  Position
	For api.Key // it may not be admitted
}

// IsLive reports whether the key is not revoked.
func (k Key) IsLive() bool { return k.Revoked == nil }

// MayAccuse reports whether what the key signs about a seed can be held against the operator, when the
// other key committed that seed: it is that key, descends from it, or shares the name's first key with
// it. Any other may be the work of the log's owner. Disputes are a separate question.
func (k Key) MayAccuse(committer Key) bool {
	return k.line.has(committer.place) || (k.line.has(0) && committer.line.has(0))
}

// IsRelatedTo is MayAccuse as it would be if no vouch were disputed, so no dispute changes it.
func (k Key) IsRelatedTo(committer Key) bool {
	k.line, committer.line = k.claimed, committer.claimed
	return k.MayAccuse(committer)
}

// outranks reports whether the key has an older line than another, and does not descend from it.
func (k Key) outranks(other *Key) bool {
	return k.line.first() < other.line.first() && !k.line.has(other.place)
}

// Key returns the operator's key with that id.
func (o Operator) Key(id uint32) (Key, bool) {
	if key := (&operator{keys: o.Keys}).key(id); key != nil {
		return *key, true
	}
	return Key{}, false
}

// Trusts reports whether the holder of a key can take another's commit for its own. The other must have the power to
// accuse it already, or be one that it does not contest while it could, such as a lost key that it has replaced.
func (o Operator) Trusts(ownID, otherID uint32) bool {
	own, isAdmitted := o.Key(ownID)
	other, isKnown := o.Key(otherID)
	return isAdmitted && isKnown && (other.MayAccuse(own) || (own.IsLive() && !other.Contested))
}

// eachStatement visits the statements that the key's record holds.
func (k *Key) eachStatement(visit func(Position)) {
	visit(k.Admitted)
	for _, r := range k.Revocations {
		visit(r.At)
		if r.Restored != nil {
			visit(*r.Restored)
		}
	}
	for _, v := range k.Vouches {
		visit(v.At)
	}
}

// changeKeys performs an effect on a copy of the keys, so that those which were handed out or kept
// for a rollback never change.
func (op *operator) changeKeys(e *effect) {
	op.keys = slices.Clone(op.keys)
	key, at := op.key(e.key.ID()), e.position()
	revoke := func(by string) {
		key.Revocations = append(slices.Clip(key.Revocations), Revocation{At: at, By: by, DisputedFrom: e.number})
	}
	switch e.kind {
	case admitKey:
		op.keys = append(op.keys, Key{Key: *e.key, Admitted: at, id: e.key.ID(), place: len(op.keys)})
	case revokeKey:
		revoke(api.Registrar)
	case revokeKeyByLog:
		revoke(api.TheLog)
	case disownKey:
		revoke(op.name)
		key.Disowned = &at
	case restoreKey:
		key.Revocations = slices.Clone(key.Revocations)
		for i, r := range key.Revocations {
			if r.isRegistrarsIn(e.number) {
				key.Revocations[i].Restored = &at
			}
		}
	case vouchForKey:
		voucher := op.key(uint32(e.number))
		voucher.Vouches = append(slices.Clip(voucher.Vouches), Vouch{at, *e.key})
	}
	op.deriveKeys()
}

// deriveKeys sets the fields that follow from the statements.
func (op *operator) deriveKeys() {
	inherited, claimed := map[api.Key]places{}, map[api.Key]places{}
	for i := range op.keys {
		key := &op.keys[i]
		key.deriveRevocation()
		key.line = inherited[key.Key].union(only(i))
		key.claimed = claimed[key.Key].union(only(i))
		key.Vouched = i == 0 || key.line.first() < i
		for _, v := range key.Vouches {
			claimed[v.For] = claimed[v.For].union(key.claimed)
			if !key.Disputes(v.At.Entry) {
				inherited[v.For] = inherited[v.For].union(key.line)
			}
		}
	}
	for i := range op.keys {
		key := &op.keys[i]
		key.Contested = op.name != api.Registrar && !key.line.has(0) &&
			slices.ContainsFunc(op.keys, func(other Key) bool { return other.IsLive() && other.outranks(key) })
	}
}

func (k *Key) deriveRevocation() {
	k.Revoked, k.DisputedFrom = nil, 0
	for _, r := range k.Revocations {
		switch {
		case r.Restored != nil:
		case k.Revoked == nil:
			k.Revoked, k.DisputedFrom = &r.At, r.DisputedFrom
		default:
			k.DisputedFrom = min(k.DisputedFrom, r.DisputedFrom)
		}
	}
}

// places is a set of a name's keys, as bits. It never changes.
type places []uint64

func only(place int) places { return append(make(places, place/64), 1<<(place%64)) }

func (p places) has(place int) bool { return place/64 < len(p) && p[place/64]&(1<<(place%64)) != 0 }

func (p places) first() int {
	word := slices.IndexFunc(p, func(w uint64) bool { return w != 0 })
	return 64*word + bits.TrailingZeros64(p[word])
}

func (p places) union(other places) places {
	both := make(places, max(len(p), len(other)))
	copy(both, p)
	for i, word := range other {
		both[i] |= word
	}
	return both
}
