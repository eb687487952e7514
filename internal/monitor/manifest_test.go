package monitor_test

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/tree/index"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

func without(hidden index.Pair) func([]index.Pair) []index.Pair {
	return func(pairs []index.Pair) []index.Pair {
		return slices.DeleteFunc(pairs, func(p index.Pair) bool { return p == hidden })
	}
}

func with(extra ...index.Pair) func([]index.Pair) []index.Pair {
	return func(pairs []index.Pair) []index.Pair {
		return slices.SortedFunc(slices.Values(append(pairs, extra...)), index.Pair.Compare)
	}
}

func (s signer) pairOf(about seed, entry uint64) index.Pair {
	return index.Seed(s.Name(), about.hash).Key().At(entry)
}

// chain logs a hash chain, and returns the reveal of each position.
func (s signer) chain(tag string, length int) (links []api.Statement) {
	rules, chain := builtin("bustabit"), newChain(length)
	s.send(rules, api.Commit(chain[0].hash, api.Channel(s.Name(), tag), 0, rules.Rules, time.Time{}), chain[0].salted(1, "salt"))
	for position := 1; position <= length; position++ {
		links = append(links, api.Reveal(chain[0].hash, chain[position].text, int64(position)))
	}
	return links
}

// honestLog has statements of every key of the index, some of them repeated, and no finding.
func honestLog(t testing.TB) (*fakeLog, signer) {
	log := newFakeLog(t).indexed()
	casino := log.admit("casino")
	second := casino.spare()
	log.admit("other")
	log.registrar.send(api.Revoke(second.key, api.MaxNumber))
	log.say(api.Statement{Kind: api.KindFreeze, Seq: 1})
	log.say(api.Statement{Kind: api.KindThaw, Seq: 2})
	s := casino.commit("table", 0)
	log.manifest()
	casino.send(classic, casino.commitment(s, "table", 0), s.start())
	casino.send(s.start(), s.reveal())
	links := casino.chain("crash", 4)
	casino.send(links[0])
	casino.send(links[1])
	casino.send(links[0], links[2])
	casino.send(links[3])
	return log, casino
}

func TestEveryMissingPairIsProven(t *testing.T) {
	log, _ := honestLog(t)
	log.manifest()
	log.watch().expect()
	log.rewind(int(log.index.last))
	pairs := slices.Compact(slices.SortedFunc(slices.Values(log.index.pairs), index.Pair.Compare))
	for _, pair := range pairs {
		log.index.falsify = without(pair)
		manifest := log.manifest()
		w := log.watch()
		finding := w.expect("hidden-entry")[0]
		equal(t, "the hidden entry", finding.Entry, uint64(pair.Entry))
		equal(t, "the check", w.check(finding), verify.StatusOK)
		log.rewind(int(manifest))
	}
}

func TestFaultsInALargeIndexHaveSmallProofs(t *testing.T) {
	log := newFakeLog(t).indexed()
	casino := log.admit("casino")
	casino.pad(400)
	size := log.manifest()
	random := rand.New(rand.NewPCG(1, 2))
	firstRun := func(pairs []index.Pair) int {
		for {
			if i := random.IntN(len(pairs)); pairs[i].Subject != index.NamesSubject && pairs[i].Entry < 256 {
				return i
			}
		}
	}
	faults := map[string]struct {
		kinds   string
		falsify func([]index.Pair) []index.Pair
	}{
		"missing": {"hidden-entry", func(pairs []index.Pair) []index.Pair { return without(pairs[firstRun(pairs)])(pairs) }},
		"stray":   {"false-index", with(index.Key{Subject: random.Uint64()}.At(random.Uint64N(size)))},
		"last":    {"false-index", with(index.Key{Subject: 1<<64 - 1}.At(9))},
		"twice":   {"false-index", func(pairs []index.Pair) []index.Pair { return with(pairs[firstRun(pairs)])(pairs) }},
		"empty": {"hidden-entry", func(pairs []index.Pair) []index.Pair {
			return slices.DeleteFunc(pairs, func(p index.Pair) bool { return p.Entry >= 256 })
		}},
		"swapped": {"false-index hidden-entry", func(pairs []index.Pair) []index.Pair {
			i, j := firstRun(pairs), firstRun(pairs)
			pairs[i], pairs[j] = pairs[j], pairs[i]
			return pairs
		}},
	}
	for _, name := range slices.Sorted(maps.Keys(faults)) {
		log.rewind(int(size))
		log.index.falsify = faults[name].falsify
		log.manifest()
		w := log.watch()
		logtest.Must(t, w.Sync(t.Context()))
		open, err := w.Store.Findings(t.Context(), nil, true)
		logtest.Must(t, err)
		if len(open) != 1 || !strings.Contains(faults[name].kinds, string(open[0].Kind)) {
			t.Fatalf("%s gives %+v", name, open)
		}
		equal(t, "the check of "+name, w.check(open[0].Event()), verify.StatusOK)
		equal(t, "that the proof of "+name+" is small", len(w.evidence(open[0].Event())) < 8<<10, true)
	}
}

func TestSpansAgainstTheRuleNeedNoPages(t *testing.T) {
	log, _ := honestLog(t)
	log.append(api.MarshalEntry(log.now, api.Manifest{{End: log.tree.Size()}}.Marshal()))
	w := log.watch(fromCopy)
	equal(t, "the check", w.check(w.expect("false-index")[0]), verify.StatusOK)
}

