package client

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const lookupsInFlight = 8

// questions are the look-ups that some plans need.
type questions struct {
	seeds   map[api.Hash]bool
	tips    map[api.Hash]bool
	places  map[place]bool    // each asks for the seed there, and its successor
	draws   map[place]bool    // the same, with proof that no round is left out
	repeats map[api.Hash]plan // starts that wait to hear of the others of their seed, which is in seeds

	// After a move:
	channels map[api.Hash]uint64 // those to carry, each with a guess at the number of its first seed in play
	carries  map[api.Hash]bool   // those in seeds that the own log has to have
	receipts map[*job]pastEntry  // jobs that a frozen log has taken already
}

type place struct {
	channel api.Hash
	seq     uint64
}

func newQuestions() questions {
	return questions{
		seeds: map[api.Hash]bool{}, tips: map[api.Hash]bool{}, places: map[place]bool{}, draws: map[place]bool{},
		repeats: map[api.Hash]plan{}, channels: map[api.Hash]uint64{}, carries: map[api.Hash]bool{}, receipts: map[*job]pastEntry{},
	}
}

func (q questions) add(other questions) {
	maps.Copy(q.seeds, other.seeds)
	maps.Copy(q.tips, other.tips)
	maps.Copy(q.places, other.places)
	maps.Copy(q.draws, other.draws)
	maps.Copy(q.repeats, other.repeats)
	maps.Copy(q.channels, other.channels)
	maps.Copy(q.carries, other.carries)
	maps.Copy(q.receipts, other.receipts)
}

func (q questions) needCarrying() bool { return len(q.channels)+len(q.carries) > 0 }

// lookups answers one set of questions. The operator's mu guards its maps.
type lookups struct {
	*Operator
	questions
	log       *remote.Log // the operator's own
	frozen    *remote.Logs
	kin       kin // nil without a move
	numbering map[api.Hash]func() (numbering, error)
	carried   map[api.Hash]bool // since they were looked up; false for a chain that awaits its salt
}

// all returns a fresh reader of the frozen logs and the own, as carrying changes how channels run through them.
func (a *lookups) all() *remote.Logs { return a.through(a.log) }

// through is all with another view of the own log.
func (a *lookups) through(own *remote.Log) *remote.Logs {
	return remote.Together(append(slices.Clip(a.past.logs), own)...)
}

// recallKin reads the keys afresh for whatever is to be carried, as a vouch may have come since.
func (a *lookups) recallKin(ctx context.Context) (err error) {
	if last := a.lastKin.Load(); last != nil && !a.needCarrying() {
		a.kin = *last
		return nil
	}
	if a.kin, err = a.askKin(ctx, a.past.logs); err == nil {
		a.lastKin.Store(new(a.kin))
	}
	return err
}

// ask makes the look-ups side by side, and learns their answers.
func (o *Operator) ask(ctx context.Context, q questions) error {
	a := &lookups{o, q, o.client.log.Unwitnessed(), remote.Together(o.past.logs...), nil, map[api.Hash]func() (numbering, error){}, map[api.Hash]bool{}}
	if a.past.logs != nil {
		ctx = remote.ProvenBy(ctx, a.past.logs...)
		if !a.hasCarriedVouches.Load() {
			a.hasCarriedVouches.Store(a.carryVouches(ctx) == nil) // a failure holds up no call, and the next look-up tries again
		}
		if err := a.recallKin(ctx); err != nil {
			return err
		}
	}
	if err := a.carryChannels(ctx); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(lookupsInFlight)
	group.Go(func() error { return a.askSeeds(ctx) })
	for at := range q.places {
		group.Go(func() error { return a.askPlace(ctx, at) })
	}
	for at := range q.draws {
		group.Go(func() error { return a.askDraw(ctx, at) })
	}
	for channel := range q.tips {
		group.Go(func() error { return a.askTip(ctx, channel) })
	}
	for j, at := range q.receipts {
		group.Go(func() error { return a.askReceipt(ctx, j, at) })
	}
	return group.Wait()
}

