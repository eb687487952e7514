package client

import (
	"context"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Extend launches games on live seeds: every seed under any of the live rules, now or later, also
// serves those games of the added rules that it lacks. The games that it has stay as they are.
//
// Take no bet on a new game before this has returned its receipt. So it goes past any outbox, and
// fails while the log is down. It may be repeated, and must be under a new key once its own is disputed.
// It also fails if an earlier launch defines one of the games otherwise, as the first counts.
func (o *Operator) Extend(ctx context.Context, added *Rules, live ...*Rules) (*api.Receipt, error) {
	if len(live) == 0 || len(live) > api.MaxStatements {
		return nil, badRequest("name the rules of the live seeds that are to gain the games: 1 to 64 documents")
	}
	all := append([]*Rules{added}, live...)
	var extensions []api.Statement
	for _, rules := range all {
		if !rules.isUsable() {
			return nil, errNoRules
		}
		if err := checkSafe(rules.rules); err != nil {
			return nil, err
		}
	}
	for _, rules := range live {
		if err := rules.rules.CheckAddition(added.rules); err != nil {
			return nil, api.Errorf(api.CodeBadRules, "seeds under %s cannot serve these games, as %v: commit new seeds for them", rules.ID().Short(), err)
		}
		if len(added.GamesBeyond(rules)) == 0 {
			return nil, api.Errorf(api.CodeBadRules, "the rules %s have all these games already, and a live seed's games cannot change: "+
				"leave those rules out, or give a changed game a new name", rules.ID().Short())
		}
		extensions = append(extensions, api.Extend(rules.ID(), added.ID()))
	}
	if err := o.carryLaunches(ctx, added, live); err != nil {
		return nil, err
	}
	receipt, err := o.sendPublishing(ctx, extensions, all)
	if err != nil {
		return nil, err
	}
	if err := o.demandFirstDefinitions(ctx, added, live); err != nil {
		return nil, err
	}
	return receipt, nil
}

// sendPublishing logs extend statements, and before them their documents if the log lacks any.
func (o *Operator) sendPublishing(ctx context.Context, extensions []api.Statement, documents []*Rules) (*api.Receipt, error) {
	receipt, err := o.sendNow(ctx, extensions...)
	if !api.HasCode(err, api.CodeUnknownRules) {
		return receipt, err
	}
	for _, rules := range documents {
		if _, err := o.Publish(ctx, rules); err != nil {
			return nil, err
		}
	}
	return o.sendNow(ctx, extensions...)
}

// GamesBeyond returns the names of the games that a seed under the live rules would gain from these.
func (r *Rules) GamesBeyond(live *Rules) []string {
	if !r.isUsable() || !live.isUsable() {
		return nil
	}
	return live.rules.Lacks(r.rules)
}

// GamesChangedFrom returns the names of the live rules' games that these define otherwise. Live seeds keep the old formulas.
func (r *Rules) GamesChangedFrom(live *Rules) []string {
	if !r.isUsable() {
		return nil
	}
	return slices.DeleteFunc(live.Games(), func(name string) bool {
		game, _ := live.rules.Game(name) // the rules have named it
		_, lacking := r.rules.Game(name)
		return lacking != nil || r.rules.Keeps(game)
	})
}

// carryAdditions says again in the own log what an earlier one has added to a seed's rules, so that
// the seeds which follow it have those games too.
func (a *lookups) carryAdditions(ctx context.Context, seed *trust.Seed) error {
	var documents, extensions []api.Statement
	for _, added := range seed.Additions() {
		extend := api.Extend(seed.Commit.Rules, added.ID)
		isOwn := slices.ContainsFunc(added.Statements, func(l ledger.Logged) bool { return a.kin.isOwnWord(seed, &l) })
		if _, isCarried := a.carriedAdditions.Load(extend); !isCarried && isOwn && added.Document != "" {
			documents, extensions = append(documents, api.Rules([]byte(added.Document))), append(extensions, extend)
		}
	}
	if extensions == nil {
		return nil
	}
	notes := slices.Collect(slices.Chunk(append(documents, api.Rules([]byte(seed.Rules.Document))), 1)) // a document may fill a note
	for _, note := range slices.AppendSeq(notes, slices.Chunk(extensions, api.MaxStatements)) {
		// A refusal, as at a limit, must not hold up the seed's reveal.
		if _, err := a.submit(ctx, note...); err != nil && !api.HasCode(err, api.CodeRefused) {
			return err
		}
	}
	for _, extend := range extensions {
		a.carriedAdditions.Store(extend, true)
	}
	return nil
}
