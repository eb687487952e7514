package monitor_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon/beacontest"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

var (
	drand      = beacontest.Local()
	crash      = api.Rules(drand.Rules("crash-beacon").Document())
	crashChain = api.Rules(drand.Rules("crash-chain-beacon").Document())
)

// table is a casino's channel of shared games.
type table struct {
	signer
	seq uint64
}

func newTable(log *fakeLog) *table {
	casino := log.admit("casino")
	casino.send(crash, crashChain)
	return &table{signer: casino}
}

type game struct {
	seed
	round uint64
}

func (g game) naming() api.Statement    { return api.Round(g.hash, g.round) }
func (g game) signature() api.Statement { return g.salted(0, drand.Sign(g.round).String()) }
func (g game) forgery() api.Statement   { return g.salted(0, drand.Sign(g.round+1).String()) }
func (g game) played() api.Statement    { return g.revealWith(1) }
func (g game) unplayed() api.Statement  { return g.revealWith(0) }

func (g game) unused() api.Statement { return api.Abandon(g.hash, api.Unused) }

// signatureFrom starts a chain at game 1, and says at which game its logging began.
func (g game) signatureFrom(first uint64) api.Statement {
	start := g.signature()
	start.Nonce, start.LoggedFrom = 1, first
	return start
}

func (g game) carried() api.Statement {
	naming := g.naming()
	naming.Carried = true
	return naming
}

func (g game) instead() api.Statement {
	other := api.Round(g.hash, g.round+1)
	other.Instead = true
	return other
}

// draft returns a game whose round is due in so many seconds, and its commit.
func (c *table) draft(seconds int) (game, api.Statement) {
	g := game{newSeed(), drand.After(c.log.now.Add(time.Duration(seconds-1) * time.Second))}
	return g, c.place(g, crash)
}

func (c *table) place(g game, rules api.Statement) api.Statement {
	commit := api.Commit(g.hash, api.Channel("casino", "crash"), c.seq, rules.Rules, time.Time{})
	commit.Ahead = true
	c.seq++
	return commit
}

func (c *table) unnamed(seconds int) game {
	g, commit := c.draft(seconds)
	c.send(commit)
	return g
}

func (c *table) queue(seconds int) game {
	g, commit := c.draft(seconds)
	c.send(commit, g.naming())
	return g
}

func (c *table) queueChain(seconds int) game {
	g := game{newSeed(), drand.After(c.log.now.Add(time.Duration(seconds) * time.Second))}
	c.send(c.place(g, crashChain), g.naming())
	return g
}

func (c *table) sendAll(statements []api.Statement) {
	for note := range slices.Chunk(statements, 64) {
		c.send(note...)
	}
}

// after sends statements a minute later, when the first rounds have come.
func (c *table) after(statements ...api.Statement) {
	c.log.wait(time.Minute)
	c.send(statements...)
}

