package ledger

import (
	"errors"
	"fmt"
	"slices"

	"github.com/seedlog/seedlog/api"
)

// Result says what an entry did.
type Result struct {
	Lines   []Outcome // one for each statement
	Logged  int       // how many statements were new
	Retired []SeedID  // seeds that the entry retired, and that are not revealed at its end
}

// Outcome says what one statement did.
type Outcome struct {
	First        Position // where the statement was first logged
	New          bool     // false for a repeat, which changes nothing
	Mismatch     bool     // a new reveal that does not open its commitment
	RulesChanged bool     // a new commit under other rules than the channel's previous seed
	Seed         SeedID   // for a statement about a seed
	CopyOf       SeedID   // for a new commit: the first seed of another operator with that hash

	Restart   bool // a new start of a seed that had one
	Revealed  bool // a new statement about a pair that has a good reveal by now
	SameEntry bool // Revealed is set, and the good reveal shares an entry with the commit
}

// refusal is the reason for turning down one statement.
type refusal struct {
	code  api.Code
	cause string
}

func refuse(code api.Code, format string, args ...any) *refusal {
	return &refusal{code, fmt.Sprintf(format, args...)}
}

// Explicable reports whether a partial state may give that refusal for an entry that the whole log
// rightly took: the statement's past is left out, or it is a repeat whose first appearance is.
func Explicable(code api.Code) bool {
	return slices.Contains([]api.Code{
		api.CodeUnknownKey, api.CodeUnknownRules, api.CodeUnknownSeed, api.CodeSequenceGap, api.CodeOutOfOrder,
		api.CodeOpensAnother, api.CodeClosed, api.CodeLimit, api.CodeRevokedKey, // a revocation may have been taken back
	}, code)
}

// step is one statement while it is being applied.
type step struct {
	*api.Statement
	*prepared
	batch   *Batch
	signer  *operator // nil in the first entry, and in the log's own
	revoked bool      // the note is signed with a revoked key
	event   event
	outcome *Outcome
	result  *Result
}

// SigningKey returns the key that has to have signed a note of an operator or of the registrar, if
// it is to be the entry at that index. The first entry vouches for itself: it starts by admitting the
// registrar's key. A revoked key serves for right reveals, which prove themselves, and to vouch for its successor.
func (s *State) SigningKey(note *api.Note, index uint64) (api.Key, error) {
	if err := s.checkOrigin(note); err != nil {
		return api.Key{}, err
	}
	if first := &note.Statements[0]; index == 0 && note.Signer == api.Registrar && first.Kind == api.KindAdmit &&
		first.Key.Name == api.Registrar && first.Key.ID() == note.KeyID {
		return *first.Key, nil
	}
	key := s.byName[note.Signer].key(note.KeyID)
	needsLiveKey := func(s api.Statement) bool { return s.Kind != api.KindReveal && s.Kind != api.KindVouch }
	switch {
	case key == nil:
		return api.Key{}, api.Errorf(api.CodeUnknownKey,
			"the key %s+%08x is not admitted: have the log's registrar admit it", note.Signer, note.KeyID)
	case key.Revoked != nil && (note.Signer == api.Registrar || slices.ContainsFunc(note.Statements, needsLiveKey)):
		return api.Key{}, api.Errorf(api.CodeRevokedKey,
			"the key %s+%08x was revoked in entry %d, and can only reveal seeds: sign with another", note.Signer, note.KeyID, key.Revoked.Entry)
	}
	return key.Key, nil
}

func (s *State) checkOrigin(note *api.Note) error {
	if note.Origin != s.origin {
		return api.Errorf(api.CodeWrongOrigin, "the note is for the log %s, and this is %s", note.Origin, s.origin)
	}
	return nil
}

