package web_test

import (
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
)

func TestRulesShowWhatTheirPayTablesReturn(t *testing.T) {
	l := logtest.Start(t)
	casino := l.Admit("casino.example")
	classic, _ := derive.Builtin("classic")
	const pay = `"pay":{"kind":"line","advertised":"0.99","source":"<script>","tables":[
		{"when":{"room":"main"},"edge":"0.01"},{"when":{"room":"side"},"edge":"0.05"}]},"places"`
	rules, err := derive.Parse([]byte(strings.Replace(string(classic.Document()), `"places"`, pay, 1)))
	logtest.Must(t, err)
	casino.Send(api.Rules(rules.Document()))
	_, hash := logtest.NewSeed()
	casino.Send(casino.Commit(hash, "tag", 0, rules.ID()))

	page := "/rules/" + api.Hash(rules.ID()).String()
	get(t, l.URL+page, nil).has(200, "% to 99", "room=side", "below the advertised return").lacks("<script>", "incomplete")
	get(t, l.URL+"/seed/"+hash.String(), nil).has(200, page[1:]+"#returns", "Payouts: A bet wins")
	get(t, l.URL+"/rules/"+casino.Publish("classic").String(), nil).has(200).lacks("Return to the player")
}
