package trust

import (
	"cmp"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
)

// Seed is a seed's history, with every statement proven to be in the log and signed by a key that
// the registrar had admitted.
type Seed struct {
	*ledger.History
	Checkpoint Checkpoint
	Complete   Completeness // of its statements, its additions and its operator's keys, and not of its neighbours on the channel
	Pending    bool         // the log says that newer statements wait for witnesses
	// MovedOn says that keys which may accuse on the seed are proven to have retired it. Phase counts any key.
	MovedOn bool
	// Retirement is what makes it due in its first log, for all that the excerpt shows. A key that replaced a lost one counts too.
	Retirement *ledger.Retirement
	Frozen     time.Time // when the log was frozen, if it still is
	// Successor is the one that the freeze names, or nil. Nothing but the frozen log vouches for it.
	Successor *api.Successor

	Joining

	additions   []Addition
	proof       []api.Inclusion
	index       *indexProof // nil unless it answers the questions
	questions   []Question
	sightings   []Sighting
	keys        []ledger.Key // its operator's
	retirers    []ledger.Key // those that signed the Retirement
	isOutOfLine bool         // see planted.go
	frozenAt    uint64       // the entry of the freeze, if the log is Frozen
}

// Bundle returns what proves offline the seed's history in its first log. Proof covers all of them.
func (s *Seed) Bundle() *api.Bundle {
	return s.index.bundle(s.Checkpoint, s.proof, s.questions)
}

// Receipt returns the receipt for the seed's commit.
func (s *Seed) Receipt() *api.Receipt {
	return (&api.Bundle{Entries: s.proof, Checkpoint: s.Checkpoint.Raw}).Receipt(s.Commit.Entry)
}

// Progress hears how far a walk along a hash chain has come. It may be nil.
type Progress func(done, total uint64)

// Seek walks a chain until it meets the target or has taken limit steps.
func (p Progress) Seek(encoding derive.Encoding, link, target [32]byte, limit uint64) (end [32]byte, steps uint64) {
	const part = 1 << 18
	for steps < limit && link != target {
		var taken uint64
		link, taken = encoding.Seek(link, target, min(part, limit-steps))
		steps += taken
		if p != nil && limit > part {
			p(steps, limit)
		}
	}
	if p != nil && limit > part {
		p(limit, limit)
	}
	return link, steps
}

// Distance counts the steps from a link to the target, if there are at most limit.
func (p Progress) Distance(encoding derive.Encoding, link, target [32]byte, limit uint64) (uint64, bool) {
	end, steps := p.Seek(encoding, link, target, limit)
	return steps, end == target
}

// Seeds returns for each hash the seeds that the excerpt holds, one for each operator that has
// committed it, in the log's order. Name an operator to get only its seeds, or pass "" for all.
func (x *Excerpt) Seeds(operator string, hashes []api.Hash, progress Progress) (map[api.Hash][]*Seed, error) {
	wanted := make(map[api.Hash]bool, len(hashes))
	for _, hash := range hashes {
		wanted[hash] = true
	}
	seeds, err := x.seedsWhere(func(signer string, commit *api.Statement) bool {
		return wanted[commit.Hash] && (operator == "" || signer == operator)
	}, progress)
	if err != nil {
		return nil, err
	}
	byHash := make(map[api.Hash][]*Seed, len(hashes))
	for _, seed := range seeds {
		byHash[seed.Hash] = append(byHash[seed.Hash], seed)
	}
	for _, hash := range hashes {
		if operator != "" && len(byHash[hash]) > 0 {
			continue
		}
		if _, err := x.Demand(AboutHash(operator, hash)); err != nil {
			return nil, err
		}
	}
	return byHash, nil
}

// Channel returns the seeds of a channel from a sequence number on, up to the bundle's More.
func (x *Excerpt) Channel(operator string, channel api.Hash, from uint64, progress Progress) ([]*Seed, error) {
	more := x.Bundle.More
	seeds, err := x.seedsWhere(func(signer string, commit *api.Statement) bool {
		return signer == operator && commit.Channel == channel && commit.Seq >= from && (more == 0 || commit.Seq < more)
	}, progress)
	if err != nil {
		return nil, err
	}
	next := from
	for next < from+uint64(len(seeds)) && seeds[next-from].Commit.Seq == next {
		next++
	}
	if next != from+uint64(len(seeds)) || (more != 0 && (next != more || len(seeds) == 0)) {
		return nil, ErrBadAnswer.Errorf("the log's list of the channel leaves out seed %d", next)
	}
	last := next
	if more != 0 {
		last = more - 1
	}
	if _, err := x.Demand(AboutChannel(operator, channel, from, last)); err != nil {
		return nil, err
	}
	return seeds, nil
}

// NextSeq returns the number after the highest that the excerpt commits on a channel.
func (x *Excerpt) NextSeq(operator string, channel api.Hash) (next uint64, _ error) {
	x.statements(func(signer string, s *api.Statement) {
		if signer == operator && s.Kind == api.KindCommit && s.Channel == channel {
			next = max(next, s.Seq+1)
		}
	})
	_, err := x.Demand(AboutChannel(operator, channel, max(next, 1)-1, next))
	return next, err
}

