package log_test

import (
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
)

func TestSaltedRulesAreNotAdmitted(t *testing.T) {
	casino := logtest.Start(t).Admit("casino")
	rules, _ := derive.Builtin("skinclub")
	_, hash := logtest.NewSeed()
	_, err := casino.Try(api.Rules(rules.Document()), casino.Commit(hash, "tag", 0, rules.ID()))
	if err == nil || !strings.Contains(err.Error(), "a log cannot check a reveal") {
		t.Errorf("got %v", err)
	}
}
