package ledger

import (
	"slices"

	"github.com/seedlog/seedlog/api"
)

// SigningKey returns the key that has to have signed a note of an operator or of the registrar, if
// it is to be the entry at that index. The first entry vouches for itself: it starts by admitting the
// registrar's key. A revoked key serves for right reveals, which prove themselves, and to vouch for its successor.
func (r *registry) SigningKey(note *api.Note, index uint64) (api.Key, error) {
	if err := r.checkOrigin(note); err != nil {
		return api.Key{}, err
	}
	if first := &note.Statements[0]; index == 0 && note.Signer == api.Registrar && first.Kind == api.KindAdmit &&
		first.Key.Name == api.Registrar && first.Key.ID() == note.KeyID {
		return *first.Key, nil
	}
	key := r.byName[note.Signer].key(note.KeyID)
	needsLiveKey := func(s api.Statement) bool { return s.Kind != api.KindReveal && s.Kind != api.KindVouch }
	switch {
	case key == nil:
		return api.Key{}, api.Errorf(api.CodeUnknownKey,
			"the key %s+%08x is not admitted: have the log's registrar admit it", note.Signer, note.KeyID)
	case key.Revoked != nil && note.Signer == api.Registrar:
		return api.Key{}, api.Errorf(api.CodeRevokedKey,
			"the key %s+%08x was revoked in entry %d: sign with the registrar's current one", note.Signer, note.KeyID, key.Revoked.Entry)
	case key.Revoked != nil && slices.ContainsFunc(note.Statements, needsLiveKey):
		return api.Key{}, api.Errorf(api.CodeRevokedKey,
			"the key %s+%08x was revoked in entry %d, and can only reveal seeds: sign with another", note.Signer, note.KeyID, key.Revoked.Entry)
	}
	return key.Key, nil
}

func (r *registry) checkOrigin(note *api.Note) error {
	if note.Origin != r.origin {
		return api.Errorf(api.CodeWrongOrigin, "the note is for the log %s, and this is %s", note.Origin, r.origin)
	}
	return nil
}

// authenticate checks who signed a note. The log's own are its word by being in its tree, under
// whichever key signs its checkpoints, so only the log checks their signatures, when it takes them.
func (r *registry) authenticate(b *Batch, index uint64) error {
	if b.Note.Signer == api.TheLog {
		return r.checkOrigin(b.Note)
	}
	key, err := r.SigningKey(b.Note, index)
	if err != nil {
		return err
	}
	if b.signedBy != key && !b.Note.SignedBy(key) {
		return badSignature(key)
	}
	b.signedBy = key
	return nil
}

// OnlyReveals reports whether these are all reveals, which a revoked key may sign.
func OnlyReveals(statements []api.Statement) bool {
	return !slices.ContainsFunc(statements, func(s api.Statement) bool { return s.Kind != api.KindReveal })
}

// HasRevokedKey reports whether a note names a key that is revoked.
func (r *registry) HasRevokedKey(note *api.Note) bool {
	key := r.byName[note.Signer].key(note.KeyID)
	return key != nil && key.Revoked != nil
}

// maySign reports whether statements of that kind are for that signer to make.
func maySign(signer string, kind api.Kind) bool {
	switch kind {
	case api.KindAdmit, api.KindRevoke:
		return signer == api.Registrar || signer == api.TheLog
	case api.KindRestore, api.KindFreeze, api.KindThaw:
		return signer == api.TheLog
	}
	return signer != api.Registrar && signer != api.TheLog
}
