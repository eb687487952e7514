package client

import (
	"context"
	"fmt"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify/remote"
)

// The first addition that has a game defines it. So after a move, a launch must follow those of the frozen logs.

// launch is an extend statement.
type launch struct {
	api.Statement
	by  keyIn
	log *remote.Log

	isDisputed bool
}

// carryLaunches says again in the own log what the frozen ones have added to the live rules, in their order.
func (o *Operator) carryLaunches(ctx context.Context, added *Rules, live []*Rules) error {
	frozen, err := o.frozenLogs(ctx, "")
	if err != nil || frozen == nil {
		return err
	}
	ctx = remote.ProvenBy(ctx, frozen...)
	keys, err := o.askKin(ctx, frozen)
	if err != nil {
		return err
	}
	var launches []launch
	for _, log := range append(frozen, o.client.log.Unwitnessed()) {
		found, err := o.launchesIn(ctx, log)
		if err != nil {
			return err
		}
		launches = append(launches, slices.DeleteFunc(found, func(l launch) bool { return l.isDisputed })...)
	}
	for _, rules := range live {
		documents, err := o.launchedOn(ctx, rules, added, launches, keys)
		if err != nil {
			return err
		}
		for _, earlier := range documents {
			if _, err := o.sendPublishing(ctx, []api.Statement{api.Extend(rules.ID(), earlier.ID())}, []*Rules{rules, earlier}); err != nil {
				return err
			}
		}
	}
	return nil
}

// launchedOn returns the documents that the operator has added to some rules in the frozen logs. A forerunner's count once
// a call has named them. Until then, nothing may be added that defines their games otherwise.
func (o *Operator) launchedOn(ctx context.Context, live, added *Rules, launches []launch, keys kin) (own []*Rules, _ error) {
	games, unclaimed := live.rules, map[string]*Rules{}
	for _, l := range launches {
		if l.Rules != live.ID() || l.by.origin == o.client.Origin() || keys[l.by] == stranger {
			continue
		}
		earlier, err := rulesIn(ctx, l.log, l.Added)
		if err != nil {
			return nil, err
		}
		isRelatives := func(same launch) bool { return same.Statement == l.Statement && keys[same.by] == relative }
		if l.Added == added.ID() || slices.ContainsFunc(launches, isRelatives) {
			own = append(own, earlier)
		} else {
			for _, game := range games.Lacks(earlier.rules) {
				unclaimed[game] = earlier
			}
		}
		games = games.With(earlier.rules)
	}
	for game, earlier := range unclaimed {
		if slices.ContainsFunc(append(own, added), func(r *Rules) bool { return slices.Contains(r.GamesChangedFrom(earlier), game) }) {
			return nil, api.Errorf(api.CodeBadRules, "before your move, a key that no vouch ties to yours added the game %s with the rules %s, and this would redefine it: "+
				"if that key was yours, extend with those rules first; if not, leave the game out or give it a new name", game, earlier.ID().Short())
		}
	}
	return own, nil
}

// demandFirstDefinitions makes sure that a logged launch defines its games. One that was refused may have got in before
// it, and any key's counts. Only the log's index shows that there is none.
func (o *Operator) demandFirstDefinitions(ctx context.Context, added *Rules, live []*Rules) error {
	const unchecked = "the launch is logged, but an earlier one may define its games, so take no bet on them before a repeat succeeds: %w"
	log := o.client.log.Unwitnessed()
	launches, err := o.launchesIn(remote.ProvenBy(ctx, log), log)
	if err != nil {
		return fmt.Errorf(unchecked, err)
	}
	for _, rules := range live {
		games := rules.rules
		for _, l := range launches {
			if l.Rules != rules.ID() {
				continue
			} else if l.Added == added.ID() {
				break
			}
			earlier, err := rulesIn(ctx, log, l.Added)
			if err != nil {
				return fmt.Errorf(unchecked, err)
			}
			if rules.rules.CheckAddition(earlier.rules) != nil {
				continue
			}
			for _, game := range added.GamesChangedFrom(earlier) {
				if slices.Contains(games.Lacks(earlier.rules), game) {
					return api.Errorf(api.CodeBadRules, "an earlier launch gave seeds under %s the game %s as the rules %s define it, and the first counts: "+
						"take no bet by your formula, and launch it under a new name", rules.ID().Short(), game, earlier.ID().Short())
				}
			}
			games = games.With(earlier.rules)
		}
	}
	return nil
}

func rulesIn(ctx context.Context, log *remote.Log, id api.Hash) (*Rules, error) {
	if builtin, isBuiltin := derive.BuiltinByID(id); isBuiltin {
		return rulesOf(builtin, nil)
	}
	document, err := log.Rules(ctx, id)
	if err != nil {
		return nil, err
	}
	return ParseRules([]byte(document))
}

// launchesIn returns those of the operator's name, in a log's order. They come with its keys.
func (o *Operator) launchesIn(ctx context.Context, log *remote.Log) (launches []launch, _ error) {
	x, err := log.AboutName(ctx, o.Name())
	if err != nil {
		return nil, err
	}
	operator, err := x.Operator(o.Name())
	if err != nil {
		return nil, err
	}
	for _, included := range x.Bundle.Entries {
		entry := x.Entry(included.Index)
		key, isKnown := operator.Key(entry.KeyID)
		if !isKnown || entry.Signer != o.Name() || key.IsRevokedAt(included.Index) || !entry.SignedBy(key.Key) {
			continue
		}
		for _, s := range entry.Statements {
			if s.Kind == api.KindExtend {
				launches = append(launches, launch{s, keyIn{log.Origin(), key.ID()}, log, key.Disputes(included.Index)})
			}
		}
	}
	return launches, nil
}
