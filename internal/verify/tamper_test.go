package verify_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// proxy stands between a player and a real log. It holds no key.
type proxy struct {
	t       *testing.T
	policy  *trust.Policy
	secret  *verify.Secret
	rewrite func(url string) string
	alter   func(url string, bundle *api.Bundle)
	late    time.Duration // how far the player's clock is past the log's
	asked   []string
}

var direct = online.HTTP(nil)

func (p *proxy) judge() *verify.Judge {
	transport := func(ctx context.Context, url string, body []byte) (remote.Answer, error) {
		if strings.HasPrefix(url, p.policy.Logs[0].URL+"/") { // logs are asked side by side
			p.asked = append(p.asked, url)
		}
		if p.rewrite != nil {
			url = p.rewrite(url)
		}
		answer, err := direct(ctx, url, body)
		if bundle, notBundle := api.ParseBundle(answer.Body); notBundle == nil && p.alter != nil {
			p.alter(url, bundle)
			answer.Body = bundle.Marshal()
		}
		return answer, err
	}
	log, err := remote.New(remote.Config{Policy: p.policy, Transport: transport, Now: func() time.Time { return time.Now().Add(p.late) }})
	logtest.Must(p.t, err)
	return &verify.Judge{Log: log, Secret: p.secret}
}

func (p *proxy) verify(claim verify.Claim) (*verify.Verdict, error) {
	return p.judge().Verify(p.t.Context(), claim)
}

func (p *proxy) pins(hash api.Hash) bool {
	_, pin, _ := p.judge().BeforePlay(p.t.Context(), verify.Claim{Hash: hash})
	return pin != nil
}

func strip(_ string, bundle *api.Bundle) { bundle.Index, bundle.Stamp = nil, nil }

func dropping(text string) func(string, *api.Bundle) {
	return func(_ string, bundle *api.Bundle) {
		bundle.Entries = slices.DeleteFunc(bundle.Entries, func(e api.Inclusion) bool { return strings.Contains(string(e.Entry), text) })
	}
}

// table is a real log with a casino, and a player who takes every care.
type table struct {
	*logtest.Log
	t      *testing.T
	secret *verify.Secret
}

func newTable(t *testing.T) *table { return &table{logtest.Start(t), t, verify.NewSecret()} }

func (tb *table) proxy() *proxy { return &proxy{t: tb.t, policy: tb.Policy, secret: tb.secret} }

// open has a new operator commit and start the test's seed, and returns the claim of one bet on it.
func (tb *table) open(name string) (*logtest.Operator, verify.Claim) {
	casino := tb.Admit(name)
	rules, ownTag := casino.Publish("classic"), tb.secret.Tag(name)
	pinned := tb.secret.ClientSeed(name, seedHash, rules)
	casino.Send(casino.Commit(seedHash, ownTag, 0, rules))
	casino.Send(api.Start(seedHash, 0, ownTag, pinned))
	return casino, verify.Claim{Hash: seedHash, Operator: name, ClientSeed: &pinned, Nonces: nonces(0, 0), Expect: rolled(tb.t, pinned, 0, 0)}
}

// cover has the index reach all that is logged.
func (tb *table) cover() {
	_, err := tb.Remote.Fetch(tb.t.Context(), fmt.Sprint("v1/head?covering=", uint64(api.MaxNumber)), nil)
	logtest.Must(tb.t, err)
}

var (
	rightReveal = api.Reveal(seedHash, serverSeed, 1)
	wrongReveal = api.Reveal(seedHash, strings.Repeat("0", 32), 1)
)

// change removes, adds, alters or moves one item of a list.
func change[T any](r *rand.Rand, list, others []T, alter func(*T)) []T {
	if len(list) == 0 {
		return list
	}
	list = slices.Clone(list)
	i, j := r.IntN(len(list)), r.IntN(len(list))
	switch r.IntN(5) {
	case 0, 1:
		return slices.Delete(list, i, i+1)
	case 2:
		return slices.Insert(list, i, others[r.IntN(len(others))])
	case 3:
		alter(&list[i])
	default:
		list[i], list[j] = list[j], list[i]
	}
	return list
}

