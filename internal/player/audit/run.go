package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// lookUp is remote.Log.EachSeed, or its like over the bundles in an evidence file.
type lookUp func(ctx context.Context, operator string, hashes []api.Hash, visit func(api.Hash, []*trust.Seed) error) error

// seed is one commitment, and the bets under it.
type seed struct {
	SeedReport
	bets      []uint32 // by nonce, once it has been heard
	hashShown bool     // the records hold the hash, and not just the seed
	given     string   // a seed from the user's files that opens the hash

	rules    *derive.Rules
	opening  string
	links    map[uint64]api.Hash // of a chain, by game number
	presumed bool                // it is a chain that the records do not name
	unnamed  string              // the game of the records that name none
	fromZero bool                // its AnyBase records count from 0
	heard    bool
}

// Run checks every bet. Call it once, when all files are read. An error means that there was nothing to check,
// or that the log could not be asked.
func (a *Audit) Run(ctx context.Context) (*Report, error) {
	switch {
	case a.lookUp == nil && a.options.Rules == nil:
		return nil, errors.New("an audit needs a log, or else the casino's rules")
	case a.tooLarge:
		return nil, fmt.Errorf("the history is too large for one audit, which takes %d bets: audit it in parts", maxBets)
	case a.bets.count == 0:
		var causes strings.Builder
		for _, problem := range a.problems[:min(len(a.problems), 10)] {
			causes.WriteString("\n" + problem.String())
		}
		return nil, errors.New("found no bets" + causes.String())
	}
	if a.lookUp == nil && !a.options.Rules.IsBuiltin() {
		a.unsafe = a.options.Rules.Unsafe()
	}
	a.joinSeeds()
	if err := a.acceptPins(ctx); err != nil {
		return nil, err
	}
	if err := a.hearAll(ctx); err != nil {
		return nil, err
	}
	a.dropSeedlessRepeats()
	a.resolveDoubts()
	return a.report(), nil
}

// joinSeeds gives each hash the seed that opens it, wherever that stood.
func (a *Audit) joinSeeds() {
	opened := func(text string) *seed {
		for _, encoding := range []derive.Encoding{derive.Text, derive.Bytes} {
			if hash, ok := encoding.Hash(text); ok && a.byHash[hash] != nil {
				return a.byHash[hash]
			}
		}
		return nil
	}
	for _, text := range a.revealed {
		if s := opened(text); s != nil {
			s.given = text
		} else if s := opened(strings.TrimSpace(text)); s != nil {
			s.given = strings.TrimSpace(text)
		}
	}
	a.revealed, a.plays.keys, a.plays.indexes = nil, nil, nil // reading is over

	// Some exports put the previous seed beside a hash. That is no claim that it opens the hash.
	own, others := 0, 0
	for i := range a.plays.values {
		p := &a.plays.values[i]
		if p.shown == "" {
			continue
		}
		if s := opened(p.shown); s == p.seed {
			own++
		} else if s != nil {
			p.shown, others = "", others+1
		}
	}
	for i := range a.plays.values {
		if p := &a.plays.values[i]; others > own && p.chain == "" {
			p.shown = ""
		}
	}
}

// acceptPins holds the log to the newest checkpoint among the receipts that the player saved.
func (a *Audit) acceptPins(ctx context.Context) error {
	log := a.options.Log
	if log == nil {
		return nil
	}
	var newest *api.Receipt
	size := uint64(0)
	for hash, pin := range a.options.Pins {
		if a.byHash[hash] == nil || pin.Receipt == nil {
			continue
		}
		if saved, err := trust.ParseCheckpoint(pin.Receipt.Checkpoint); err == nil && saved.Origin == log.Origin() && saved.Size > size {
			newest, size = pin.Receipt, saved.Size
		}
	}
	if newest != nil {
		if saved, err := log.Policy().WithoutQuorum().OpenReceipt(newest); err == nil {
			return log.Accept(ctx, saved.Checkpoint)
		}
	}
	return nil
}

