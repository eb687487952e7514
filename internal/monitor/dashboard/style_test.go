package dashboard_test

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/seedlog/seedlog/internal/logtest"
)

// Other pages share the theme, so a class that it gains can restyle one of the dashboard's.
func TestTheDashboardsOwnClassesAreNotTheThemes(t *testing.T) {
	classesIn := func(path string) []string {
		sheet, err := os.ReadFile(path)
		logtest.Must(t, err)
		return regexp.MustCompile(`(?m)^\.[a-z-]+ \{`).FindAllString(string(sheet), -1)
	}
	own, themes := classesIn("pages/dashboard.css"), classesIn("../../present/theme/theme.css")
	if len(own) == 0 || len(themes) == 0 {
		t.Fatal("a sheet has no classes")
	}
	for _, class := range own {
		if slices.Contains(themes, class) {
			t.Errorf("both sheets have the rule %s", class)
		}
	}
}