func tamper(r *rand.Rand, b *api.Bundle, foreign []api.Inclusion) {
	flip := func(text *[]byte) {
		*text = slices.Clone(*text)
		(*text)[r.IntN(len(*text))] ^= 1 << r.IntN(8)
	}
	what := r.IntN(9)
	if b.Index == nil {
		what = 0
	}
	switch what {
	case 0, 1, 2:
		b.Entries = change(r, b.Entries, foreign, func(e *api.Inclusion) { flip(&e.Entry) })
	case 3: // a true entry that the answer has no need of
		if extra := foreign[r.IntN(len(foreign))]; b.Receipt(extra.Index) == nil {
			b.Entries = append(b.Entries, extra)
			slices.SortFunc(b.Entries, func(x, y api.Inclusion) int { return int(x.Index) - int(y.Index) })
		}
	case 4:
		b.Index.Runs = change(r, b.Index.Runs, b.Index.Runs, func(run *api.RunProof) { *run = api.RunProof{} })
	case 5:
		run := &b.Index.Runs[r.IntN(len(b.Index.Runs))]
		run.Pages = change(r, run.Pages, run.Pages, func(page *api.Page) { flip(&page.Pairs) })
	case 6:
		run := &b.Index.Runs[r.IntN(len(b.Index.Runs))]
		run.Hashes = change(r, run.Hashes, run.Hashes, flip)
	case 7:
		b.More, b.Pending = r.Uint64N(3), r.IntN(2) == 0
	default:
		b.Index.Manifest -= r.Uint64N(2)
		b.Stamp = nil
	}
}

func TestTamperingGivesNoBetterGradeAndNoAccusation(t *testing.T) {
	tb := newTable(t)
	type story struct {
		claim verify.Claim
		grade verify.Grade
		pins  bool
	}
	var stories []story
	tell := func(grade verify.Grade, pins bool, then func(*logtest.Operator, *verify.Claim)) {
		casino, claim := tb.open(fmt.Sprint("casino", len(stories)))
		then(casino, &claim)
		stories = append(stories, story{claim, grade, pins})
	}
	rules := builtin("classic").Rules
	commitMore := func(casino *logtest.Operator, tag string, from, count uint64) {
		var commits list
		for seq := from; seq < from+count; seq++ {
			commits = append(commits, casino.Commit(api.Hash{1, byte(len(stories)), byte(seq)}, tag, seq, rules))
		}
		casino.Send(commits...)
	}
	tell(proven, false, func(casino *logtest.Operator, _ *verify.Claim) {
		commitMore(casino, "others", 0, 60) // for several pages
		casino.Send(rightReveal)
	})
	tell(unproven, true, func(*logtest.Operator, *verify.Claim) {})
	tell(unproven, false, func(casino *logtest.Operator, _ *verify.Claim) { // retired by its neighbours alone
		commitMore(casino, tb.secret.Tag(casino.Name()), 1, 1)
		commitMore(casino, tb.secret.Tag(casino.Name()), 2, 1)
	})
	tell(matches, false, func(casino *logtest.Operator, _ *verify.Claim) {
		casino.Send(wrongReveal)
		casino.Send(rightReveal)
	})
	tell(failed, false, func(casino *logtest.Operator, _ *verify.Claim) { casino.Send(wrongReveal) })
	tell(unproven, false, func(casino *logtest.Operator, _ *verify.Claim) { // a thief's wrong reveal
		tb.Register(api.Revoke(casino.Key, casino.Send(wrongReveal).Index))
	})
	tell(unproven, false, func(casino *logtest.Operator, _ *verify.Claim) {
		casino.Send(rightReveal)
		tb.Register(api.Revoke(casino.Key, 0))
	})
	tell(unproven, false, func(casino *logtest.Operator, claim *verify.Claim) { // a start that the record contradicts
		casino.Send(api.Start(seedHash, 0, tb.secret.Tag(casino.Name()), clientSeed))
		casino.Send(api.Start(seedHash, 0, tb.secret.Tag(casino.Name()), "another"))
		casino.Send(rightReveal)
		claim.ClientSeed, claim.Expect = new(clientSeed), []string{roll0}
	})
	tell(unproven, false, func(casino *logtest.Operator, claim *verify.Claim) { // a seed off the player's channel
		seed, hash := logtest.NewSeed()
		casino.Send(casino.Commit(hash, "others", 0, rules))
		casino.Send(api.Reveal(hash, seed, 0))
		*claim = verify.Claim{Hash: hash, Operator: casino.Name()}
	})
	tell(unproven, false, func(_ *logtest.Operator, claim *verify.Claim) { // a casino that is in the log, and a hash that is not
		claim.ServerSeed, claim.Hash = logtest.NewSeed()
		claim.Nonces, claim.Expect = nil, nil
	})
	tb.cover()
	all, err := tb.Remote.Seeds(t.Context(), "", seedHash)
	logtest.Must(t, err)
	var foreign []api.Inclusion
	for _, seed := range all {
		foreign = append(foreign, seed.Bundle().Entries...)
	}

	r, refused := rand.New(rand.NewPCG(16, 3)), 0
	for number, s := range stories {
		for trial := range 40 {
			p, strips := tb.proxy(), trial%5 == 4
			p.alter = func(url string, bundle *api.Bundle) {
				if strips {
					strip(url, bundle)
				}
				if trial > 0 && r.IntN(3) > 0 {
					tamper(r, bundle, foreign)
				}
			}
			best, grade := max(s.grade, unproven), unproven
			if strips {
				best = matches
			}
			verdict, err := p.verify(s.claim)
			if problem, ok := errors.AsType[*trust.Error](err); ok && problem.ExitStatus() == int(verify.StatusUnchecked) {
				refused++
			} else {
				logtest.Must(t, err)
				grade = verdict.Grade
			}
			isAccusation := grade == failed && (s.grade != failed || strips)
			if grade > best || isAccusation || (trial == 0 && grade != s.grade) {
				t.Fatalf("story %d, trial %d: %s, where the truth is %s: %+v", number, trial, grade, s.grade, verdict)
			}
			before, pin, _ := p.judge().BeforePlay(t.Context(), verify.Claim{Hash: s.claim.Hash, Operator: s.claim.Operator})
			if (pin != nil && (!s.pins || strips)) || (trial == 0 && s.pins && pin == nil) {
				t.Fatalf("story %d, trial %d: before play: %+v", number, trial, before)
			}
		}
	}
	if refused < 100 {
		t.Errorf("only %d answers were refused, so little was tampered with", refused)
	}
}