// hearAll checks the seeds on every core, each as soon as the log has answered for it.
func (a *Audit) hearAll(ctx context.Context) error {
	type job struct {
		*seed
		logged []*trust.Seed
	}
	jobs := make(chan job, api.MaxLookupHashes)
	var workers sync.WaitGroup
	var counting sync.Mutex
	done := len(a.seedless)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			e := a.newExaminer()
			for job := range jobs {
				if ctx.Err() != nil {
					continue
				}
				if e.hear(job.seed, job.logged); a.options.Progress != nil {
					counting.Lock()
					done += len(job.bets)
					a.options.Progress(done, int(a.bets.count))
					counting.Unlock()
				}
			}
		})
	}
	operators := map[string]bool{}
	hear := func(s *seed, logged []*trust.Seed) {
		for _, l := range logged {
			operators[l.Operator] = true
		}
		s.heard = true
		jobs <- job{s, logged}
	}
	err := a.findSeeds(ctx, hear)
	if err == nil {
		err = a.findChains(ctx, operators, hear)
	}
	close(jobs)
	workers.Wait()
	return cmp.Or(err, ctx.Err())
}

// findSeeds calls hear once for every seed that has a hash.
func (a *Audit) findSeeds(ctx context.Context, hear func(*seed, []*trust.Seed)) error {
	if a.lookUp != nil {
		// Where the records hold a seed and no hash, the commitment may be to its text or its bytes.
		asked := map[api.Hash]*seed{}
		var hashes []api.Hash
		for _, s := range a.seeds {
			asked[s.Hash], hashes = s, append(hashes, s.Hash)
			if hash, ok := derive.Bytes.Hash(s.given); ok && !s.hashShown && a.byHash[hash] == nil && asked[hash] == nil {
				asked[hash], hashes = s, append(hashes, hash)
			}
		}
		err := a.lookUp(ctx, a.options.Operator, hashes, func(hash api.Hash, logged []*trust.Seed) error {
			if s := asked[hash]; s != nil && !s.heard && len(logged) > 0 {
				s.Hash = hash
				hear(s, logged)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, s := range a.seeds {
		if !s.heard {
			hear(s, nil)
		}
	}
	return nil
}

// dropSeedlessRepeats goes by the id, which is all that such records have.
func (a *Audit) dropSeedlessRepeats() {
	compare := func(i, j uint32) int {
		x, y := a.bets.at(i), a.bets.at(j)
		if order := strings.Compare(a.bets.id(x), a.bets.id(y)); order != 0 {
			return order
		}
		return strings.Compare(a.kindOf(x).game, a.kindOf(y).game)
	}
	rank := func(i uint32) int { // a record with some seed data is the one to keep
		if a.isPartial(a.bets.at(i)) {
			return 0
		}
		return 1
	}
	slices.SortFunc(a.seedless, func(i, j uint32) int { return cmp.Or(compare(i, j), rank(i)-rank(j), cmp.Compare(i, j)) })
	for n := 1; n < len(a.seedless); n++ {
		if b := a.bets.at(a.seedless[n]); b.idLength > 0 && compare(a.seedless[n-1], a.seedless[n]) == 0 {
			b.status = Repeated
		}
	}
}

// resolveDoubts decides the bets that do not match under a presumed layout. They count against the
// casino only where at least as many bets of the game do match, which bears the layout out.
func (a *Audit) resolveDoubts() {
	lead := map[string]int{}
	var doubts []*bet
	for _, s := range a.seeds {
		for _, index := range s.bets {
			if b := a.bets.at(index); b.flags&doubtful != 0 && b.status != Repeated {
				lead[a.kindOf(b).game]--
				doubts = append(doubts, b)
			} else if b.status == Verified && a.isPresumed(s, b) {
				lead[a.kindOf(b).game]++
			}
		}
	}
	for _, b := range doubts {
		if lead[a.kindOf(b).game] < 0 {
			b.status = Unsupported
		}
	}
}

func (a *Audit) kindOf(b *bet) *kind { return &a.kinds.values[b.kind] }

func (a *Audit) playOf(b *bet) *play { return &a.plays.values[b.play] }

func (a *Audit) sourceOf(index uint32) int {
	after, _ := slices.BinarySearchFunc(a.sources, index+1, func(s source, index uint32) int { return cmp.Compare(s.first, index) })
	return after - 1
}