func TestFindingsAboutDraws(t *testing.T) {
	for name, c := range map[string]struct {
		play func(*table)
		want string
	}{
		"a round that is due":              {func(c *table) { g := c.queue(0); c.send(g.signature(), g.played()) }, "round-late"},
		"no round":                         {func(c *table) { g := c.unnamed(30); c.after(g.signature(), g.played()) }, "round-late"},
		"a chain's old round":              {func(c *table) { g := c.queueChain(-30); c.send(g.signature(), g.played()) }, "round-late"},
		"a round carried after its commit": {func(c *table) { g := c.unnamed(-30); c.send(g.carried(), g.signature(), g.played()) }, "round-late"},
		"a chain that is played, and then abandoned": {func(c *table) {
			g := c.queueChain(-30)
			c.send(g.signature(), g.played(), g.unused())
		}, "round-late"},
		"a second round":            {func(c *table) { g := c.queue(30); c.after(g.instead(), g.forgery(), g.played()) }, "round-changed"},
		"another round's signature": {func(c *table) { g := c.queue(30); c.after(g.forgery(), g.played()) }, "false-signature"},
		"a salt that is none":       {func(c *table) { g := c.queue(30); c.after(g.played(), g.salted(0, "x")) }, "false-signature"},
		"an abandoned draw":         {func(c *table) { c.after(api.Abandon(c.queue(30).hash, api.Unused)) }, "draw-discarded unrevealed"},
		"an abandoned chain":        {func(c *table) { c.after(api.Abandon(c.queueChain(30).hash, api.Lost)) }, "draw-discarded unrevealed"},
		"silence":                   {func(c *table) { c.queue(30) }, "unrevealed"},
		"no signature":              {func(c *table) { g := c.queue(30); c.after(g.start(), g.played()) }, "signature-missing"},
		"a chain without one":       {func(c *table) { c.queueChain(30) }, "signature-missing"},
		"a skipped seed":            {func(c *table) { c.queue(30); g := c.queue(40); c.after(g.signature(), g.played()) }, "unrevealed"},
		"a salt before its round": {func(c *table) {
			g := c.unnamed(30)
			c.send(g.forgery())
			c.send(g.naming(), g.played())
		}, "false-signature"},
		"two seeds for one round": {func(c *table) {
			a, b := c.queue(30), c.queue(30)
			c.after(a.unplayed(), b.signature(), b.played())
		}, "round-out-of-order"},
		"the first of them is named last": {func(c *table) {
			a, b := c.unnamed(30), c.queue(30)
			c.send(a.naming())
			c.after(a.signature(), a.played(), b.unplayed())
		}, "round-out-of-order"},
		"the first of them is named when the second is over": {func(c *table) {
			a, b := c.unnamed(90), c.queue(30)
			c.after(b.signature(), b.played())
			c.send(a.naming())
			c.after(a.signature(), a.played())
		}, "round-out-of-order"},
		"a chain's old round, and no earlier game": {func(c *table) {
			g := c.queueChain(-30)
			c.send(g.signatureFrom(1), g.played())
		}, "round-late"},
		"a round for a chain that is abandoned": {func(c *table) {
			g := game{newSeed(), drand.After(c.log.now.Add(time.Minute))}
			c.send(c.place(g, crashChain), g.signature(), g.unused())
			c.send(g.naming())
		}, "unrevealed"},
		"a called-off seed between them": {func(c *table) {
			a, off := c.queue(30), c.queue(50)
			c.send(off.unplayed())
			b := c.queue(30)
			c.after(a.unplayed(), b.signature(), b.played())
		}, "round-out-of-order"},

		"a game":                        {func(c *table) { g := c.queue(1); c.after(g.signature(), g.played()) }, ""},
		"a chain":                       {func(c *table) { c.after(c.queueChain(30).signature()) }, ""},
		"a signature after the reveal":  {func(c *table) { g := c.queue(30); c.after(g.played()); c.after(g.signature()) }, ""},
		"a late naming that is dropped": {func(c *table) { c.after(c.queue(-1).unplayed()) }, ""},
		"a refused start after a call-off": {func(c *table) {
			g := game{newSeed(), 1}
			c.send(c.place(g, crashChain), g.unused())
			c.after(g.signature())
		}, ""},
		"a round far ahead":               {func(c *table) { c.queue(90 * 60) }, ""},
		"an abandon in time":              {func(c *table) { c.send(api.Abandon(c.queue(30).hash, api.Lost)) }, "unrevealed"},
		"a late chain that is called off": {func(c *table) { c.after(c.queueChain(-30).unused()) }, ""},
		"the same after its signature":    {func(c *table) { g := c.queueChain(-30); c.after(g.signature(), g.unused()) }, ""},
		"a spare chain":                   {func(c *table) { g := game{seed: newSeed()}; c.send(c.place(g, crashChain), g.unused()) }, ""},
		"a new chain with a nearer round": {func(c *table) { c.send(c.queueChain(5000).unused()); c.after(c.queueChain(30).signature()) }, ""},
		"an imported game":                {func(c *table) { g, commit := c.draft(-30); c.send(commit, g.signature()); c.after(g.played()) }, ""},
		"a carried game": {func(c *table) {
			g, commit := c.draft(-30)
			c.send(commit, g.carried())
			c.after(g.signature(), g.played())
		}, ""},
		"an imported chain": {func(c *table) {
			start := c.queueChain(-9000).signature()
			start.Imported = true
			c.send(start)
		}, ""},
		"a new queue with nearer rounds": {func(c *table) {
			c.send(c.queue(5000).unplayed(), c.queue(6000).unplayed())
			g := c.queue(30)
			c.after(g.signature(), g.played())
		}, ""},
		"a freeze before the round": {func(c *table) { c.queue(30); c.queueChain(40); c.log.say(api.Freeze(0, nil)) }, ""},
		"a stranger's statements": {func(c *table) {
			g, stranger := c.queue(30), c.log.admit("casino")
			c.log.wait(time.Minute)
			stranger.send(g.instead(), g.salted(0, "x"), api.Abandon(g.hash, api.Lost))
			c.send(api.Disown(stranger.key), g.signature(), g.played())
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			log := newFakeLog(t).indexed()
			c.play(newTable(log))
			log.wait(2 * time.Hour)
			w := log.watch()
			for _, finding := range w.expect(strings.Fields(c.want)...) {
				w.demandProof(finding)
				file, bundle := w.file(finding)
				bundle.Index, bundle.Stamp = nil, nil
				file.Bundle = bundle.Marshal()
				equal(t, "the check without its proof", w.statusOf(file), verify.StatusUnchecked)
			}
			w.restart()
			w.expect()
		})
	}
}

