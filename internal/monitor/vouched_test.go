package monitor_test

import (
	"slices"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func TestAnOlderLogsVouchAnswersForAKey(t *testing.T) {
	type key = *logtest.Operator
	for name, c := range map[string]struct {
		before func(old *logtest.Log, first, second key)
		want   []string
	}{
		"vouched":    {func(_ *logtest.Log, first, second key) { first.Send(api.Vouch(second.Key)) }, nil},
		"a stranger": {func(*logtest.Log, key, key) {}, []string{"unvouched"}},
		"revoked since": {func(old *logtest.Log, first, second key) {
			first.Send(api.Vouch(second.Key))
			old.Register(api.Revoke(second.Key, api.MaxNumber))
		}, []string{"unvouched"}},
		"a thief's vouch": {func(old *logtest.Log, first, second key) {
			old.Register(api.Revoke(first.Key, first.Send(api.Vouch(second.Key)).Index))
		}, []string{"unvouched"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			old, successor := logtest.Start(t), logtest.Start(t)
			first, second := old.Admit("casino"), old.Admit("casino")
			c.before(old, first, second)
			old.Freeze(successor)
			successor.Readmit(first)
			successor.Readmit(second)
			policy, err := trust.ParsePolicy(logtest.PolicyOf(successor, old))
			logtest.Must(t, err)
			both := func(c *monitor.Config) { c.Policy, c.Origin = policy, successor.Origin }
			w := watchReal(t, successor, both)
			w.expect(c.want...)
			equal(t, "the notice", slices.Contains(w.noticeKinds(), monitor.KeyVouched), c.want == nil)

			old.Stop()
			w.expect()
			watchReal(t, successor, both).expect("unvouched")
		})
	}
}
