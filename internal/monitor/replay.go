package monitor

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/ledger/archive"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// A long replay commits after this many entries, or after this long.
const (
	commitSize  = archive.MaxUnsaved
	commitEvery = 2 * time.Second
)

// replay runs the new entries through the ledger, up to the latest checkpoint.
func (m *Monitor) replay(ctx context.Context, v view) error {
	if m.archive.Size() < m.latest.Size {
		m.publish()
		r := replayer{Monitor: m, earliest: m.cursor.AsOf.UnixMilli(), latest: v.asked.UnixMilli(), noticed: map[string]bool{}}
		err := m.readAhead(ctx, m.archive.Size(), func(run []prepared) error {
			for _, entry := range run {
				if err := r.take(ctx, entry); err != nil {
					return err
				}
			}
			m.sweep()
			if err := m.archive.Tend(context.WithoutCancel(ctx)); err != nil {
				return err
			}
			if m.cursor.Taken >= m.storedSize+commitSize || m.since(m.committedAt) >= commitEvery {
				return m.commit(ctx)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if m.tree.Root() != m.latest.Root {
		return errors.New("the monitor's tree does not match entries that it has verified: its state is damaged, so start a new one")
	}
	m.freezes = m.ledger.Freezes()
	m.dateView(v)
	if horizon := m.horizon(v); horizon.After(m.cursor.AsOf) || m.cursor.AsOf.After(v.asked) {
		m.cursor.AsOf = horizon
	}
	if err := m.adoptFindings(ctx); err != nil {
		return err
	}
	if m.cursor.Taken > m.storedSize || len(m.pending.findings) > 0 {
		return m.commit(ctx) // proofs are made from the stored tiles
	}
	return nil
}

// replayer takes the entries of one round.
type replayer struct {
	*Monitor
	// By the monitor's clock the entries came between these Unix milliseconds. A log whose clock is
	// wrong, or that lies about it, can neither cut a grace period short nor put it off.
	earliest, latest int64
	noticed          map[string]bool // the keys of the notices that have been given once

	documents []api.Statement // the rules that the current entry extends or adds
	at        suspect         // what every suspect from the current entry shares
}

func (r *replayer) suspect(kind suspicion, line int, seed ledger.SeedID, detail int64) {
	s := r.at
	s.Kind, s.Line, s.Seed, s.Detail = kind, uint8(line), seed, detail
	r.add(s)
}

// suspectOf is suspect for another operator than the one that signed the entry.
func (r *replayer) suspectOf(operator string, kind suspicion, line int, seed ledger.SeedID, detail int64) {
	signer := r.at.Operator
	r.at.Operator = r.idOf(operator)
	r.suspect(kind, line, seed, detail)
	r.at.Operator = signer
}

// take gives the ledger its next entry. That may be one that the monitor has seen before, if the
// archive was not saved, or was lost: it then does only what is missing.
func (r *replayer) take(ctx context.Context, entry prepared) error {
	index := r.archive.Size()
	if entry.batch != nil && entry.batch.Manifest != nil && index >= r.cursor.Taken {
		if err := r.checkManifest(ctx, index, entry.batch.Manifest); err != nil {
			return err
		}
	}
	if entry.batch != nil && index >= r.cursor.Taken {
		if err := r.readExtended(ctx, entry.batch.Note); err != nil {
			return err
		}
	}
	result, refusals, err := r.apply(entry, index)
	if err != nil || index < r.cursor.Taken {
		return err
	}
	r.cursor.Taken++
	isTaken := entry.batch != nil && refusals == nil
	r.cursor.HasPassed = r.cursor.HasPassed || !isTaken
	if index < r.tree.Size() {
		announced := len(r.pending.events)
		r.inspect(entry, index, result, refusals, 0)
		r.pending.events = r.pending.events[:announced]
		if isTaken {
			r.withdrawIfTaken(index)
		}
		if index+1 == r.tree.Size() { // the older version watched the log up to its last look
			r.cursor.Uptime.Alive = max(r.cursor.Uptime.Alive, r.earliest)
		}
		return nil
	}
	r.pending.tiles = append(r.pending.tiles, r.tree.Append(entry.hash)...)
	r.inspect(entry, index, result, refusals, r.earliest)
	return nil
}

// apply settles an entry in the ledger, or passes over it and says why.
func (r *replayer) apply(entry prepared, index uint64) (result ledger.Result, refusals []api.LineError, err error) {
	state, dated := r.archive.Ledger, entry.time
	if dated.IsZero() {
		dated = r.ledger.TimeOf(max(index, 1) - 1)
	}
	dated = time.UnixMilli(min(dated.UnixMilli(), r.latest))
	if entry.batch != nil {
		entry.batch.Time = dated
		result, err = state.ApplyWalking(entry.batch, index, derive.Encoding.Distance)
		if _, isRefusal := errors.AsType[*api.Error](err); err != nil && !isRefusal {
			return result, nil, err
		}
		if entry.batch.Manifest == nil {
			refusals = evidence.Refusals(result, err)
		}
	}
	if entry.batch == nil || refusals != nil {
		state.Pass(index, dated)
	}
	state.Settle()
	r.renewLedger()
	return result, refusals, nil
}

// inspect notes the suspects of an entry that came no earlier than that Unix millisecond, and counts its seeds.
func (r *replayer) inspect(entry prepared, index uint64, result ledger.Result, refusals []api.LineError, earliest int64) {
	r.at = suspect{Entry: uint32(index)}
	// A manifest has the time of the entry before it, however much later it comes.
	isUndated := entry.batch != nil && entry.batch.Manifest != nil && entry.time.UnixMilli() == r.cursor.LastTime
	if !entry.time.IsZero() && !isUndated {
		if entry.time.UnixMilli() < r.cursor.LastTime {
			r.suspect(timeReversed, 0, 0, int64(r.cursor.LastDated))
		}
		r.cursor.LastDated, r.cursor.LastTime = index, entry.time.UnixMilli()
	}
	if entry.batch == nil {
		r.suspect(unreadableEntry, 0, 0, 0)
		r.excuse(entry.leaf)
		return
	}
	note := entry.batch.Note
	r.at.KeyID = note.KeyID
	if refusals != nil {
		r.suspect(forbiddenEntry, 0, 0, int64(max(0, slices.Index(evidence.Codes, refusals[0].Code))))
		if refusals[0].Code != evidence.CodeRepeat {
			r.excuse(entry.leaf)
		}
		return
	}
	r.screenFreeze(note)
	if note.Signer != api.TheLog {
		r.at.Operator = r.idOf(note.Signer)
	}
	taken := min(max(r.cursor.LastTime, earliest), r.latest)
	r.noteLife(taken)
	for line, outcome := range result.Lines {
		if outcome.New {
			r.count(entry.batch, line, &outcome, taken)
			r.statement(note, line, outcome, taken)
		}
	}
	r.countWholeChains(note, index, result.Lines)
	r.countSkipped(note, index, result.Lines)
	for _, seed := range result.Retired {
		r.suspect(unrevealed, 0, seed, taken)
	}
}

// screenFreeze suspects the first entry of each freeze that it should have barred.
func (r *replayer) screenFreeze(note *api.Note) {
	if !r.archive.Ledger.IsShutOut(note) {
		return
	}
	spans := r.ledger.Freezes().Spans
	if freeze := spans[len(spans)-1].From; freeze != r.cursor.BrokenFreeze {
		r.cursor.BrokenFreeze = freeze
		r.suspect(brokenFreeze, 0, 0, 0)
	}
}

var hashPattern = regexp.MustCompile(`[0-9a-f]{64}`)

// excuse frees from blame the seeds that an entry names, when the ledger cannot take that entry.
func (r *replayer) excuse(leaf []byte) {
	for _, digits := range hashPattern.FindAll(leaf, -1) {
		hash, _ := api.ParseHash(string(digits))
		for _, seed := range r.ledger.Find(hash) {
			if !r.excused[seed] {
				r.suspect(excused, 0, seed, 0)
			}
		}
	}
}

// noteNews marks a statement that may bear on open findings or shelved suspects. Any other about a
// seed that could bear one out gives a suspect of its own.
func (r *replayer) noteNews(line int, s *api.Statement, seed ledger.SeedID) {
	switch {
	case s.IsAboutSeed():
		if s.Kind == api.KindAffirm || r.accused[seed] > 0 {
			r.suspectOf("", news, line, seed, 0)
		}
	case s.IsAboutKey() && s.Key.Name != api.Registrar:
		r.suspectOf(s.Key.Name, news, line, 0, 0)
	case s.Kind != api.KindRules && s.Kind != api.KindExtend:
		r.suspectOf("", news, line, 0, 0)
	}
}

// statement looks at a statement that is new to the log.
func (r *replayer) statement(note *api.Note, line int, outcome ledger.Outcome, taken int64) {
	r.noteNews(line, &note.Statements[line], outcome.Seed)
	hasRound := r.screenDraw(note, line, &outcome, taken)
	if outcome.IsChain {
		r.screenChain(note.Signer, &note.Statements[line], line, &outcome, taken)
	}
	switch s := &note.Statements[line]; s.Kind {
	case api.KindCommit:
		if s.RevealBy != 0 {
			r.suspect(unrevealed, line, outcome.Seed, max(taken, s.RevealBy*1000))
		}
		if outcome.CopyOf != 0 {
			r.hashShared(note.Signer, line, s.Hash, outcome.CopyOf, taken)
		}
		if outcome.RulesChanged {
			r.rulesChanged(note.Signer, line, s)
		}
	case api.KindStart:
		if outcome.SameEntry {
			r.suspect(neverSealed, line, outcome.Seed, 0)
		}
		if s.Salt != "" && outcome.Restart {
			r.suspect(saltChanged, line, outcome.Seed, 0)
		}
		if s.Salt != "" && outcome.Revealed && !hasRound {
			r.suspect(saltLate, line, outcome.Seed, 0)
		}
	case api.KindReveal:
		if r.shared[outcome.Seed] {
			r.suspectCopycats(line, s.Hash, taken)
			r.suspectOf("", news, line, outcome.Seed, 0) // it may clear this operator for good
		}
		if _, isOwed := r.owed[outcome.Seed]; !outcome.Mismatch && (isOwed || r.shared[outcome.Seed]) {
			r.suspect(revealed, line, outcome.Seed, 0)
		}
		if outcome.Mismatch {
			r.suspect(mismatch, line, outcome.Seed, 0)
		} else if outcome.SameEntry && s.Bets != 0 {
			r.suspect(neverSealed, line, outcome.Seed, 0)
		}
	case api.KindAbandon:
		if !outcome.IsChain || r.ledger.LacksReveal(outcome.Seed) {
			r.suspect(unrevealed, line, outcome.Seed, taken)
		}
	case api.KindRules:
		r.noteBeacon(note.Signer, s)
		if evidence.Unsafety(s.Document) != nil {
			r.suspect(unsafeRules, line, 0, 0)
		}
	case api.KindExtend:
		r.gamesAdded(note, line)
	case api.KindAdmit:
		if operator, _ := r.ledger.Operator(s.Key.Name); len(operator.Keys) > 1 && s.Key.Name != api.Registrar {
			r.suspectOf(s.Key.Name, unvouched, line, 0, 0)
		}
	case api.KindRevoke, api.KindDisown:
		if s.DisputedFrom < uint64(r.at.Entry) { // for a disown it is 0
			r.suspect(dispute, line, 0, taken)
		}
	}
	r.announce(note.Signer, line, &note.Statements[line])
}