func TestALogThatTakesARetrysRoundFramesNobody(t *testing.T) {
	for _, restatesRound := range []bool{false, true} {
		log := newFakeLog(t)
		c := newTable(log)
		g := c.queue(30)
		retry := api.Round(g.hash, g.round+1)
		c.send(retry)
		want := []string{"forbidden-entry"}
		if restatesRound {
			c.after(retry, g.forgery())
			want = append(want, want[0])
		} else {
			c.after(g.forgery())
		}
		c.send(g.played())
		log.wait(2 * time.Hour)
		log.watch().expect(want...)
	}
}

func TestFindingsAboutDrawsClose(t *testing.T) {
	log := newFakeLog(t).indexed()
	c, w := newTable(log), log.watch()
	late := c.queue(-1)
	equal(t, "the wrongdoing of a late naming alone", w.report(w.evidence(w.expect("round-late")[0])).Wrongdoing, false)
	c.send(late.unplayed())
	w.expect("closed round-late")

	far, near := c.queue(50), c.queue(30)
	equal(t, "the wrongdoing before the round", w.report(w.evidence(w.expect("round-out-of-order")[0])).Wrongdoing, false)
	c.send(far.unplayed())
	w.expect("closed round-out-of-order")

	lost := c.queue(55)
	w.restart()
	c.after(near.played(), api.Abandon(lost.hash, api.Lost))
	w.expect("draw-discarded")
	c.send(lost.unplayed())
	w.expect("closed draw-discarded")
	log.wait(time.Hour - time.Second)
	w.expect()
	log.wait(time.Second)
	w.expect("signature-missing")
	c.send(near.signature())
	w.expect("closed signature-missing")
}

func TestALateRoundIsWrongdoingOnceItIsPlayed(t *testing.T) {
	log := newFakeLog(t).indexed()
	c, w := newTable(log), log.watch()
	g := c.queue(-1)
	finding := w.expect("round-late")[0]
	w.acknowledge("the log was slow, and the game will be called off")
	w.expect("acknowledged round-late")
	w.restart()
	c.after(g.signature(), g.played())
	w.expect("changed round-late")
	equal(t, "the findings that set the status", w.Status().OpenFindings(), 1)
	w.restart()
	w.expect()
	equal(t, "those after a restart", w.Status().OpenFindings(), 1)
	w.demandProof(finding)
}

