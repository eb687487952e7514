package agent

import (
	"fmt"
	"strings"

	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/derive"
)

// rulebook holds rules by lower-case name and by id. It is made at the start, so that a request
// can name no file and needs no look-up.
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
		if other := book[name]; other != nil && other.ID() != rules.ID() {
			return nil, fmt.Errorf("two rules documents are named %q, so a request could not tell them apart: rename yours", name)
		}
		if err := rules.CheckSafe(); err != nil {
			return nil, fmt.Errorf("the rules %q are unsafe: %w", name, err)
		}
		book[name], book[rules.ID().String()] = rules, rules
	}
	return book, nil
}
