package routes_test

import (
	"bytes"
	"slices"
	"sync"
	"testing"

	"github.com/seedlog/seedlog/api"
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
