package verify_test

import (
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
)

func TestAPinGivesNoClientSeedThatItsRulesReject(t *testing.T) {
	for name, want := range map[string]bool{"classic": true, "999dice": false} {
		rules, _ := derive.Builtin(name)
		verdict, _, err := new(verify.Judge).BeforeUnloggedPlay(t.Context(), verify.Claim{Hash: api.RulesID("any"), Rules: rules})
		if err != nil || verdict.TakesClientSeed != want {
			t.Errorf("%s: got %+v, %v", name, verdict, err)
		}
	}
}
