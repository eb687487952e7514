package client_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/logtest"
)

func disputedHashes(t *testing.T, log *logtest.Log) (hashes []api.Hash) {
	t.Helper()
	for seed, err := range log.Client.DisputedSeeds(t.Context(), "casino") {
		must(t, err)
		hashes = append(hashes, seed.Hash)
	}
	return hashes
}

func TestARepeatAffirmsOnlyWhatItSays(t *testing.T) {
	log := logtest.Start(t)
	old, fresh := log.Admit("casino"), log.Admit("casino")
	rules, err := client.LoadRules("classic")
	must(t, err)
	seed, hash := client.NewSeed(rules)
	before, after := client.NewOperator(log.Client, old), client.NewOperator(log.Client, fresh)
	for _, h := range []api.Hash{hash, {1}} {
		_, err = before.Commit(t.Context(), client.Commitment{Hash: h, Rules: rules, Tag: "t"})
		must(t, err)
	}
	rotation := client.Rotation{Reveal: client.Opening{Hash: hash, Seed: seed, Bets: 3}, Tag: "t", ClientSeed: new("c"), Next: api.Hash{2}}
	own, err := before.Rotate(t.Context(), rotation)
	must(t, err)
	old.Send(api.StartSalted(api.Hash{2}, 0, "thief"))
	log.Register(api.Revoke(old.Key, own.Index))

	signed, err := api.Sign(fresh, log.Origin, old.Commit(hash, "t", 0, rules.ID()), api.Reveal(hash, seed, 3))
	must(t, err)
	demandFlagged := func(want ...int) {
		t.Helper()
		if answer, err := log.Remote.Submit(t.Context(), signed); err != nil || !slices.Equal(answer.Disputed, want) {
			t.Fatalf("got %+v, %v, want the statements %v to be flagged", answer, err, want)
		}
	}
	demandFlagged(2)
	if again, err := after.Rotate(t.Context(), rotation); err != nil || again.Index != own.Index {
		t.Fatalf("the repeat gives %v, %v", again, err)
	}
	demandFlagged()
	seeds, err := log.Client.Seeds(t.Context(), "casino", hash)
	must(t, err)
	if bets, counted := seeds[0].Bets(); bets != 3 || !counted {
		t.Errorf("the count of bets is %d, %v", bets, counted)
	}
	if got := disputedHashes(t, log); !slices.Equal(got, []api.Hash{{2}}) {
		t.Errorf("the disputed seeds are %v, want only the one with the thief's salt", got)
	}
}

func TestSeedsAreListedAndCountedAcrossPages(t *testing.T) {
	log := logtest.Start(t)
	old, other := log.Admit("casino"), log.Admit("casino")
	rules := old.Publish("classic")
	var want []api.Hash
	for seq := range uint64(150) {
		seed, hash := logtest.NewSeed()
		signer := []*logtest.Operator{old, old, other}[seq%3]
		statements := []api.Statement{signer.Commit(hash, "t", seq, rules)}
		if seq%10 == 0 {
			statements = append(statements, api.Reveal(hash, seed, 0))
		}
		if signer.Send(statements...).Index >= 6 && signer == old {
			want = append(want, hash)
		}
	}
	log.Register(api.Revoke(old.Key, 6))
	got := disputedHashes(t, log)
	if !slices.Equal(got, want) {
		t.Errorf("%d seeds are listed, want %d in the log's order", len(got), len(want))
	}
	if open, complete, err := log.Remote.OpenSeeds(t.Context(), "casino", 200); open != 135 || !complete || err != nil {
		t.Errorf("got %d open seeds, %v, %v", open, complete, err)
	}
	if open, complete, err := log.Remote.OpenSeeds(t.Context(), "casino", 10); open != 9 || complete || err != nil {
		t.Errorf("got %d open seeds in the newest entries, %v, %v", open, complete, err)
	}
}

