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
