package client

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// What an operator signs anew becomes its own word, and can accuse it. Whether a key is contested is no test of that, as a
// log's owner can revoke the keys that would contest its own. Only vouches are: they tie a key to the one that signs.

// relation is how a key stands to the operator's own.
type relation int

const (
	stranger   relation = iota
	forerunner          // it may be a lost key that the own has replaced. It speaks only on its own seeds, once a call names one
	relative            // it is the own key, or their lines begin with the same one
)

// keyIn is a key of one log. Ids are short, so in another log the same one may be a stranger's.
type keyIn struct {
	origin string
	id     uint32
}

// kin is the keys of the operator's name, in all its logs.
type kin map[keyIn]relation

// keyring is the keys of the name in one log.
type keyring struct {
	origin string
	keys   []ledger.Key
}

// askKin reads the keys of the frozen logs and of the own.
func (o *Operator) askKin(ctx context.Context, frozen []*remote.Log) (kin, error) {
	log := o.client.log.Unwitnessed()
	here, err := log.Operator(ctx, o.Name())
	if err != nil && !errors.Is(err, trust.ErrNotLogged) {
		return nil, err
	}
	own, err := o.keyAmong(here)
	if err != nil {
		return nil, err
	}
	rings := []keyring{{log.Origin(), here.Keys}}
	for _, old := range frozen {
		there, err := old.Operator(remote.ProvenBy(ctx, old), o.Name())
		if err != nil {
			return nil, err
		}
		rings = append(rings, keyring{old.Origin(), there.Keys})
	}
	keys := kinOf(own, rings)
	if !slices.ContainsFunc(rings[1:], func(ring keyring) bool { return !keys.areRelatives(ring) }) {
		return keys, nil
	}
	// The own log may hide the vouch that would make them so. Its proof takes a moment, so it is not asked for sooner.
	here, err = log.Operator(remote.ProvenBy(ctx, log), o.Name())
	rings[0].keys = here.Keys
	return kinOf(own, rings), err
}

func (k kin) areRelatives(ring keyring) bool {
	return !slices.ContainsFunc(ring.keys, func(key ledger.Key) bool { return k[keyIn{ring.origin, key.ID()}] != relative })
}

// keyAmong returns the key that signs the operator's notes.
func (o *Operator) keyAmong(admitted ledger.Operator) (_ api.Key, err error) {
	signer := o.signer
	if versions, ok := signer.(interface {
		Admitted(func() ([]api.Key, error)) (note.Signer, error)
	}); ok {
		if signer, err = versions.Admitted(func() ([]api.Key, error) { return liveKeys(admitted), nil }); err != nil {
			return api.Key{}, err
		}
	}
	key, isAdmitted := admitted.Key(signer.KeyHash())
	if !isAdmitted {
		return api.Key{}, api.Errorf(api.CodeUnknownKey, "the key %s+%08x is not admitted: have the log's registrar admit it", o.Name(), signer.KeyHash())
	}
	return key.Key, nil
}

func liveKeys(operator ledger.Operator) (live []api.Key) {
	for _, key := range operator.Keys {
		if key.IsLive() {
			live = append(live, key.Key)
		}
	}
	return live
}

// kinIn returns the keys that the answer on a seed of the own log shows.
func (o *Operator) kinIn(seed *trust.Seed) kin {
	own, _ := ledger.Operator{Keys: seed.Keys()}.Key(o.signer.KeyHash()) // if it is missing, no key is a relative
	return kinOf(own.Key, []keyring{{seed.Checkpoint.Origin, seed.Keys()}})
}

func kinOf(own api.Key, rings []keyring) kin {
	relatives := map[api.Key]bool{own: true}
	for known := 0; known < len(relatives); {
		known = len(relatives)
		for _, ring := range rings {
			ring.addRelatives(relatives)
		}
	}
	all := kin{}
	for _, ring := range rings {
		isBeforeOwn := true
		for _, key := range ring.keys {
			isBeforeOwn = isBeforeOwn && key.Key != own
			if at := (keyIn{ring.origin, key.ID()}); relatives[key.Key] {
				all[at] = relative
			} else if isBeforeOwn && !key.Contested {
				all[at] = forerunner
			}
		}
	}
	return all
}

