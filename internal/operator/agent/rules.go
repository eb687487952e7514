package agent

import (
	"context"
	"fmt"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/derive"
)

// rulebook holds rules by lower-case name and by id. It is made at the start, so that a request
// can name no file and needs no look-up. Of several versions with one name, the name stands for the last.
type rulebook map[string]*client.Rules

func newRulebook(own []*client.Rules) (rulebook, error) {
	book := rulebook{}
	for _, name := range derive.BuiltinNames() {
		rules, err := client.LoadRules(name)
		if err != nil {
			return nil, err
		}
		book[rules.Name()], book[rules.ID().String()] = rules, rules
	}
	for _, rules := range own {
		name := strings.ToLower(rules.Name())
		if other := book[name]; other != nil && other.IsBuiltin() && other.ID() != rules.ID() {
			return nil, fmt.Errorf("built-in rules are named %q too, so a request could not tell them apart: rename yours", name)
		}
		if err := rules.CheckSafe(); err != nil {
			return nil, fmt.Errorf("the rules %q are unsafe: %w", name, err)
		}
		book[name], book[rules.ID().String()] = rules, rules
	}
	return book, nil
}

// isByName reports whether a request names the operator's own rules by their name, which may stand for several versions.
func isByName(rules *client.Rules, asked string) bool {
	return rules != nil && !rules.IsBuiltin() && strings.EqualFold(asked, rules.Name())
}

type extendBody struct {
	Rules string   `json:"rules"`
	Live  []string `json:"live"`
}

func (a *agent) extend(ctx context.Context, body extendBody) (*api.Receipt, error) {
	var f fields
	added := f.rules(a.rules, f.needed("rules", body.Rules))
	var live []*client.Rules
	for _, name := range body.Live {
		live = append(live, f.rules(a.rules, f.needed("live", name)))
	}
	if f.err == nil && body.Live == nil {
		live = a.versionsLacking(added)
	}
	if len(live) == 0 {
		f.fail(`give "live": the names or ids of the rules whose seeds are to gain the games. ` +
			`Or start the agent with each earlier version too: --rules OLD --rules NEW`)
	}
	if f.err != nil {
		return nil, f.err
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	receipt, err := a.Outbox.Extend(ctx, added, live...)
	if err != nil {
		return nil, lookupError(err)
	}
	return receipt, nil
}

// versionsLacking returns the earlier versions of some rules that lack any of their games.
func (a *agent) versionsLacking(newer *client.Rules) (earlier []*client.Rules) {
	for _, rules := range a.Rules {
		if rules.ID() == newer.ID() {
			break
		}
		if rules.Name() == newer.Name() && len(newer.GamesBeyond(rules)) > 0 {
			earlier = append(earlier, rules)
		}
	}
	return earlier
}
