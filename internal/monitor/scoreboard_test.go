package monitor_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
)

const day = 24 * time.Hour

func (w *watcher) figuresOver(since, until string) []monitor.Figures {
	w.t.Helper()
	days, err := monitor.ParseDays(since, until, w.config.Now())
	logtest.Must(w.t, err)
	all, err := monitor.Logs{w.Monitor}.StatusOver(w.t.Context(), nil, days)
	logtest.Must(w.t, err)
	return all[0].Operators
}

func TestNoTrickGivesAWholeShare(t *testing.T) {
	for want, trick := range map[string]func(casino signer){
		"4.76%": func(casino signer) { // a new tag in place of each rotation
			for i := range 20 {
				casino.send(casino.commit(fmt.Sprint(i), 0).start())
			}
			casino.send(casino.commit("shown", 0).reveal())
		},
		"0%": func(casino signer) { casino.send(casino.commit("a", 0).wrongReveal()) },
		"in part": func(casino signer) { // the next chain numbers its games anew, so the log cannot show a gap
			casino.nextChain(0, 1).revealTo(1).nextChain(1, 1).revealTo(1)
		},
		"50%": func(casino signer) { casino.nextChain(0, 1).revealTo(4).nextChain(1, 5).revealTo(1) },
	} {
		log := newFakeLog(t)
		trick(log.admit("casino"))
		w := log.watch()
		logtest.Must(t, w.Sync(t.Context()))
		equal(t, "the share", w.Status().Operators[0].Share(), want)
	}
}

func TestOnlyASeedThatPlayWentPastIsSkipped(t *testing.T) {
	for name, c := range map[string]struct {
		want    string
		entries func(s []seed) [][]api.Statement
	}{
		"a closed account": {"0 of 1", func(s []seed) [][]api.Statement {
			return [][]api.Statement{{s[0].start()}, {s[0].reveal(), s[1].unplayed()}}
		}},
		"a tag before any play": {"0 of 2", func(s []seed) [][]api.Statement {
			return [][]api.Statement{{s[0].unplayed()}, {s[1].unplayed()}}
		}},
		"two reveals, then a start": {"2 of 2", func(s []seed) [][]api.Statement {
			return [][]api.Statement{{s[0].unplayed()}, {s[1].unplayed()}, {s[2].start()}, {s[2].reveal(), s[3].start()}}
		}},
		"a start, then the reveal": {"1 of 1", func(s []seed) [][]api.Statement {
			return [][]api.Statement{{s[0].start()}, {s[0].reveal(), s[2].start()}, {s[1].unplayed()}}
		}},
		"both in one entry": {"1 of 1", func(s []seed) [][]api.Statement {
			return [][]api.Statement{{s[0].unplayed(), s[1].start()}}
		}},
		"a start that comes late": {"0 of 0", func(s []seed) [][]api.Statement {
			return [][]api.Statement{{s[0].unplayed(), s[1].start()}, {s[0].start()}}
		}},
	} {
		log := newFakeLog(t)
		casino := log.admit("casino")
		var seeds []seed
		for seq := range uint64(4) {
			seeds = append(seeds, casino.commit("tag", seq))
		}
		for _, entry := range c.entries(seeds) {
			casino.send(entry...)
		}
		w := log.watch()
		w.expect()
		f := w.Census()[0]
		equal(t, "the skipped of the unplayed seeds after "+name, fmt.Sprint(f.Skipped, " of ", f.Unplayed), c.want)
	}
}

func TestFiguresOfAPeriodAreOfTheSeedsCommittedInIt(t *testing.T) {
	log := newFakeLog(t) // on 1 May 2024
	casino, w := log.admit("casino"), log.watch()
	late := casino.retire("a")
	log.wait(time.Hour)
	w.expect("unrevealed")
	log.wait(10 * day)
	casino.send(late.reveal())
	casino.send(casino.commit("b", 0).reveal())
	casino.commit("c", 0)
	casino.send(casino.commit("d", 0).wrongReveal())
	log.wait(2 * day)
	w.expect("closed unrevealed", "mismatch")
	w.restart()
	w.expect()

	for period, want := range map[[2]string]string{
		{"", ""}:                     "5 seeds, 40%, 3 open, 1 late, 2 findings, 1 open, oldest 12 days",
		{"2024-05-01", "2024-05-01"}: "2 seeds, 50%, 1 open, 1 late, 1 findings, 0 open, oldest 12 days",
		{"3d", ""}:                   "3 seeds, 33.33%, 2 open, 0 late, 1 findings, 1 open, oldest 2 days",
		{"2d", ""}:                   "0 seeds, -, 0 open, 0 late, 0 findings, 0 open, oldest -",
	} {
		f := w.figuresOver(period[0], period[1])[0]
		equal(t, fmt.Sprint("the record of ", period), fmt.Sprintf("%d seeds, %s, %d open, %d late, %d findings, %d open, oldest %s",
			f.Commitments, f.Share(), f.Open, f.Late, f.Findings, f.OpenFindings, monitor.Span(f.OldestOpenAge, f.Open)), want)
	}
}

func FuzzParseDays(f *testing.F) {
	f.Add("30d", "")
	f.Add("2027-01-01", "2027-01-31")
	f.Add("65535d", "9999-12-31")
	f.Fuzz(func(t *testing.T, since, until string) {
		now := time.Date(2027, 2, 1, 12, 0, 0, 0, time.UTC)
		days, err := monitor.ParseDays(since, until, now)
		if err != nil {
			return
		}
		since, until = days.Dates()
		again, err := monitor.ParseDays(since, until, now)
		equal(t, "the period, read again", fmt.Sprint(again, err), fmt.Sprint(days, nil))
	})
}