func TestALastingFaultIsOneFinding(t *testing.T) {
	log, casino := honestLog(t)
	w, ofCopy := log.watch(), log.watch(fromCopy)
	s := casino.commit("hidden", 0)
	log.index.falsify, log.index.withheld = without(casino.pairOf(s, casino.send(s.reveal()))), true
	first := log.manifest()
	grow := func() {
		for range 3 {
			casino.pad(1)
			log.manifest()
		}
		log.wait(time.Minute)
	}
	grow()
	onWord := w.expect("false-index")[0]
	equal(t, "the manifest", onWord.Entry, first)
	report := w.report(w.evidence(onWord))
	equal(t, "the check", report.Checks.Grade().Status(), verify.StatusUnchecked)
	equal(t, "the advice", report.Checks.Worst().Next, "Run a monitor on the log yourself.")
	equal(t, "the id at a mirror", ofCopy.expect("false-index")[0].ID, onWord.ID)
	grow()
	w.restart()
	w.expect()

	log.index.withheld = false
	grow()
	proven := w.expect("closed false-index", "hidden-entry")[1]
	equal(t, "the seed", proven.Hash, s.hash)
	equal(t, "the check", w.check(proven), verify.StatusOK)
	grow()
	w.restart()
	w.expect()
	ofCopy.expect()

	// A fault that comes and goes between two rounds is another.
	log.index.falsify = nil
	grow()
	log.index.falsify = with(index.Key{Subject: 7}.At(3))
	grow()
	log.index.falsify = nil
	grow()
	w.expect("false-index")
	w.expect()
}

func TestPagesAreAskedOfTheNewestManifest(t *testing.T) {
	log, casino := honestLog(t)
	log.index.falsify = with(index.Key{Subject: 7}.At(3))
	log.manifest()
	log.tamper = func(path string, body []byte) []byte {
		if strings.HasPrefix(path, "v1/index/") { // the log moves on while the monitor replays
			log.tamper = nil
			casino.pad(1)
			log.manifest()
			return nil
		}
		return body
	}
	w := log.watch()
	equal(t, "the check", w.check(w.expect("false-index")[0]), verify.StatusOK)
}

func TestAfterAnEntryThatWasNotTakenOnlyAProofCounts(t *testing.T) {
	log, casino := honestLog(t)
	s, hidden := casino.commit("newer", 0), casino.commit("hidden", 0)
	newer := log.append(api.MarshalEntry(log.now, bytes.Replace(casino.sign(s.start()), []byte("seedlog/v1"), []byte("seedlog/v2"), 1)))
	// A newer log indexes that entry, and takes the next start for its repeat.
	repeat := casino.pairOf(s, casino.send(s.start(), hidden.start()))
	asNewerLog := func(pairs []index.Pair) []index.Pair {
		return with(casino.pairOf(s, newer), index.Signer("casino").At(newer), index.Key{Subject: 1}.At(newer))(without(repeat)(pairs))
	}
	log.index.falsify = asNewerLog
	log.manifest()
	w := log.watch()
	w.expect("unreadable-entry")
	log.watch(fromCopy).expect("unreadable-entry")

	reveal := casino.pairOf(hidden, casino.send(hidden.reveal()))
	log.index.falsify = func(pairs []index.Pair) []index.Pair { return without(reveal)(asNewerLog(pairs)) }
	log.manifest()
	log.wait(time.Minute)
	finding := w.expect("hidden-entry")[0]
	equal(t, "the seed", finding.Hash, hidden.hash)
	equal(t, "the check", w.check(finding), verify.StatusOK)
}

// whole bundles every entry, and every page of the last manifest.
func (l *fakeLog) whole() *api.Bundle {
	bundle, err := api.ParseBundle(l.lookUp(""))
	logtest.Must(l.t, err)
	bundle.Index = l.everyPage(l.index.last)
	return bundle
}

func (l *fakeLog) everyPage(manifest uint64) *api.IndexProof {
	reader := l.index.editions[manifest].Reader()
	for run := range l.index.editions[manifest] {
		for page := uint64(0); reader.NotePage(run, page); {
			page++
		}
	}
	proof, err := reader.Prove()
	logtest.Must(l.t, err)
	return proof
}

func omitting(whole *api.Bundle, omitted uint64) *api.Bundle {
	part := *whole
	part.Entries = slices.DeleteFunc(slices.Clone(whole.Entries), func(e api.Inclusion) bool { return e.Index == omitted })
	return &part
}

func TestNoClaimPassesAgainstATrueIndex(t *testing.T) {
	log, _ := honestLog(t)
	log.manifest()
	w, whole := log.watch(), log.whole()
	var claims []evidence.File
	for at, leaf := range log.leaves {
		entry, err := api.ParseEntry(leaf)
		logtest.Must(t, err)
		claims = append(claims, evidence.File{Claim: evidence.Claim{Kind: evidence.FalseIndex, Entry: uint64(at)}})
		for line := range len(entry.Statements) + 1 {
			claims = append(claims, evidence.File{Claim: evidence.Claim{
				Kind: evidence.HiddenEntry, Entry: uint64(at), Line: line, Hash: evidence.HashAt(entry, line),
			}})
		}
	}
	for omitted := range log.tree.Size() + 1 {
		for _, file := range claims {
			file.Format, file.Log, file.Bundle = evidence.Format, origin, omitting(whole, omitted).Marshal()
			file.ID = file.Claim.ID()
			if w.statusOf(&file) != verify.StatusFailed {
				t.Errorf("without entry %d, this does not fail: %+v", omitted, file.Claim)
			}
		}
	}
}

// A manifest bears the time of the entry before it, however late a reader asks for it.
func TestALateManifestIsNeitherLateNorUnwitnessed(t *testing.T) {
	log := newFakeLog(t).indexed()
	log.requireWitness()
	log.admit("casino")
	w := log.watch()
	log.cosigned = len(log.leaves)
	log.wait(48 * time.Hour)
	w.expect()
	log.manifest()
	w.expect()
	log.admit("other")
	log.wait(monitor.DefaultWitnessGrace)
	w.expect("unwitnessed")
}