func TestADrawThatIsVoidedGivesANotice(t *testing.T) {
	log := newFakeLog(t)
	c, w := newTable(log), log.watch()
	w.expect()
	c.send(c.queue(30).unplayed())
	w.expect()
	equal(t, "the notices of a game that is called off", len(w.notices), 0)
	c.after(c.queue(40).unplayed(), c.queue(50).unplayed())
	w.expect()
	equal(t, "that there is one notice", slices.Equal(w.noticeKinds(), []evidence.Kind{monitor.DrawVoided}), true)
}

func TestAChainIsCalledOffUntilItHasALink(t *testing.T) {
	log := newFakeLog(t).indexed()
	c, w := newTable(log), log.watch()
	g := c.queueChain(-2)
	c.send(g.signature())
	equal(t, "the wrongdoing before a link", w.report(w.evidence(w.expect("round-late")[0])).Wrongdoing, false)
	c.send(g.unused())
	w.expect("closed round-late")
	equal(t, "that there is one notice", slices.Equal(w.noticeKinds(), []evidence.Kind{monitor.DrawVoided}), true)
	log.wait(2 * time.Hour)
	w.expect()
	w.restart()
	c.send(g.played())
	w.demandProof(w.expect("round-late")[0])
}

func TestASeedThatComesDrawnGivesANotice(t *testing.T) {
	log := newFakeLog(t)
	c, w := newTable(log), log.watch()
	w.expect()
	g, commit := c.draft(-30)
	c.send(commit, g.carried())
	w.expect()
	equal(t, "that there is one notice", slices.Equal(w.noticeKinds(), []evidence.Kind{monitor.DrawImported}), true)
}

func TestAChainThatIsImportedAfterItsCommitGivesANotice(t *testing.T) {
	for _, isNamed := range []bool{false, true} {
		log := newFakeLog(t)
		c, w := newTable(log), log.watch()
		w.expect()
		g := game{newSeed(), drand.After(log.now.Add(-time.Minute))}
		c.send(c.place(g, crashChain))
		if isNamed {
			c.send(g.naming())
		}
		c.send(g.signatureFrom(2), g.played())
		w.expect()
		equal(t, "that there is one notice", slices.Equal(w.noticeKinds(), []evidence.Kind{monitor.DrawImported}), true)
	}
}

func TestARevealUnderARevokedKeyHidesNoLaterOne(t *testing.T) {
	log := newFakeLog(t).indexed()
	c := newTable(log)
	old := c.spare()
	log.registrar.send(api.Revoke(old.key, api.MaxNumber))
	unsigned, late, inOrder := c.queue(30), c.commit("a", 0), c.commit("b", 0)
	log.wait(time.Minute)
	old.send(unsigned.unplayed(), late.reveal(), inOrder.reveal())
	c.send(unsigned.played(), late.reveal())
	c.send(late.salted(0, "picked"), inOrder.salted(0, "held-up"))
	c.send(inOrder.reveal())
	log.wait(2 * time.Hour)
	w := log.watch()
	for _, finding := range w.expect("signature-missing", "salt-late") {
		w.demandProof(finding)
	}
}

func TestAThiefsDrawsAreDisputed(t *testing.T) {
	log := newFakeLog(t)
	c := newTable(log)
	thief := c.spare()
	renamed, forged, early := c.queue(30), c.queue(31), c.unnamed(50)
	later := c.queue(40)
	stolenAt := thief.send(renamed.instead(), forged.forgery(), early.naming())
	c.after(renamed.signature(), renamed.played(), forged.played(), early.unplayed(), later.signature(), later.played())
	w := log.watch()
	w.expect("round-changed", "round-out-of-order", "false-signature")
	log.registrar.send(api.Revoke(thief.key, stolenAt))
	w.expect("changed round-changed?", "changed false-signature?", "changed round-out-of-order?")
	log.watch().expect("round-changed?", "round-out-of-order?", "false-signature?")
}

