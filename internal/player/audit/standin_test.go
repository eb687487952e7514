package audit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/verify"
)

func TestOnlyAStatedResultOfABetThatStoodAccuses(t *testing.T) {
	t.Parallel()
	s := newSeed(t, 0)
	for _, c := range []struct {
		column, cell, roll string
		want               verify.Grade
	}{
		{"status", "settled", "77.77", failed},
		{"status", "Lost", "77.77", failed},
		{"cancelled_at", "", "77.77", failed},
		{"isVoid", "false", "77.77", failed},
		{"settled", "2026-05-05T10:00:20Z", "77.77", failed},
		{"target", "77.76", "77.77", failed},
		{"status", "settled", "0.00", unproven},
		{"status", "on hold", "77.77", unproven},
		{"outcome", "void", "77.77", unproven},
		{"note", "BET_CANCELLED", "77.77", unproven},
		{"note", "ROLLED_BACK", "77.77", unproven},
		{"note", "in-progress", "77.77", unproven},
		{"cancelled_at", "2026-05-05T10:00:20Z", "77.77", unproven},
		{"settled", "false", "77.77", unproven},
		{"target", "77.77", "77.77", unproven},
		{"multiplier", "7.77", "7.77", unproven},
		{"payout", "77.77", "77.77", unproven},
		{"profit", "77.77", "77.77", unproven},
	} {
		for _, format := range []string{
			"hash,client seed,nonce,game,roll,%[3]s\n%[1]s,me,2,dice,%[2]s,%[4]s\n",
			`{"hash":"%s","clientSeed":"me","nonce":2,"game":"dice","roll":"%s","%s":"%s"}`,
		} {
			file := fmt.Sprintf(format, s.hash, c.roll, c.column, c.cell)
			if report := offline(s, header+s.rows("me", 0, 1), file); report.Grade != c.want {
				t.Errorf("%s: %s", file, report.Line())
			}
		}
	}
}

func TestSlotsThatAllCountFromOneAccuseNobody(t *testing.T) {
	t.Parallel()
	s := newSeed(t, 0)
	for want, shifts := range map[verify.Grade][]int64{unproven: {1, 1, 1, 1}, failed: {0, 0, 1, 0}} {
		file := "params," + header
		for nonce, shift := range shifts {
			slot := s.roll("plinko", "me", uint64(nonce), map[string]string{"rows": "16"}).Values()[0]
			file += "rows=16," + s.row("me", uint64(nonce), "plinko", slot+shift)
		}
		if report := offline(s, file); report.Grade != want {
			t.Errorf("%v: %s", shifts, report.Line())
		}
	}
	for nonce := range uint64(8) {
		var holes []string
		for _, hole := range s.roll("moles", "me", nonce, map[string]string{"count": "1", "rounds": "3"}).Values() {
			holes = append(holes, fmt.Sprint(hole+1))
		}
		if report := offline(s, "params,"+header+"count=1 rounds=3,"+s.row("me", nonce, "moles", strings.Join(holes, " | "))); report.Grade != unproven {
			t.Errorf("%v: %s", holes, report.Line())
		}
	}
}

func TestAGuardedClientSeedNeitherFailsNorPasses(t *testing.T) {
	t.Parallel()
	s := newSeed(t, 0)
	for played, want := range map[string]verify.Grade{"@bob": unproven, "@eve": failed} {
		if report := offline(s, header+strings.ReplaceAll(s.rows(played, 0, 1), played, "'@bob")); report.Grade != want {
			t.Errorf("%s: %s", played, report.Line())
		}
	}
}

func TestANeighbouringSeedIsNotTheShownOne(t *testing.T) {
	t.Parallel()
	c := newCasino(t)
	previous, s, next, stranger := c.played("me", 1), c.played("me", 1), c.commit(), newSeed(t, 99)
	for cells, fails := range map[[2]string]bool{
		{"Server Seed", next.hash.String()}:       false,
		{"Server Seed", previous.text}:            false,
		{"Server Seed (next)", stranger.text}:     false,
		{"Server Seed (revealed)", stranger.text}: true,
	} {
		if report := c.audit(cells[0] + "," + header + cells[1] + "," + s.rows("me", 0)); (report.Grade == failed) != fails {
			t.Errorf("%q: %s", cells, report.Line())
		}
	}
}