// authenticate checks who signed a note. The log's own are its word by being in its tree, under
// whichever key signs its checkpoints, so only the log checks their signatures, when it takes them.
func (s *State) authenticate(b *Batch, index uint64) error {
	if b.Note.Signer == api.TheLog {
		return s.checkOrigin(b.Note)
	}
	key, err := s.SigningKey(b.Note, index)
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
func (s *State) HasRevokedKey(note *api.Note) bool {
	key := s.byName[note.Signer].key(note.KeyID)
	return key != nil && key.Revoked != nil
}

// Apply takes a batch as the entry at that index, wholly or not at all. The error is ErrWalk or
// an *api.Error. Changes can be taken back by Rollback until Settle is called.
func (s *State) Apply(b *Batch, index uint64) (Result, error) {
	if err := s.authenticate(b, index); err != nil {
		return Result{}, err
	}
	if index > maxCount || s.seeds.count > maxCount-api.MaxStatements {
		return Result{}, api.Errorf(api.CodeFrozen, "the log is full: move to a successor log")
	}
	before := len(s.unsettled)
	result := Result{Lines: make([]Outcome, len(b.lines))}
	var refused api.Refusal
	revoked := s.HasRevokedKey(b.Note)
	b.wanted = nil
	for i := range b.lines {
		if b.lines[i].skip {
			continue
		}
		st := step{
			Statement: &b.Note.Statements[i], prepared: &b.lines[i], batch: b, signer: s.byName[b.Note.Signer], revoked: revoked,
			event: event{uint32(index), uint8(i), b.lines[i].print}, outcome: &result.Lines[i], result: &result,
		}
		if r := s.decide(&st); r != nil {
			refused.Add(i, r.code, r.cause)
		}
	}
	if b.wanted != nil {
		s.revertTo(before)
		return Result{}, ErrWalk
	}
	if revoked && refused == nil && !s.partial && len(s.unsettled) > before {
		refused = refusePadding(result.Lines)
	}
	if refused != nil && !s.partial {
		s.revertTo(before)
		return Result{}, refused.Err()
	}
	result.Logged = len(s.unsettled) - before
	result.Retired = s.withoutRevealed(result.Retired)
	return result, refused.Err()
}

// refusePadding keeps a revoked key from filling an entry with repeats around one new reveal.
func refusePadding(lines []Outcome) (refused api.Refusal) {
	for i, line := range lines {
		if !line.New {
			refused.Add(i, api.CodeClosed, "this is logged already, and a revoked key cannot repeat it beside new reveals: leave it out")
		}
	}
	return refused
}

// ApplyWalking is Apply for a caller that can wait while chains are walked.
func (s *State) ApplyWalking(b *Batch, index uint64, walker Walker) (Result, error) {
	for {
		result, err := s.Apply(b, index)
		if !errors.Is(err, ErrWalk) {
			return result, err
		}
		b.Walk(walker)
	}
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

func (s *State) decide(st *step) *refusal {
	if signer := st.batch.Note.Signer; !maySign(signer, st.Kind) {
		return refuse(api.CodeWrongSigner, "%s cannot sign %s", signer, st.Kind)
	}
	switch st.Kind {
	case api.KindAdmit:
		return s.admit(st)
	case api.KindRevoke:
		return s.revoke(st)
	case api.KindRestore:
		return s.restore(st)
	case api.KindVouch:
		return s.vouch(st)
	case api.KindDisown:
		return s.disown(st)
	case api.KindFreeze, api.KindThaw:
		return s.announce(st)
	case api.KindRules:
		return s.publish(st)
	}

	id, other := s.findSeed(st.signer, st.seed)
	st.outcome.Seed = id
	if id != 0 {
		if first, logged := s.findStatement(id, st); logged {
			st.outcome.First = first
			return nil
		}
	}
	switch {
	case st.Kind == api.KindCommit:
		return s.commit(st, id, other)
	case id == 0:
		return refuse(api.CodeUnknownSeed, "%s has not committed this hash: commit it first", st.signer.name)
	case st.Kind == api.KindStart:
		return s.start(st, id)
	case st.Kind == api.KindReveal:
		return s.reveal(st, id)
	case st.Kind == api.KindAffirm:
		return s.affirm(st, id)
	}
	return s.abandon(st, id)
}

// findStatement finds a statement that is already logged about the seed. A live key's reveal is no
// repeat of a revoked key's, since it makes the count of bets good.
func (s *State) findStatement(id SeedID, st *step) (Position, bool) {
	record, line := s.seed(id), st.print
	switch {
	case record.commit.print == line:
		return record.commit.position(), true
	case record.flags&hasStart != 0 && record.start.print == line:
		return record.start.position(), true
	case record.flags&hasReveal != 0 && record.reveal.print == line && (st.revoked || record.flags&revealedByRevokedKey == 0):
		return record.reveal.position(), true
	case record.flags&hasExtra == 0:
		return Position{}, false
	}
	first, found := s.later[laterKey{id, line}]
	return first, found
}

// accept makes the statement take effect.
func (s *State) accept(st *step, e effect) {
	e.event = st.event
	s.perform(&e)
	s.unsettled = append(s.unsettled, e)
	st.outcome.First, st.outcome.New, st.outcome.Seed = st.event.position(), true, e.seed
	if e.seed == 0 {
		return
	}
	record := s.seed(e.seed)
	st.outcome.Revealed = record.flags&hasReveal != 0
	st.outcome.SameEntry = st.outcome.Revealed && record.reveal.entry == record.commit.entry

	// The channel may have moved on, and left seeds behind.
	channelID := record.channel
	from, to := e.before.unretired(), s.channels.at(channelID).unretired()
	if from == to {
		return
	}
	for id := s.seedAt(channelID, to-1); id != 0 && s.seed(id).seq >= from; id = s.seed(id).previous {
		if !s.isRevealed(id) {
			st.result.Retired = append(st.result.Retired, id)
		}
	}
}

func (s *State) withoutRevealed(ids []SeedID) (unrevealed []SeedID) {
	for _, id := range ids {
		if !s.isRevealed(id) {
			unrevealed = append(unrevealed, id)
		}
	}
	return unrevealed
}

func (s *State) isRevealed(id SeedID) bool {
	return s.seed(id).flags&hasReveal != 0 || len(s.extraOf(id).links) > 0
}

// Rollback takes back every entry since the last Settle.
func (s *State) Rollback() { s.revertTo(0) }

// Settle makes the applied entries final.
func (s *State) Settle() {
	clear(s.unsettled)
	s.unsettled = s.unsettled[:0]
}

func (s *State) revertTo(count int) {
	for len(s.unsettled) > count {
		last := len(s.unsettled) - 1
		s.revert(&s.unsettled[last])
		s.unsettled = s.unsettled[:last]
	}
}