func TestAnHonestTableRaisesNothing(t *testing.T) {
	log := newFakeLog(t)
	c, w := newTable(log), log.watch()
	var games []game
	var queue, late, callOff []api.Statement
	for i := range 1000 {
		g, commit := c.draft(30 + 10*i)
		games, queue = append(games, g), append(queue, commit, g.naming())
	}
	c.sendAll(queue)
	w.expect()

	log.wait(50 * time.Minute) // the log is away
	for i, g := range games {
		switch {
		case i >= 298:
			callOff = append(callOff, g.unplayed())
		case i%10 == 0:
			late = append(late, g.played(), g.signature())
		default:
			late = append(late, g.signature(), g.played())
		}
	}
	c.sendAll(late)
	w.expect()
	c.sendAll(callOff)
	log.wait(time.Second)
	w.expect()
	log.wait(24 * time.Hour)
	w.expect()
	equal(t, "that the monitor holds no more than its longest queue left unswept", w.Held() <= len(games), true)
}

func TestALogsWrongClockFramesNoTable(t *testing.T) {
	for name, c := range map[string]struct{ ahead, lookedAfter time.Duration }{
		"the monitor sees the naming in time":       {time.Minute, time.Second},
		"it sees the naming late, and dated later":  {5 * time.Minute, 2 * time.Minute},
		"it sees only that the log's clock is fast": {2 * time.Minute, 8 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			log := newFakeLog(t)
			casino := newTable(log)
			w := log.watch(func(config *monitor.Config) { config.Now = func() time.Time { return log.now.Add(-c.ahead) } })
			log.wait(c.ahead)
			g := casino.queue(30 - int(c.ahead.Seconds()))
			log.wait(c.lookedAfter)
			casino.pad(1)
			w.expect()
			casino.after(g.signature(), g.played())
			w.restart()
			w.expect()
		})
	}
}

func TestAWitnessContradictsALogsClock(t *testing.T) {
	for _, isServed := range []bool{false, true} {
		log := newFakeLog(t)
		log.requireWitness()
		log.now = time.Now().Add(time.Minute) // the witness has the true time
		c := newTable(log)
		g := c.queue(-30)
		c.send(g.signature(), g.played())
		bundle := api.Bundle{Checkpoint: log.checkpoint(log.tree.Size())}
		early, err := json.Marshal(api.EarlyBundles{Bundles: []string{string(bundle.Marshal())}})
		logtest.Must(t, err)
		log.cosigned = 1 // so only the early checkpoint tells
		log.tamper = func(path string, body []byte) []byte {
			if path == "v1/early" && isServed {
				return early
			}
			return body
		}
		if log.wait(time.Minute); isServed {
			log.watch().expect()
		} else {
			log.watch().expect("round-late")
		}
	}
}

func TestATableThatMoves(t *testing.T) {
	for name, c := range map[string]struct {
		carry func(game) []api.Statement
		want  string
	}{
		"with its round":    {func(g game) []api.Statement { return []api.Statement{g.naming(), g.signature(), g.played()} }, ""},
		"without its round": {func(g game) []api.Statement { return []api.Statement{g.played(), g.signature()} }, ""},
		"to a false salt":   {func(g game) []api.Statement { return []api.Statement{g.forgery(), g.played()} }, "false-signature"},
		"to another round":  {func(g game) []api.Statement { return []api.Statement{g.instead(), g.unplayed()} }, "round-changed"},
		"with a retry's round": {func(g game) []api.Statement {
			g.round += 1000
			return []api.Statement{g.naming(), g.signature(), g.played()}
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			log := newFakeLog(t)
			successor, both := log.withOther(true)
			casino := newTable(log)
			g := casino.queue(30)
			log.say(api.Freeze(0, &api.Successor{Key: successor.key.key, URL: otherURL}))
			successor.now = log.now.Add(time.Minute)
			successor.registrar.send(api.Admit(casino.key))
			casino.log, casino.seq = successor, 0
			casino.send(crash, casino.place(g, crash))
			casino.send(c.carry(g)...)
			log.wait(2 * time.Hour)
			w := log.watch(both)
			w.expect(strings.Fields(c.want)...)
			equal(t, "that a notice tells of a retry", slices.Contains(w.noticeKinds(), monitor.RoundRetried), strings.Contains(name, "retry"))
			log.watch(both, func(config *monitor.Config) { config.Origin = successor.origin }).expect()
		})
	}
}

