package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
)

// tally is a Report in the making.
type tally struct {
	*Report
	*examiner
	notes      map[noteKey]int // where each is in Notes
	lesser     []Finding       // those that make no mismatch
	incomplete int             // bets that have some of their seed data
}

type noteKey struct {
	status Status
	topic  string
}

func (a *Audit) report() *Report {
	r := &Report{
		Format: ReportFormat, Files: len(a.sources), Records: int(a.bets.count) + a.badRows, Counts: Counts{BadRows: a.badRows},
		Findings: []Finding{}, Notes: []Note{}, Seeds: []*SeedReport{},
		audit: a, accounts: &accounts{Audit: a, returns: []*Return{}, byName: map[Return]*Return{}},
	}
	if a.options.Log != nil {
		r.Log = a.options.Log.Origin()
	}
	t := &tally{Report: r, examiner: a.newExaminer(), notes: map[noteKey]int{}}
	for _, s := range a.seeds {
		t.addSeed(s)
	}
	t.addSeedless()
	r.Findings = append(r.Findings, t.lesser[:min(len(t.lesser), maxListed-len(r.Findings))]...)
	r.Problems, r.Returns = append([]Problem{}, a.problems...), r.accounts.close()
	slices.SortStableFunc(r.Notes, func(x, y Note) int { return cmp.Compare(noteOrder(x), noteOrder(y)) })
	t.sumUp()
	return r
}

// noteOrder puts what went unchecked before what stays open of the verified.
func noteOrder(n Note) Status { return (n.Status + BadRow - 2) % BadRow }

func (t *tally) note(status Status, bets int, topic, reason, next string) {
	at, known := t.notes[noteKey{status, topic}]
	if !known {
		if at = len(t.Notes); at == maxListed {
			return
		}
		t.notes[noteKey{status, topic}], t.Notes = at, append(t.Notes, Note{Status: status, Reason: reason, Next: next})
	}
	t.Notes[at].Bets += bets
}

func (t *tally) addSeed(s *seed) {
	t.Seeds, t.Missing = append(t.Seeds, &s.SeedReport), t.Missing+s.Missing
	verified, reported := make([]int, len(s.Runs)), make([]bool, len(s.Runs))
	beyondReported := false
	var rival *uint32 // the first record of a nonce in conflict
	for n, index := range s.bets {
		b := t.bets.at(index)
		*s.Counts.at(b.status)++
		t.accounts.add(s, b)
		switch run := s.Runs[b.run]; {
		case b.status == Verified:
			verified[b.run]++
		case b.status == Mismatch && run.ceiling == Mismatch:
			if !reported[b.run] {
				reported[b.run] = true
				t.addFailedCheck(s, run, index)
			}
		case b.status == Mismatch:
			t.addWrongResult(s, index)
		case b.status != Repeated:
			t.addUnchecked(s, index)
		}
		if b.flags&inConflict != 0 {
			if rival == nil || t.bets.at(*rival).nonce != b.nonce {
				rival = &s.bets[n]
			} else {
				t.addConflict(s, *rival, index)
			}
		}
		if b.flags&unpaid != 0 {
			t.addLesser(s, index, Unpaid, func(bet Bet) string {
				return fmt.Sprintf("The roll of %s wins against the target of %g, and your record shows no payout on the stake of %g.", bet.Result, b.target, b.stake)
			})
		}
		if b.flags&beyondCount != 0 && !beyondReported {
			beyondReported = true
			t.addLesser(s, index, BeyondCount, func(Bet) string {
				return fmt.Sprintf("The operator signed that this seed served %s from nonce %d on, and your records have %d outside that.", words.Plural(int(*s.Served), "bet"), s.rules.FirstNonce(), s.Beyond)
			})
		}
	}
	for _, count := range s.Counts.List() {
		*t.Counts.at(count.Status) += count.Records
	}
	for i, run := range s.Runs {
		for _, check := range run.Checks {
			if check.State == verify.Open && verified[i] > 0 && check.ID != "count" {
				t.note(Verified, verified[i], check.ID, check.Reason, check.Next)
			}
		}
	}
}

func (t *tally) addFailedCheck(s *seed, run *Run, index uint32) {
	if t.FindingCount++; len(t.Findings) < maxListed {
		reason := fmt.Sprintf("%s This concerns %s.", run.obstacle.Reason, words.Plural(run.Bets, "record"))
		t.Findings = append(t.Findings, Finding{FailedCheck, run.obstacle.Basis, reason, run.obstacle.Next, t.describe(s, index)})
	}
}

