package client

import (
	"context"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// This file logs what docs/protocol.md calls carrying. Each step first looks at what the log has, so any may be repeated.

// carryVouches vouches for the keys that the own log contests, though the last frozen one proves them to be the operator's.
// A vouch is signed for one log, so only the older key can carry it.
func (a *lookups) carryVouches(ctx context.Context) error {
	here, err := a.log.Operator(ctx, a.Name())
	own, _ := here.Key(a.signer.KeyHash())
	contested := slices.DeleteFunc(slices.Clone(here.Keys), func(k ledger.Key) bool {
		return !k.Contested || !own.Admitted.Before(k.Admitted)
	})
	if err != nil || len(contested) == 0 {
		return err
	}
	there, err := a.past.logs[len(a.past.logs)-1].ProvenOperator(ctx, a.Name())
	if err != nil {
		return err
	}
	for _, key := range contested {
		voucher, _ := there.Key(own.ID())
		vouched, _ := there.Key(key.ID())
		// A key that only one of the logs has revoked may be in other hands, and so may a disputed one.
		isSafe := vouched.IsLive() == key.IsLive() && !vouched.Disputes(api.MaxNumber-1)
		if voucher.Key != own.Key || vouched.Key != key.Key || !isSafe || !vouched.MayAccuse(voucher) {
			continue
		}
		if _, err := a.submit(ctx, api.Vouch(key.Key)); err != nil && !api.HasCode(err, api.CodeRefused) {
			return err
		}
	}
	return nil
}

// carryChannel returns a channel's numbering. Until the own log adds to the channel, it first commits the seeds that are in play.
func (a *lookups) carryChannel(ctx context.Context, channel api.Hash) (numbering, error) {
	all := a.all()
	first, next, shift, err := all.Numbering(ctx, a.Name(), channel)
	if err != nil || first == 0 || next > first {
		return numbering{first, shift}, err
	}
	copies := first - shift
	seeds, err := a.seedsFrom(ctx, all, channel, firstInPlay(first))
	isQueue := err == nil && len(seeds) > 0 && seeds[len(seeds)-1].Commit.Ahead
	if isQueue {
		seeds, err = a.seedsFrom(ctx, all, channel, max(first, ledger.MaxAhead)-ledger.MaxAhead)
	}
	if err != nil || (copies > 0 && !isQueue) { // only a queue takes several notes, and so can be left half carried
		return numbering{first, shift}, err
	}
	uncarried := a.uncarried(seeds)
	if uncarried == nil && slices.ContainsFunc(seeds, func(seed *trust.Seed) bool { return seed.In(a.log.Origin()) != nil }) {
		// Another look-up or process may have carried them since the numbers were read.
		first, _, shift, err = a.all().Numbering(ctx, a.Name(), channel)
		return numbering{first, shift}, err
	}
	for live := range slices.Chunk(uncarried, api.MaxStatements/statementsPerSeed) {
		if err := a.submitCopies(ctx, a.copiesOf(live, copies), live); err != nil {
			return numbering{}, err
		}
		copies += uint64(len(live))
	}
	return numbering{first, first - copies}, nil
}

// firstInPlay returns the lowest number that may be in play on a channel of so many seeds, unless they are a queue.
func firstInPlay(count uint64) uint64 { return max(count, 2) - 2 }

// statementsPerSeed is the most that copiesOf gives for one.
const statementsPerSeed = 3

// copiesOf returns the statements that put seeds on their channel in the own log, from a number on.
func (a *lookups) copiesOf(live []*trust.Seed, from uint64) (statements []api.Statement) {
	for i, seed := range live {
		statements = slices.Concat(statements, []api.Statement{commitOf(seed, from+uint64(i))}, a.drawOf(seed))
	}
	return statements
}

// submitCopies logs the copies of some seeds as one note, and then the links of those that are chains.
func (a *lookups) submitCopies(ctx context.Context, copies []api.Statement, live []*trust.Seed) error {
	if err := a.submitAbout(ctx, copies, live...); err != nil {
		return err
	}
	for _, seed := range live {
		if err := a.carryLinks(ctx, seed, nil); err != nil {
			return err
		}
	}
	return nil
}

func (a *lookups) seedsFrom(ctx context.Context, all *remote.Logs, channel api.Hash, from uint64) (seeds []*trust.Seed, _ error) {
	for seed, err := range all.Channel(ctx, a.Name(), channel, from) {
		if err != nil {
			return nil, err
		}
		seeds = append(seeds, seed)
	}
	return seeds, nil
}

// uncarried returns the seeds in play that follow the last one which the own log has on their channel.
func (a *lookups) uncarried(seeds []*trust.Seed) (live []*trust.Seed) {
	for _, seed := range seeds {
		own := seed.In(a.log.Origin())
		switch {
		case own != nil && !own.IsCarriedAlone():
			live = nil
		case own == nil && seed.IsInPlay() && a.kin.isOwnCommit(seed):
			live = append(live, seed)
		// Any other may yet be played, off the channel. Its games would seem withheld from a chain before it, however far that has come.
		case isChain(seed) && !a.kin.isOwnWord(seed, seed.Abandon):
			live = slices.DeleteFunc(live, isChain)
		}
	}
	return live
}

func isChain(seed *trust.Seed) bool { return seed.Envelope.Kind == derive.Chain }

// commitOf returns the commit that puts a seed at another number of its channel.
func commitOf(seed *trust.Seed, seq uint64) api.Statement {
	commit := seed.Commit.Statement
	commit.Seq = seq
	if commit.RevealBy <= time.Now().Unix() { // the freeze has stopped the clock of one that ran out
		commit.RevealBy = 0
	}
	return commit
}

// drawOf returns the statements that give a seed its own round and salt again.
func (a *lookups) drawOf(seed *trust.Seed) []api.Statement {
	own := a.kin.ownDraw(seed)
	return append(roundOf(own), saltOf(own)...)
}

// roundOf returns the statement that names a seed's round again. It goes in the note of the new commit, as the round may be due by now.
func roundOf(seed *trust.Seed) []api.Statement {
	if seed.Round() == nil {
		return nil
	}
	naming := api.Round(seed.Hash, seed.Round().Round)
	naming.Carried = true
	return []api.Statement{naming}
}

// saltOf returns the start that gives a seed its salt again, if it has one.
func saltOf(seed *trust.Seed) []api.Statement {
	salt := seed.Salt()
	if salt == nil {
		return nil
	}
	start := api.StartSalted(seed.Hash, salt.Nonce, salt.Salt)
	if from := seed.LoggedFrom(); from == api.MaxNumber {
		start.Imported = true
	} else {
		start.LoggedFrom = from
	}
	return []api.Statement{start}
}

// revealOf returns a pair's reveal, if the own log's part, which may be nil, lacks it. That log alone would show the seed as owed.
func (a *lookups) revealOf(seed, own *trust.Seed) []api.Statement {
	if reveal := seed.OwnReveal(); a.kin.isOwnWord(seed, reveal) && (own == nil || own.Reveal == nil) {
		return []api.Statement{reveal.Statement}
	}
	return nil
}

// isBehind reports whether the own log's part of a seed, which may be nil, lacks something that later statements rest on.
func (a *lookups) isBehind(seed, own *trust.Seed) bool {
	if own == nil || !isChain(seed) {
		return own == nil || a.revealOf(seed, own) != nil
	}
	return (own.Salt() == nil && a.kin.ownDraw(seed).Salt() != nil) || lastLink(own).Position < lastLink(seed).Position
}

func lastLink(seed *trust.Seed) (last link) {
	if seed != nil && seed.Reveal != nil && isChain(seed) {
		last.Hash, _ = api.ParseHash(seed.Reveal.Seed) // the ledger has checked it
		last.Position = seed.Reveal.Bets
	}
	return last
}

// carrySeed brings over what the own log lacks of a seed whose channel has been carried.
func (a *lookups) carrySeed(ctx context.Context, hash api.Hash) error {
	seeds, err := a.all().Seeds(ctx, a.Name(), hash)
	if err != nil {
		return err
	}
	seed := seeds[0]
	own := seed.In(a.log.Origin())
	var statements []api.Statement
	if own == nil {
		alone := api.Commit(hash, api.CarriedChannel(a.Name(), hash), 0, seed.Commit.Rules, time.Time{})
		statements = slices.Concat([]api.Statement{alone}, a.drawOf(seed))
	} else if own.Salt() == nil && isChain(seed) {
		statements = saltOf(a.kin.ownDraw(seed))
	}
	if err := a.submitAbout(ctx, statements, seed); err != nil {
		return err
	}
	if err := a.submitAbout(ctx, a.revealOf(seed, own)); err != nil { // beside the commit, it would show a seed that was never sealed
		return err
	}
	return a.carryLinks(ctx, seed, own)
}

// carryLinks reveals a chain in the own log as far as any log has it, in steps that the ledger takes.
func (a *lookups) carryLinks(ctx context.Context, seed, own *trust.Seed) error {
	var steps []link
	for at, reached := lastLink(seed), lastLink(own); at.Position > reached.Position; {
		steps = append(steps, at)
		if at.Position-reached.Position <= ledger.MaxChainStep {
			break
		}
		at = link{seed.Envelope.Commit.Walk(at.Hash, ledger.MaxChainStep), at.Position - ledger.MaxChainStep}
	}
	if steps != nil && (own == nil || own.Salt() == nil) && a.kin.ownDraw(seed).Salt() == nil { // the log takes no link before a start
		defer locked(&a.mu)()
		a.carried[seed.Hash] = false
		return nil
	}
	for _, step := range slices.Backward(steps) {
		if _, err := a.submit(ctx, api.Reveal(seed.Hash, step.Hash.String(), step.Position)); err != nil {
			return err
		}
	}
	defer locked(&a.mu)()
	a.carried[seed.Hash] = true
	a.known.change(seed.Hash, func(facts *seedFacts) { facts.isBehind = false })
	return nil
}

// submitAbout logs statements about some seeds, if there are any, and before them the seeds' rules and additions if the log lacks those.
func (a *lookups) submitAbout(ctx context.Context, statements []api.Statement, seeds ...*trust.Seed) error {
	if len(statements) == 0 {
		return nil
	}
	for _, seed := range seeds {
		if err := a.carryAdditions(ctx, seed); err != nil {
			return err
		}
	}
	_, err := a.submit(ctx, statements...)
	if !api.HasCode(err, api.CodeUnknownRules) {
		return err
	}
	published := map[api.Hash]bool{}
	for _, seed := range seeds {
		if published[seed.Commit.Rules] {
			continue
		}
		if _, err := a.submit(ctx, api.Rules([]byte(seed.Rules.Document))); err != nil {
			return err
		}
		published[seed.Commit.Rules] = true
	}
	_, err = a.submit(ctx, statements...)
	return err
}
