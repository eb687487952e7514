package verify_test

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon/bls"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
)

// leavingOut is a proxy with no key. It shortens pages, and drops entries about other seeds than those asked for. Now and
// then it drops any entry. Its choices follow from the number and the request, so the order of requests does not matter.
func leavingOut(number uint64) remote.Transport {
	return func(ctx context.Context, address string, body []byte) (remote.Answer, error) {
		asked, err := url.Parse(address)
		if err != nil {
			return remote.Answer{}, err
		}
		query, digest := asked.Query(), fnv.New64()
		_, _ = fmt.Fprint(digest, strings.Count(asked.Path, "/"), query.Get("from"), query.Get("limit"))
		random := rand.New(rand.NewPCG(number, digest.Sum64()))
		from, err := strconv.ParseUint(query.Get("from"), 10, 64)
		isPage, limit := err == nil, 1+random.Uint64N(1+number%3)
		if isPage {
			if query.Get("limit") == "3" && number%2 == 0 { // a pin refuses fewer
				limit = 3
			}
			query.Set("limit", strconv.FormatUint(limit, 10))
			asked.RawQuery = query.Encode()
		}
		answer, err := online.HTTP(nil)(ctx, asked.String(), body)
		if bundle, unread := api.ParseBundle(answer.Body); unread == nil && query.Get("from") != "last" {
			onPage := map[api.Hash]bool{}
			bundle.Entries = slices.DeleteFunc(bundle.Entries, func(in api.Inclusion) bool {
				entry, _ := api.ParseEntry(in.Entry)
				isWanted := entry.Manifest != nil
				for _, s := range entry.Statements {
					onPage[s.Hash] = onPage[s.Hash] || (isPage && s.Kind == api.KindCommit && s.Seq-from < limit)
					isWanted = isWanted || !s.IsAboutSeed() || onPage[s.Hash] || strings.Contains(address+string(body), s.Hash.String())
				}
				if isWanted {
					return number%4 == 3 && random.IntN(12) == 0
				}
				return number < 2 || random.IntN(3) > 0
			})
			answer.Body = bundle.Marshal()
		}
		return answer, err
	}
}

// question asks a judge for a verdict.
type question func(*verify.Judge) (*verify.Verdict, error)

func (tb *crashTable) pinning(g *crashGame) question {
	claim := tb.about(g)
	return func(j *verify.Judge) (*verify.Verdict, error) {
		verdict, _, err := j.BeforePlay(tb.t.Context(), claim)
		return verdict, err
	}
}

// playAnyhow deals each of some games a fate, and then plays one. It returns what a player may ask.
func (tb *crashTable) playAnyhow(random *rand.Rand) (questions []question) {
	games := tb.queue([]int{60, 70, 80, 90, 100}[:2+random.IntN(4)]...)
	last := games[len(games)-1]
	tb.pin(last, proven)
	for _, g := range games[:len(games)-1] {
		switch random.IntN(8) {
		case 0:
			tb.play(g)
		case 1:
			tb.callOff(g)
		case 2:
			tb.Send(api.Abandon(g.hash, api.Lost))
		case 3:
			tb.Send(api.StartSalted(g.hash, 0, localBeacon.Sign(g.round).String()))
		}
	}
	claim := tb.play(last)
	return []question{tb.pinning(games[0]), func(j *verify.Judge) (*verify.Verdict, error) { return j.Verify(tb.t.Context(), claim) }}
}

func TestNoGradeRestsOnEntriesThatAnAnswerMayLeaveOut(t *testing.T) {
	t.Parallel()
	log, honest := logtest.Start(t), map[verify.Grade]int{}
	for scenario := range uint64(10) {
		tb := openTable(t, log, fmt.Sprint("table", scenario))
		for i, ask := range tb.playAnyhow(rand.New(rand.NewPCG(1, scenario))) {
			truth, err := ask(tb.judge())
			logtest.Must(t, err)
			honest[truth.Grade]++
			for liar := range uint64(4) {
				reader, err := remote.New(remote.Config{Policy: log.Policy, URL: log.URL, Transport: leavingOut(liar)})
				logtest.Must(t, err)
				got, err := ask(&verify.Judge{Log: reader, Pins: tb.pins, Beacons: bls.Verifier{}})
				if err == nil && got.Grade != truth.Grade && (got.Grade > max(truth.Grade, unproven) || got.Grade == failed) {
					t.Errorf("scenario %d, question %d, liar %d: %s\nwith honest answers: %s", scenario, i, liar, got.Line(), truth.Line())
				}
			}
		}
	}
	if honest[proven] == 0 || honest[matches] == 0 || honest[failed] == 0 {
		t.Errorf("the scenarios give too few grades: %v", honest)
	}
}

