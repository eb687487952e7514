package audit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
)

// view is what one file shows of a history.
type view struct {
	rows   []row
	layout string
	has    map[string]bool // of the columns that may be left out
}

var optionalColumns = []string{"target", "direction", "stake", "payout"}

func (s *session) viewOf(rows []row) view {
	v := view{layout: rapid.SampledFrom(append(timeLayouts, time.RFC3339)).Draw(s.t, "layout"), has: map[string]bool{}}
	from := rapid.IntRange(0, len(rows)-1).Draw(s.t, "from")
	switch rapid.IntRange(0, 2).Draw(s.t, "rows") {
	case 0:
		v.rows = slices.Clone(rows)
	case 1:
		v.rows = slices.Clone(rows[from:rapid.IntRange(from+1, len(rows)).Draw(s.t, "to")])
	default:
		v.rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r != rows[from] && s.chance("left out") })
	}
	if s.chance("newest first") {
		slices.Reverse(v.rows)
	}
	for _, column := range optionalColumns {
		v.has[column] = rapid.IntRange(0, 2).Draw(s.t, column) > 0
	}
	return v
}

func (v view) String() string {
	columns := slices.DeleteFunc(slices.Clone(optionalColumns), func(column string) bool { return !v.has[column] })
	file := strings.Join(append(columns, "id,hash,client seed,nonce,game,roll,time\n"), ",")
	for _, r := range v.rows {
		cells := map[string]any{"target": target, "direction": "under", "stake": r.stake, "payout": r.payout}
		for _, column := range columns {
			file += fmt.Sprint(cells[column], ",")
		}
		file += fmt.Sprintf("%s-%d,%s,%s,%d,dice,%.2f,%s\n", r.hash[:8], r.nonce, r.hash, r.client, r.nonce, r.roll, r.at.Format(v.layout))
	}
	return file
}

func (s *session) place(r row) int {
	return slices.IndexFunc(s.rows, func(o row) bool { return o.hash == r.hash && o.nonce == r.nonce })
}

// showCheat tries every bet, and every two, for what the files must give away.
func (s *session) showCheat(views []view) bool {
	type dated struct {
		view, place int
		at          time.Time
	}
	var times []dated
	cells := map[row]map[string]bool{}
	for i, v := range views {
		for _, r := range v.rows {
			if v.layout == time.RFC3339 {
				times = append(times, dated{i, s.place(r), r.at})
			}
			if cells[r] == nil {
				cells[r] = map[string]bool{}
			}
			for column, has := range v.has {
				cells[r][column] = cells[r][column] || has
			}
		}
	}
	for r, has := range cells {
		if r.roll < target && r.payout == 0 && !slices.ContainsFunc(optionalColumns, func(column string) bool { return !has[column] }) {
			return true
		}
	}
	for _, first := range times {
		for _, second := range times {
			if first.place < second.place && first.at.After(second.at) { // all files have one clock
				return true
			}
		}
	}
	return false
}

func TestMoreFilesHideNoCheatAndAccuseNobody(t *testing.T) {
	log := logtest.Start(t)
	checkSeeded(t, 12, func(t *rapid.T) {
		s := threeSeeds(t, log)
		for range 12 {
			rows, isHonest := slices.Clone(s.rows), false
			switch at := rapid.IntRange(0, len(rows)-1).Draw(t, "bet"); rapid.IntRange(0, 2).Draw(t, "cheat") {
			case 0:
				rows = s.steered()
			case 1:
				rows[at].payout, isHonest = 0, rows[at].payout == 0
			default:
				isHonest = true
			}
			var views []view
			var files []string
			wasCaught := false
			for n := range 4 {
				v := s.viewOf(rows)
				if n == 3 { // so that no bet is missing
					v.rows = rows
				}
				views, files = append(views, v), append(files, v.String())
				report := s.auditFiles(files...)
				isCaught := slices.ContainsFunc(report.Concerns, func(c verify.Concern) bool {
					return c.Grade <= verify.GradeUnproven && (c.ID == verify.CheckPayout || strings.Contains(c.Reason, "out of step"))
				})
				switch {
				case isHonest && (isCaught || len(report.Findings) > 0 || (n == 3 && report.Grade <= verify.GradeUnproven)):
					t.Fatalf("an honest casino: %s\n%s", report.Line(), files)
				case report.Grade == verify.GradeProven && (wasCaught || s.showCheat(views)):
					t.Fatalf("a cheat is proven:\n%s", files)
				}
				wasCaught = wasCaught || isCaught
			}
		}
	})
}

func TestNoTimeIsForgottenBehindAnotherRecord(t *testing.T) {
	log := logtest.Start(t)
	checkSeeded(t, 5, func(t *rapid.T) {
		s := threeSeeds(t, log)
		for cut := 1; cut < 11; cut++ {
			early := slices.Clone(s.rows[cut+1:])
			for i := range early {
				early[i].at = early[i].at.Add(-100 * time.Second)
			}
			report := s.auditFiles(s.exportAnyhow(s.rows[:cut], time.RFC3339), s.exportAnyhow(early, time.RFC3339), s.exportAnyhow(s.rows, time.DateOnly, noTime))
			if !hasConcern(report, "out of step") {
				t.Fatal(cut, report.Line())
			}
		}
	})
}

func TestABetOnTheMinuteMayNotTakeALaterNonce(t *testing.T) {
	s := newSeed(t, 0)
	file := "time," + header + "2026-05-05T10:00:00Z," + s.rows("me", 3)
	for nonce := range uint64(3) {
		file += fmt.Sprintf("2026-05-05T10:00:%d7Z,", nonce) + s.rows("me", nonce)
	}
	if checks := offline(s, file).Seeds[0].Checks; checks.Grade() == verify.GradeProven {
		t.Error(checks)
	}
}
