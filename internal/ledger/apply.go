package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/tree/index"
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
	CopyOf       SeedID   // for a new commit: the first settled seed of another operator with that hash
	Committed    uint32   // for a new statement about a seed: the Unix second of its commit

	IsChain   bool // the seed of a new statement is one
	Restart   bool // a new start of a seed that had one
	Skips     int8 // 1 if the seed's own statements now say that it was skipped, and -1 if they no longer do
	MayPass   bool // a first start that may follow seeds which were skipped: see View.IsPassedOver
	Opened    bool // the seed's first good reveal, or a chain's first link
	Revealed  bool // a new statement about a pair that has a good reveal by now
	SameEntry bool // Revealed is set, and the good reveal shares an entry with the commit

	Round   uint64 // for a new statement about a seed: the first round that any key has named for it, or 0
	Renamed bool   // a new round statement for a seed that had one: see History.ChangedRounds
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
	target  seed // what the statement is about, if that is committed
	batch   *Batch
	signer  *operator // nil in the first entry, and in the log's own
	revoked bool      // the note is signed with a revoked key
	event   event
	outcome *Outcome
	result  *Result
}

// Apply takes a batch as the entry at that index, wholly or not at all. The error is ErrWalk, an
// *api.Error for a refusal, or else the archive's. Changes can be taken back by Rollback until Settle is called.
func (s *State) Apply(b *Batch, index uint64) (Result, error) {
	h := header{time: b.Time.UnixMilli(), signer: b.signer}
	if b.Manifest != nil {
		s.begin(index, h)
		return Result{}, nil
	}
	if err := s.authenticate(b, index); err != nil {
		return Result{}, err
	}
	if index >= maxCount { // the last place is for a manifest
		return Result{}, api.Errorf(api.CodeFrozen, "the log is full: move to a successor log")
	}
	if signer := s.byName[b.Note.Signer]; signer != nil {
		h.operator = signer.id
	}
	s.begin(index, h)
	result, refused := s.decideAll(b, index)
	if b.wanted == nil && (refused == nil || s.partial) { // it may read whole queues, which a refused note could have it do again and again
		result.Retired = s.retiredByLast(result.Lines)
	}
	failure := s.err
	if failure == nil && b.wanted != nil {
		failure = ErrWalk
	}
	if failure == nil && !s.partial {
		failure = refused.Err()
	}
	if failure != nil || result.Logged == 0 {
		s.err = nil
		s.revertEntry()
	}
	if failure != nil {
		return Result{}, failure
	}
	return result, refused.Err()
}

func (s *State) decideAll(b *Batch, index uint64) (result Result, refused api.Refusal) {
	result.Lines, b.wanted = make([]Outcome, len(b.lines)), nil
	revoked := s.HasRevokedKey(b.Note)
	s.fetchRows(b)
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
	if revoked && refused == nil && !s.partial && result.Logged > 0 {
		refused = refusePadding(result.Lines)
	}
	return result, refused
}

// fetchRows brings the seeds and channels of a batch into the processor's cache.
func (s *State) fetchRows(b *Batch) {
	seeds, channels := make([]index.Digest, 0, api.MaxStatements), make([]index.Digest, 0, api.MaxStatements)
	for i := range b.lines {
		seeds = append(seeds, b.lines[i].seed)
		if b.Note.Statements[i].Kind == api.KindCommit {
			channels = append(channels, b.lines[i].channel)
		}
	}
	s.seeds.fetch(seeds)
	s.channels.fetch(channels)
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
	case api.KindExtend:
		return s.extend(st)
	}

	if st.Kind == api.KindCommit {
		return s.commit(st)
	}
	var committed bool
	st.target, committed = s.seed(st.seed)
	switch {
	case !committed:
		return refuse(api.CodeUnknownSeed, "%s has not committed this hash: commit it first", st.signer.name)
	case s.isRepeat(st):
		return nil
	case st.Kind == api.KindRound:
		return s.nameRound(st)
	case st.Kind == api.KindStart:
		return s.start(st)
	case st.Kind == api.KindReveal:
		return s.reveal(st)
	case st.Kind == api.KindAffirm:
		return s.affirm(st)
	}
	return s.abandon(st)
}

// isRepeat reports whether a statement about a committed seed is logged already, and notes where.
func (s *State) isRepeat(st *step) (logged bool) {
	st.outcome.Seed = st.target.id()
	st.outcome.First, logged = st.target.findLine(st.print, st.revoked)
	isBetweenLinks := st.Kind == api.KindReveal && st.Bets > int64(st.target.firstLink.number) && st.Bets < int64(st.target.lastLink.number)
	if logged || !isBetweenLinks {
		return logged
	}
	link := s.settledLink(&st.target, uint64(st.Bets))
	if i := slices.IndexFunc(s.changes, func(c change) bool { return c.seed == st.seed && c.print == st.print }); i >= 0 {
		link = s.changes[i].event
	}
	if link.exists() && link.print == st.print {
		st.outcome.First, logged = link.position(), true
	}
	return logged
}

// accept makes a statement that is about no seed take effect.
func (s *State) accept(st *step, e effect) {
	s.complete(st, &e)
	s.perform(&e)
	s.changes = append(s.changes, change{effect: e})
}

func (s *State) complete(st *step, e *effect) {
	entry := &s.unsettled[len(s.unsettled)-1]
	e.event, e.operator, e.second = st.event, entry.operator, entry.second()
	st.outcome.First, st.outcome.New = st.event.position(), true
	st.result.Logged++
}

// acceptOnSeed makes a statement about a committed seed take effect.
func (s *State) acceptOnSeed(st *step, e effect) {
	s.acceptOnChannel(st, e, s.channel(st.target.channel))
}

func (s *State) acceptOnChannel(st *step, e effect, c channel) {
	s.complete(st, &e)
	e.seed = st.seed
	seedBefore := st.target
	wasRevealed, wasSkipped := st.target.isRevealed(), st.target.isSkipped()
	moved := s.performOnSeed(&e, &st.target, c)
	s.changes = append(s.changes, change{e, seedBefore, c, moved.front()})

	after, outcome := &st.target, st.outcome
	outcome.Seed, outcome.Committed = after.id(), after.committed
	outcome.IsChain = s.isChain(after)
	outcome.Revealed = after.is(hasReveal)
	outcome.SameEntry = outcome.Revealed && after.reveal.entry == after.commit.entry
	outcome.Opened = after.isRevealed() && !wasRevealed
	outcome.Skips = int8(bit(after.isSkipped())) - int8(bit(wasSkipped))
	outcome.MayPass = e.kind == startSeed && !seedBefore.is(hasStart) && after.seq > 0 && !s.followsStarted(after)
	outcome.Round = after.firstRound()
}

// retiredByLast returns the seeds that the last entry has retired, and that are not revealed at its end.
func (s *State) retiredByLast(lines []Outcome) (retired []SeedID) {
	for i := s.unsettled[len(s.unsettled)-1].firstChange; i < len(s.changes); i++ {
		c := &s.changes[i]
		retired = s.appendRetired(retired, cmp.Or(c.channel, c.seedBefore.channel), c.channelBefore, c.front)
	}
	for _, line := range lines {
		if line.Opened {
			retired = slices.DeleteFunc(retired, func(id SeedID) bool { return id == line.Seed })
		}
	}
	return retired
}