func (t *tally) addWrongResult(s *seed, index uint32) {
	const maxSlips = 20 // looking for one takes a thousand rolls
	if t.FindingCount++; len(t.Findings) == maxListed {
		return
	}
	bet := t.describe(s, index)
	found := Finding{Kind: WrongResult, Basis: verify.YourRecord, Reason: bet.Reason, Bet: bet}
	if b := t.bets.at(index); len(t.Findings) < maxSlips {
		set := t.examine(s, b).setup
		if slip := set.game.Slip(set.inputs, b.nonce, t.resultOf(s, b)); slip != "" {
			found.Next = "A possible slip: " + slip + "."
		}
	}
	t.Findings = append(t.Findings, found)
}

func (t *tally) addConflict(s *seed, first, second uint32) {
	t.addLesser(s, second, Conflict, func(bet Bet) string {
		other := t.describe(s, first)
		x, y := t.bets.at(first), t.bets.at(second)
		about := "their ids"
		switch {
		case other.ClientSeed != bet.ClientSeed:
			about = "the client seed"
		case gameKey(other.Game) != gameKey(bet.Game):
			about = "the game"
		case other.Status != bet.Status || !isSameResult(other.Result, bet.Result):
			about = "the result"
		case differ(x.stake, y.stake) || differ(x.payout, y.payout):
			about = "the stake or the payout"
		case t.differInTerms(x, y):
			about = "the target or the game's settings"
		}
		return fmt.Sprintf("Another record (%s:%d) has the same nonce, and they disagree about %s.", other.File, other.Line, about)
	})
}

func (t *tally) addLesser(s *seed, index uint32, kind FindingKind, reason func(Bet) string) {
	if t.FindingCount++; len(t.lesser) < maxListed {
		bet := t.describe(s, index)
		t.lesser = append(t.lesser, Finding{Kind: kind, Basis: verify.YourRecord, Reason: reason(bet), Bet: bet})
	}
}

func (t *tally) addUnchecked(s *seed, index uint32) {
	b := t.bets.at(index)
	run, reason := s.Runs[b.run], t.reasonOf(s, b, t.examine(s, b))
	switch {
	case b.status == BadRow:
		t.addProblem(Problem{t.sources[t.sourceOf(index)].name, int(b.line), reason})
	case run.obstacle != nil && reason == run.obstacle.Reason:
		t.note(b.status, 1, run.obstacle.ID+run.obstacle.Next, reason, run.obstacle.Next)
	default:
		t.note(b.status, 1, reason, reason, "")
	}
	if b.status == NoSeedData {
		t.incomplete++
	}
}

const (
	noSeeds = "These records hold no hash and no server seed, so they cannot be verified. Third-party games and sports bets have none, and some programs leave them out."
	noHash  = "These records have a nonce or a client seed, but no hash and no server seed."
)

func (t *tally) addSeedless() {
	for _, index := range t.seedless {
		b := t.bets.at(index)
		*t.Counts.at(b.status)++
		switch {
		case b.status == Repeated:
		case t.isPartial(b):
			t.incomplete++
			t.note(NoSeedData, 1, noHash, noHash, "Name the column with --column hash=HEADER, or give the hash with --hash.")
		default:
			t.note(NoSeedData, 1, noSeeds, noSeeds, "")
		}
	}
}

func (a *Audit) isPartial(b *bet) bool { return b.hasNonce || a.playOf(b).client != "" }

func (t *tally) sumUp() {
	c := t.Counts
	var sentences []string
	unchecked := c.AwaitingReveal + c.NotLogged + c.Unsupported + t.incomplete
	switch {
	case c.Mismatch > 0:
		t.Status, sentences = verify.StatusFailed, []string{"A check failed: " + words.Plural(c.Mismatch, "bet") + " did not match, and " + words.Grouped(c.Verified) + " did."}
	case c.Verified == 0:
		t.Status, sentences = verify.StatusUnchecked, []string{"No bet could be checked."}
	case unchecked+c.BadRows+t.unread > 0:
		t.Status, sentences = verify.StatusUnchecked, []string{"This cannot be fully checked: " + words.Plural(c.Verified, "bet") + " verified, and no mismatch."}
	default:
		sentences = []string{"No check failed: " + words.Plural(c.Verified, "bet") + " verified."}
	}
	if t.lookUp == nil && c.Verified > 0 {
		sentences = append(sentences, "That rests on your files alone, with no log.")
	}
	if c.Mismatch > max(2, c.Verified) && t.Findings[0].Kind == WrongResult {
		sentences = append(sentences, "So many can also come from a wrong column or the wrong rules: see logcli rules detect.")
	}
	if t.unread > 0 {
		sentences = append(sentences, words.Plural(t.unread, "file")+" could not be read.")
	}
	if t.badAmounts > 0 {
		sentences = append(sentences, "The amounts in "+words.Plural(t.badAmounts, "record")+" could not be read.")
	}
	if c.Mismatch == 0 && t.FindingCount > 0 {
		sentences = append(sentences, "Ask the casino about "+words.Plural(t.FindingCount, "finding")+".")
	}
	t.Summary = strings.Join(sentences, " ")
}