func TestALogCannotHideADisputedSeed(t *testing.T) {
	c := newCasino(t)
	rules := c.key.Publish("classic")
	for seq := range uint64(3) {
		c.key.Send(c.key.Commit(api.Hash{1, byte(seq)}, "t", seq, rules))
	}
	c.log.Register(api.Revoke(c.key.Key, 0))
	if listed := disputedHashes(t, c.log); len(listed) != 3 {
		t.Fatalf("%d seeds are disputed", len(listed))
	}
	for _, keepsProof := range []bool{true, false} {
		log, w := c.connect()
		w.set(func(r *http.Request) (*http.Response, error) {
			response, err := http.DefaultTransport.RoundTrip(r)
			if err != nil || !strings.HasSuffix(r.URL.Path, "/casino/entries") {
				return response, err
			}
			text, _ := io.ReadAll(response.Body)
			response.Body.Close()
			bundle, err := api.ParseBundle(text)
			must(t, err)
			bundle.Entries = slices.DeleteFunc(bundle.Entries, func(e api.Inclusion) bool { return bytes.Contains(e.Entry, []byte(api.Hash{1, 1}.String())) })
			if !keepsProof {
				bundle.Index, bundle.Stamp = nil, nil
			}
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(bundle.Append(nil)))}, nil
		})
		var last error
		for _, last = range log.DisputedSeeds(t.Context(), "casino") {
			continue
		}
		if !errors.Is(last, client.ErrBadAnswer) {
			t.Errorf("with the proof kept: %t, the list ends in %v", keepsProof, last)
		}
	}
}

func TestACommitThatAStrangerLoggedFirstIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		keys  func(log *logtest.Log, first *logtest.Operator) (earlier, own *logtest.Operator)
		isOwn bool
	}{
		"the log's owner": {func(log *logtest.Log, first *logtest.Operator) (_, _ *logtest.Operator) {
			return log.Admit("casino"), first
		}, false},
		"one that was admitted before the own": {func(log *logtest.Log, first *logtest.Operator) (_, _ *logtest.Operator) {
			stranger, own := log.Admit("casino"), log.Admit("casino")
			first.Send(api.Vouch(own.Key))
			stranger.Send(api.Vouch(log.Admit("casino").Key))
			return stranger, own
		}, false},
		"the key before a rotation": {func(log *logtest.Log, first *logtest.Operator) (_, _ *logtest.Operator) {
			return first, log.Admit("casino")
		}, true},
		"another agent's": {func(log *logtest.Log, first *logtest.Operator) (_, _ *logtest.Operator) {
			own, other := log.Admit("casino"), log.Admit("casino")
			first.Send(api.Vouch(own.Key), api.Vouch(other.Key))
			return other, own
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			casino := newCasino(t)
			earlier, own := c.keys(casino.log, casino.key)
			s := casino.seeds(1)[0]
			earlier.Send(earlier.Commit(s.hash, "tag", 0, earlier.Publish("classic")))
			demand := func(log *client.Client) {
				t.Helper()
				receipt, err := client.NewOperator(log, own).Commit(t.Context(), casino.commitment(s, "tag"))
				if c.isOwn {
					casino.logged(receipt, err)
				} else {
					casino.fails(api.CodeHashTaken)(receipt, err)
				}
			}
			demand(casino.log.Client)
			casino.key = own
			demand(casino.clientOf(casino.moveOn(casino.log)...))
		})
	}
}

func TestAMoveCarriesVouchesOnlyForKeysInSafeHands(t *testing.T) {
	c := newCasino(t)
	second, stolen, stranger := c.log.Admit("casino"), c.log.Admit("casino"), c.log.Admit("casino")
	retired, disputed := c.log.Admit("casino"), c.log.Admit("casino")
	c.key.Send(api.Vouch(second.Key), api.Vouch(stolen.Key), api.Vouch(retired.Key), api.Vouch(disputed.Key))
	c.log.Register(api.Revoke(stolen.Key, api.MaxNumber), api.Revoke(retired.Key, api.MaxNumber), api.Revoke(disputed.Key, 0))
	logs := c.moveOn(c.log)
	for _, key := range []*logtest.Operator{second, stolen, stranger, retired, disputed} {
		logs[0].Readmit(key)
	}
	logs[0].Register(api.Revoke(retired.Key, api.MaxNumber), api.Revoke(disputed.Key, api.MaxNumber))
	c.logged(client.NewOperator(c.clientOf(logs...), c.key).Commit(t.Context(), c.commitment(c.seeds(1)[0], "tag")))
	moved, err := logs[0].Remote.Operator(t.Context(), "casino")
	must(t, err)
	for _, key := range moved.Keys[1:] {
		if key.Vouched != (key.Key == second.Key || key.Key == retired.Key) {
			t.Errorf("the key of entry %d is vouched for: %t", key.Admitted.Entry, key.Vouched)
		}
	}
}