func TestAnEntryThatNoManifestCoversCannotBeDropped(t *testing.T) {
	tb := newTable(t)
	casino, claim := tb.open("casino")
	casino.Send(wrongReveal)
	tb.cover()
	casino.Send(rightReveal)

	p := tb.proxy()
	p.alter = dropping(serverSeed)
	p.rewrite = func(url string) string { return strings.Replace(url, "covering=", "unheard=", 1) }
	verdict, err := p.verify(claim)
	expect(t, verdict, err, unproven, "complete:open mismatch:doubt")

	p.rewrite = nil
	if verdict, err := p.verify(claim); !errors.Is(err, trust.ErrBadAnswer) {
		t.Errorf("once the index has the reveal: %+v, %v", verdict, err)
	}
}

func TestOnlyWhatRestsOnAbsenceWaitsForTheIndex(t *testing.T) {
	tb := newTable(t)
	casino, revealed := tb.open("casino")
	casino.Send(rightReveal)
	_, open := tb.open("other")
	tb.cover()
	tb.Admit("latecomer")

	p := tb.proxy()
	verdict, err := p.verify(revealed)
	expect(t, verdict, err, proven, "complete:proven")
	_, err = p.judge().Log.NextSeq(t.Context(), "other", api.Channel("other", "new"))
	logtest.Must(t, err)
	if len(p.asked) != 2 || strings.Contains(p.asked[0], "covering") || strings.Contains(p.asked[1], "complete") {
		t.Errorf("a revealed seed and an operator's read asked %q", p.asked)
	}

	p = tb.proxy()
	verdict, err = p.verify(open)
	expect(t, verdict, err, unproven, "complete:proven reveal:doubt")
	if len(p.asked) != 2 || !strings.Contains(p.asked[1], "covering=") || !strings.Contains(verdict.Summary, "proves that it had none as of") {
		t.Errorf("an open seed asked %q, and got: %s", p.asked, verdict.Summary)
	}
}

