package server

import (
	"fmt"
	"testing"

	"github.com/seedlog/seedlog/api"
)

func TestOperatorsGetABoundedNumberOfSeries(t *testing.T) {
	m := newMetrics()
	operators := newOperatorMetrics(m.factory)
	for i := range 2 * (namedOperators + 50) {
		name := fmt.Sprint("casino-", i%(namedOperators+50))
		operators.onNote(name, 3, nil)
		operators.onNote(name, 0, api.Errorf(api.CodeRateLimited, "slow down"))
	}
	families, err := m.registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	wantOfOthers := map[string]float64{"seedlog_operator_statements_total": 300, "seedlog_operator_notes_total": 200, "seedlog_operator_refusals_total": 100}
	for _, family := range families {
		want, isByOperator := wantOfOthers[family.GetName()]
		if !isByOperator {
			continue
		}
		delete(wantOfOthers, family.GetName())
		if others := family.Metric[0]; len(family.Metric) != namedOperators+1 || others.GetCounter().GetValue() != want {
			t.Errorf("%s has %d series, and the first is %v", family.GetName(), len(family.Metric), others)
		}
	}
	if len(wantOfOthers) > 0 {
		t.Errorf("these are missing: %v", wantOfOthers)
	}
}
