package ledger

import (
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

// History is a seed with its statements read from their entries.
type History struct {
	Hash     api.Hash
	Operator string
	// A look-up need not show the neighbours that these two depend on, so no proof may rest on a seed not being retired or skipped.
	Phase    Phase
	Skipped  bool // see Seed
	Envelope derive.Envelope

	Rules      Logged // the statement that holds the Document
	Commit     Logged
	Rounds     []Logged // in the log's order: see Round
	Starts     []Logged // in the log's order
	Reveal     *Logged  // a pair's first good one, which made the seed public, or a chain's last
	Recounts   []Logged // a pair's later good reveals, which follow one under a revoked or disputed key: see Served
	FirstLink  *Logged  // a chain's first good reveal
	Mismatches []Logged
	Abandon    *Logged
	Affirms    []Logged // they are not among its Statements: see Logged.Affirmed
}

// Logged is a statement, with where and when the log took it.
type Logged struct {
	api.Statement
	Position
	Time     time.Time
	KeyID    uint32 // of the key that signed it
	WordOf   uint32 // that key, or else the one that has affirmed it
	Disputed bool   // its key is disowned, or disputed from this entry or an earlier one, and no other key stands behind it
	Revoked  bool   // its key was already revoked, so it is a good reveal

	// Affirmed is where another key stood behind it after a dispute. The next two are then about that key.
	Affirmed  *Position
	Contested bool // see Key: nothing that rests on it is proven
	Foreign   bool // its key may not accuse on a seed that the commit's key signed: see Key.MayAccuse

	Unrelated bool // Foreign, and not because of a dispute: see Key.IsRelatedTo
	Intrudes  bool // Unrelated, and its key is disputed or contested, unlike one that has replaced a lost key
}

// IsOperatorsWord reports whether the statement counts as its operator's. To accuse, it takes CanAccuse.
func (l *Logged) IsOperatorsWord() bool { return !l.Disputed && !l.Revoked }

// Speaks reports whether the statement says anything of its seed, so that a proof may rest on it. That of a key
// which took over without a vouch does, as after a theft or a rotation under 1.0, though it cannot accuse.
func (l *Logged) Speaks() bool { return !l.Disputed && !l.Contested }

// CanAccuse reports whether the statement can be held against its operator.
func (l *Logged) CanAccuse() bool { return l.IsOperatorsWord() && !l.Foreign }

// logged reads a statement that bears on a seed which that key has committed. It heeds no affirm.
func (op *operator) logged(entry *api.Entry, at Position, committer *Key) Logged {
	key := op.key(entry.KeyID)
	return Logged{
		Statement: entry.Statements[at.Line], Position: at, Time: entry.Time, KeyID: entry.KeyID, WordOf: entry.KeyID,
		Disputed: key.Disputes(at.Entry), Revoked: key.IsRevokedAt(at.Entry), Contested: key.Contested, Foreign: !key.MayAccuse(*committer),
	}
}

// History reads a seed's statements. The function must return the entry at each index that
// AppendEntries gives.
func (r *registry) History(seed Seed, entryAt func(index uint64) *api.Entry) *History {
	op := r.byName[seed.Operator]
	committer := op.key(entryAt(seed.Commit.Entry).KeyID)
	var affirms []Logged
	read := func(at Position) Logged {
		l := op.logged(entryAt(at.Entry), at, committer)
		for i := range affirms {
			affirm := &affirms[i]
			isWanted := l.Disputed || (l.Affirmed != nil && l.Foreign)
			if isWanted && affirmedBy(&affirm.Statement) == at && op.key(affirm.KeyID).standsBehind(affirm.Entry) {
				l.Disputed, l.Affirmed, l.Contested, l.Foreign = false, &affirm.Position, false, affirm.Foreign
				l.WordOf = affirm.KeyID
			}
		}
		l.Unrelated = l.Foreign && !op.key(l.KeyID).IsRelatedTo(*committer)
		l.Intrudes = l.Unrelated && !l.Speaks()
		return l
	}
	readAll := func(positions []Position) (all []Logged) {
		for _, at := range positions {
			all = append(all, read(at))
		}
		return all
	}
	readIfAny := func(at *Position) *Logged {
		if at == nil {
			return nil
		}
		return new(read(*at))
	}
	affirms = readAll(seed.Affirms)
	commit := read(seed.Commit)
	return &History{
		Hash: commit.Hash, Operator: seed.Operator, Phase: seed.Phase, Skipped: seed.Skipped, Envelope: seed.Rules.Envelope,
		Rules: read(seed.Rules.Published), Commit: commit, Rounds: readAll(seed.Rounds), Starts: readAll(seed.Starts),
		Reveal: readIfAny(seed.Reveal), Recounts: readAll(seed.Recounts), FirstLink: readIfAny(seed.FirstLink),
		Mismatches: readAll(seed.Mismatches), Abandon: readIfAny(seed.Abandon), Affirms: affirms,
	}
}

// Salt returns the salt that counts: the first salted start that can accuse, else the first that is
// not disputed, else the first, else nil. For a chain, its Nonce numbers the game at position 1.
func (h *History) Salt() *Logged {
	return firstThatCounts(h.Starts, func(start *Logged) bool { return start.Salt != "" })
}

func firstThatCounts(all []Logged, isWanted func(*Logged) bool) (first *Logged) {
	for i := range all {
		switch l := &all[i]; {
		case !isWanted(l):
		case l.CanAccuse():
			return l
		case first == nil, first.Disputed && !l.Disputed:
			first = l
		}
	}
	return first
}

// ChangedSalts returns the undisputed starts with another salt than the one that counts. The same
// salt at another nonce is no change.
func (h *History) ChangedSalts() (changed []Logged) {
	counting := h.Salt()
	for _, start := range h.Starts {
		if start.Salt != "" && !start.Disputed && start.Salt != counting.Salt {
			changed = append(changed, start)
		}
	}
	return changed
}

func (h *History) isRevealedPair() bool { return h.Envelope.Kind != derive.Chain && h.Reveal != nil }

// IsSaltLate reports whether a pair's salt was logged after its good reveal. It is not if it only
// restates one that was logged in time under a key that is now disputed.
func (h *History) IsSaltLate() bool {
	salt := h.Salt()
	if !h.isRevealedPair() || salt == nil {
		return false
	}
	return !slices.ContainsFunc(h.Starts, func(start Logged) bool { return start.Salt == salt.Salt && start.Before(h.Reveal.Position) })
}

// WasNeverSealed reports whether a pair's commit and good reveal share an entry.
func (h *History) WasNeverSealed() bool {
	return h.isRevealedPair() && h.Reveal.Entry == h.Commit.Entry
}

// LoggedFrom returns the first game of a chain that the log covers. That is 0 unless a start says
// "from" or "imported". The last "from" stands. For "imported" alone it is the game after the first
// link's, or api.MaxNumber while there is no link. Disputed and intruding starts count only if there are no others.
func (h *History) LoggedFrom() uint64 {
	isVoid := func(start *Logged) bool { return start.Disputed || start.Intrudes }
	salt, imported := h.Salt(), false
	for _, start := range slices.Backward(h.Starts) {
		if isVoid(&start) && salt != nil && !isVoid(salt) {
			continue
		}
		if start.LoggedFrom != 0 && !isVoid(&start) {
			return start.LoggedFrom
		}
		imported = imported || start.Imported || start.LoggedFrom != 0
	}
	switch {
	case !imported:
		return 0
	case h.FirstLink == nil:
		return api.MaxNumber
	}
	return min(salt.Nonce+uint64(h.FirstLink.Bets), api.MaxNumber)
}

// OwnReveal returns a pair's first good reveal that is its operator's word, or nil.
func (h *History) OwnReveal() *Logged {
	if !h.isRevealedPair() {
		return nil
	}
	reveals := slices.Concat([]Logged{*h.Reveal}, h.Recounts)
	if at := slices.IndexFunc(reveals, func(l Logged) bool { return l.IsOperatorsWord() }); at >= 0 {
		return &reveals[at]
	}
	return nil
}

// Served returns a pair's signed count of bets. A count under a key that is disputed, or was
// revoked when it signed, is none.
func (h *History) Served() (bets uint64, counted bool) {
	if count := h.Count(); count != nil {
		return uint64(count.Bets), true
	}
	return 0, false
}

// Count returns the reveal that Served goes by, or nil.
func (h *History) Count() *Logged {
	if !h.isRevealedPair() {
		return nil
	}
	for _, reveal := range slices.Concat([]Logged{*h.Reveal}, h.Recounts) {
		if reveal.IsOperatorsWord() && reveal.Bets != api.Uncounted {
			return &reveal
		}
	}
	return nil
}

// IsClosed reports whether the seed's own statements end its turn. For any other seed, its neighbours decide.
func (h *History) IsClosed() bool { return h.isRevealedPair() || h.Abandon != nil }

// Plays returns the statements that retire the seeds before this one: starts, and good reveals under a live key.
func (h *History) Plays() []Logged {
	return slices.DeleteFunc(h.Statements(), func(l Logged) bool {
		return l.Revoked || (l.Kind != api.KindStart && (l.Kind != api.KindReveal || h.IsMismatch(l)))
	})
}

// IsCalledOff reports whether a chain is abandoned as unused, by whichever key, and has no link. That is a chain's count of
// 0 bets, as a link says that games were played. So does an earlier start, unless it only gives the signature that a round owes.
func (h *History) IsCalledOff() bool {
	return h.IsUnusedChain() && !h.isCallOffUndone(h.startsAgainstCallOff(), h.wasNamedBeforeAbandon())
}

// IsCalledOffWith is IsCalledOff for a chain of which another log has a part too. That may hold a link, a start, or the
// round that a start signs. Only clocks order the two logs, so a round there counts unless it is later by more than the skew.
func (h *History) IsCalledOffWith(other *History, skew time.Duration) bool {
	if !h.IsUnusedChain() || other.Reveal != nil {
		return false
	}
	wasNamedThere := len(other.Rounds) > 0 && other.Rounds[0].Time.Before(h.Abandon.Time.Add(skew))
	return !h.isCallOffUndone(slices.Concat(h.startsAgainstCallOff(), other.Starts), h.wasNamedBeforeAbandon() || wasNamedThere)
}

// isCallOffUndone holds an unrelated key's start against the operator only if such keys have taken the chain over, and abandoned it too.
func (h *History) isCallOffUndone(starts []Logged, wasNamed bool) bool {
	return slices.ContainsFunc(starts, func(start Logged) bool {
		if start.Intrudes || (start.Unrelated && !h.Abandon.Unrelated) {
			return false
		}
		owedSignature := wasNamed && h.mayHaveBeacon()
		return !owedSignature || (IsImport(&start.Statement) && !start.Disputed)
	})
}

// startsAgainstCallOff leaves out those that follow the operator's own abandon, as a log may refuse a start and take it later.
// An import stays: it says that games were played, whenever it is logged.
func (h *History) startsAgainstCallOff() []Logged {
	return slices.DeleteFunc(slices.Clone(h.Starts), func(start Logged) bool {
		return h.Abandon.CanAccuse() && h.Abandon.Before(start.Position) && !IsImport(&start.Statement)
	})
}

// IsImport reports whether a start says that games of its chain were played before that came to the log.
func IsImport(start *api.Statement) bool { return start.Imported || start.LoggedFrom > start.Nonce }

// IsCallOffBarred reports whether an intruder keeps the operator from saying that a seed served no bets,
// as the ledger takes only one abandon of a chain, and one count of a pair.
func (h *History) IsCallOffBarred() bool {
	if h.isRevealedPair() {
		return h.Reveal.Intrudes && len(h.Recounts) == 0
	}
	if h.Abandon == nil || !h.Abandon.Intrudes {
		return false
	}
	asUnused := *h
	asUnused.Abandon = new(*h.Abandon)
	asUnused.Abandon.Reason = api.Unused
	return asUnused.IsCalledOff()
}

// IsUnusedChain reports whether a chain is abandoned as unused, by whichever key, and has no link.
func (h *History) IsUnusedChain() bool {
	return h.Envelope.Kind == derive.Chain && h.Reveal == nil && h.Abandon != nil && h.Abandon.Reason == api.Unused
}

func (h *History) wasNamedBeforeAbandon() bool {
	return len(h.Rounds) > 0 && !h.Abandon.Before(h.Rounds[0].Position)
}

// mayHaveBeacon is true also for rules that cannot be read.
func (h *History) mayHaveBeacon() bool {
	rules, err := derive.Parse([]byte(h.Rules.Document))
	if err != nil {
		return true
	}
	_, hasBeacon := rules.Beacon()
	return hasBeacon
}

// Statements returns the seed's own statements in the log's order.
func (h *History) Statements() []Logged {
	all := slices.Concat([]Logged{h.Commit}, h.Rounds, h.Starts, h.Recounts, h.Mismatches)
	for _, s := range []*Logged{h.FirstLink, h.Reveal, h.Abandon} {
		if s != nil {
			all = append(all, *s)
		}
	}
	slices.SortFunc(all, func(a, b Logged) int { return a.compare(b.Position) })
	return slices.CompactFunc(all, func(a, b Logged) bool { return a.Position == b.Position }) // a chain's only link is first and last
}

// Disputed returns the seed's statements that are disputed. A seed that has any falls due.
func (h *History) Disputed() []Logged {
	return slices.DeleteFunc(h.Statements(), func(l Logged) bool { return !l.Disputed })
}

// IsMismatch reports whether one of the seed's statements is a reveal that does not open it.
func (h *History) IsMismatch(s Logged) bool {
	return slices.ContainsFunc(h.Mismatches, func(bad Logged) bool { return bad.Position == s.Position })
}
