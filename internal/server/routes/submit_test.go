package routes_test

import (
	"bytes"
	"slices"
	"sync"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/logtest"
)

func TestOneWinnerOfARaceForASequenceNumber(t *testing.T) {
	log := logtest.Start(t)
	casino := log.Admit("casino")
	rules := casino.Publish("classic")
	var racing sync.WaitGroup
	results := make([]error, 100)
	for i := range results {
		racing.Go(func() {
			_, hash := logtest.NewSeed()
			_, results[i] = casino.Try(casino.Commit(hash, "tag", 0, rules))
		})
	}
	racing.Wait()
	winners := slices.DeleteFunc(results, func(err error) bool { return api.HasCode(err, api.CodeSequenceTaken) })
	checkpoint, err := log.Remote.Checkpoint(t.Context())
	if len(winners) != 1 || winners[0] != nil || err != nil || checkpoint.Size != 3 {
		t.Errorf("the race leaves %v, and a log of size %d (%v)", winners, checkpoint.Size, err)
	}
}

func TestARegroupedRetryGetsItsFirstReceipts(t *testing.T) {
	log := logtest.Start(t)
	casino, secondKey := log.Admit("casino"), log.Admit("casino")
	rules := casino.Publish("classic")
	seed, hash := logtest.NewSeed()
	commit, start, reveal := casino.Commit(hash, "tag", 0, rules), api.Start(hash, 0, "tag", "client"), api.Reveal(hash, seed, 1)
	first, second := casino.Send(commit), casino.Send(start)
	for _, logged := range []int{1, 0} {
		signed, err := api.Sign(secondKey, log.Origin, start, reveal, commit)
		logtest.Must(t, err)
		answer, err := log.Remote.Submit(t.Context(), signed)
		logtest.Must(t, err)
		if answer.Logged != logged || !slices.Equal(answer.ReceiptOf, []int{1, 2, 0}) || log.Remote.Latest().Size != second.Index+2 ||
			!bytes.Equal(answer.Receipts[0].Entry, first.Entry) || answer.Receipts[1].Index != second.Index {
			t.Errorf("the retry logs %d, with receipts %v, in a log of size %d", answer.Logged, answer.ReceiptOf, log.Remote.Latest().Size)
		}
	}
}

func TestOnlyTheLogsOwnRegistrarSignsTheFirstEntry(t *testing.T) {
	log := logtest.Start(t)
	usurper := log.NewKey(api.Registrar)
	if _, err := usurper.Try(api.Admit(usurper.Key)); !api.HasCode(err, api.CodeUnknownKey) {
		t.Error(err)
	}
}

func TestARevokedKeyRevealsOnAnAccountOfItsOwn(t *testing.T) {
	log := logtest.Start(t)
	casino, thief := log.Admit("casino"), log.Admit("casino")
	seed, hash := logtest.NewSeed()
	link, chain := logtest.NewSeed()
	casino.Send(casino.Commit(hash, "table", 0, casino.Publish("classic")))
	casino.Send(casino.Commit(chain, "crash", 0, casino.Publish("bustabit")), api.StartSalted(chain, 1, "salt"))
	log.Register(api.Revoke(thief.Key, api.MaxNumber))
	submit := func(by *logtest.Operator, statement api.Statement) error {
		signed, err := api.Sign(by, log.Origin, statement)
		logtest.Must(t, err)
		_, err = log.Remote.Fetch(t.Context(), "v1/entries", signed)
		return err
	}
	logtest.Must(t, submit(thief, api.Reveal(hash, seed, 1)))

	// The longest walk leaves the key in debt for half a minute.
	if err := submit(thief, api.Reveal(chain, hash.String(), ledger.MaxChainStep)); !api.HasCode(err, api.CodeRevokedKey) {
		t.Fatalf("a wrong link under a revoked key gives %v", err)
	}
	if err := submit(thief, api.Reveal(chain, link, 1)); !api.HasCode(err, api.CodeRateLimited) {
		t.Errorf("the revoked key's next note gives %v", err)
	}
	logtest.Must(t, submit(casino, api.Reveal(hash, seed, 1)))
}