func TestWhatASuccessorAnswersOfADraw(t *testing.T) {
	for name, c := range map[string]struct {
		play func(old, moved *table)
		want string
	}{
		"a late round is named anew": {func(old, moved *table) {
			g := old.queue(-30)
			g.round += 1000
			moved.send(moved.place(g, crash), g.naming())
			moved.send(g.signature(), g.played())
		}, ""},
		"a late round is played, and named anew": {func(old, moved *table) {
			g := old.queue(-30)
			old.send(g.signature(), g.played())
			g.round += 1000
			moved.send(moved.place(g, crash), g.naming())
		}, "round-late"},
		"a new key logs the signature": {func(old, moved *table) {
			g := old.queueChain(30)
			moved.send(moved.place(g, crashChain), g.carried())
			moved.replaced().send(g.signature())
		}, ""},
		"a new key logs a false one": {func(old, moved *table) {
			g := old.queueChain(30)
			moved.send(moved.place(g, crashChain), g.carried())
			moved.replaced().send(g.forgery())
		}, "signature-missing"},
	} {
		t.Run(name, func(t *testing.T) {
			log := newFakeLog(t)
			successor, both := log.withOther(true)
			old := newTable(log)
			moved := *old
			moved.log, successor.now = successor, log.now.Add(time.Minute)
			successor.registrar.send(api.Admit(old.key))
			moved.send(crash, crashChain)
			c.play(old, &moved)
			log.wait(2 * time.Hour)
			log.watch(both).expect(strings.Fields(c.want)...)
		})
	}
}

func TestNoFileProvesWrongdoingOfAnHonestTable(t *testing.T) {
	log := newFakeLog(t).indexed()
	c := newTable(log)
	dropped := c.queue(-1)
	log.manifest()
	c.send(dropped.unplayed())
	g := c.queue(30)
	c.after(g.played())
	log.manifest()
	c.send(g.naming(), g.signature())
	log.manifest()
	log.wait(2 * time.Hour)
	w := log.watch()
	for entry, hash := range map[uint64]api.Hash{4: dropped.hash, 7: g.hash} {
		equal(t, "that the entry commits", strings.Contains(string(log.leaves[entry]), "commit "+hash.String()), true)
		for _, kind := range []evidence.Kind{evidence.RoundLate, evidence.SignatureMissing, evidence.FalseSignature, evidence.SaltLate} {
			report := w.forge(log, evidence.Claim{Kind: kind, Hash: hash, Entry: entry})
			equal(t, "the wrongdoing of "+string(kind), report.Wrongdoing && report.Checks.Grade() == verify.GradeProven, false)
		}
	}
}

func TestFalseSignaturesAreFoundInABatch(t *testing.T) {
	log := newFakeLog(t)
	c := newTable(log)
	var plays []api.Statement
	var forged []api.Hash
	for i := range 40 {
		g := c.queue(10 + i)
		if i%17 == 5 {
			plays, forged = append(plays, g.forgery(), g.played()), append(forged, g.hash)
		} else {
			plays = append(plays, g.signature(), g.played())
		}
	}
	log.wait(time.Minute)
	c.sendAll(plays)
	w := log.watch()
	for i, finding := range w.expect("false-signature", "false-signature", "false-signature") {
		equal(t, "the hash", finding.Hash, forged[i])
		report, err := evidence.Check(log.policy, w.evidence(finding), nil)
		logtest.Must(t, err)
		equal(t, "that it is proven without the arithmetic", report.Checks.Has(verify.CheckID(finding.Kind), verify.Proven), false)
	}
}