func (a *lookups) askSeeds(ctx context.Context) error {
	learning, learningCtx := errgroup.WithContext(ctx)
	learning.SetLimit(lookupsInFlight)
	err := a.all().EachSeed(ctx, a.Name(), slices.Collect(maps.Keys(a.seeds)), func(hash api.Hash, seeds []*trust.Seed) error {
		if a.carries[hash] && len(seeds) == 0 {
			return trust.ErrBadAnswer.Errorf("the frozen log no longer shows the seed %s", hash.Short())
		}
		learning.Go(func() error {
			var starts []ledger.Logged
			for _, seed := range seeds {
				if err := a.learn(learningCtx, seed, a.carries[hash]); err != nil {
					return err
				}
				if own := seed.In(a.log.Origin()); own != nil {
					starts = own.Starts
				}
			}
			defer locked(&a.mu)()
			if sent, found := a.repeats[hash]; found && sent.job.state == asking {
				a.resolveRepeat(sent, starts)
			}
			return nil
		})
		return nil
	})
	return cmp.Or(learning.Wait(), err)
}

func (a *lookups) askPlace(ctx context.Context, at place) error {
	numbers, err := a.numberingOf(ctx, at.channel)
	if err != nil {
		return err
	}
	seeds := a.all().Channel(ctx, a.Name(), at.channel, at.seq)
	if at.seq >= numbers.first || a.past.isCutOff() {
		seeds = a.log.Channel(ctx, a.Name(), at.channel, at.seq-numbers.shift)
	}
	var first api.Hash
	for seed, err := range seeds {
		if err == nil {
			err = a.learn(ctx, seed, false)
		}
		if err != nil {
			return err
		}
		if first != (api.Hash{}) {
			defer locked(&a.mu)()
			a.known.follow(first, seed.Hash)
			return nil
		}
		first = seed.Hash
	}
	return nil
}

// askDraw is askPlace for two seeds that are known to exist, and whose rounds are to be relied on.
func (a *lookups) askDraw(ctx context.Context, at place) error {
	numbers, err := a.numberingOf(ctx, at.channel)
	if err != nil {
		return err
	}
	logs, from := a.through(a.log.Thorough()), at.seq
	if at.seq >= numbers.first || a.past.isCutOff() {
		logs, from = remote.Together(a.log.Thorough()), at.seq-min(at.seq, numbers.shift)
	}
	seeds, isWhole, err := logs.Span(ctx, a.Name(), at.channel, from, 2)
	if err != nil {
		return err
	}
	if !isWhole || len(seeds) == 0 {
		return trust.ErrBadAnswer.Errorf("the log does not prove that it shows all of seed %d of this channel, so no round can be named after it", at.seq)
	}
	for _, seed := range seeds {
		if err := a.learn(ctx, seed, false); err != nil {
			return err
		}
	}
	defer locked(&a.mu)()
	if len(seeds) > 1 {
		a.known.follow(seeds[0].Hash, seeds[1].Hash)
	}
	return nil
}

func (a *lookups) askTip(ctx context.Context, channel api.Hash) error {
	if isLeft, err := a.isLeftBehind(ctx, channel); isLeft || err != nil {
		return err
	}
	numbers, err := a.numberingOf(ctx, channel)
	if err != nil {
		return err
	}
	next, err := a.log.NextSeq(ctx, a.Name(), channel)
	next += numbers.shift
	defer locked(&a.mu)()
	if last, _ := a.known.tips.get(channel); err == nil && last.next != next {
		a.known.tips.put(channel, tip{next: next})
		a.lanes.stir(a.lanes.byKey[channel])
	}
	return err
}

// isLeftBehind reports whether a channel began in a frozen log, and may have to be carried. The next plan asks for that.
func (a *lookups) isLeftBehind(ctx context.Context, channel api.Hash) (bool, error) {
	a.mu.Lock()
	_, isNumbered := a.known.numberings.get(channel)
	a.mu.Unlock()
	if isNumbered || a.past.logs == nil {
		return false, nil
	}
	_, end, _, err := a.frozen.Numbering(ctx, a.Name(), channel)
	if err != nil {
		return false, err
	}
	defer locked(&a.mu)()
	if end == 0 {
		a.known.numberings.put(channel, numbering{})
	} else {
		a.known.leftAt.put(channel, firstInPlay(end))
	}
	return end > 0, nil
}