func TestAnOldOrUnprovenAnswerProvesNothing(t *testing.T) {
	tb := newTable(t)
	casino, claim := tb.open("casino")
	p := tb.proxy()
	for late, want := range map[time.Duration]bool{0: true, 4 * time.Minute: true, 6 * time.Minute: false} {
		if p.late = late; p.pins(seedHash) != want {
			t.Errorf("an answer that is %s old: pinned is %t", late, !want)
		}
	}
	casino.Send(rightReveal)
	for late, grade := range map[time.Duration]verify.Grade{14 * time.Hour: proven, 25 * time.Hour: matches} {
		p.late = late
		verdict, err := p.verify(claim)
		expect(t, verdict, err, grade, "")
	}

	p.late, p.alter = 0, strip
	verdict, err := p.verify(claim)
	expect(t, verdict, err, matches, "complete:open")
	report, err := new(verify.Judge).CheckFile(tb.Policy, verdict.Seed.Proof(), nil)
	if err != nil || report.Grade != proven || report.Checks.Has(verify.CheckComplete, verify.Proven) {
		t.Errorf("a bundle without a proof: %+v, %v", report, err)
	}

	p.alter = func(_ string, bundle *api.Bundle) { bundle.Stamp.Time = bundle.Stamp.Time.Add(time.Hour) }
	if _, err := p.verify(claim); !errors.Is(err, trust.ErrBadAnswer) {
		t.Errorf("a stamp that was moved on: %v", err)
	}
}

func TestASeedRestsOnItsAbsenceFromTheOtherLogs(t *testing.T) {
	old, tb := logtest.Start(t), newTable(t)
	old.Admit("other")
	old.Freeze(tb.Log)
	casino, claim := tb.open("casino")
	casino.Send(wrongReveal)
	p := tb.proxy()
	var err error
	p.policy, err = trust.ParsePolicy(logtest.PolicyOf(tb.Log, old))
	logtest.Must(t, err)

	verdict, err := p.verify(claim)
	expect(t, verdict, err, failed, "complete:proven")
	for text, want := range map[string]bool{string(verdict.Seed.Proof()): true, string(verdict.Seed.Bundle().Marshal()): false} {
		if report, err := new(verify.Judge).CheckFile(p.policy, []byte(text), nil); err != nil || report.Wrongdoing != want {
			t.Errorf("with the earlier log's bundle: %t; got %+v, %v", want, report, err)
		}
	}
	p.alter = func(url string, bundle *api.Bundle) {
		if strings.HasPrefix(url, old.URL+"/") {
			strip(url, bundle)
		}
	}
	verdict, err = p.verify(claim)
	expect(t, verdict, err, unproven, "complete:open")
}

func TestProofOfAbsence(t *testing.T) {
	tb := newTable(t)
	tb.open("casino")
	p, other := tb.proxy(), api.Hash{9}
	if _, _, err := p.judge().ProveAbsent(t.Context(), "", seedHash); !errors.Is(err, verify.ErrLogged) {
		t.Errorf("a logged hash: %v", err)
	}
	absence, _, err := p.judge().ProveAbsent(t.Context(), "casino", other)
	logtest.Must(t, err)
	seeds, err := p.judge().Logs().Seeds(t.Context(), "casino", seedHash)
	logtest.Must(t, err)
	without := func(alter func(string, *api.Bundle)) string {
		bundle := seeds[0].Bundle()
		alter("", bundle)
		return string(bundle.Marshal())
	}
	for name, c := range map[string]struct {
		hash   api.Hash
		bundle string
		grade  verify.Grade
	}{
		"as it was written":  {other, absence.Bundle, proven},
		"for a logged hash":  {seedHash, absence.Bundle, unproven},
		"with its commit":    {seedHash, string(seeds[0].Proof()), failed},
		"without its commit": {seedHash, without(dropping("commit ")), unproven},
		"without a proof":    {other, without(strip), unproven},
	} {
		file, err := json.Marshal(verify.Absence{Format: verify.AbsenceFormat, Operator: "casino", Hash: c.hash, Bundle: c.bundle})
		logtest.Must(t, err)
		report, err := new(verify.Judge).CheckFile(tb.Policy, file, nil)
		if err != nil || report.Grade != c.grade || strings.Contains(report.Summary, "As of ") != (c.grade == proven) {
			t.Errorf("%s: %+v, %v", name, report, err)
		}
	}

	p.late = time.Hour
	if _, _, err := p.judge().ProveAbsent(t.Context(), "casino", other); !errors.Is(err, trust.ErrStale) {
		t.Errorf("from an old answer: %v", err)
	}
	p.late, p.alter = 0, strip
	if _, _, err := p.judge().ProveAbsent(t.Context(), "casino", other); !errors.Is(err, trust.ErrBadAnswer) {
		t.Errorf("from an answer without a proof: %v", err)
	}
}
