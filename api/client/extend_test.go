package client_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/logtest"
)

func (c *casino) classicWithCoin() *client.Rules { return c.classicWith("coin", 2) }

func (c *casino) classicWith(game string, sides int) *client.Rules {
	document := bytes.Replace(c.classic.Document(), []byte(`"games":{`), fmt.Appendf(nil, `"games":{%q:{"result":{"block":"draw","of":%d}},`, game, sides), 1)
	rules, err := client.ParseRules(bytes.Replace(document, []byte("classic"), []byte("house"), 1))
	must(c, err)
	return rules
}

func TestExtendRefusesRulesThatAddNothingOrDoNotFit(t *testing.T) {
	c := newCasino(t)
	operator, _ := c.operator()
	chain, err := client.LoadRules("bustabit")
	must(t, err)
	for _, pair := range [][2]*client.Rules{{c.classic, c.classicWithCoin()}, {chain, c.classic}} {
		if _, err := operator.Extend(t.Context(), pair[0], pair[1]); !api.HasCode(err, api.CodeBadRules) {
			t.Errorf("%s for seeds under %s: %v", pair[0].Name(), pair[1].Name(), err)
		}
	}
}

// A rotation keeps the rules of the seed before, so seeds that are new in the successor need its additions too.
func TestALaunchOutlivesItsLog(t *testing.T) {
	c := newCasino(t)
	c.log = logtest.Start(t)
	c.log.Readmit(c.key)
	seeds, house, secret := c.seeds(3), c.classicWithCoin(), client.NewSecret()
	tag, operator := secret.Tag("casino"), client.NewOperator(c.clientOf(c.log), c.key)
	for _, s := range seeds[:2] {
		_, err := operator.Commit(t.Context(), client.Commitment{Hash: s.hash, Rules: c.classic, Tag: tag})
		must(t, err)
	}
	_, err := operator.Extend(t.Context(), house, c.classic)
	must(t, err)

	log := c.clientOf(c.moveOn(c.log)...)
	_, err = client.NewOperator(log, c.key).Rotate(t.Context(), rotation(seeds[0], seeds[2], tag))
	must(t, err)
	for _, s := range seeds[1:] {
		verdict, pin, err := log.Pin(t.Context(), client.Claim{Hash: s.hash, Secret: secret})
		must(t, err)
		if pin == nil || len(pin.Added) != 1 || pin.Added[0] != house.ID() || verdict.ClientSeed == secret.ClientSeed("casino", s.hash, c.classic.ID()) {
			t.Errorf("the pin is %+v: %s", pin, verdict.Summary)
		}
	}
}
