package derive_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
)

func TestTheManual(t *testing.T) {
	data, err := os.ReadFile("../../docs/rules.md")
	if err != nil {
		t.Fatal(err)
	}
	manual := string(data)
	t.Run("lists every built-in game as it is confirmed", func(t *testing.T) {
		gameName := regexp.MustCompile(`[a-z][a-z-]*`)
		for _, rules := range derive.Builtins() {
			_, row, _ := strings.Cut(manual, "\n| `"+rules.Name()+"` |")
			cells := strings.SplitN(row, "|", 4)
			about, _ := rules.About()
			if len(cells) < 4 || !slices.Equal(gameName.FindAllString(cells[1], -1), about.Confirmed) || !slices.Equal(gameName.FindAllString(cells[2], -1), about.Unconfirmed) {
				t.Errorf("the row of %s should have %v confirmed and %v unconfirmed", rules.Name(), about.Confirmed, about.Unconfirmed)
			}
		}
	})
	t.Run("has a sound example", func(t *testing.T) {
		_, rest, _ := strings.Cut(manual, "```json")
		text, _, _ := strings.Cut(rest, "```")
		if problems := parse(t, text).Lint(); len(problems) > 0 {
			t.Error(problems)
		}
	})
}