func TestASeedWasPassedOverThoughTheAnswerHidesItsSuccessor(t *testing.T) {
	t.Parallel()
	log, rules := logtest.Start(t), builtin("classic")
	casino := log.Admit("casino")
	for _, s := range (list{
		rules, commitAs("casino", tag, api.Hash{2}, 0, rules), commitAs("casino", tag, seedHash, 1, rules),
		api.Start(seedHash, 0, tag, *honestClaim(func(*verify.Claim) {}).ClientSeed), api.Reveal(seedHash, serverSeed, 1),
	}) {
		casino.Send(s)
	}
	reader, err := remote.New(remote.Config{Policy: log.Policy, URL: log.URL, Transport: leavingOut(0)})
	logtest.Must(t, err)
	verdict, err := (&verify.Judge{Log: reader}).Verify(t.Context(), honestClaim(func(*verify.Claim) {}))
	expect(t, verdict, err, matches, string(verify.CheckPassedOver)+":open")
}

func TestOnlyTheCasinosOwnKeysFailAPinByMovingOn(t *testing.T) {
	t.Parallel()
	newMove := moves(t)
	next, afterNext := api.Hash{1}, api.Hash{2}
	moveOn := func(m *move, key *logtest.Operator) { key.Send(m.commit(next, 1), m.commit(afterNext, 2)) }
	// ownersFirst gives a fresh name to the successor's owner first. Its key may vouch for the casino's.
	ownersFirst := func(m *move) *logtest.Operator {
		m.old = m.oldLog.Admit("late-" + m.old.Name())
		owner := m.newLog.Admit(m.old.Name())
		m.next, m.tag = m.newLog.Readmit(m.old), m.secret.Tag(m.old.Name())
		m.old.Send(builtin("classic"), m.commit(seedHash, 0))
		m.next.Send(builtin("classic"), m.commit(seedHash, 0))
		return owner
	}
	for name, c := range map[string]struct {
		after func(*move)
		grade verify.Grade
	}{
		"the casino":                 {func(m *move) { moveOn(m, m.old) }, failed},
		"the casino, in a successor": {func(m *move) { m.next.Send(m.commit(seedHash, 0)); moveOn(m, m.next) }, failed},
		"a key that it vouches for": {func(m *move) {
			heir := m.oldLog.Admit(m.old.Name())
			m.old.Send(api.Vouch(heir.Key))
			moveOn(m, heir)
		}, failed},
		"an owner who has shut it out": {func(m *move) {
			m.oldLog.Register(api.Revoke(m.old.Key, api.MaxNumber))
			moveOn(m, m.oldLog.Admit(m.old.Name()))
		}, unproven},
		"a successor's owner": {func(m *move) { moveOn(m, ownersFirst(m)) }, unproven},
		"one who vouches for the casino": {func(m *move) {
			owner := ownersFirst(m)
			owner.Send(api.Vouch(m.next.Key))
			moveOn(m, owner)
		}, unproven},
		"one who carries the seed": {func(m *move) {
			owner := m.newLog.Admit(m.old.Name())
			owner.Send(m.commit(seedHash, 0))
			moveOn(m, owner)
		}, unproven},
		"one who starts the casino's next seed": {func(m *move) {
			time.Sleep(2 * time.Millisecond)
			m.next.Send(m.commit(next, 0))
			m.newLog.Admit(m.old.Name()).Send(api.Start(next, 0, m.tag, "x"))
		}, unproven},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMove(t)
			m.old.Send(m.commit(seedHash, 0))
			c.after(m)
			for _, transport := range []remote.Transport{online.HTTP(nil), leavingOut(0)} {
				verdict, pin, err := m.pinThrough(transport)
				if expect(t, verdict, err, c.grade, ""); pin != nil || !strings.Contains(verdict.Line(), "retired") {
					t.Errorf("the pin is %v: %s", pin, verdict.Line())
				}
			}
		})
	}
}

func (m *move) pinThrough(transport remote.Transport) (*verify.Verdict, *verify.Pin, error) {
	log, err := remote.New(remote.Config{Policy: m.policy, Transport: transport})
	logtest.Must(m.t, err)
	return (&verify.Judge{Log: log, Secret: m.secret}).BeforePlay(m.t.Context(), verify.Claim{Hash: seedHash, Operator: m.old.Name()})
}

func TestAnUnvouchedKeysWordIsNotCalledTheCasinos(t *testing.T) {
	t.Parallel()
	after := func(says func(*crashGame) api.Statement) func(*crashTable) verify.Claim {
		return func(tb *crashTable) verify.Claim {
			g := tb.queue(60)[0]
			tb.pin(g, proven)
			owner, salt, claim := tb.log.Admit(tb.Name()), localBeacon.Sign(g.round).String(), tb.about(g)
			tb.Send(api.StartSalted(g.hash, 0, salt))
			owner.Send(says(g))
			tb.log.Register(api.Revoke(tb.Key, api.MaxNumber))
			owner.Send(api.Reveal(g.hash, g.secret, 0))
			claim.Nonces, claim.Expect = nonces(0, 0), []string{tb.roll(g, salt, 0)}
			return claim
		}
	}
	judgeAll(t, logtest.Start(t), []drawSituation{
		{"a count", unproven, "not vouched for signed that", after(func(g *crashGame) api.Statement { return api.Reveal(g.hash, g.secret, 0) })},
		{"a salt", unproven, "not vouched for logged another salt", after(func(g *crashGame) api.Statement { return api.StartSalted(g.hash, 0, "abcd") })},
	})
}
