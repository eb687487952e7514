package remote_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/log/witness/witnesstest"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// through returns a reader whose requests a liar answers, with the honest server at hand.
func through(t *testing.T, log *logtest.Log, liar func(url string, body []byte, honest func(string, []byte) []byte) []byte) *remote.Log {
	reader, err := remote.New(remote.Config{Policy: log.Policy, Transport: func(ctx context.Context, url string, body []byte) (remote.Answer, error) {
		return remote.Answer{Status: 200, Body: liar(url, body, func(url string, body []byte) []byte {
			answer, err := online.HTTP(nil)(ctx, url, body)
			logtest.Must(t, err)
			return answer.Body
		})}, nil
	}})
	logtest.Must(t, err)
	return reader
}

func TestALyingServerProvesNothing(t *testing.T) {
	log, impostor := logtest.Start(t), logtest.Start(t)
	casino, friend := log.Admit("casino"), impostor.Admit("casino")
	seed, hash := logtest.NewSeed()
	unloggedSeed, unlogged := logtest.NewSeed()
	casino.Send(casino.Commit(hash, "tag", 0, casino.Publish("classic")), api.Reveal(hash, seed, 1))
	friend.Send(friend.Commit(unlogged, "tag", 0, friend.Publish("classic")), api.Reveal(unlogged, unloggedSeed, 1))
	swap := strings.NewReplacer(unlogged.String(), hash.String())

	type honest = func(string, []byte) []byte
	for name, liar := range map[string]func(string, []byte, honest) []byte{
		"another seed's bundle": func(url string, body []byte, ask honest) []byte { return ask(swap.Replace(url), body) },
		"an edited bundle": func(url string, body []byte, ask honest) []byte {
			return []byte(strings.NewReplacer(hash.String(), unlogged.String(), seed, unloggedSeed).Replace(string(ask(swap.Replace(url), body))))
		},
		"another log's key": func(url string, body []byte, ask honest) []byte {
			return ask(strings.Replace(url, log.URL, impostor.URL, 1), body)
		},
		"a web page": func(string, []byte, honest) []byte { return []byte("<html>") },
	} {
		verdict, err := (&verify.Judge{Log: through(t, log, liar)}).Verify(t.Context(), verify.Claim{Hash: unlogged})
		problem, _ := errors.AsType[*trust.Error](err)
		if (err == nil && verdict.Grade.Status() != verify.StatusUnchecked) || (err != nil && (problem == nil || problem.ExitStatus() != 3)) {
			t.Errorf("%s: got %+v, %v", name, verdict, err)
		}
	}

	// A submission is believed only with a receipt for that very statement.
	old, err := api.Sign(casino, log.Origin, api.Reveal(hash, seed, 1))
	logtest.Must(t, err)
	fresh, err := api.Sign(casino, log.Origin, api.Abandon(unlogged, api.Lost))
	logtest.Must(t, err)
	for name, edit := range map[string]func(*api.Submitted){
		"another's receipt": func(*api.Submitted) {},
		"no receipt":        func(s *api.Submitted) { s.Receipts = nil },
		"a null receipt":    func(s *api.Submitted) { s.Receipts = append(s.Receipts, nil) },
		"no statement":      func(s *api.Submitted) { s.ReceiptOf = nil },
		"a wild index":      func(s *api.Submitted) { s.ReceiptOf[0] = -1 },
		"an unproven entry": func(s *api.Submitted) { s.Receipts[0].Entry = append([]byte("time 1\n"), fresh...) },
	} {
		_, err := through(t, log, func(url string, _ []byte, ask honest) []byte {
			var answer api.Submitted
			logtest.Must(t, json.Unmarshal(ask(url, old), &answer))
			edit(&answer)
			text, _ := json.Marshal(answer)
			return text
		}).Submit(t.Context(), fresh)
		if !errors.Is(err, trust.ErrBadAnswer) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestForksAndRollbacksAreNoticed(t *testing.T) {
	first := logtest.Start(t)
	casino := first.Admit("casino")
	rules := casino.Publish("classic")
	first.Stop()
	twin := t.TempDir()
	logtest.Must(t, os.CopyFS(twin, os.DirFS(first.Folder.Dir)))
	honest, forked := logtest.StartIn(t, first.Folder.Dir, "127.0.0.1:0"), logtest.StartIn(t, twin, "127.0.0.1:0")
	state := t.TempDir()
	player := func(log *logtest.Log) *client.Client { // a new process each time
		c, err := client.New(first.PolicyText, client.Options{URL: log.URL, StateDir: state})
		logtest.Must(t, err)
		return c
	}
	longRunning := player(forked)
	grow := func(log *logtest.Log, seq uint64) api.Hash {
		seed, hash := logtest.NewSeed()
		_, err := log.Client.Send(t.Context(), casino, casino.Commit(hash, "tag", seq, rules), api.Reveal(hash, seed, 1))
		logtest.Must(t, err)
		return hash
	}
	_, err := player(honest).Verify(t.Context(), client.Claim{Hash: grow(honest, 0)}) // which adds a manifest too
	logtest.Must(t, err)

	if _, err := player(forked).Checkpoint(t.Context()); !errors.Is(err, trust.ErrStale) {
		t.Errorf("an older tree gives %v", err)
	}
	for seq, want := range []error{trust.ErrStale, trust.ErrFork, trust.ErrFork} { // smaller, as large, larger
		if _, err := player(forked).Verify(t.Context(), client.Claim{Hash: grow(forked, uint64(seq))}); !errors.Is(err, want) {
			t.Errorf("a fork with %d entries of its own gives %v, want %v", seq+1, err, want)
		}
	}
	if _, err := longRunning.Checkpoint(t.Context()); !errors.Is(err, trust.ErrFork) {
		t.Errorf("a reader that began before the first history was saved gives %v", err)
	}
	files, _ := filepath.Glob(filepath.Join(state, "evidence", "*"))
	proofs := 0
	for _, file := range files {
		text, _ := os.ReadFile(file)
		if report, err := new(verify.Judge).CheckFile(first.Policy, text, nil); err == nil && report.Grade.Status() == verify.StatusOK {
			proofs++
		}
	}
	if _, err := player(honest).Checkpoint(t.Context()); err != nil || proofs != 2 || len(files) != 4 {
		t.Errorf("%d of %d evidence files prove a fork, and the first history then gives %v", proofs, len(files), err)
	}
}

func TestAReaderSavesNoOlderCheckpointOverAnothers(t *testing.T) {
	log, state := logtest.Start(t), t.TempDir()
	reader := func() *remote.Log {
		reader, err := remote.New(remote.Config{Policy: log.Policy, Transport: online.HTTP(nil), Memory: online.NewStateDir(state)})
		logtest.Must(t, err)
		return reader
	}
	slow, quick := reader(), reader()
	log.Admit("casino")
	older, err := log.Remote.Checkpoint(t.Context())
	logtest.Must(t, err)
	log.Admit("another")
	newer, err := quick.Checkpoint(t.Context())
	logtest.Must(t, err)
	logtest.Must(t, slow.Accept(t.Context(), older))
	if kept := reader().Latest().Size; kept != newer.Size || slow.Latest().Size != newer.Size || older.Size >= newer.Size {
		t.Errorf("after sizes %d and %d, the folder has %d and the slow reader %d", newer.Size, older.Size, kept, slow.Latest().Size)
	}

	// A save that has waited in the background is as late.
	late := online.NewStateDir(state)
	logtest.Must(t, late.SaveCheckpoint("key", newer.Raw))
	logtest.Must(t, late.SaveCheckpoint("key", older.Raw))
	if kept, err := late.LoadCheckpoint("key"); err != nil || string(kept) != string(newer.Raw) {
		t.Errorf("the folder has %q, %v", kept, err)
	}
}

func TestAReplayedOldAnswerIsStale(t *testing.T) {
	log := logtest.Start(t)
	casino := log.Admit("casino")
	seed, hash := logtest.NewSeed()
	casino.Send(casino.Commit(hash, "tag", 0, casino.Publish("classic")))
	sealed, err := log.Remote.Fetch(t.Context(), "v1/seeds/"+hash.String(), nil)
	logtest.Must(t, err)
	casino.Send(api.Reveal(hash, seed, 0))
	reader := through(t, log, func(url string, body []byte, ask func(string, []byte) []byte) []byte {
		if strings.Contains(url, "/seeds/") {
			return sealed
		}
		return ask(url, body)
	})
	_, err = reader.Checkpoint(t.Context())
	logtest.Must(t, err)
	if _, pin, err := (&verify.Judge{Log: reader}).BeforePlay(t.Context(), verify.Claim{Hash: hash}); !errors.Is(err, trust.ErrStale) {
		t.Errorf("a revealed seed is pinned: %v, %v", pin, err)
	}
}

func TestACheckpointThatWaitsForWitnessesExcusesNoReplay(t *testing.T) {
	log := logtest.Witnessed(t, witnesstest.Listen(t, "w"))
	casino := log.Admit("casino")
	seed, hash := logtest.NewSeed()
	casino.Send(casino.Commit(hash, "tag", 0, casino.Publish("classic")))
	var last []byte
	replays := false
	reader := through(t, log, func(url string, body []byte, ask func(string, []byte) []byte) []byte {
		if !strings.Contains(url, "/seeds/") {
			return ask(url, body)
		}
		if !replays {
			last = ask(url, body)
		}
		return last
	})
	_, err := reader.Seeds(t.Context(), "", hash)
	logtest.Must(t, err)
	_, err = reader.Entry(t.Context(), casino.Send(api.Reveal(hash, seed, 0)).Index)
	logtest.Must(t, err)
	fresh, err := log.Policy.WithoutQuorum().OpenReceipt(casino.Send(casino.Commit(api.Hash{1}, "other", 0, casino.Publish("classic"))))
	logtest.Must(t, err)
	logtest.Must(t, reader.Accept(t.Context(), fresh.Checkpoint))
	replays = true
	if _, err := reader.Seeds(t.Context(), "", hash); !errors.Is(err, trust.ErrStale) {
		t.Errorf("an answer from before the cosigned reveal gives %v", err)
	}
}

func TestBatchesAndPages(t *testing.T) {
	log := logtest.Start(t)
	casino := log.Admit("casino")
	rules := casino.Publish("classic")
	const count = 1100 // in two entries each: more than a page, a batch or an answer holds
	var hashes []api.Hash
	for seq := range uint64(count) {
		seed, hash := logtest.NewSeed()
		casino.Send(casino.Commit(hash, "tag", seq, rules))
		hashes = append(hashes, hash)
		if seq%100 != 0 {
			casino.Send(api.Reveal(hash, seed, 1))
		}
	}
	phaseOf := func(seq uint64) ledger.Phase {
		return map[bool]ledger.Phase{true: ledger.Retired, false: ledger.Revealed}[seq%100 == 0]
	}
	visits := map[api.Hash]int{}
	logtest.Must(t, log.Remote.EachSeed(t.Context(), "", append(hashes[:count:count], api.Hash{1}), func(hash api.Hash, seeds []*trust.Seed) error {
		visits[hash] += 1 + 10*len(seeds)
		if len(seeds) == 1 && seeds[0].Phase != phaseOf(seeds[0].Commit.Seq) {
			return fmt.Errorf("seed %d is %s", seeds[0].Commit.Seq, seeds[0].Phase)
		}
		return nil
	}))
	next := uint64(7)
	for seed, err := range log.Remote.Channel(t.Context(), "casino", api.Channel("casino", "tag"), next) {
		logtest.Must(t, err)
		if seed.Hash != hashes[next] || seed.Phase != phaseOf(next) || visits[seed.Hash] != 11 {
			t.Fatalf("seed %d is %s, %s, with visits %d", next, seed.Hash, seed.Phase, visits[seed.Hash])
		}
		next++
	}
	ignoresLimit, err := remote.New(remote.Config{Policy: log.Policy, Transport: func(ctx context.Context, url string, body []byte) (remote.Answer, error) {
		return online.HTTP(nil)(ctx, strings.Replace(url, "limit=", "other=", 1), body)
	}})
	logtest.Must(t, err)
	for _, reader := range []*remote.Log{log.Remote, ignoresLimit} {
		for _, seq := range []uint64{0, 7, count - 1} {
			seed, err := reader.SeedAt(t.Context(), "casino", api.Channel("casino", "tag"), seq)
			if err != nil || seed.Hash != hashes[seq] || seed.Phase != phaseOf(seq) {
				t.Errorf("seed %d is %v, with the error %v", seq, seed, err)
			}
		}
		if _, err := reader.SeedAt(t.Context(), "casino", api.Channel("casino", "tag"), count); !errors.Is(err, trust.ErrNotLogged) {
			t.Errorf("the place after the last seed gives %v", err)
		}
	}
	nextSeq, err := log.Remote.NextSeq(t.Context(), "casino", api.Channel("casino", "tag"))
	if next != count || nextSeq != count || visits[api.Hash{1}] != 1 || err != nil {
		t.Errorf("the channel ends at %d, its next is %d (%v), and an unknown hash has visits %d", next, nextSeq, err, visits[api.Hash{1}])
	}
}

func TestARetiredSeedOnAChannelThatWasNeverPlayed(t *testing.T) {
	log := logtest.Start(t)
	casino := log.Admit("casino")
	rules := casino.Publish("classic")
	for seq := range byte(5) {
		casino.Send(casino.Commit(api.Hash{seq}, "tag", uint64(seq), rules))
	}
	seeds, err := log.Remote.Seeds(t.Context(), "", api.Hash{2})
	if err != nil || seeds[0].Phase != ledger.Retired || seeds[0].Skipped {
		t.Errorf("got %+v, %v", seeds, err)
	}
}

func TestACheckpointIsRememberedWhateverOtherKeysTheLogHas(t *testing.T) {
	log, state := logtest.Start(t), t.TempDir()
	log.Admit("casino")
	own, other := string(log.PolicyText), fmt.Sprintf("log %s %s\n", log.NewKey(log.Origin).Key, log.URL)
	third := fmt.Sprintf("log %s %s\n", log.NewKey(log.Origin).Key, log.URL)
	for i, policy := range []string{other + own, own, third + own, other + own} {
		c, err := client.New([]byte(policy), client.Options{StateDir: state})
		logtest.Must(t, err)
		if i > 0 && c.Latest().Size != 1 {
			t.Errorf("policy %d has forgotten the checkpoint", i)
		}
		_, err = c.Checkpoint(t.Context())
		logtest.Must(t, err)
	}
}

func TestNoDisputedSeedIsLeftOutOfTheList(t *testing.T) {
	log := logtest.Start(t)
	casino := log.Admit("casino")
	classic, _ := derive.Builtin("classic")
	undisputed := casino.Send(api.Rules(classic.Document())).Index
	const count = 131 // over a page
	for seq := range uint64(count) {
		casino.Send(casino.Commit(api.Hash{1, byte(seq)}, "t", seq, classic.ID()))
	}
	log.Register(api.Revoke(casino.Key, undisputed+1))
	list := func(reader *remote.Log) (listed int, err error) {
		for _, err = range reader.DisputedSeeds(t.Context(), "casino") {
			listed++
		}
		return listed, err
	}

	padded := 0
	padding := through(t, log, func(url string, body []byte, honest func(string, []byte) []byte) []byte {
		answer := honest(url, body)
		page, err := api.ParseBundle(answer)
		if err != nil || page.More == 0 || !strings.Contains(url, "/casino/entries") {
			return answer
		}
		early, err := api.ParseBundle(honest(fmt.Sprintf("%s/v1/entries/%d", log.URL, undisputed), nil))
		logtest.Must(t, err)
		page.Entries = slices.Insert(page.Entries, 0, early.Receipt(undisputed).Inclusion) // as if the dispute ended on this page
		padded++
		return page.Marshal()
	})
	if listed, err := list(padding); listed != count || err != nil || padded == 0 {
		t.Errorf("%d of %d seeds are listed, after %d padded pages: %v", listed, count, padded, err)
	}

	hiding := through(t, log, func(url string, body []byte, honest func(string, []byte) []byte) []byte {
		if strings.Contains(url, "/v1/seeds?") {
			return honest(strings.Replace(url, "complete=true", "", 1), []byte(api.Hash{9}.String()+"\n"))
		}
		return honest(url, body)
	})
	if _, err := list(hiding); !errors.Is(err, trust.ErrBadAnswer) {
		t.Errorf("a log that hides the seeds gives %v", err)
	}
}

func TestAListOfOperatorsCannotBeEndless(t *testing.T) {
	log := logtest.Start(t)
	log.Admit("casino")
	pages := uint64(0)
	endless := through(t, log, func(_ string, _ []byte, honest func(string, []byte) []byte) []byte {
		page, err := api.ParseBundle(honest(log.URL+"/v1/operators", nil))
		logtest.Must(t, err)
		if pages++; pages < 100 {
			page.More = pages
		}
		return page.Marshal()
	})
	if _, err := endless.Operators(t.Context()); !errors.Is(err, trust.ErrBadAnswer) {
		t.Errorf("%d pages of two names give %v", pages, err)
	}
}

// Without the log's key, no answer is believed, and none is evidence against anyone.
func FuzzAnswer(f *testing.F) {
	log := logtest.Start(f)
	casino := log.Admit("casino")
	signed, err := api.Sign(casino, log.Origin, casino.Commit(api.Hash{1}, "t", 0, casino.Publish("classic")))
	logtest.Must(f, err)
	submitted, err := log.Remote.Fetch(f.Context(), "v1/entries", signed)
	logtest.Must(f, err)
	bundle, err := log.Remote.Fetch(f.Context(), "v1/seeds/"+api.Hash{1}.String(), nil)
	logtest.Must(f, err)
	f.Add(submitted, false)
	f.Add(bundle, false)
	f.Add(fmt.Appendf(nil, `{"bundles":[%q],"more":1}`, bundle), false)
	f.Add([]byte(`{"code":"behind","message":"m"}`), true)
	policy, err := trust.ParsePolicy(fmt.Appendf(nil, "log %s %s\nquorum none\n", testenv.Signer(f, log.Origin).Key, log.URL))
	logtest.Must(f, err)

	f.Fuzz(func(t *testing.T, body []byte, isRefusal bool) {
		answer := remote.Answer{Status: http.StatusOK, Body: body}
		if isRefusal {
			answer.Status = http.StatusConflict
		}
		reader, err := remote.New(remote.Config{Policy: policy, Transport: func(context.Context, string, []byte) (remote.Answer, error) { return answer, nil }})
		logtest.Must(t, err)
		impatient, cancel := context.WithCancel(t.Context())
		cancel()
		_, notSubmitted := reader.Submit(impatient, signed)
		_, notFound := reader.Seeds(impatient, "", api.Hash{1})
		sightings, notSeen := reader.Sightings(impatient, trust.Checkpoint{Origin: log.Origin}, 0)
		all := errors.Join(notSubmitted, notFound, notSeen)
		accuses := errors.Is(all, trust.ErrForged) || errors.Is(all, trust.ErrFork) || errors.Is(all, trust.ErrBrokenRules)
		if notSubmitted == nil || notFound == nil || errors.Is(notFound, trust.ErrNotLogged) || len(sightings) > 0 || accuses {
			t.Fatalf("%q gives %v", body, all)
		}
	})
}
