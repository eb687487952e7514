package audit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/verify"
)

const (
	inMinutes = "2006-01-02T15:04Z07:00"
	noTime    = ""
)

var timeLayouts = []string{time.RFC3339, time.DateTime, inMinutes, time.DateOnly, noTime}

// threeSeeds is a careful player's history, in the honest order and 7 seconds apart.
func threeSeeds(t *rapid.T, log *logtest.Log) *session {
	s := newSession(t, log)
	for range 3 {
		tb := s.openCarefully()
		tb.bet(4)
		tb.close()
	}
	start := time.Now().UTC().Add(20 * time.Second)
	for i := range s.rows {
		s.rows[i].at = start.Add(time.Duration(7*i) * time.Second)
	}
	return s
}

// steered returns the bets as they were played if the casino chose another order, with their true times.
func (s *session) steered() []row {
	rows := slices.Clone(s.rows)
	from := rapid.IntRange(0, 10).Draw(s.t, "from")
	to := rapid.IntRange(from+1, 11).Draw(s.t, "to")
	switch rapid.IntRange(0, 2).Draw(s.t, "steering") {
	case 0:
		rows[from], rows[to] = rows[to], rows[from]
	case 1:
		rows = slices.Concat(rows[to:], rows[:to])
	default:
		rows = slices.Concat(rows[4:8], rows[:4], rows[8:])
	}
	for i := range rows {
		rows[i].at = s.rows[i].at
	}
	return rows
}

// export writes each row's time in the layout that it is given.
func export(rows []row, hasAmounts bool, layout func(row) string) string {
	file := "id,hash,client seed,nonce,game,roll,time,target,direction,stake,payout\n"
	for _, r := range rows {
		amounts := ",,,"
		if hasAmounts {
			amounts = fmt.Sprintf("%g,under,%g,%g", target, r.stake, r.payout)
		}
		file += fmt.Sprintf("%s-%d,%s,%s,%d,dice,%.2f,%s,%s\n", r.hash[:8], r.nonce, r.hash, r.client, r.nonce, r.roll, r.at.Format(layout(r)), amounts)
	}
	return file
}

func (s *session) exportAnyhow(rows []row, layouts ...string) string {
	return s.exportWith(rows, s.chance("amounts"), layouts...)
}

func (s *session) exportWith(rows []row, hasAmounts bool, layouts ...string) string {
	if s.chance("newest first") {
		rows = slices.Clone(rows)
		slices.Reverse(rows)
	}
	layout := rapid.SampledFrom(layouts).Draw(s.t, "layout")
	return export(rows, hasAmounts, func(row) string { return layout })
}

func (s *session) auditFiles(files ...string) *audit.Report {
	history := audit.New(audit.Options{Log: s.log.Remote, Secret: s.secret, Pins: s.pins})
	for i, file := range rapid.Permutation(files).Draw(s.t, "files") {
		history.Read(fmt.Sprint("file", i), strings.NewReader(file))
	}
	report, err := history.Run(s.t.Context())
	s.must(err)
	return report
}

func TestNoStyleOfTimeHidesASteeredOrder(t *testing.T) {
	log := logtest.Start(t)
	checkSeeded(t, 15, func(t *rapid.T) {
		s := threeSeeds(t, log)
		for range 10 {
			// Minutes are left out: rows that fall within one minute may be those of a file that lists ties so.
			layouts := rapid.SliceOfN(rapid.SampledFrom([]string{time.RFC3339, time.DateTime, time.DateOnly, noTime}), 6, 6).Draw(t, "layouts")
			file := export(s.steered(), true, func(r row) string {
				return layouts[slices.IndexFunc(s.rows, func(o row) bool { return o.hash == r.hash && o.nonce == r.nonce })/2]
			})
			if report := s.auditFiles(file); report.Grade == verify.GradeProven {
				t.Fatal(file)
			}
		}
	})
}

func TestTheCasinosExportOverrulesNoFindingOfThePlayers(t *testing.T) {
	log := logtest.Start(t)
	checkSeeded(t, 15, func(t *rapid.T) {
		s := threeSeeds(t, log)
		for range 8 {
			rows := s.steered()
			own := []string{s.exportAnyhow(rows, timeLayouts...)}
			switch cut := rapid.IntRange(1, 11).Draw(t, "cut"); rapid.IntRange(0, 3).Draw(t, "fault") {
			case 0:
				own = []string{s.exportAnyhow(rows[:cut], time.RFC3339), s.exportAnyhow(rows[cut:], time.RFC3339)}
			case 1: // a roll is served again
				again := s.rows[cut]
				again.at = again.at.Add(2 * time.Second)
				own = []string{s.exportAnyhow(slices.Insert(slices.Clone(s.rows), cut+1, again), time.RFC3339)}
			}
			alone, both := s.auditFiles(own...), s.auditFiles(append(own, s.exportAnyhow(s.rows, timeLayouts...))...)
			if both.Grade > alone.Grade {
				t.Fatalf("alone: %s\nwith the export: %s", alone.Line(), both.Line())
			}
		}
	})
}

func TestHonestRecordsOfOneHistoryAreProvenTogether(t *testing.T) {
	log := logtest.Start(t)
	checkSeeded(t, 15, func(t *rapid.T) {
		s := threeSeeds(t, log)
		for range 5 {
			skew := time.Duration(rapid.IntRange(-15, 100).Draw(t, "clock")) * time.Second
			zone := time.FixedZone("", 3600*rapid.IntRange(-11, 12).Draw(t, "zone"))
			other := slices.Clone(s.rows)
			for i := range other {
				other[i].at = other[i].at.Add(skew).In(zone)
			}
			files := []string{s.exportAnyhow(other, timeLayouts...)}
			if cut := rapid.IntRange(1, 11).Draw(t, "cut"); s.chance("in two files") {
				hasAmounts := s.chance("amounts") // a history that has them for some bets only is not proven
				files = append(files, s.exportWith(s.rows[:cut], hasAmounts, time.RFC3339), s.exportWith(s.rows[cut:], hasAmounts, time.RFC3339))
			} else if s.chance("in one file") {
				files = append(files, s.exportAnyhow(s.rows, timeLayouts...))
			}
			if report := s.auditFiles(files...); report.Grade != verify.GradeProven {
				t.Fatal(report.Line(), files)
			}
		}
		grouped := rapid.Permutation(s.rows).Draw(t, "rows")
		if report := s.auditFiles(s.exportAnyhow(grouped, time.RFC3339, time.DateTime)); report.Grade != verify.GradeProven {
			t.Fatal(report.Line())
		}
	})
}

func TestEvidenceHoldsTheRecordsThatAreOutOfStep(t *testing.T) {
	c := newCasino(t)
	s := c.played("me", 2)
	early, late := time.Now().Format(time.RFC3339), time.Now().Add(100*time.Second).Format(time.RFC3339)
	dated := func(first, second string) string {
		return "time," + header + first + "," + s.rows("me", 0) + second + "," + s.rows("me", 1)
	}
	report := c.audit(dated(early, late), dated(late, early))
	expect(t, report, 3, audit.Counts{Verified: 2, Repeated: 2}, audit.OutOfStep)
	file, bets, err := report.Evidence(t.Context())
	logtest.Must(t, err)
	if _, says := check(t, c.log.Policy, file); bets != 2 || !strings.Contains(says, "out of step") {
		t.Errorf("%d bets:\n%s", bets, says)
	}
}