// addRelatives adds each key that descends from the first of a relative's line. That a key has vouched
// for a relative is not enough, as a stranger can do so too.
func (r keyring) addRelatives(relatives map[api.Key]bool) {
	for _, key := range r.keys {
		// The next key may have been admitted to a successor only.
		handsOver := key.MayAccuse(r.keys[0]) && slices.ContainsFunc(key.Vouches, func(v ledger.Vouch) bool {
			return relatives[v.For] && !key.Disputes(v.At.Entry)
		})
		if !relatives[key.Key] && !handsOver {
			continue
		}
		first := r.keys[slices.IndexFunc(r.keys, key.MayAccuse)] // at the latest, the key itself
		for _, other := range r.keys {
			if other.MayAccuse(first) {
				relatives[other.Key] = true
			}
		}
	}
}

func signerOf(seed *trust.Seed, l *ledger.Logged) keyIn {
	part, _ := seed.Locate(l)
	return keyIn{part.Checkpoint.Origin, l.WordOf}
}

// isOwnCommit reports whether a seed may be carried though no call has named it.
func (k kin) isOwnCommit(seed *trust.Seed) bool {
	return !seed.Commit.Disputed && k[signerOf(seed, &seed.Commit)] == relative
}

// committer is who has committed a seed, where that is not surely the operator.
type committer struct {
	key        keyIn
	isDisputed bool
}

// otherCommitter returns nil for a seed of the operator's own.
func (k kin) otherCommitter(seed *trust.Seed) *committer {
	if k.isOwnCommit(seed) {
		return nil
	}
	return &committer{signerOf(seed, &seed.Commit), seed.Commit.Disputed}
}

// isUnclaimed reports whether a seed that follows the one which a call names may be a stranger's or a thief's. It
// is not if both were committed alike, as by a lost key, or if a call has had it carried.
func (seed seedFacts) isUnclaimed(named seedFacts) bool {
	if seed.byOther == nil || (seed.past != nil && !seed.isBehind) {
		return false
	}
	return named.byOther == nil || *named.byOther != *seed.byOther
}

// isOwnWord reports whether a statement, which may be nil, can be signed anew when its seed is carried.
func (k kin) isOwnWord(seed *trust.Seed, l *ledger.Logged) bool {
	if l == nil || !l.IsOperatorsWord() {
		return false
	}
	return k[signerOf(seed, l)] == relative || (l.CanAccuse() && k[signerOf(seed, &seed.Commit)] != stranger)
}

// ownDraw returns a copy of a seed with only those rounds and starts that can be signed anew.
func (k kin) ownDraw(seed *trust.Seed) *trust.Seed {
	own := seed.Placed(seed.Seq)
	isOthers := func(l ledger.Logged) bool { return !k.isOwnWord(seed, &l) }
	own.Rounds = slices.DeleteFunc(slices.Clone(seed.Rounds), isOthers)
	own.Starts = slices.DeleteFunc(slices.Clone(seed.Starts), isOthers)
	if len(own.Rounds) == 0 { // whoever gives a round's true signature stands behind that round
		own.Rounds = slices.DeleteFunc(slices.Clone(seed.Rounds), func(l ledger.Logged) bool { return !hasSignature(own, l.Round) })
	}
	own.Starts = slices.DeleteFunc(own.Starts, func(l ledger.Logged) bool { return isFalseSignature(own, l.Salt) })
	return own
}

func beaconOf(seed *trust.Seed) (Beacon, bool) {
	rules, _ := ParseRules([]byte(seed.Rules.Document)) // those that cannot be read name no beacon
	return rules.Beacon()
}

// hasSignature reports whether one of a seed's starts gives the signature of a round.
func hasSignature(seed *trust.Seed, round uint64) bool {
	source, hasBeacon := beaconOf(seed)
	return hasBeacon && slices.ContainsFunc(seed.Starts, func(l ledger.Logged) bool { return source.Verify(round, l.Salt) == nil })
}

// isFalseSignature reports whether a salt is anything but the signature of the seed's round, if it has one.
func isFalseSignature(seed *trust.Seed, salt string) bool {
	if salt == "" || seed.Round() == nil {
		return false
	}
	source, hasBeacon := beaconOf(seed)
	return hasBeacon && errors.Is(source.Verify(seed.Round().Round, salt), ErrFalseSignature)
}