func (a *lookups) askReceipt(ctx context.Context, j *job, at pastEntry) error {
	log := a.past.logs[slices.IndexFunc(a.past.logs, func(l *remote.Log) bool { return l.Origin() == at.origin })]
	x, err := log.Entry(ctx, at.index)
	defer locked(&a.mu)()
	if err == nil && j.state != done {
		j.wasLogged = true
		a.finish(j, x.Bundle.Receipt(at.index), nil)
	}
	return err
}

// numberingOf carries a channel over if that is due. Without a move it makes no request.
func (a *lookups) numberingOf(ctx context.Context, channel api.Hash) (numbering, error) {
	a.mu.Lock()
	numbers, found := a.known.numberings.get(channel)
	if found || a.past.logs == nil {
		a.mu.Unlock()
		return numbers, nil
	}
	if a.numbering[channel] == nil {
		a.numbering[channel] = sync.OnceValues(func() (numbering, error) {
			numbers, err := a.carryChannel(ctx, channel)
			if api.HasCode(err, api.CodeRefused) { // another process may have come first
				return a.carryChannel(ctx, channel)
			}
			return numbers, err
		})
	}
	carry := a.numbering[channel]
	a.mu.Unlock()
	numbers, err := carry()
	defer locked(&a.mu)()
	if err == nil {
		a.known.numberings.put(channel, numbers)
	}
	return numbers, err
}

// learn takes in a seed that the logs have shown. If it is needed in the own log, it is carried there.
func (a *lookups) learn(ctx context.Context, seed *trust.Seed, isNeeded bool) error {
	if a.past.isCutOff() && seed.IsCarriedAlone() {
		return nil // only the silent log has its channel
	}
	isFromOwnLog := seed.Checkpoint.Origin == a.log.Origin()
	var numbers numbering
	if isFromOwnLog || isNeeded {
		var err error
		if numbers, err = a.numberingOf(ctx, seed.Commit.Channel); err != nil {
			return err
		}
	}
	if isFromOwnLog {
		keys := a.kinIn(seed)
		defer locked(&a.mu)()
		a.known.learnLogged(seed, seed.Commit.Seq+numbers.shift, keys)
		a.stirSeed(seed.Hash)
		return nil
	}
	own := seed.In(a.log.Origin())
	earlier := slices.DeleteFunc(slices.Clone(seed.Parts()), func(part *trust.Seed) bool { return part == own })
	placed, err := a.frozen.Place(ctx, trust.Join(earlier))
	if err == nil && isNeeded {
		err = a.carrySeed(ctx, seed.Hash)
	}
	if err != nil {
		return err
	}
	past, isBehind := pastOf(placed, a.kin), a.isBehind(seed, own)
	isRoundLeftBehind := seed.Round() != nil && (own == nil || own.Round() == nil) && a.kin.ownDraw(seed).Round() == nil
	defer locked(&a.mu)()
	a.known.learnLogged(seed, placed.Seq, a.kin)
	facts, _ := a.known.seeds.get(seed.Hash)
	isWhole, wasTried := a.carried[seed.Hash]
	isCarried := isWhole || (facts.past != nil && !facts.isBehind) // the answer may be older than that
	facts.past, facts.isBehind = past, isBehind && !isCarried
	facts.round.isLeftBehind = isRoundLeftBehind
	facts.round.isElsewhere = own == nil || own.Round() == nil || own.Round().String() != seed.Round().String()
	facts.awaitsSalt = facts.isBehind && (wasTried || facts.awaitsSalt)
	a.known.seeds.put(seed.Hash, facts)
	if from, found := a.known.leftAt.get(facts.channel); !found || placed.Seq < from {
		a.known.leftAt.put(facts.channel, placed.Seq)
	}
	a.stirSeed(seed.Hash)
	return nil
}
