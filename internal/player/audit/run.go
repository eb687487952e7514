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
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// lookUp is remote.Logs.FindEach, or its like over the bundles in an evidence file.
type lookUp func(ctx context.Context, operator string, hashes []api.Hash, visit func(api.Hash, trust.Found) error) error

// Run checks every bet. Call it once, when all files are read. An error means that there was nothing to check,
// or that the log could not be asked.
func (a *Audit) Run(ctx context.Context) (*Report, error) {
	switch {
	case a.tooLarge:
		return nil, fmt.Errorf("the history is too large for one audit, which takes %d bets: audit it in parts", maxBets)
	case a.bets.count == 0:
		var causes strings.Builder
		for _, problem := range a.problems[:min(len(a.problems), 10)] {
			causes.WriteString("\n" + problem.String())
		}
		return nil, errors.New("found no bets" + causes.String())
	}
	a.plays.keys, a.plays.indexes = nil, nil // reading is over
	a.group()
	a.joinSeeds()
	a.learnUnits()
	a.checkRounds()
	a.learnSeconds()
	played := slices.DeleteFunc(slices.Clone(a.options.Pins), func(pin *verify.Pin) bool { return a.byHash[pin.Hash] == nil })
	if err := a.judge.HoldLogTo(ctx, played...); err != nil {
		return nil, err
	}
	if err := a.examineAll(ctx); err != nil {
		return nil, err
	}
	a.dropSeedlessRepeats()
	return a.report(ctx)
}

// examineAll checks the seeds on every core, each as soon as the log has answered for it.
func (a *Audit) examineAll(ctx context.Context) error {
	type job struct {
		*seed
		found trust.Found
	}
	jobs := make(chan job, api.MaxLookupHashes)
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	var workers sync.WaitGroup
	progress := a.progressCounter()
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			e := a.newExaminer()
			for job := range jobs {
				if ctx.Err() != nil {
					continue
				}
				if err := e.examine(ctx, job.seed, job.found); err != nil {
					abort(err)
				}
				progress(len(job.bets))
			}
		})
	}
	operators := map[string]bool{}
	var drawn []job // they wait, so that their signatures are checked together
	release := func() {
		var seeds []*trust.Seed
		for _, job := range drawn {
			seeds = append(seeds, job.found.Seeds...)
		}
		a.judge.CheckDraws(seeds)
		for _, job := range drawn {
			jobs <- job
		}
		drawn = nil
	}
	queue := func(s *seed, found trust.Found) {
		for _, l := range found.Seeds {
			operators[l.Operator] = true
		}
		s.queued = true
		if len(found.Seeds) == 0 || len(found.Seeds[0].Rounds) == 0 {
			jobs <- job{s, found}
			return
		}
		if drawn = append(drawn, job{s, found}); len(drawn) == api.MaxLookupHashes {
			release()
		}
	}
	err := a.findSeeds(ctx, queue)
	if err == nil {
		err = a.findChains(ctx, operators, queue)
	}
	release()
	close(jobs)
	workers.Wait()
	return cmp.Or(context.Cause(ctx), err)
}

// progressCounter returns a function that any goroutine may tell of so many more bets that are done.
func (a *Audit) progressCounter() func(bets int) {
	var counting sync.Mutex
	done := len(a.seedless)
	return func(bets int) {
		if a.options.Progress != nil {
			counting.Lock()
			defer counting.Unlock()
			done += bets
			a.options.Progress(done, int(a.bets.count))
		}
	}
}

// findSeeds calls queue once for every seed that has a hash.
func (a *Audit) findSeeds(ctx context.Context, queue func(*seed, trust.Found)) error {
	absences := map[*seed]trust.Completeness{}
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
		omitted := map[api.Hash]*verify.Omitted{}
		for _, pin := range a.judge.OmittedPins(a.options.Pins) {
			if asked[pin.Hash] == nil {
				omitted[pin.Hash], hashes = pin, append(hashes, pin.Hash)
				a.omitted = append(a.omitted, pin)
			}
		}
		err := a.lookUp(ctx, a.options.Operator, hashes, func(hash api.Hash, found trust.Found) error {
			switch s := asked[hash]; {
			case omitted[hash] != nil:
				omitted[hash].Seeds = found.Seeds
			case s == nil || s.queued:
			case len(found.Seeds) > 0:
				s.Hash = hash
				queue(s, found)
			default:
				if other, isSecond := absences[s]; isSecond {
					found.Complete = found.Complete.And(other)
				}
				absences[s] = found.Complete
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, s := range a.seeds {
		if !s.queued {
			queue(s, trust.Found{Complete: absences[s]})
		}
	}
	return nil
}
