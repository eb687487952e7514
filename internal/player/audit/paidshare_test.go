package audit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
)

// withTable commits the next seeds under the rules "stake", with a pay table for one game.
func (c *careful) withTable(game, table string) {
	document := strings.NewReplacer(`"name":"stake"`, `"name":"ours"`, `"`+game+`":{`, `"`+game+`":{"pay":`+table+`,`).Replace(string(builtin("stake").Document()))
	rules, err := derive.Parse([]byte(document))
	logtest.Must(c.t, err)
	c.Send(api.Rules(rules.Document()))
	c.rules, c.options.Rules = rules.ID(), rules
}

func TestACappedOrRoundedMultiplierIsNoWrongResult(t *testing.T) {
	pays := []float64{29, 4, 1.5, 0.3, 0.2, 0.3, 1.5, 4, 29}
	c := newCareful(t)
	c.withTable("plinko", `{"kind":"slots","caps":{"usd":"1000"},"tables":[{"when":{"rows":8},"pays":["29","4","1.5","0.3","0.2","0.3","1.5","4","29"]}]}`)
	s, client := c.revealed(40)
	history := func(stake, limit float64) string {
		file := "currency,rows,stake,payout," + header
		for nonce := range uint64(40) {
			slot := s.roll("plinko", client, nonce, map[string]string{"rows": "8"}).Values()[0]
			cents := int(min(limit, stake*pays[slot])*100 + 0.5)
			paid := float64(cents) / 100
			file += fmt.Sprintf("usd,8,%.2f,%.2f,", stake, paid) + s.row(client, nonce, "plinko", fmt.Sprintf("%.4fx", paid/stake))
		}
		return file
	}
	c.expectVerdict(history(800, 1000), matches, "")
	c.expectVerdict(history(0.07, 1000), matches, "")
	c.expectVerdict(history(800, 900), unproven, "")
	withFirst := func(terms, result string) string {
		lines := strings.SplitAfter(history(1, 1000), "\n")
		lines[1] = "usd,8," + terms + "," + s.row(client, 0, "plinko", result)
		return strings.Join(lines, "")
	}
	c.expectVerdict(withFirst("0,0", "0x"), matches, "")
	wrong := "0.2"
	if s.roll("plinko", client, 0, map[string]string{"rows": "8"}).Values()[0] == 4 {
		wrong = "0.3"
	}
	c.expectVerdict(withFirst("1,"+wrong, wrong+"x"), verify.GradeFailed, "")
}

func TestAListedMultiplierFitsThoughTheTableCutsIt(t *testing.T) {
	c := newCareful(t)
	c.withTable("plinko", `{"kind":"slots","max":"3","tables":[{"when":{"rows":8},"pays":["4","4","4","4","4","4","4","4","4"]}]}`)
	s, client := c.revealed(1)
	c.expectVerdict("rows,stake,payout,"+header+"8,1,3,"+s.row(client, 0, "plinko", "4.0x"), proven, "")
}

func TestACashOutBeforeTheFirstStepIsNoWrongResult(t *testing.T) {
	c := newCareful(t)
	c.withTable("pump", `{"kind":"steps","tables":[{"when":{"count":1},"pays":["1.02","1.07"]}]}`)
	s, client := c.revealed(10)
	history := func(first string) string {
		file := "params," + header + "count=1," + s.row(client, 0, "pump", first)
		for _, nonce := range upTo(10)[1:] {
			if s.roll("pump", client, nonce, map[string]string{"count": "1"}).Values()[0] > 1 {
				file += "count=1," + s.row(client, nonce, "pump", "1.02x")
			}
		}
		return file
	}
	c.expectVerdict(history("1.00x"), unproven, "")
	c.expectVerdict(history("1.02x"), proven, "")
}