// seedsWhere returns the seeds whose commits match, in the log's order.
func (x *Excerpt) seedsWhere(matches func(signer string, commit *api.Statement) bool, progress Progress) ([]*Seed, error) {
	var order []owned
	asked, channels, context := map[owned]bool{}, map[owned]bool{}, map[owned]bool{}
	x.statements(func(signer string, s *api.Statement) {
		if seed := (owned{signer, s.Hash}); s.Kind == api.KindCommit && !asked[seed] && matches(signer, s) {
			order = append(order, seed)
			asked[seed], channels[owned{signer, s.Channel}] = true, true
		}
	})
	x.statements(func(signer string, s *api.Statement) {
		if s.Kind == api.KindCommit && channels[owned{signer, s.Channel}] {
			context[owned{signer, s.Hash}] = true
		}
	})
	state, err := x.replay(asked, context, progress.Distance)
	if err != nil {
		return nil, err
	}
	seeds, incomplete := x.collect(state, order)
	if incomplete != nil {
		return nil, incomplete
	}
	return seeds, nil
}

// EverySeed returns the seeds whose commits the ledger accepts, and passes over the others.
func (x *Excerpt) EverySeed() ([]*Seed, error) {
	var order []owned
	all := map[owned]bool{}
	x.statements(func(signer string, s *api.Statement) {
		if seed := (owned{signer, s.Hash}); s.Kind == api.KindCommit && !all[seed] {
			order, all[seed] = append(order, seed), true
		}
	})
	state, err := x.replay(nil, all, derive.Encoding.Distance)
	if err != nil {
		return nil, err
	}
	seeds, _ := x.collect(state, order) // a proof is for some seeds only, and the others' Complete says so
	return seeds, nil
}

// collect returns the seeds even if the excerpt's proof fails for some, and the first such failure.
func (x *Excerpt) collect(view *ledger.View, order []owned) (seeds []*Seed, incomplete error) {
	var frozen time.Time
	frozenAt, freezes := uint64(ledger.Everything), view.Freezes()
	if freezes.IsFrozen() {
		frozenAt = freezes.Spans[len(freezes.Spans)-1].From
		frozen = x.Entry(frozenAt).Time
	}
	for _, seed := range order {
		found, committed := view.Seed(view.FindOwn(seed.operator, seed.hash))
		if !committed {
			continue
		}
		operator, _ := view.Operator(found.Operator)
		retirement := view.Retirement(found.ID, x.keyOf)
		collected := &Seed{
			History: view.History(found, x.Entry), Checkpoint: x.Checkpoint, Pending: x.Bundle.Pending,
			Retirement: retirement,
			Joining:    Joining{Seq: found.Seq}, keys: operator.Keys, frozenAt: frozenAt, Frozen: frozen, Successor: freezes.Successor,
			sightings: x.sightings, additions: x.additionsTo(view, &found),
		}
		collected.isOutOfLine = isOutOfLine(view, collected.History, operator)
		collected.retirers = x.retirers(view, collected)
		isForeign := func(key ledger.Key) bool { return !key.MayAccuse(collected.Committer()) }
		collected.MovedOn = len(collected.retirers) > 0 && !slices.ContainsFunc(collected.retirers, isForeign)
		firstLink, lastLink := found.Links()
		questions := []Question{aboutSeed(found.Key, firstLink, lastLink), AboutName(found.Operator)}
		owed, err := x.Demand(questions...)
		if err == nil {
			shown := view.AppendKeyEntries(found.AppendEntries(nil), found.Operator, view.Size())
			collected.Complete, collected.index, collected.questions = x.Completeness().reaching(shown), x.index, questions
		}
		collected.proof = x.inclusions(view.AppendProofOf(owed, &found))
		seeds, incomplete = append(seeds, collected), cmp.Or(incomplete, err)
	}
	return seeds, incomplete
}

// retirers returns the keys behind a seed's Retirement. It returns none unless the later seeds are proven
// complete, or a retry of a thief's statement could pass for the operator's own.
func (x *Excerpt) retirers(view *ledger.View, s *Seed) (keys []ledger.Key) {
	if s.Retirement == nil || !x.Completeness().reaching(s.Retirement.Entries).IsDated() {
		return nil
	}
	for _, id := range s.Retirement.Seeds {
		later := view.Locate(id)
		firstLink, lastLink := later.Links()
		if _, err := x.Demand(aboutSeed(later.Key, firstLink, lastLink)); err != nil {
			return nil
		}
		for _, l := range view.History(later, x.Entry).Statements() {
			if slices.Contains(s.Retirement.Entries, l.Entry) {
				keys = append(keys, s.signerOf(&l))
			}
		}
	}
	return keys
}

func (x *Excerpt) keyOf(index uint64) uint32 { return x.Entry(index).KeyID }

func (x *Excerpt) inclusions(indexes []uint64) (found []api.Inclusion) {
	slices.Sort(indexes)
	for _, index := range slices.Compact(indexes) {
		at, _ := slices.BinarySearchFunc(x.Bundle.Entries, index, compareIndex)
		found = append(found, x.Bundle.Entries[at])
	}
	return found
}

func compareIndex(e api.Inclusion, index uint64) int { return cmp.Compare(e.Index, index) }
