package trust_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func TestWhatAPolicyChanges(t *testing.T) {
	_, v := newWitness(t, "v")
	_, w := newWitness(t, "w")
	keys := strings.NewReplacer(
		"A", fmt.Sprint("log ", testenv.Signer(t, "a").Key), "B", fmt.Sprint("log ", testenv.Signer(t, "b").Key),
		"V", v, "W", w, ";", "\n")
	const witnessed = "A;witness v V;witness w W;group g all v w;quorum g"
	for _, c := range []struct {
		trusted, offer, says string
		isNews               bool
	}{
		{"A;quorum none", "# the same;A;quorum none", "", false},
		{witnessed, "A;witness y W;witness x V;group h 2 y x;quorum h", "", false},
		{"A;quorum none", "B http://b;A;quorum none", "also trusts the log b+", true},
		{"A http://a;quorum none", "A http://c;quorum none", "at http://c", true},
		{"B;A;quorum none", "B;quorum none", "no longer trusts the log a+", false},
		{"B;A;quorum none", "A;B;quorum none", "another order", true},
		{"A;quorum none", witnessed, "in place of no witness", true},
		{witnessed, "A;witness v V;witness w W;group g any v w;quorum g", "of 1 of (", true},
		{witnessed, "A;quorum none", "drops the witness w+", false},
	} {
		parse := func(text string) *trust.Policy {
			policy, err := trust.ParsePolicy([]byte(keys.Replace(text)))
			if err != nil {
				t.Fatal(err)
			}
			return policy
		}
		changes := parse(c.trusted).Changes(parse(c.offer))
		if trust.HasNews(changes) != c.isNews || (len(changes) == 0) != (c.says == "") || !strings.Contains(fmt.Sprint(changes), c.says) {
			t.Errorf("from %q to %q: %v", c.trusted, c.offer, changes)
		}
	}
}
