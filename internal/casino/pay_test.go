package casino

import (
	"bytes"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
)

func TestEveryPayTableLoads(t *testing.T) {
	for key, load := range payLoaders() {
		table := load()
		if table.Source() == "" || table.Game().Name() != key.game || PayTable(table.Game()) != table {
			t.Errorf("%v has no source, or is not found under its name", key)
		}
		again, err := table.Game().ParsePayTable(table.Document())
		if err != nil || again.Describe() != table.Describe() {
			t.Errorf("%v does not read back from its document: %v", key, err)
		}
	}
}

func TestPayTableGoesByTheRulesID(t *testing.T) {
	stake, _ := derive.Builtin("stake")
	for document, known := range map[string]bool{
		string(stake.Document()): true,
		string(bytes.Replace(stake.Document(), []byte(`"name":"stake"`), []byte(`"name":"stake","salt_source":"x"`), 1)): false,
	} {
		rules, err := derive.Parse([]byte(document))
		if err != nil {
			t.Fatal(err)
		}
		wheel, _ := rules.Game("wheel")
		if (PayTable(wheel) != nil) != known {
			t.Fatalf("a table is known: %v, want %v", !known, known)
		}
	}
}

// Where a return is not the advertised one within that figure's own rounding, these are its bounds.
var knownReturns = map[payKey][2]float64{
	// Multipliers are rounded to cents or coarser.
	{"stake", "chicken"}:      {0.977, 0.9845},
	{"stake", "pump"}:         {0.976, 0.9845},
	{"stake", "dragon-tower"}: {0.9799, 0.9826},
	{"stake", "keno"}:         {0.986, 0.991},
	// Its source finds the same: 98% at a target of 2, and less above.
	{"gamdom-crash", "crash"}: {0.97, 0.984},
}

func TestPayTablesReturnWhatIsAdvertised(t *testing.T) {
	for key, load := range payLoaders() {
		t.Run(key.rules+" "+key.game, func(t *testing.T) {
			t.Parallel()
			returns, _ := new(derive.Survey).Returns(load())
			if len(returns) == 0 {
				t.Fatal("no return was worked out")
			}
			for _, r := range returns {
				bounds, isKnown := knownReturns[key]
				if !isKnown {
					bounds = [2]float64{0.94 - 3*r.Error, 1 + 1e-6 + 3*r.Error}
				}
				if r.Return < bounds[0] || r.Return > bounds[1] || (!isKnown && r.Advertised > 0 && r.Against(r.Advertised) != derive.AsAdvertised) {
					t.Errorf("%s returns %s, and %g is advertised", r.Setting, r.Percent(), r.Advertised)
				}
			}
		})
	}
}
